/*
 * The library that is preloaded into every program. It stands in for the C library's clocks, timed
 * waits, random bytes and process ids, so that a run is a function of its seed and its answers.
 * It allocates nothing, since an allocator may call it.
 */
#ifndef SIM_ACTORS_PROCESS_PRELOAD_PRELOAD_H
#define SIM_ACTORS_PROCESS_PRELOAD_PRELOAD_H

#include "sim/actors/process/shared.h"

#include <dlfcn.h>
#include <errno.h>
#include <stddef.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

/* The C library's own function of this name. */
#define REAL(name)                                                                                 \
  (__extension__({                                                                                 \
    static __typeof__(name) *real_;                                                                \
    if (!real_) real_ = (__typeof__(name) *)dlsym(RTLD_NEXT, #name);                               \
    real_;                                                                                         \
  }))

SharedPage *shared_page(void);

/* The time on a clock, in nanoseconds, or -1 for one that riffle leaves alone. */
int64_t clock_read(clockid_t clock);

void random_fill(void *bytes, size_t count);

/* The futex system call, with any timeout taken on riffle's clocks. */
long wait_on_futex(const long arguments[6]);

#endif

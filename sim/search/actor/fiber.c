/* A fortified longjmp refuses to move between stacks. */
#undef _FORTIFY_SOURCE

#include "sim/search/actor/fiber.h"

#include <glib.h>
#include <sanitizer/asan_interface.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <ucontext.h>

/* As much as a main thread has. Only the pages that are touched cost memory. */
enum { STACK_BYTES = 8 * 1024 * 1024, CONTROL_BYTES = 64 * 1024, POISONED_BYTES = 256 * 1024 };

typedef struct Side {
  sigjmp_buf registers;
  const void *stack;
  size_t stack_size;
  void *sanitizer_state;
} Side;

struct Fiber {
  Side inside;
  Side outside;
  bool idle; /* waiting in fiber_main for a body */
  void (*body)(void *context);
  void *context;
};

#ifdef __SANITIZE_ADDRESS__
#define LEAVING(from, to)                                                                          \
  __sanitizer_start_switch_fiber(&(from)->sanitizer_state, (to)->stack, (to)->stack_size)
#define ARRIVED(at, from)                                                                          \
  __sanitizer_finish_switch_fiber((at)->sanitizer_state, &(from)->stack, &(from)->stack_size)
#else
#define LEAVING(from, to) ((void)0)
#define ARRIVED(at, from) ((void)0)
#endif

/* Switches to `first` if it is given, else to where `to` last stood. */
static void switch_sides(Side *from, Side *to, const ucontext_t *first) {
  if (sigsetjmp(from->registers, 0) == 0) {
    LEAVING(from, to);
    if (first) setcontext(first);
    siglongjmp(to->registers, 1);
  }
  ARRIVED(from, to);
}

Fiber *fiber_new(void) {
  char *stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (stack == MAP_FAILED) g_error("out of memory");
  mprotect(stack, CONTROL_BYTES, PROT_NONE);
  Fiber *fiber = g_new0(Fiber, 1);
  fiber->inside.stack = stack;
  fiber->inside.stack_size = STACK_BYTES;
  return fiber;
}

/* Frames that never returned have left their red zones behind. */
static void forget_frames(const Fiber *fiber) {
  ASAN_UNPOISON_MEMORY_REGION((char *)fiber->inside.stack + STACK_BYTES - POISONED_BYTES,
                              POISONED_BYTES);
}

void fiber_free(Fiber *fiber) {
  forget_frames(fiber);
  munmap((void *)fiber->inside.stack, STACK_BYTES);
  g_free(fiber);
}

/* makecontext passes only ints, so the address comes in halves. */
static void fiber_main(unsigned high, unsigned low) {
  Fiber *fiber = (Fiber *)(uintptr_t)((uint64_t)high << 32 | low); // NOLINT(performance-no-int*)
  ARRIVED(&fiber->inside, &fiber->outside);
  for (;;) {
    fiber->body(fiber->context);
    fiber->idle = true;
    fiber_pause(fiber);
  }
}

void fiber_start(Fiber *fiber, void (*body)(void *context), void *context) {
  fiber->body = body;
  fiber->context = context;
  if (fiber->idle) {
    fiber->idle = false;
    fiber_resume(fiber);
    return;
  }
  forget_frames(fiber);
  fiber->inside.sanitizer_state = NULL;
  ucontext_t first;
  getcontext(&first);
  first.uc_stack = (stack_t){.ss_sp = (void *)fiber->inside.stack, .ss_size = STACK_BYTES};
  first.uc_link = NULL;
  uint64_t address = (uintptr_t)fiber;
  makecontext(&first, (void (*)(void))fiber_main, 2, (unsigned)(address >> 32), (unsigned)address);
  switch_sides(&fiber->outside, &fiber->inside, &first);
}

void fiber_resume(Fiber *fiber) {
  switch_sides(&fiber->outside, &fiber->inside, NULL);
}

void fiber_pause(Fiber *fiber) {
  switch_sides(&fiber->inside, &fiber->outside, NULL);
}

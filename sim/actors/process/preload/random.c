/* Random bytes, from the run's seed and the number of draws so far. */
#undef _FORTIFY_SOURCE

#include "sim/actors/process/preload/preload.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>

/* What one opening of /dev/urandom can give. */
enum { DEVICE_BYTES = 1024 * 1024 };

/* SplitMix64's finaliser. */
static uint64_t mix(uint64_t word) {
  word = (word ^ word >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
  word = (word ^ word >> 27) * UINT64_C(0x94d049bb133111eb);
  return word ^ word >> 31;
}

void random_fill(void *bytes, size_t count) {
  SharedPage *page = shared_page();
  uint64_t state = mix(page->seed + mix(++page->draws));
  for (size_t at = 0; at < count; at += sizeof state) {
    const uint64_t drawn = mix(state += UINT64_C(0x9e3779b97f4a7c15));
    const uint64_t word = page->mirrored ? ~drawn : drawn;
    memcpy((char *)bytes + at, &word, count - at < sizeof word ? count - at : sizeof word);
  }
}

EXPORTED ssize_t getrandom(void *bytes, size_t count, unsigned flags) {
  (void)flags;
  random_fill(bytes, count);
  return (ssize_t)count;
}

EXPORTED int getentropy(void *bytes, size_t count) {
  random_fill(bytes, count);
  return 0;
}

EXPORTED void arc4random_buf(void *bytes, size_t count) {
  random_fill(bytes, count);
}

EXPORTED uint32_t arc4random(void) {
  uint32_t word = 0;
  random_fill(&word, sizeof word);
  return word;
}

EXPORTED uint32_t arc4random_uniform(uint32_t bound) {
  return (uint32_t)((uint64_t)arc4random() * bound >> 32);
}

/* The devices -------------------------------------------------------------------------------- */

static bool is_device(const char *path) {
  return strcmp(path, "/dev/urandom") == 0 || strcmp(path, "/dev/random") == 0;
}

static int open_device(int flags) {
  const int file = memfd_create("random", flags & O_CLOEXEC ? MFD_CLOEXEC : 0);
  if (file < 0 || ftruncate(file, DEVICE_BYTES) != 0) return -1;
  void *bytes = mmap(NULL, DEVICE_BYTES, PROT_WRITE, MAP_SHARED, file, 0);
  if (bytes == MAP_FAILED) abort();
  random_fill(bytes, DEVICE_BYTES);
  munmap(bytes, DEVICE_BYTES);
  return file;
}

static int open_file(int folder, const char *path, int flags, va_list rest) {
  const bool creates = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
  const mode_t mode = creates ? va_arg(rest, mode_t) : 0;
  return is_device(path) ? open_device(flags) : REAL(openat64)(folder, path, flags, mode);
}

EXPORTED int open(const char *path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const int file = open_file(AT_FDCWD, path, flags, rest);
  va_end(rest);
  return file;
}

EXPORTED int openat(int folder, const char *path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const int file = open_file(folder, path, flags, rest);
  va_end(rest);
  return file;
}

EXPORTED FILE *fopen(const char *path, const char *mode) {
  return path && is_device(path) ? fdopen(open_device(0), mode) : REAL(fopen64)(path, mode);
}

EXPORTED int open64(const char *path, int flags, ...) __attribute__((alias("open")));
EXPORTED int openat64(int folder, const char *path, int flags, ...)
    __attribute__((alias("openat")));
EXPORTED FILE *fopen64(const char *path, const char *mode) __attribute__((alias("fopen")));

/* OpenSSL ------------------------------------------------------------------------------------ */

static int openssl_bytes(unsigned char *bytes, int count) {
  random_fill(bytes, (size_t)count);
  return 1;
}

static int openssl_succeed(void) {
  return 1;
}

/* OpenSSL's own generator mixes in addresses, which vary. Node draws all its numbers from it. */
__attribute__((constructor)) static void replace_openssl_generator(void) {
  /* The layout of RAND_METHOD. */
  static const struct {
    int (*seed)(void), (*bytes)(unsigned char *, int);
    void (*cleanup)(void);
    int (*add)(void), (*pseudorand)(unsigned char *, int), (*status)(void);
  } METHOD = {openssl_succeed, openssl_bytes, NULL,
              openssl_succeed, openssl_bytes, openssl_succeed};
  int (*set)(const void *) = (int (*)(const void *))dlsym(RTLD_DEFAULT, "RAND_set_rand_method");
  if (set) set(&METHOD);
  dlerror();
}

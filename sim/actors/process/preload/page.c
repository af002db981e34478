/* Finding the shared page, and the system calls that programs make by number. */
#include "sim/actors/process/preload/preload.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* A library that stands in for the C library has no argument to hang this on. */
static SharedPage *_Atomic page;

SharedPage *shared_page(void) {
  if (page) return page;
  /* The page's path is this library's own, but for the last digit. */
  Dl_info self;
  char path[64] = "";
  if (!dladdr((const void *)&page, &self) || strlen(self.dli_fname) >= sizeof path) abort();
  const size_t length = strlen(self.dli_fname);
  memcpy(path, self.dli_fname, length);
  path[length - 1] = '0' + KEEPER_PAGE;
  const int file = REAL(open)(path, O_RDWR | O_CLOEXEC);
  void *mapped = mmap(NULL, sizeof(SharedPage), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (mapped == MAP_FAILED) abort();
  close(file);
  page = (SharedPage *)mapped;
  return mapped;
}

EXPORTED long syscall(long number, ...) {
  long given[6];
  va_list list;
  va_start(list, number);
  for (size_t i = 0; i < 6; i++) given[i] = va_arg(list, long);
  va_end(list);
  if (number == SYS_futex) return wait_on_futex(given);
  if (number != SYS_getrandom)
    return REAL(syscall)(number, given[0], given[1], given[2], given[3], given[4], given[5]);
  random_fill((void *)given[0], (size_t)given[1]); // NOLINT(performance-no-int-to-ptr)
  return given[1];
}

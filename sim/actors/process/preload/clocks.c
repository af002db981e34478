/* The wall clock is the scenario's, and the monotonic clock moves only when riffle moves it. */
#include "sim/actors/process/preload/preload.h"

#include <sys/time.h>

int64_t clock_read(clockid_t clock) {
  switch (clock) {
  case CLOCK_REALTIME:
  case CLOCK_REALTIME_COARSE:
  case CLOCK_TAI: return shared_page()->wall_clock;
  case CLOCK_MONOTONIC:
  case CLOCK_MONOTONIC_COARSE:
  case CLOCK_MONOTONIC_RAW:
  case CLOCK_BOOTTIME: return shared_page()->monotonic_clock;
  default: return -1;
  }
}

EXPORTED int clock_gettime(clockid_t clock, struct timespec *time) {
  const int64_t now = clock_read(clock);
  if (now < 0) return REAL(clock_gettime)(clock, time);
  *time = (struct timespec){now / NANOSECONDS, now % NANOSECONDS};
  return 0;
}

EXPORTED int timespec_get(struct timespec *time, int base) {
  return base == TIME_UTC && clock_gettime(CLOCK_REALTIME, time) == 0 ? base : 0;
}

EXPORTED int gettimeofday(struct timeval *restrict time, void *restrict zone) {
  const int64_t now = clock_read(CLOCK_REALTIME);
  *time = (struct timeval){now / NANOSECONDS, now % NANOSECONDS / 1000};
  if (zone) *(struct timezone *)zone = (struct timezone){0};
  return 0;
}

EXPORTED time_t time(time_t *copy) {
  const time_t now = clock_read(CLOCK_REALTIME) / NANOSECONDS;
  if (copy) *copy = now;
  return now;
}

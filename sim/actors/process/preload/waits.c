/*
 * Timed waits. A thread notes its deadline in the shared page and waits without a limit. When every
 * thread sleeps, riffle may move the monotonic clock to that deadline and send WAKE_SIGNAL.
 */
#undef _FORTIFY_SOURCE

#include "sim/actors/process/preload/preload.h"

#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/select.h>

#define MILLISECOND INT64_C(1000000)
/* About 68 years, after which no wait is worth telling from an endless one. */
#define LONGEST_SECONDS INT32_MAX

/*
 * The limit that the thread's wait on a condition was given. The C library reads it again after a
 * signal, so the handler ends the wait by moving it into the past.
 */
static __thread struct timespec condition_limit __attribute__((tls_model("initial-exec")));

typedef struct TimedWait {
  SharedTimer *timer;
  sigset_t mask;
} TimedWait;

static void wake(int number) {
  (void)number;
  condition_limit.tv_sec = 0;
}

static TimedWait wait_begin(int64_t duration) {
  SharedPage *page = shared_page();
  TimedWait wait = {.timer = page->timers};
  while (!atomic_compare_exchange_strong(&wait.timer->state, &(TimerState){TIMER_FREE},
                                         TIMER_CLAIMED)) {
    if (++wait.timer == page->timers + MAX_TIMERS) abort();
  }
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, WAKE_SIGNAL);
  sigaction(WAKE_SIGNAL, &(struct sigaction){.sa_handler = wake, .sa_flags = SA_ONSTACK}, NULL);
  pthread_sigmask(SIG_UNBLOCK, &signals, &wait.mask);
  wait.timer->process = REAL(getpid)();
  wait.timer->thread = gettid();
  wait.timer->deadline = page->monotonic_clock + duration;
  wait.timer->state = TIMER_WAITING;
  return wait;
}

/* The nanoseconds that were left, which are 0 if the wait timed out. It keeps errno. */
static int64_t wait_end(const TimedWait *wait) {
  const int64_t left = wait->timer->deadline - shared_page()->monotonic_clock;
  wait->timer->state = TIMER_FREE;
  if (sigismember(&wait->mask, WAKE_SIGNAL)) pthread_sigmask(SIG_SETMASK, &wait->mask, NULL);
  return left > 0 ? left : 0;
}

/* Ends the wait, and says whether riffle's signal is why its call gave `result`. */
static bool timed_out(const TimedWait *wait, long result) {
  return wait_end(wait) == 0 && result < 0 && errno == EINTR;
}

static int64_t nanoseconds(const struct timespec *time) {
  return (time->tv_sec < LONGEST_SECONDS ? time->tv_sec : LONGEST_SECONDS) * NANOSECONDS +
         time->tv_nsec;
}

static struct timespec as_timespec(int64_t duration) {
  return (struct timespec){duration / NANOSECONDS, duration % NANOSECONDS};
}

static int64_t time_until(clockid_t clock, const struct timespec *deadline) {
  if (deadline->tv_sec >= 2 * (int64_t)LONGEST_SECONDS) return LONGEST_SECONDS * NANOSECONDS;
  return deadline->tv_sec * NANOSECONDS + deadline->tv_nsec - clock_read(clock);
}

static const sigset_t *admitting_wake(const sigset_t *mask, sigset_t *copy) {
  if (!mask) return NULL;
  *copy = *mask;
  sigdelset(copy, WAKE_SIGNAL);
  return copy;
}

/* Descriptors -------------------------------------------------------------------------------- */

static int wait_on_epoll(int epoll, struct epoll_event *events, int count, int64_t duration,
                         const sigset_t *mask) {
  if (duration <= 0) return REAL(epoll_pwait)(epoll, events, count, duration ? -1 : 0, mask);
  sigset_t copy;
  const TimedWait wait = wait_begin(duration);
  const int ready = REAL(epoll_pwait)(epoll, events, count, -1, admitting_wake(mask, &copy));
  return timed_out(&wait, ready) ? 0 : ready;
}

EXPORTED int epoll_wait(int epoll, struct epoll_event *events, int count, int timeout) {
  return wait_on_epoll(epoll, events, count, timeout * MILLISECOND, NULL);
}

EXPORTED int epoll_pwait(int epoll, struct epoll_event *events, int count, int timeout,
                         const sigset_t *mask) {
  return wait_on_epoll(epoll, events, count, timeout * MILLISECOND, mask);
}

EXPORTED int epoll_pwait2(int epoll, struct epoll_event *events, int count,
                          const struct timespec *timeout, const sigset_t *mask) {
  return wait_on_epoll(epoll, events, count, timeout ? nanoseconds(timeout) : -1, mask);
}

EXPORTED int ppoll(struct pollfd *files, nfds_t count, const struct timespec *timeout,
                   const sigset_t *mask) {
  if (!timeout || nanoseconds(timeout) <= 0) return REAL(ppoll)(files, count, timeout, mask);
  sigset_t copy;
  const TimedWait wait = wait_begin(nanoseconds(timeout));
  const int ready = REAL(ppoll)(files, count, NULL, admitting_wake(mask, &copy));
  return timed_out(&wait, ready) ? 0 : ready;
}

EXPORTED int poll(struct pollfd *files, nfds_t count, int timeout) {
  const struct timespec limit = as_timespec(timeout * MILLISECOND);
  return ppoll(files, count, timeout < 0 ? NULL : &limit, NULL);
}

/* What poll and ppoll become in a fortified build. */
EXPORTED int __poll_chk(struct pollfd *files, nfds_t count, int timeout, size_t size) {
  (void)size;
  return poll(files, count, timeout);
}

EXPORTED int __ppoll_chk(struct pollfd *files, nfds_t count, const struct timespec *timeout,
                         const sigset_t *mask, size_t size) {
  (void)size;
  return ppoll(files, count, timeout, mask);
}

EXPORTED int pselect(int count, fd_set *reads, fd_set *writes, fd_set *errors,
                     const struct timespec *timeout, const sigset_t *mask) {
  if (!timeout || nanoseconds(timeout) <= 0)
    return REAL(pselect)(count, reads, writes, errors, timeout, mask);
  sigset_t copy;
  const TimedWait wait = wait_begin(nanoseconds(timeout));
  const int ready = REAL(pselect)(count, reads, writes, errors, NULL, admitting_wake(mask, &copy));
  /* Only a call that finds nothing empties the sets. */
  return timed_out(&wait, ready)
             ? REAL(pselect)(count, reads, writes, errors, &(struct timespec){0}, mask)
             : ready;
}

EXPORTED int select(int count, fd_set *reads, fd_set *writes, fd_set *errors,
                    struct timeval *timeout) {
  if (!timeout) return REAL(select)(count, reads, writes, errors, NULL);
  const struct timespec limit = {timeout->tv_sec, timeout->tv_usec * 1000};
  const int64_t deadline = clock_read(CLOCK_MONOTONIC) + nanoseconds(&limit);
  const int ready = pselect(count, reads, writes, errors, &limit, NULL);
  const int64_t left = deadline - clock_read(CLOCK_MONOTONIC);
  const struct timespec rest = as_timespec(left > 0 ? left : 0);
  *timeout = (struct timeval){rest.tv_sec, rest.tv_nsec / 1000};
  return ready;
}

/* Sleeps ------------------------------------------------------------------------------------- */

EXPORTED int clock_nanosleep(clockid_t clock, int flags, const struct timespec *time,
                             struct timespec *rest) {
  const bool absolute = flags & TIMER_ABSTIME;
  /* Runtimes take very short naps while they wait for their own threads, and not each time. */
  if (clock_read(clock) < 0 || (!absolute && nanoseconds(time) < MILLISECOND))
    return REAL(clock_nanosleep)(clock, flags, time, rest);
  const int64_t duration = absolute ? time_until(clock, time) : nanoseconds(time);
  if (duration <= 0) return 0;
  const TimedWait wait = wait_begin(duration);
  pause();
  const int64_t left = wait_end(&wait);
  if (rest && !absolute) *rest = as_timespec(left);
  return left ? EINTR : 0;
}

EXPORTED int nanosleep(const struct timespec *duration, struct timespec *rest) {
  const int error = clock_nanosleep(CLOCK_MONOTONIC, 0, duration, rest);
  if (error) errno = error;
  return error ? -1 : 0;
}

EXPORTED int usleep(useconds_t microseconds) {
  const struct timespec duration = as_timespec(microseconds * INT64_C(1000));
  return nanosleep(&duration, NULL);
}

EXPORTED unsigned sleep(unsigned seconds) {
  struct timespec rest = {0};
  return nanosleep(&(struct timespec){seconds, 0}, &rest) ? (unsigned)rest.tv_sec : 0;
}

/* Other threads ------------------------------------------------------------------------------ */

EXPORTED int sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *deadline) {
  const int64_t duration = time_until(clock, deadline);
  if (duration <= 0) return REAL(sem_clockwait)(semaphore, clock, &(struct timespec){0});
  const TimedWait wait = wait_begin(duration);
  const int result = sem_wait(semaphore);
  if (timed_out(&wait, result)) errno = ETIMEDOUT;
  return result;
}

EXPORTED int sem_timedwait(sem_t *semaphore, const struct timespec *deadline) {
  return sem_clockwait(semaphore, CLOCK_REALTIME, deadline);
}

EXPORTED int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                    clockid_t clock, const struct timespec *deadline) {
  const int64_t duration = time_until(clock, deadline);
  if (duration <= 0)
    return REAL(pthread_cond_clockwait)(condition, mutex, clock, &(struct timespec){0});
  const TimedWait wait = wait_begin(duration);
  condition_limit.tv_sec = LONGEST_SECONDS;
  const int result =
      REAL(pthread_cond_clockwait)(condition, mutex, CLOCK_MONOTONIC, &condition_limit);
  wait_end(&wait);
  return result;
}

/* The condition keeps its clock to itself, but the two clocks are decades apart. */
EXPORTED int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                    const struct timespec *deadline) {
  const bool on_wall = deadline->tv_sec > clock_read(CLOCK_REALTIME) / NANOSECONDS / 2;
  return pthread_cond_clockwait(condition, mutex, on_wall ? CLOCK_REALTIME : CLOCK_MONOTONIC,
                                deadline);
}

long wait_on_futex(const long arguments[6]) {
  const long *given = arguments;
  const long command = given[1] & FUTEX_CMD_MASK;
  const struct timespec *timeout = (const void *)given[3]; // NOLINT(performance-no-int-to-ptr)
  if ((command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET) || !timeout)
    return REAL(syscall)(SYS_futex, given[0], given[1], given[2], given[3], given[4], given[5]);
  const clockid_t clock = given[1] & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC;
  const int64_t duration =
      command == FUTEX_WAIT ? nanoseconds(timeout) : time_until(clock, timeout);
  if (duration <= 0)
    return REAL(syscall)(SYS_futex, given[0], given[1], given[2], &(struct timespec){0}, given[4],
                         given[5]);
  const TimedWait wait = wait_begin(duration);
  const long result =
      REAL(syscall)(SYS_futex, given[0], given[1], given[2], NULL, given[4], given[5]);
  if (timed_out(&wait, result)) errno = ETIMEDOUT;
  return result;
}

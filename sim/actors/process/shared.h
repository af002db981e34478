/*
 * What riffle, the keeper and the preloaded library agree on.
 *
 *   riffle --- socket ---> keeper --- fork ---> program ---> its children
 *      `------------ SharedPage -------------------'--------------'
 *
 * riffle writes to the page only while every thread of the program sleeps.
 */
#ifndef SIM_ACTORS_PROCESS_SHARED_H
#define SIM_ACTORS_PROCESS_SHARED_H

#include <netinet/in.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/un.h>

/* The keeper's descriptors. Programs open the last two as /proc/KEEPER/fd/N. */
enum { KEEPER_SOCKET = 3, KEEPER_PAGE = 4, KEEPER_LIBRARY = 5 };

typedef enum KeeperEvent {
  KEEPER_CONFINED, /* comes with the descriptor on which the kernel reports each connect */
  KEEPER_CANNOT_CONFINE,
  KEEPER_CANNOT_ENTER, /* the program's folder, or a new HOME */
  KEEPER_CANNOT_RUN,
  KEEPER_PROGRAM_ENDED
} KeeperEvent;

typedef struct KeeperMessage {
  KeeperEvent event;
  int value; /* an errno, or the program's wait status */
} KeeperMessage;

/* Ends a timed wait. The JVM and others take signals from the two ends of the real-time range. */
enum { WAKE_SIGNAL = 50 };

enum { MAX_TIMERS = 1024, MAX_PROCESSES = 4096, MAX_LISTENERS = 32, MAX_HOST_BYTES = 256 };

#define NANOSECONDS INT64_C(1000000000)

typedef enum TimerState { TIMER_FREE, TIMER_CLAIMED, TIMER_WAITING, TIMER_FIRED } TimerState;

/* A thread in a timed wait. */
typedef struct SharedTimer {
  _Atomic TimerState state;
  int32_t process, thread;
  int64_t deadline; /* on the monotonic clock */
} SharedTimer;

typedef union SocketAddress {
  struct sockaddr any;
  struct sockaddr_in v4;
  struct sockaddr_in6 v6;
  struct sockaddr_un local;
} SocketAddress;

/* An address that the program has bound. Runs go on side by side, so each gets free ports. */
typedef struct SharedListener {
  SocketAddress address;
  uint16_t asked_port;
  _Atomic bool listening;
} SharedListener;

typedef struct SharedPage {
  _Atomic int64_t wall_clock, monotonic_clock; /* in nanoseconds */
  uint64_t seed;
  bool mirrored; /* every random bit is inverted */
  _Atomic uint64_t draws;
  uint16_t named_port, store_port; /* where programs look for the store, and where it is */
  bool may_use_dns;
  char unknown_host[MAX_HOST_BYTES]; /* the first name that could not be looked up */
  _Atomic uint32_t process_count, listener_count;
  _Atomic int32_t processes[MAX_PROCESSES]; /* real ids, in order of appearance */
  SharedListener listeners[MAX_LISTENERS];
  SharedTimer timers[MAX_TIMERS];
} SharedPage;

static inline bool address_is_internet(const SocketAddress *address) {
  return address->any.sa_family == AF_INET || address->any.sa_family == AF_INET6;
}

/* The two families keep their ports in one place. */
static inline uint16_t address_port(const SocketAddress *address) {
  return ntohs(address->v4.sin_port);
}

/* Whether it is 127.0.0.1 or ::1, in any spelling. */
static inline bool address_is_loopback(const SocketAddress *address) {
  const struct in6_addr *v6 = &address->v6.sin6_addr;
  if (address->any.sa_family == AF_INET)
    return address->v4.sin_addr.s_addr == htonl(INADDR_LOOPBACK);
  return address->any.sa_family == AF_INET6 &&
         (IN6_IS_ADDR_LOOPBACK(v6) ||
          (IN6_IS_ADDR_V4MAPPED(v6) && v6->s6_addr32[3] == htonl(INADDR_LOOPBACK)));
}

static inline uint32_t page_listener_count(const SharedPage *page) {
  const uint32_t count = page->listener_count;
  return count < MAX_LISTENERS ? count : MAX_LISTENERS;
}

#endif

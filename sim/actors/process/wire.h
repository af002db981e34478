/*
 * A wire is the server's side of a store's protocol, for one run of one program.
 *
 *   program <-- bytes --> WireSocket <--> WireServer <-- calls, answers --> the search
 *
 * It does no input or output, and reads no clock. The process layer calls it only while the
 * program is quiescent, and sends what it has put in the sockets afterwards. Its calls must be a
 * function of the bytes and the answers so far, since every history is run at least twice.
 */
#ifndef SIM_ACTORS_PROCESS_WIRE_H
#define SIM_ACTORS_PROCESS_WIRE_H

#include "riffle.h"
#include "sim/base/problem.h"

/* Where every program believes its store to be. The preloaded library redirects it. */
#define WIRE_HOST "127.0.0.1"
#define WIRE_PORT "25432"

enum { WIRE_MAX_CONNECTIONS = 32 };

/* One TCP connection that the program has made. It lasts longer than the wire. */
typedef struct WireSocket {
  GByteArray *input;  /* the wire removes what it has read */
  GByteArray *output; /* the wire appends */
  bool ended;         /* the program has closed it, so no more input will come */
  bool hang_up;       /* set by the wire: close it once the output is sent */
  void *state;        /* the wire's own, at first NULL; the wire frees it */
} WireSocket;

/*
 * The calls that await an answer, by connection of the store, with NULL where there is none. A
 * connection need not be a socket: it is whatever has a session of its own. Its number must follow
 * from the content of the calls, and be the lowest that is free.
 */
typedef struct WireCalls {
  const riffle_request *requests[WIRE_MAX_CONNECTIONS];
  /* Whether a connection without a call is inside a transaction, and so may hold up the others. */
  bool has_idle_transaction;
  /* Whether each call is a listener's wait for news, which may never come. */
  bool only_listens;
} WireCalls;

typedef struct WireServer WireServer;

typedef struct WireMethods {
  /* The NAME=VALUE texts that lead clients to WIRE_HOST and WIRE_PORT, and then NULL. */
  const char *const *environment;
  /* Any method may set `problem`, without a position, to end the scenario with exit 2. */
  WireServer *(*open)(riffle_pool *pool, Problem *problem);
  void (*free)(WireServer *wire);
  /* The socket has new input, or has ended. Whatever needs no store is answered at once. */
  void (*receive)(WireServer *wire, WireSocket *socket);
  /*
   * Fills in `calls`, which starts empty, once all input has been received. A call stays as it is
   * until it is answered, even if the program has exited; only a listener's may be withdrawn.
   * RIFFLE_OP_CLOSE gives up a connection.
   */
  void (*calls)(WireServer *wire, WireCalls *calls);
  /* Answers the call of a connection. `now` is the time on the program's wall clock. */
  void (*answer)(WireServer *wire, size_t connection, const riffle_answer *answer, riffle_time now);
} WireMethods;

#endif

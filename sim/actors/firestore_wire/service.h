/*
 * Firestore's API, between the sockets and a store. It does no input or output, and reads no clock.
 *
 *   socket -> port.h -> grpc.c or rest.c -> Rpc -> Ask -> Lane -> a search, or `riffle serve`
 *
 * An Rpc is one call of the API. Each thing that it needs of the store is an Ask. A Lane is what
 * the store knows as a connection: it puts its asks one at a time, and lasts for one of them or for
 * all the attempts of a transaction.
 */
#ifndef SIM_ACTORS_FIRESTORE_WIRE_SERVICE_H
#define SIM_ACTORS_FIRESTORE_WIRE_SERVICE_H

#include "riffle.h"
#include "sim/base/problem.h"

typedef struct Rpc Rpc;
typedef struct Lane Lane;
typedef struct Ask Ask;

/* Runs when the store has answered. */
typedef void AskDone(Rpc *rpc, const Ask *ask, riffle_answer answer);

struct Ask {
  riffle_request request;
  Rpc *rpc; /* or NULL, with `done` */
  AskDone *done;
  int64_t tag;                /* the Rpc's own */
  const riffle_value *begins; /* the id of the transaction that this read opens, or NULL */
};

/* What the owner of the service keeps for a lane. It starts as zeros. */
typedef struct LaneUse {
  bool connected; /* to a search */
  const void *session;
  const void *seen;  /* a server's: the shared state in which its request last had to wait */
  riffle_time since; /* when it began to wait, or to idle */
} LaneUse;

struct Lane {
  const riffle_value *database; /* projects/P/databases/D */
  GQueue asks;
  LaneUse use;
  /* The rest is for a transaction. */
  const riffle_value *id; /* of the latest attempt, in base64; NULL for no transaction */
  const void *channel;    /* the gRPC connection that began it, or NULL */
  int attempt;
  bool read_only;
  bool open;   /* the id is valid */
  bool failed; /* a read has got an error on which the SDK tries again */
  bool kept;   /* it is closed, and the store expects another attempt */
};

/* The routes that only the emulator has. Each answers with a code if it fails. */
typedef struct EmulatorRoutes {
  riffle_answer (*load_rules)(void *context, const char *project, const riffle_value *source);
  riffle_answer (*clear)(void *context, const riffle_value *database);
  /* Appends a web page. */
  riffle_answer (*show_coverage)(void *context, GString *page);
  void *context;
} EmulatorRoutes;

/* The owner fills in the first five, and keeps `now` true. */
typedef struct ApiService {
  riffle_pool *pool;
  const EmulatorRoutes *routes; /* or NULL */
  Problem *lacks;               /* gains the first call that riffle does not implement; or NULL */
  bool foresees_retries;        /* it sets `may_retry`, as far as the wire lets it tell */
  riffle_time now;
  GPtrArray *lanes;     /* oldest first */
  GPtrArray *unsettled; /* Listen streams that have sent changes since their last snapshot */
  riffle_time clock;    /* the latest time that a reply has shown */
  uint64_t serial;      /* of the latest transaction or target */
} ApiService;

void service_open(ApiService *service);
/* Drop every socket first. */
void service_close(ApiService *service);

/* The request that awaits the store, or NULL. */
const riffle_request *lane_request(const Lane *lane);

/* Whether that request is a listener's wait for a change, which its client may withdraw. */
bool lane_is_listening(const Lane *lane);

/* Whether service_settle will free the lane. */
bool lane_is_spent(const Lane *lane);

/* Answers the lane's request. It may add lanes, but removes none. */
void lane_answer(ApiService *service, Lane *lane, riffle_answer answer);

/* Rolls back a transaction that its client has left open. */
void lane_abandon(Lane *lane);

/* Call it when the store has answered all it can. It completes snapshots and frees spent lanes. */
void service_settle(ApiService *service);

/* For the calls -----------------------------------------------------------------------------------
 */

Lane *service_add_lane(ApiService *service, const riffle_value *database);
void lane_add(Lane *lane, Ask ask);

/* Drops a listener's ask without an answer. */
void lane_withdraw(Lane *lane);

/* A time for a reply: the clock's, or later than every time shown so far. */
riffle_time service_tick(ApiService *service);

#endif

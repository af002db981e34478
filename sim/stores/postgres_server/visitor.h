/*
 * One connection working through its calls, a statement in each step.
 *
 * A statement outside a transaction is wrapped in BEGIN and COMMIT, and deferred constraints are
 * checked before any COMMIT is sent. So a commit never waits, and happens only in its visitor's own
 * step: the checks see every committed state, and a fault can take the commit's place.
 */
#ifndef SIM_STORES_POSTGRES_SERVER_VISITOR_H
#define SIM_STORES_POSTGRES_SERVER_VISITOR_H

#include "sim/stores/postgres_server/orders.h"
#include "sim/stores/postgres_server/races.h"

/* What the visitors of one store share. */
typedef struct Site {
  riffle_pool *pool;
  Scratch *scratch;
  OrderBook *book;
  Marshal *marshal;
  Races *races;
  bool gated;        /* actors stop between rows, and before an autocommit */
  Crowd crowd;       /* the actors' connections */
  uint64_t history;  /* a hash of each actor's answers in this schedule, however they interleave */
  PGconn *historian; /* if not NULL, it keeps a snapshot from before the latest commit */
} Site;

typedef struct Timeout Timeout;

typedef struct Visitor {
  Backend backend;
  riffle_time began; /* what now() gives on this connection */
  uint64_t history;
  bool holds_advisory_lock;
  int gate_turns;
  /* The call in flight, if `orders` is not NULL. */
  const Orders *orders;
  size_t position;
  riffle_request request;
  riffle_answer answer;
  StoreFault fault;
  const Timeout *timeout; /* that may end its wait */
  bool wrapped;           /* its transaction is riffle's */
  bool committing;
} Visitor;

/* Connects, if it has not yet. */
bool visitor_arrive(Visitor *visitor, const Site *site, const char *settings, Problem *problem);
/* Makes the connection as good as new, or closes it. */
void visitor_reset(Visitor *visitor, const Site *site);
void visitor_clear(Visitor *visitor);

/* Whether its next step could suffer a fault. */
bool visitor_may_commit(const Visitor *visitor, const Orders *orders);
bool visitor_is_idle(const Visitor *visitor);

/* Each gives a successor without its state, which counts only if the step has no problem. */
StoreSuccessor visitor_step(Visitor *visitor, Site *site, const StoreStep *step,
                            const Orders *orders);
StoreSuccessor visitor_leave(Visitor *visitor, Site *site, const StoreStep *step);

#endif

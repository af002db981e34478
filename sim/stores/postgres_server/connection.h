/*
 * One connection working through its calls, a statement in each step.
 *
 * A statement outside a transaction is wrapped in BEGIN and COMMIT, and deferred constraints are
 * checked before any COMMIT is sent. So a commit never waits, and happens only in its connection's
 * own step: the checks see every committed state, and a fault can take the commit's place.
 */
#ifndef SIM_STORES_POSTGRES_SERVER_CONNECTION_H
#define SIM_STORES_POSTGRES_SERVER_CONNECTION_H

#include "sim/stores/postgres_server/gaps.h"
#include "sim/stores/postgres_server/gates.h"
#include "sim/stores/postgres_server/image.h"
#include "sim/stores/postgres_server/races.h"
#include "sim/stores/postgres_server/stand_ins.h"
#include "sim/stores/postgres_server/timeouts.h"

/* What the connections of one store share. */
typedef struct ServerContext {
  riffle_pool *pool;
  Scratch *scratch;
  StatementCache *cache;
  Marshal *marshal;
  Races *races;
  StandIns *stand_ins;
  Facts *facts; /* NULL until the setup is over */
  Gaps *gaps;
  Image *image; /* NULL until the setup is over, and once a schedule has done what it cannot undo */
  Isolation isolation;  /* the actors' default */
  bool gated;           /* actors stop between rows, and before an autocommit */
  WaitGraph wait_graph; /* the actors' connections */
  uint64_t history; /* a hash of each actor's answers in this schedule, however they interleave */
  uint64_t contenders[STORE_MAX_SESSIONS]; /* as races_note takes them */
  PGconn *snapshot_keeper; /* if not NULL, it keeps a snapshot from before the latest commit */
} ServerContext;

typedef struct Connection {
  Backend backend;
  riffle_time began; /* what now() gives on this connection */
  uint64_t history;
  bool holds_advisory_lock;
  bool has_written;      /* a row, in its open transaction */
  bool raised_isolation; /* at some time in this schedule */
  Gates gates;
  int stops; /* of its statement at gates */
  /* The call in flight, if `statements` is not NULL. */
  const Statements *statements;
  size_t position;
  riffle_request request;
  riffle_answer answer;
  StoreFault fault;
  const ServerTimeout *timeout; /* that may end its wait */
  bool wrapped;                 /* its transaction is riffle's */
  bool committing;
} Connection;

/* Connects, if it has not yet. */
bool connection_open(Connection *connection, const ServerContext *shared, ConnectSettings settings,
                     Problem *problem);
/* Makes the connection as good as new, or closes it. */
void connection_reset(Connection *connection, const ServerContext *shared);
void connection_clear(Connection *connection);

/* Whether its next step could suffer a fault. */
bool connection_may_commit(const Connection *connection, const Statements *statements);
bool connection_is_idle(const Connection *connection);

/* Each gives a successor without its state, which counts only if the step has no problem. */
StoreSuccessor connection_step(Connection *connection, ServerContext *shared, const StoreStep *step,
                               const Statements *statements);
StoreSuccessor connection_close(Connection *connection, ServerContext *shared,
                                const StoreStep *step);

#endif

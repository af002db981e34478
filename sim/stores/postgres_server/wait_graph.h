/*
 * Who waits for whom on the server.
 *
 * The server's deadlock detector fires a second after a wait begins. A cycle is seen here well
 * before that, so that each of its members can be made the victim in turn. A cycle that runs
 * through a place in a queue is left to the detector, which undoes it by reordering the queue.
 */
#ifndef SIM_STORES_POSTGRES_SERVER_WAIT_GRAPH_H
#define SIM_STORES_POSTGRES_SERVER_WAIT_GRAPH_H

#include "sim/stores/postgres_server/backend.h"

typedef struct Wait {
  bool blockers[STORE_MAX_SESSIONS];
  bool deadlocked;
  bool at_gate;   /* it waits for the control connection */
  guint lock;     /* a hash of what it waits for, or 0 if it does not wait */
  guint snapshot; /* a hash of what had committed when its statement first waited, or 0 */
} Wait;

typedef struct WaitGraph {
  PGconn *control;
  size_t count;
  Backend *backends[STORE_MAX_SESSIONS]; /* by slot */
  Wait waits[STORE_MAX_SESSIONS];
  bool detector_struck; /* ever: the server was first to see a deadlock */
} WaitGraph;

/* Waits until each statement in flight has landed, or waits for another of the wait graph. */
bool wait_graph_settle(WaitGraph *wait_graph, Problem *problem);

/* Makes a waiting statement fail. It lands when the wait graph next settles. */
bool wait_graph_cancel(WaitGraph *wait_graph, size_t slot, Problem *problem);

#endif

/* The full search: depth first through the state graph, visiting each state once. */
#ifndef SIM_SEARCH_GRAPH_EXPLORE_H
#define SIM_SEARCH_GRAPH_EXPLORE_H

#include "sim/search/graph/graph.h"
#include "sim/search/semantics/ledger.h"

/* How far a search of any kind got. */
typedef struct Extent {
  bool complete;
  bool reached_end; /* by some schedule without a further fault, if faults were shunned */
  uint64_t states;
  char *schedules; /* in decimal; the caller frees it. Going round a loop makes no new schedule */
} Extent;

typedef struct ExploreOptions {
  Judge *judge; /* both NULL: only visit */
  Ledger *ledger;
  const GArray
      *from; /* moves to start after, or NULL. With them: shun faults, and stop at an end */
} ExploreOptions;

/* Stops early if the guard halts, the graph is void or the ledger is satisfied. */
Extent explore(Graph *graph, ExploreOptions options);

#endif

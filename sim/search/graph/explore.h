/* The full search: depth first through the state graph, visiting each state once. */
#ifndef SIM_SEARCH_GRAPH_EXPLORE_H
#define SIM_SEARCH_GRAPH_EXPLORE_H

#include "sim/search/graph/graph.h"
#include "sim/search/options.h"
#include "sim/search/semantics/findings.h"

typedef struct ExploreOptions {
  Checker *checker; /* both NULL: only visit */
  Findings *findings;
  const GArray
      *from;         /* moves to start after, or NULL. With them: shun faults, and stop at an end */
  size_t max_states; /* after which to give up without halting, or 0 */
  size_t first_review; /* of the futures: how many states to visit before it, at least */
  /* Asked at each review, unless it is NULL: whether to start again with a new guess of classes. */
  bool (*wants_classes)(void *context, size_t states);
  void *context;
} ExploreOptions;

/* Stops early if the control halts, the graph is void or a finding ends the search. */
Progress explore(Graph *graph, ExploreOptions options);

#endif

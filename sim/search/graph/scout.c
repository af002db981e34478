#include "sim/search/graph/scout.h"

#include <string.h>

/* `patience` is the chance that the last mover goes on, if it can. */
static const Edge *pick_edge(const Edges *edges, GRand *random, size_t mover, double patience) {
  const size_t start = (size_t)g_rand_int_range(random, 0, (gint32)edges->count);
  const bool stays = g_rand_double(random) < patience;
  for (size_t i = 0; stays && i < edges->count; i++) {
    const Edge *edge = &edges->items[(start + i) % edges->count];
    if (edge->slot == mover && edge->fault == FAULT_NONE) return edge;
  }
  return &edges->items[start];
}

void scout(Graph *graph, GRand *random, size_t steps) {
  g_auto(Edges) edges = {0};
  uint32_t state[STORE_MAX_SESSIONS + 1];
  size_t mover = 0;
  size_t actors = 0;
  double patience = 0;
  for (bool partial = false; steps > 0 && !graph_must_restart(graph); steps--) {
    /* Where deliveries go on for ever, it is for the search to say so. */
    if (edges.count == 0 || actors > STORE_MAX_SESSIONS / 2 + graph->system->actor_count) {
      edges_truncate(&edges, 0);
      if (!graph_start(graph, NULL, &edges)) return;
      actors = graph->system->actor_count;
      patience = g_rand_double(random);
    }
    const Edge *edge = pick_edge(&edges, random, mover, patience);
    memcpy(state, edges.words + edge->offset, edge->length * sizeof *state);
    mover = edge->landing;
    actors += edge->deliveries;
    edges_truncate(&edges, 0);
    if (!control_may_continue(graph->system->control) ||
        !graph_expand(graph, state, &edges, &partial))
      return;
  }
}

/*
 * Partial-order reduction, by splitting the actors into parties that cannot affect each other.
 *
 * Each party is first explored with the others standing still, noting all that it reads and writes.
 * Parties whose footprints conflict are joined and explored again. When no two conflict, then by
 * induction on a schedule no party can make another do anything that it does not do alone, so their
 * steps commute, and running the parties one after another reaches every end.
 *
 * It does not reach every state on the way, so it is of no use with `always` checks. Nor is it
 * where a party can be stuck, and then the search starts again without it.
 */
#ifndef SIM_SEARCH_GRAPH_INDEPENDENCE_H
#define SIM_SEARCH_GRAPH_INDEPENDENCE_H

#include "sim/search/graph/graph.h"

/*
 * Fills in a rank for each actor routine, and returns whether there is more than one party. The
 * graph must not have been searched before.
 */
bool independence_rank(Graph *graph, uint8_t *ranks);

#endif

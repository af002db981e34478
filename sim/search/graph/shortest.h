/* Breadth first through the state graph, for the shortest schedule to each known violation. */
#ifndef SIM_SEARCH_GRAPH_SHORTEST_H
#define SIM_SEARCH_GRAPH_SHORTEST_H

#include "sim/search/graph/graph.h"
#include "sim/search/semantics/findings.h"

/*
 * A shortest schedule has the fewest calls and faults. Gives up after `max_states`, and leaves the
 * findings that it has not reached as they were. With `stubborn`, the graph's futures must be
 * complete, and only violations at an end are sought.
 */
void shortest_improve(Graph *graph, Findings *findings, size_t max_states, bool stubborn);

#endif

/*
 * Random walks through the state graph, which check nothing. A depth-first search meets many
 * histories of an actor only near its end, and must then start again with what it has learned of
 * futures and classes. A few walks before it meet most of them.
 */
#ifndef SIM_SEARCH_GRAPH_SCOUT_H
#define SIM_SEARCH_GRAPH_SCOUT_H

#include "sim/search/graph/graph.h"

/* Walks from the first state, again and again, for about this many steps. */
void scout(Graph *graph, GRand *random, size_t steps);

#endif

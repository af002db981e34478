/* The rows and locks of a traced execution, each with the steps for which it lasts. */
#ifndef SIM_SEARCH_REPLAY_TIMELINE_H
#define SIM_SEARCH_REPLAY_TIMELINE_H

#include "sim/base/value_json.h"
#include "sim/search/replay/execution.h"

/*
 * The `timeline` of docs/reports.md for these TraceSteps. Each commit costs a look at every
 * row, so it is NULL where that would take too long, and on a real server.
 */
json_t *timeline_to_new_json(const Execution *execution, const GArray *steps);

/* The lock that an actor waits for, with `in`, `item` and `value`; or NULL. */
json_t *timeline_new_awaited(const System *system, StoreState state, size_t actor);

#endif

/*
 * The search without reductions: every schedule, each run from the start. It is the oracle that the
 * reductions are tested against, and the only way to search a real server.
 */
#ifndef SIM_SEARCH_REPLAY_ENUMERATE_H
#define SIM_SEARCH_REPLAY_ENUMERATE_H

#include "sim/search/options.h"
#include "sim/search/replay/execution.h"

/*
 * Its states are the distinct beginnings of schedules. With `eager`, for a server, a call that is
 * invisible to the other actors is taken at once.
 */
Progress enumerate(Executor *executor, Findings *findings, bool eager);

#endif

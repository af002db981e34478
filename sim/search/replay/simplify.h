/* Makes a counterexample easier to read: fewer steps, then fewer faults and switches of actor. */
#ifndef SIM_SEARCH_REPLAY_SIMPLIFY_H
#define SIM_SEARCH_REPLAY_SIMPLIFY_H

#include "sim/search/replay/execution.h"

/* Tries rearrangements within a fixed budget of steps, and keeps those that still break it. */
void simplify(Executor *executor, const Findings *findings, Finding *finding);

#endif

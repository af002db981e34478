/*
 * Randomised priority scheduling (PCT, by Burckhardt, Kothari, Musuvathi and Nagarakatte). The
 * actor of the highest priority that can move does, and at a few random steps the mover drops to
 * the lowest. A bug that needs d things in a certain order is likely to show with d - 1 drops.
 */
#ifndef SIM_SEARCH_REPLAY_SAMPLE_H
#define SIM_SEARCH_REPLAY_SAMPLE_H

#include "sim/search/options.h"
#include "sim/search/replay/execution.h"

/* Its states are the steps taken. It is never complete. */
Progress sample(Executor *executor, Findings *findings, uint64_t count, uint64_t seed);

#endif

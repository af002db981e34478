/*
 * The search without reductions: every schedule, each run from the start. It is the oracle that the
 * reductions are tested against, and the only way to search a real server.
 */
#ifndef SIM_SEARCH_REPLAY_ENUMERATE_H
#define SIM_SEARCH_REPLAY_ENUMERATE_H

#include "sim/search/options.h"
#include "sim/search/replay/execution.h"

/* Ways to run fewer schedules on a server. With none, all zero, every schedule runs. */
typedef struct Pruning {
  bool eager;    /* a call that is invisible to the other actors is taken at once */
  bool symmetry; /* of the copies of an actor that have done nothing visible, the first moves first
                  */
  bool hurries;  /* a paused call goes on at once, unless a switch is spent on it */
  unsigned switches;      /* for each schedule, at pauses that others can notice */
  uint64_t max_schedules; /* 0: no limit */
  bool left_out;          /* set if one of those two limits was met */
} Pruning;

/* Its states are the distinct beginnings of schedules. */
Progress enumerate(Executor *executor, Findings *findings, Pruning *pruning);

#endif

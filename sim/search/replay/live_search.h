/*
 * The search of a real server, where each schedule is run from the start and so is dear.
 *
 * It first runs every order of whole statements. If the store then reports no gap, that was all
 * there is. Otherwise the model is asked, which explores what the server left out; if it finds
 * nothing that the server did not show, the gap does not matter. Failing that, the search switches
 * actors at one of the store's pauses in each schedule, and then at all of them. A gap that is
 * still open at the end makes the search inconclusive.
 */
#ifndef SIM_SEARCH_REPLAY_LIVE_SEARCH_H
#define SIM_SEARCH_REPLAY_LIVE_SEARCH_H

#include "sim/search/replay/enumerate.h"

typedef struct ModelSearch {
  /* Fills in the findings of a search of the model. False unless that search is complete. */
  bool (*run)(void *context, Findings *findings);
  void *context;
} ModelSearch;

/* Sets `*needed_model` if the result is complete only by the model's word. */
Progress live_search(Executor *executor, Findings *findings, const SearchOptions *options,
                     ModelSearch model, bool *needed_model);

#endif

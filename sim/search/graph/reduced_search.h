/* The search with its reductions: the graph, explored until no reduction has to be taken back. */
#ifndef SIM_SEARCH_GRAPH_REDUCED_SEARCH_H
#define SIM_SEARCH_GRAPH_REDUCED_SEARCH_H

#include "sim/search/graph/explore.h"

typedef struct ReducedSearch ReducedSearch;

/* The system must outlive it. `serial` is as for a checker. */
ReducedSearch *reduced_search_new(System *system, const SearchOptions *options, SerialEnds *serial);
void reduced_search_free(ReducedSearch *reduced);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReducedSearch, reduced_search_free)

Progress reduced_search_explore(ReducedSearch *reduced, Findings *findings);

/* Adds the ends of running the actors one after another. */
void reduced_search_serial_ends(ReducedSearch *reduced, SerialEnds *ends);

/* Whether it is certain that no end can be reached after these moves. */
bool reduced_search_is_stuck_after(ReducedSearch *reduced, const GArray *moves);

/* Replaces each finding's schedule by a shortest one, if that takes little more than the search. */
void reduced_search_shorten(ReducedSearch *reduced, Findings *findings, const Progress *progress);

/* After a complete search: whether it is known that no two actors ever conflicted. */
bool reduced_search_saw_no_conflict(const ReducedSearch *reduced);

/* A sentence on the checkpoints that the search has relied on, or NULL. It lasts as the pool does.
 */
const char *reduced_search_assumption(const ReducedSearch *reduced);

/* What made the search large, and what to try. The caller frees it. */
char *reduced_search_new_advice(const ReducedSearch *reduced);

/* id_audit, of all that the actors have done so far. */
bool reduced_search_audit_ids(ReducedSearch *reduced);

#endif

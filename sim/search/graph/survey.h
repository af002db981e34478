/* The search with its reductions: the graph, explored until no reduction has to be taken back. */
#ifndef SIM_SEARCH_GRAPH_SURVEY_H
#define SIM_SEARCH_GRAPH_SURVEY_H

#include "sim/search/graph/explore.h"
#include "sim/search/search.h"

typedef struct Survey Survey;

/* The stage must outlive it. `serial_outcomes` is as for a judge. */
Survey *survey_new(Stage *stage, const SearchOptions *options, GHashTable *serial_outcomes);
void survey_free(Survey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Survey, survey_free)

Extent survey_explore(Survey *survey, Ledger *ledger);

/* Adds to the ledger only the outcomes of running the actors one after another. */
bool survey_serial_outcomes(Survey *survey, Ledger *ledger);

/* Whether it is certain that no end can be reached after these moves. */
bool survey_is_stuck_after(Survey *survey, const GArray *moves);

/* Replaces each finding's schedule by a shortest one, if that takes little more than the search. */
void survey_shorten(Survey *survey, Ledger *ledger, const Extent *extent);

/* A sentence on the checkpoints that the search has relied on, or NULL. It lasts as the pool does.
 */
const char *survey_assumption(const Survey *survey);

/* What made the search large, and what to try. The caller frees it. */
char *survey_new_advice(const Survey *survey);

#endif

/*
 * The store vouches for what SQL does with placeholders, and this for what actors do with them.
 *
 * It runs each history in which an actor got a placeholder again, once for each way of giving the
 * placeholders real values. The actor must make the same calls with the same values in their
 * places. That holds for code in any language, and is a proof, since all the ways are tried.
 */
#ifndef SIM_SEARCH_ACTOR_ID_AUDIT_H
#define SIM_SEARCH_ACTOR_ID_AUDIT_H

#include "sim/search/actor/trie.h"
#include "sim/stores/store.h"

/* Whether placeholders may be tried at all. A program is too slow to run so many times. */
bool id_audit_suits(const Scenario *scenario);

/* Whether the store has given any. */
bool id_audit_is_due(Store *store, riffle_pool *pool);

/*
 * False if an actor tells ids apart, if one leaves SQL in an emitted effect or in a result that
 * will be read, or if there are too many ways to try.
 */
bool id_audit(Runner *runner, const GPtrArray *nodes, Store *store, const Scenario *scenario,
              bool lists_outcomes);

#endif

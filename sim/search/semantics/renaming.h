/*
 * Whether two sets of facts are the same up to a renaming of generated ids.
 *
 * Nothing is taken for an id by its looks or by the name of its column, since a counter that lost
 * an update looks like one too. The serial runs are made again with other ids. What changes then is
 * generated, wherever it stands, even inside a text:
 *
 *   usual ids     orders {id: 1, total: 2}         returns "made order 1"
 *   other ids     orders {id: 1000001, total: 2}   returns "made order 1000001"
 *
 * The second is a pattern, which fits any facts that have one number in both of its places.
 */
#ifndef SIM_SEARCH_SEMANTICS_RENAMING_H
#define SIM_SEARCH_SEMANTICS_RENAMING_H

#include "riffle.h"
#include "sim/search/scenario.h"

typedef struct Renaming Renaming;

Renaming *renaming_new(riffle_pool *pool);
void renaming_free(Renaming *renaming);

/* Notes the words of a serial outcome. All must be noted before anything is fitted. */
void renaming_note(Renaming *renaming, IdSupply supply, const riffle_value *value);

/* `pattern` holds the facts of a run with IDS_OF_STORE_MOVED. Both arrays are changed. */
bool renaming_fits(const Renaming *renaming, GPtrArray *pattern, GPtrArray *facts);

#endif

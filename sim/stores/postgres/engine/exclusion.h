/*
 * Exclusion constraints. A row's key in one is the list [index oid, datum keys...], as in a unique
 * index, but two keys conflict when the constraint's operators hold between their parts.
 *
 * As in PostgreSQL, a writer first makes its row known and then looks for conflicts, so two that
 * overlap can each wait for the other. It makes the row known by a claim on the key with a number
 * added, which no other session holds or waits for. A wait is therefore for one holder.
 */
#ifndef ENGINE_EXCLUSION_H
#define ENGINE_EXCLUSION_H

#include "sim/stores/postgres/engine/step.h"

/* What to look for in one constraint. It is interned by its bytes. */
typedef struct ExclusionProbe {
  const riffle_value *key;
  const PgType *types[MAX_KEY_COLUMNS]; /* of the key's parts */
} ExclusionProbe;

/* Claims the key of a row that is being inserted, updated or deleted. */
void exclusion_claim(PgStep *step, const Table *table, const riffle_value *key);

/*
 * Both take as `subject` a blob of ExclusionProbes into `table`, and see the newest rows whatever
 * the snapshot.
 */

/*
 * Answers a row other than `row` that conflicts, or NULL. It waits for others who are writing one.
 * With EFFECT_LATEST, it is an error if the transaction's own snapshot does not show that row.
 */
EffectBody effect_find_excluded;
/* For a deferrable constraint: does not wait, and answers whether it has to be checked again. */
EffectBody effect_suspect_excluded;

#endif

/* Sequences and generated ids, which no rollback undoes. */
#ifndef SIM_STORES_POSTGRES_ENGINE_COUNTERS_H
#define SIM_STORES_POSTGRES_ENGINE_COUNTERS_H

#include "sim/stores/postgres/engine/step.h"

/* Each takes a Sequence as `subject`. */
EffectBody effect_next_value;
/* Sets it to `value`. If `mode` is true, that counts as given out. */
EffectBody effect_set_value;
/* Answers [its last value, whether that was given out]. */
EffectBody effect_read_sequence;
/* Answers what this connection last drew from it or, if it is NULL, from any. */
EffectBody effect_current_value;

/* Answers a uuid. Each named actor has a series of its own, which no schedule changes. */
EffectBody effect_next_uuid;

/* The interned database with its generators moved on, as StoreMethods.move_ids describes. */
const Database *counters_move(riffle_pool *pool, const Database *database);

/* The value that a sequence gave last or, if it has not yet, will give first. */
int64_t counters_last(const PgStep *step, const Sequence *sequence);
/* Makes `next` the next value of a sequence. For DDL. */
void counters_restart(PgStep *step, const Sequence *sequence, int64_t next);

#endif

/* The effects that read, lock and write rows. */
#ifndef SIM_STORES_POSTGRES_ENGINE_ROWS_H
#define SIM_STORES_POSTGRES_ENGINE_ROWS_H

#include "sim/stores/postgres/engine/step.h"

/* Begins a command, which sees the transaction's writes up to here and none of its own. */
EffectBody effect_snapshot;
/* Answers the Rows of `table`. */
EffectBody effect_scan;
/* Answers a blob of the Row pointers of `table` that have the key `value`. */
EffectBody effect_fetch;
/* Answers a blob of the Row pointers of `table` whose slot `mode` has the datum key `value`. */
EffectBody effect_match;
/*
 * Follows a read with EFFECT_MAY_STOP, for each `row` that the query comes to and with none at its
 * end. A serializable scan that has skipped a locked row may cover only the rows up to where it
 * stops.
 */
typedef enum CoverMode { COVER_ALL, COVER_SKIPPED, COVER_AFTER_SKIP } CoverMode;
EffectBody effect_cover;
/* Notes in the footprint that a commit adds or removes this row. */
void rows_note_change(PgStep *step, Oid table, const Row *row);

/*
 * Locks `row`, which the command's snapshot showed, in `mode`. Answers the version to go on with,
 * which at read committed may be a newer one, or NULL if it is gone or was skipped. With
 * EFFECT_LATEST, it is an error if the transaction's own snapshot does not show it.
 */
EffectBody effect_lock_row;
/* After that: answers whether the version that it gave is a newer one, though it may look the same.
 */
EffectBody effect_was_replaced;
/* If it gave none: answers the newer version of `row` that this transaction has changed, or NULL.
 */
EffectBody effect_retired_successor;
/* Takes `mode` on `row`, a version that the transaction has locked already. */
EffectBody effect_strengthen_lock;

/*
 * These take the key `value` of `table`. They wait for others who are writing it, and see the
 * newest rows whatever the snapshot.
 */
/*
 * Answers a row that has the key, other than `row`. If there is none it claims the key, unless
 * `mode` is set. With EFFECT_NOWAIT, it answers the key in place of waiting for it.
 */
EffectBody effect_claim_key;
/* For ON CONFLICT: answers the row that has the key, or NULL, having locked it in any `mode`. */
EffectBody effect_find_conflict;
/* For a deferrable key: does not wait, and answers whether it will have to be checked again. */
EffectBody effect_suspect_key;

/* Replaces `row` with the Row `subject`, either of which may be NULL. Answers it with its id. */
EffectBody effect_write;
/* Notes that `row`, which has just been removed, has gone to another partition. */
EffectBody effect_mark_moved;
/* Answers whether `row`, which this transaction wrote, is still as it wrote it. */
EffectBody effect_is_live;
/* Removes every row of `table`. */
EffectBody effect_truncate;

/* One of the newest rows, unless the transaction is bound to a snapshot without it, and fails. */
const Row *rows_require_in_snapshot(PgStep *step, const Table *table, const Row *row);

/* Whether an id is a key, and so stays the same while other columns change. */
static inline bool id_is_key(const riffle_value *id) {
  return riffle_is(riffle_item(id, 0), RIFFLE_INTEGER);
}

/* `row` with another origin and, unless its id is a key, an id that is free in `rows`. */
const Row *row_placed(riffle_pool *pool, const Row *row, const riffle_value *origin,
                      const Tree *rows);

#endif

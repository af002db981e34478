/*
 * Serializable snapshot isolation. docs/postgres-design.md has the design note.
 *
 * A has a conflict to B if they overlap and B writes what A read. A transaction fails if it is the
 * pivot of In -> Pivot -> Out, where Out committed first; or if it is In and the pivot has
 * committed too. Conflicts are not stored, since they would have to name sessions: they follow from
 * the sets of what each has read and written, and from the summaries that commits leave behind.
 *
 * The members of those sets are a whole table, a key, and the gaps of a unique index. A small index
 * is one page, so reading any key covers all of its gaps, as it does in PostgreSQL.
 */
#ifndef SIM_STORES_POSTGRES_ENGINE_SERIALIZABLE_H
#define SIM_STORES_POSTGRES_ENGINE_SERIALIZABLE_H

#include "sim/stores/postgres/catalog/grid.h"
#include "sim/stores/postgres/engine/step.h"

/* The item that stands for a whole table. The oid of an index stands for its gaps. */
#define WHOLE_TABLE riffle_null()

static inline bool is_serializable(const Session *session) {
  return session->transaction.isolation == ISOLATION_SERIALIZABLE;
}

/* Records an access, if the transaction is serializable. */
void serializable_note(PgStep *step, const Table *table, const riffle_value *item, Access access);

/* Whether the transaction has read the whole table, so that no further read of it adds anything. */
static inline bool serializable_has_read(const PgStep *step, const Table *table) {
  return grid_get(step->self.transaction.reads, table->object.oid, WHOLE_TABLE);
}

/* Notes in the footprint all that the transaction has read and written, now that it ends. */
void serializable_note_end(PgStep *step);

/* Fails the statement, and returns false, if the transaction cannot be serialized. */
bool serializable_check(PgStep *step);

/* Marks the open pivots of other sessions, which then fail even if their In rolls back. */
void serializable_doom_pivots(PgStep *step);

/* Tells another session that this one is committing. */
void serializable_summarize(const PgStep *step, Session *other);

#endif

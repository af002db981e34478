/*
 * The bridge carries datums into and out of one SQLite connection, and lets its SQL call routines.
 *
 * A datum is held so that SQLite's own comparisons are PostgreSQL's. Booleans, integers, dates,
 * times of day and enums (by position) are integers; floats are reals; text is text. Any other
 * datum is a ticket, a short text that stands for it, and its type has a collation that compares
 * what the tickets stand for. So declare a column with no SQLite type, as `c1 COLLATE
 * <bridge_collation>`.
 */
#ifndef SIM_STORES_POSTGRES_TYPES_BRIDGE_H
#define SIM_STORES_POSTGRES_TYPES_BRIDGE_H

#include "sim/stores/postgres/types/routine.h"
#include "sim/stores/postgres/types/tick_use.h"

#include <sqlite3.h>

typedef struct Bridge Bridge;

/* `routines` is the store's table, and `host` what their calls carry. Free it after closing `db`.
 */
Bridge *bridge_new(riffle_pool *pool, sqlite3 *db, const PgRoutine *routines, void *host);
void bridge_free(Bridge *bridge);

/* The name of the collation that compares a type: "BINARY" for most. */
const char *bridge_collation(Bridge *bridge, const PgType *type);

/* As in SQLite, parameters count from 1 and columns from 0. */
void bridge_bind(Bridge *bridge, sqlite3_stmt *statement, int index, const PgType *type,
                 Datum datum);
Datum bridge_column(Bridge *bridge, sqlite3_stmt *statement, int index, const PgType *type);
/* The same, inside a function or a virtual table. A routine's error takes the result's place. */
Datum bridge_value(Bridge *bridge, sqlite3_value *value, const PgType *type);
void bridge_result(Bridge *bridge, sqlite3_context *context, const PgType *type, Datum datum);

/* Notes a comparison that is made outside SQLite, in case two actors' times tie in it. */
void bridge_note_tie(Bridge *bridge, Datum a, Datum b);
/* The same for a conversion, which may show the tick of a time. */
void bridge_note_cast(Bridge *bridge, const PgType *from, Datum datum, const PgType *to,
                      Datum result);
/* datum_key, for a key that will be compared with others. */
Datum bridge_key(Bridge *bridge, const PgType *type, Datum datum);
/* The most that has been done with actors' times since the last call. */
TickUse bridge_take_tick_use(Bridge *bridge);

/*
 * Call this when SQLite has failed to prepare or step a statement. It hands over the error of the
 * routine that stopped it, or else refuses the statement in SQLite's words.
 */
void bridge_take_error(Bridge *bridge, PgError *error);

#endif

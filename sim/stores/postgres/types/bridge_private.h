/* What the files of the bridge share. */
#ifndef SIM_STORES_POSTGRES_TYPES_BRIDGE_PRIVATE_H
#define SIM_STORES_POSTGRES_TYPES_BRIDGE_PRIVATE_H

#include "sim/stores/postgres/types/bridge_sql.h"

struct Bridge {
  riffle_pool *pool;
  sqlite3 *db;
  const PgRoutine *routines;
  void *host;
  PgError error;          /* of the routine that stopped a statement */
  GPtrArray *ticketed;    /* the interned datum, formula or aggregation of each ticket */
  GHashTable *tickets;    /* the reverse, counting from 1 */
  GHashTable *collations; /* from a type to the name of its collation */
  TickUse tick_use;
};

/* datum_compare, with bridge_note_tie. */
int bridge_compare(Bridge *bridge, const PgType *type, Datum a, Datum b);
guint bridge_ticket(Bridge *bridge, const void *interned);
/* What a call's first argument, which is the number of a ticket, stands for. */
const void *bridge_callee(Bridge *bridge, sqlite3_value *ticket);

void bridge_add_aggregates(Bridge *bridge);
void bridge_add_rows(Bridge *bridge);

#endif

/* The bridge's side towards the translator: the SQL that reaches formulas and datums. */
#ifndef SIM_STORES_POSTGRES_TYPES_BRIDGE_SQL_H
#define SIM_STORES_POSTGRES_TYPES_BRIDGE_SQL_H

#include "sim/stores/postgres/types/bridge.h"
#include "sim/stores/postgres/types/formula.h"

/* BRIDGE_ROWS(list) is a table with a row for each item, whose columns are `item` and `ordinal`. */
#define BRIDGE_ROWS "list_rows"

typedef struct SortKey {
  const PgType *type;
  int32_t descending, nulls_first;
} SortKey;

/* An aggregate call. SQLite passes the inputs of `call`, and then the values to sort by. */
typedef struct Aggregation {
  const Formula *call; /* each of its arguments is an input */
  const SortKey *keys;
  uint32_t key_count;
  uint32_t distinct;
} Aggregation;

const PgRoutine *bridge_routines(const Bridge *bridge);

/* Whether SQLite holds the type's datums as text, and so compares them by a collation. */
bool bridge_collates(const PgType *type);

void bridge_write_constant(Bridge *bridge, GString *sql, const PgType *type, Datum datum);
/* Both write the start of a call. The caller adds ", input" for each input, and then ")". */
void bridge_open_formula(Bridge *bridge, GString *sql, const Formula *formula);
void bridge_open_aggregation(Bridge *bridge, GString *sql, Aggregation aggregation);

#endif

/* The committed rows, as reports show them. */
#ifndef SIM_STORES_POSTGRES_CONTENTS_H
#define SIM_STORES_POSTGRES_CONTENTS_H

#include "sim/stores/postgres/engine/state.h"

/* A map from each table's name to a map from each row's key, as text, to its columns. */
const riffle_value *contents_of(riffle_pool *pool, const Database *database);

/* The parts of that map. */
const riffle_value *contents_table_label(riffle_pool *pool, const Table *table);
const riffle_value *contents_row_label(riffle_pool *pool, const Table *table, const Row *row);
const riffle_value *contents_row_fields(riffle_pool *pool, const Table *table, const Row *row);

#endif

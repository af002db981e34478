/*
 * The system catalogs that migrations look into, with their most used columns. Their rows are
 * worked out from the catalog, and list the schema's own objects and the built-in types.
 */
#ifndef CATALOG_SYSTEM_H
#define CATALOG_SYSTEM_H

#include "sim/stores/postgres/catalog/catalog.h"
#include "sim/stores/postgres/types/datum.h"

/* The model has one database. */
#define DATABASE_NAME "postgres"

typedef struct SystemTable SystemTable;

/* The one with this name, or NULL. */
const SystemTable *system_table_find(QualifiedName name);
/* A record type of its columns. */
const PgType *system_table_type(riffle_pool *pool, const SystemTable *table);
/* Whether a value of this column finds its rows without a look at all the others. */
bool system_table_has_key(const SystemTable *table, size_t column);
/* Adds its rows to `rows`, as lists. With a `key`, it may leave out those that differ in `column`.
 */
void system_table_read(riffle_pool *pool, const Catalog *catalog, const SystemTable *table,
                       size_t column, Datum key, GPtrArray *rows);

/* The number by which SQL knows an object of the catalog, and the reverse, which may be NULL. */
Datum system_oid(riffle_pool *pool, Oid oid);
const Object *system_object(riffle_pool *pool, const Catalog *catalog, Datum number);
/* The same for types. One that riffle does not number is 0. */
Datum system_type_oid(riffle_pool *pool, const PgType *type);
const PgType *system_type(riffle_pool *pool, const Catalog *catalog, Datum number);

#endif

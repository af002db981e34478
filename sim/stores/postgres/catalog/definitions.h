/* The schema's definitions as SQL again, in the forms that clients take apart. */
#ifndef SIM_STORES_POSTGRES_CATALOG_DEFINITIONS_H
#define SIM_STORES_POSTGRES_CATALOG_DEFINITIONS_H

#include "sim/stores/postgres/catalog/catalog.h"

/* As format_type spells it, with a modifier from `atttypmod`. `name` is that of the type or its
 * elements. */
Datum definition_of_type(riffle_pool *pool, const PgType *type, const char *name, int32_t modifier);

/* A column's default, or NULL. */
Datum definition_of_default(riffle_pool *pool, const Catalog *catalog, const Column *column);
/* NULL for NULL. */
Datum definition_of_expression(riffle_pool *pool, const Stored *expression);
Datum definition_of_index(riffle_pool *pool, const Table *table, const Index *index);
/* NULL if the table has no constraint with this oid. */
Datum definition_of_constraint(riffle_pool *pool, const Catalog *catalog, const Table *table,
                               Oid oid);

#endif

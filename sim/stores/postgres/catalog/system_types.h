/* The rows of pg_type and pg_range. A NULL object stands for all the built-in types. */
#ifndef SIM_STORES_POSTGRES_CATALOG_SYSTEM_TYPES_H
#define SIM_STORES_POSTGRES_CATALOG_SYSTEM_TYPES_H

#include "sim/stores/postgres/catalog/catalog.h"

#define PG_TYPE_COLUMNS                                                                            \
  "oid:oid typname typnamespace:oid typtype:char typcategory:char typlen:int2 typelem:oid "        \
  "typarray:oid typbasetype:oid typrelid:oid typtypmod:int4 typnotnull:bool typdelim:char "        \
  "typinput "                                                                                      \
  "typcollation:oid typdefault typndims:int4 typisdefined:bool typowner:oid"
#define PG_RANGE_COLUMNS "rngtypid:oid rngsubtype:oid rngmultitypid:oid"

enum { PG_CATALOG_OID = 11, OWNER_OID = 10 };

void system_types_list(riffle_pool *pool, const Catalog *catalog, const Object *object,
                       Datum schema, GPtrArray *rows);
void system_ranges_list(riffle_pool *pool, const Object *object, GPtrArray *rows);

#endif

/* The types that a schema defines. Each carries its oid, by which it is brought up to date. */
#include "sim/stores/postgres/catalog/catalog.h"

const riffle_value *object_type_name(riffle_pool *pool, const Object *object) {
  return g_str_equal(object->schema, "public") ? riffle_string(pool, object->name)
                                               : object_full_name(pool, object);
}

static const PgType *row_type(riffle_pool *pool, const Table *table) {
  const PgType **types = g_newa(const PgType *, table->column_count + 1);
  const riffle_value **names = g_newa(const riffle_value *, table->column_count + 1);
  size_t count = 0;
  for (size_t i = 0; i < table->column_count; i++) {
    if (!table->columns[i].name) continue;
    types[count] = table->columns[i].type;
    names[count++] = riffle_string(pool, table->columns[i].name);
  }
  return pgtype_record(pool, riffle_list(pool, names, count), types);
}

const PgType *object_type(riffle_pool *pool, const Object *object) {
  const Table *table = (const Table *)object;
  switch (object->kind) {
  case OBJECT_TABLE:
  case OBJECT_COMPOSITE:
    return pgtype_defined(pool, row_type(pool, table), object_type_name(pool, object), object->oid);
  case OBJECT_DOMAIN:
    return pgtype_domain(pool, table->columns[0].type, object_type_name(pool, object), object->oid);
  case OBJECT_ENUM:
  case OBJECT_BASE_TYPE: return ((const NamedType *)object)->type;
  default: return NULL;
  }
}

const PgType *catalog_current_type(riffle_pool *pool, const Catalog *catalog, const PgType *type) {
  if (type->oid) {
    const Object *object = catalog_get(catalog, type->oid);
    const PgType *now = object ? object_type(pool, object) : NULL;
    return object && !now ? type : now;
  }
  if (type->kind != PG_ARRAY) return type;
  const PgType *element = catalog_current_type(pool, catalog, type->element);
  return element ? pgtype_array(pool, element) : NULL;
}

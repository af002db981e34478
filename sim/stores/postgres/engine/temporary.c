#include "sim/stores/postgres/engine/temporary.h"

static bool has_schema(const PgStep *step, const char *name) {
  return step->store_step->role == STORE_SETUP &&
         names_find(step->pool, (Names){.catalog = step->database.catalog}, OBJECT_SCHEMA,
                    (QualifiedName){NULL, name});
}

const riffle_value *temporary_search_path(const PgStep *step, const riffle_value *path) {
  if (has_schema(step, TEMPORARY_SCHEMA))
    path = path_with_first(step->pool, path, TEMPORARY_SCHEMA);
  return has_schema(step, TRANSACTION_SCHEMA)
             ? path_with_first(step->pool, path, TRANSACTION_SCHEMA)
             : path;
}

static bool drop_if_transient(void *context, Oid oid, const void *entry) {
  PgStep *step = context;
  const Object *object = entry;
  if (!g_str_equal(object->kind == OBJECT_SCHEMA ? object->name : object->schema,
                   TRANSACTION_SCHEMA))
    return true;
  step->database.catalog = catalog_remove(step->pool, step->database.catalog, object);
  step->database.tables = tree_put(step->pool, step->database.tables, oid, NULL);
  return true;
}

void temporary_end_transaction(PgStep *step) {
  if (has_schema(step, TRANSACTION_SCHEMA))
    tree_each(step->database.catalog->objects, NULL, drop_if_transient, step);
}

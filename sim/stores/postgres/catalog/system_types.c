#include "sim/stores/postgres/catalog/system_types.h"

#include "sim/stores/postgres/catalog/system.h"
#include "sim/stores/postgres/types/type_oid.h"

typedef struct TypeRow {
  int64_t oid, element, array, base, relation;
  const char *name, *input;
  int kind, category; /* letters */
  int length, modifier;
  bool not_null;
} TypeRow;

static void add_row(riffle_pool *pool, TypeRow row, Datum schema, GPtrArray *rows) {
  Datum zero = riffle_integer(pool, 0);
  datum_append(rows, RIFFLE_LIST_OF(
                         pool, riffle_integer(pool, row.oid), riffle_string(pool, row.name), schema,
                         riffle_format(pool, "%c", row.kind),
                         riffle_format(pool, "%c", row.category), riffle_integer(pool, row.length),
                         riffle_integer(pool, row.element), riffle_integer(pool, row.array),
                         riffle_integer(pool, row.base), riffle_integer(pool, row.relation),
                         riffle_integer(pool, row.modifier), riffle_boolean(row.not_null),
                         riffle_string(pool, g_str_equal(row.name, "box") ? ";" : ","),
                         riffle_string(pool, row.input), zero, NULL, zero, riffle_boolean(true),
                         riffle_integer(pool, OWNER_OID)));
}

static void add_with_array(riffle_pool *pool, TypeRow row, Datum schema, GPtrArray *rows) {
  add_row(pool, row, schema, rows);
  const TypeRow array = {.oid = row.array,
                         .element = row.oid,
                         .name = riffle_format(pool, "_%s", row.name)->text,
                         .input = "array_in",
                         .kind = 'b',
                         .category = 'A',
                         .length = -1,
                         .modifier = -1};
  if (row.array) add_row(pool, array, schema, rows);
}

static void add_built_ins(riffle_pool *pool, const Catalog *catalog, GPtrArray *rows) {
  for (const BuiltInType *type = BUILT_IN_TYPES; type->name; type++) {
    if (g_str_equal(type->name, "citext") &&
        !tree_get(catalog->extensions, riffle_string(pool, "citext")))
      continue;
    const bool is_pseudo = type->category == 'P' || type->category == 'X';
    const TypeRow row = {
        .oid = type->oid,
        .array = type->array_oid,
        .name = type->name,
        .input = type->category == 'R' ? "range_in" : riffle_format(pool, "%sin", type->name)->text,
        .kind = type->category == 'R' ? 'r'
                : is_pseudo           ? 'p'
                                      : 'b',
        .category = type->category,
        .length = type->length,
        .modifier = -1};
    add_with_array(pool, row, riffle_integer(pool, PG_CATALOG_OID), rows);
  }
}

void system_types_list(riffle_pool *pool, const Catalog *catalog, const Object *object,
                       Datum schema, GPtrArray *rows) {
  if (!object) {
    add_built_ins(pool, catalog, rows);
    return;
  }
  const PgType *type = object_type(pool, object);
  const int64_t oid = system_oid(pool, object->oid)->integer;
  TypeRow row = {.oid = oid,
                 .name = object->name,
                 .input = "record_in",
                 .kind = 'c',
                 .category = 'C',
                 .length = -1,
                 .modifier = -1};
  if (type && type->oid) row.array = system_type_oid(pool, pgtype_array(pool, type))->integer;
  if (object->kind == OBJECT_DOMAIN && type) {
    row.base = system_type_oid(pool, type->over)->integer;
    row.modifier = pgtype_modifier(type->over);
    row.not_null = ((const Table *)object)->columns->not_null;
    row.input = "domain_in";
    row.kind = 'd';
    row.category = built_in_type_of(row.base) ? built_in_type_of(row.base)->category : 'U';
  } else if (object->kind == OBJECT_ENUM) {
    row = (TypeRow){oid,         .array = row.array, .name = row.name, .input = "enum_in",
                    .kind = 'e', .category = 'E',    .length = 4,      .modifier = -1};
  } else if (object->kind == OBJECT_BASE_TYPE) {
    const bool is_range = type && type->kind == PG_RANGE;
    row.input = is_range ? "range_in" : "";
    row.kind = is_range ? 'r' : 'b';
    row.category = is_range ? 'R' : 'U';
  } else {
    row.relation = oid;
  }
  add_with_array(pool, row, schema, rows);
}

static void add_range(riffle_pool *pool, const PgType *type, GPtrArray *rows) {
  if (type && type->kind == PG_RANGE)
    datum_append(rows,
                 RIFFLE_LIST_OF(pool, system_type_oid(pool, type),
                                system_type_oid(pool, type->subtype), riffle_integer(pool, 0)));
}

void system_ranges_list(riffle_pool *pool, const Object *object, GPtrArray *rows) {
  if (object) add_range(pool, object_type(pool, object), rows);
  for (const BuiltInType *type = BUILT_IN_TYPES; !object && type->name; type++)
    add_range(pool, pgtype_of_builtin_oid(pool, type->oid), rows);
}

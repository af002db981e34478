/* Composite types and range types, and keeping columns up with the types that they have. */
#include "sim/stores/postgres/ddl/private.h"

void composite_create(Ddl *ddl, const Node *statement) {
  const PgQuery__CompositeTypeStmt *create = statement->composite_type_stmt;
  Object object;
  if (!object_begin(ddl, &object, OBJECT_COMPOSITE, name_of_range(create->typevar), false)) return;
  Table *fields = draft_create(ddl, &object)->table;
  for (size_t i = 0; i < create->n_coldeflist; i++) {
    const PgQuery__ColumnDef *field = create->coldeflist[i]->column_def;
    column_append(ddl, fields, field->colname, column_type(ddl, field));
  }
}

void base_type_install(Ddl *ddl, const Object *object, const PgType *subtype) {
  NamedType *named = DDL_NEW(ddl, NamedType, 1);
  const riffle_value *name = object_type_name(ddl->pool, object);
  const PgType *type =
      subtype ? pgtype_range(ddl->pool, name, subtype) : pgtype_opaque(ddl->pool, name);
  *named = (NamedType){*object, pgtype_defined(ddl->pool, type, name, object->oid)};
  ddl_put(ddl, &named->object);
}

/* One with an order or a canonical form of its own, or over a type that may change, is opaque. */
void range_create(Ddl *ddl, const Node *statement) {
  static const char *const INERT[] = {"subtype", "subtype_diff", "multirange_type_name", NULL};
  const PgQuery__CreateRangeStmt *create = statement->create_range_stmt;
  const PgType *subtype = NULL;
  bool is_plain = true;
  for (size_t i = 0; i < create->n_params; i++) {
    const PgQuery__DefElem *option = create->params[i]->def_elem;
    if (g_str_equal(option->defname, "subtype") && NODE_IS(option->arg, TYPE_NAME))
      subtype = type_resolve(ddl, option->arg->type_name);
    is_plain &= g_strv_contains(INERT, option->defname) != 0;
  }
  if (!subtype) DDL_RAISE(ddl, "42601", "type attribute \"subtype\" is required");
  Object object;
  if (subtype && object_begin(ddl, &object, OBJECT_BASE_TYPE,
                              name_of_parts(create->type_name, create->n_type_name), false))
    base_type_install(ddl, &object,
                      is_plain && !subtype->oid && subtype->kind < PG_ENUM
                          ? pgtype_base(ddl->pool, subtype)
                          : NULL);
}

Oid type_oid(const PgType *type) {
  return type->oid || type->kind != PG_ARRAY ? type->oid : type->element->oid;
}

/* A datum with the fields that its type has come to have. */
static Datum reshaped(Ddl *ddl, Datum datum, const PgType *from, const PgType *to) {
  if (from->kind != to->kind || from->limit != to->limit)
    return DDL_RAISE(ddl, "0A000",
                     "cannot alter the type of a field, because a column uses its row type");
  if (!datum || from == to || to->kind < PG_ARRAY) return datum;
  g_autoptr(GPtrArray) members = g_ptr_array_new();
  for (size_t i = 0; i < (to->kind == PG_ARRAY ? datum : to->labels)->length; i++) {
    int64_t old =
        to->kind == PG_ARRAY ? (int64_t)i : pgtype_label_index(from, to->labels->items[i]);
    datum_append(members, old < 0
                              ? NULL
                              : reshaped(ddl, datum_item(datum, (size_t)old),
                                         pgtype_member(from, (size_t)old), pgtype_member(to, i)));
  }
  return datum_list(ddl->pool, members, &ddl->exec->error);
}

static void refresh_column(Ddl *ddl, Draft *draft, int slot, const PgType *type, bool only_names) {
  Column *column = &draft->table->columns[slot];
  const GPtrArray *rows = only_names ? NULL : draft_cells(ddl, draft);
  for (guint i = 0; rows && i < rows->len; i++)
    draft_set_cell(ddl, draft, i, slot,
                   reshaped(ddl, datum_item(rows->pdata[i], (size_t)slot), column->type, type));
  column->type = type;
}

void type_refresh_users(Ddl *ddl, Oid oid, bool only_names) {
  g_autoptr(GPtrArray) users = catalog_linked_new(ddl_catalog(ddl), oid);
  for (guint i = 0; i < users->len && !ddl_failed(ddl); i++) {
    const Table *user = catalog_get(ddl_catalog(ddl), ((const Object *)users->pdata[i])->oid);
    bool changed = false;
    for (size_t slot = 0; object_has_columns(&user->object) && slot < user->column_count; slot++) {
      const PgType *old = user->columns[slot].type;
      const PgType *now =
          type_oid(old) == oid ? catalog_current_type(ddl->pool, ddl_catalog(ddl), old) : NULL;
      if (!now || now == old) continue;
      refresh_column(ddl, draft_open(ddl, user->object.oid), (int)slot, now, only_names);
      changed = true;
    }
    if (changed) type_refresh_users(ddl, user->object.oid, only_names);
  }
}

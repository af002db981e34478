/* Enums. Their name and labels are part of their type, and a datum of one is its label. */
#include "sim/stores/postgres/ddl/private.h"

#include <string.h>

static bool has_column_of(const Table *table, const PgType *type) {
  for (size_t i = 0; i < table->column_count; i++) {
    if (pgtype_contains(table->columns[i].type, type->oid)) return true;
  }
  return false;
}

void enum_retype(Ddl *ddl, Enum *enumeration, const riffle_value *labels) {
  Oid oid = enumeration->object.oid;
  const riffle_value *name = object_type_name(ddl->pool, &enumeration->object);
  enumeration->type = pgtype_defined(ddl->pool, pgtype_enum(ddl->pool, name, labels), name, oid);
  type_refresh_users(ddl, oid, true);
}

static const riffle_value *new_label(Ddl *ddl, const char *text) {
  if (strlen(text) > MAX_NAME_BYTES) DDL_RAISE(ddl, "42602", "invalid enum label \"%s\"", text);
  return riffle_string(ddl->pool, text);
}

void enum_create(Ddl *ddl, const Node *statement) {
  const PgQuery__CreateEnumStmt *create = statement->create_enum_stmt;
  Enum *enumeration = DDL_NEW(ddl, Enum, 1);
  if (!object_begin(ddl, &enumeration->object, OBJECT_ENUM,
                    name_of_parts(create->type_name, create->n_type_name), false))
    return;
  Datum *labels = ARENA_NEW(ddl->scratch, Datum, create->n_vals);
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  for (size_t i = 0; i < create->n_vals; i++) {
    labels[i] = new_label(ddl, node_text(create->vals[i]));
    if (!g_hash_table_add(seen, (void *)labels[i]))
      DDL_RAISE(ddl, "23505", "enum label \"%s\" is given twice", labels[i]->text);
  }
  enum_retype(ddl, enumeration, riffle_list(ddl->pool, labels, create->n_vals));
  ddl_put(ddl, &enumeration->object);
}

/* RENAME VALUE ------------------------------------------------------------------------------- */

typedef struct Relabeling {
  Ddl *ddl;
  const PgType *type;
  Datum from, to;
  GPtrArray *literals; /* of the table or view in hand, that spell `from` */
} Relabeling;

static Datum relabeled(const Relabeling *change, const PgType *type, Datum datum) {
  if (!datum || !pgtype_contains(type, change->type->oid)) return datum;
  if (type->kind == PG_ENUM) return datum == change->from ? change->to : datum;
  g_autofree Datum *items = g_new(Datum, datum->length + 1);
  for (size_t i = 0; i < datum->length; i++)
    items[i] = relabeled(change, pgtype_member(type, i), datum_item(datum, i));
  return riffle_list(change->ddl->pool, items, datum->length);
}

static void relabel_rows(const Relabeling *change, Draft *draft) {
  const Table *table = draft->table;
  for (size_t slot = 0; slot < table->column_count; slot++) {
    const PgType *type = table->columns[slot].type;
    if (!pgtype_contains(type, change->type->oid)) continue;
    const GPtrArray *rows = draft_cells(change->ddl, draft);
    for (guint i = 0; i < rows->len; i++)
      draft_set_cell(change->ddl, draft, i, (int)slot,
                     relabeled(change, type, datum_item(rows->pdata[i], slot)));
  }
}

/* A copy of the expression with the new label in place of each literal that spells the old one. */
static const Stored *respelled(const Relabeling *change, const Stored *stored) {
  if (!stored) return NULL;
  const Stored *copy = stored_copy(change->ddl, stored);
  g_autoptr(GPtrArray) constants = nodes_within_new(copy->node, NODE_KIND(A_CONST));
  for (guint i = 0; i < constants->len; i++) {
    PgQuery__String *literal = node_literal(constants->pdata[i]);
    if (!literal || !g_str_equal(literal->sval, change->from->text)) continue;
    literal->sval = (char *)change->to->text;
    g_ptr_array_add(change->literals, literal);
  }
  return copy;
}

static void respell_table(const Relabeling *change, Table *table) {
  for (size_t i = 0; i < table->column_count; i++)
    table->columns[i].fallback = respelled(change, table->columns[i].fallback);
  for (size_t i = 0; i < table->check_count; i++)
    table->checks[i].condition = respelled(change, table->checks[i].condition);
  for (size_t i = 0; i < table->index_count; i++) {
    Index *index = &table->indexes[i];
    index->predicate = respelled(change, index->predicate);
    for (size_t j = 0; j < index->columns.count; j++)
      index->expressions[j] = respelled(change, index->expressions[j]);
  }
}

/* One that riffle refuses will be refused however it is spelt. */
static bool translates(Ddl *ddl, const Object *object) {
  PgError error = {0};
  g_autoptr(Plan) plan = object->kind == OBJECT_VIEW
                             ? view_plan_new(ddl, &((const PgView *)object)->query, &error)
                             : table_plan_new(ddl, (const Table *)object, &error);
  return plan || error.refused;
}

/* A literal that may keep the old spelling was never a label, but a text that looked like it. */
static void restore_texts(const Relabeling *change, const Object *object) {
  if (!translates(change->ddl, object))
    DDL_REFUSE(change->ddl, "renaming an enum value that \"%s\" spells inside an array",
               object->name);
  for (guint i = 0; i < change->literals->len; i++) {
    PgQuery__String *literal = change->literals->pdata[i];
    literal->sval = (char *)change->from->text;
    if (!translates(change->ddl, object)) literal->sval = (char *)change->to->text;
  }
  g_ptr_array_set_size(change->literals, 0);
}

static void relabel(Ddl *ddl, Enum *enumeration, Datum from, Datum to) {
  g_autoptr(GPtrArray) literals = g_ptr_array_new();
  Relabeling change = {ddl, enumeration->type, from, to, literals};
  enum_retype(ddl, enumeration,
              relabeled(&change, pgtype_array(ddl->pool, change.type), change.type->labels));
  g_autoptr(GPtrArray) tables = catalog_list_new(ddl_catalog(ddl), OBJECT_DOMAIN);
  g_ptr_array_extend_and_steal(tables, catalog_list_new(ddl_catalog(ddl), OBJECT_TABLE));
  for (guint i = 0; i < tables->len; i++) {
    const Table *table = tables->pdata[i];
    if (!has_column_of(table, change.type) && translates(ddl, &table->object)) continue;
    Draft *draft = draft_open(ddl, table->object.oid);
    if (table->partition_key && has_column_of(table, change.type)) {
      DDL_REFUSE(ddl, "renaming a value of an enum that a partitioned table has");
      object_take_refusal(ddl, &draft->table->object);
    }
    relabel_rows(&change, draft);
    respell_table(&change, draft->table);
    restore_texts(&change, &draft->table->object);
  }
  g_autoptr(GPtrArray) views = catalog_list_new(ddl_catalog(ddl), OBJECT_VIEW);
  for (guint i = 0; i < views->len; i++) {
    if (translates(ddl, views->pdata[i])) continue;
    PgView *view = object_edit(ddl, views->pdata[i]);
    view->query = *respelled(&change, &view->query);
    restore_texts(&change, &view->object);
  }
}

/* ALTER TYPE --------------------------------------------------------------------------------- */

static int64_t require_label(Ddl *ddl, const PgType *type, const char *text) {
  int64_t index = pgtype_label_index(type, riffle_string(ddl->pool, text));
  if (index < 0) DDL_RAISE(ddl, "22023", "\"%s\" is not an existing enum label", text);
  return index;
}

static void add_label(Ddl *ddl, Enum *enumeration, const PgQuery__AlterEnumStmt *alter,
                      Datum label) {
  Datum old = enumeration->type->labels;
  int64_t place = (int64_t)old->length;
  if (*alter->new_val_neighbor)
    place =
        require_label(ddl, enumeration->type, alter->new_val_neighbor) + alter->new_val_is_after;
  if (ddl_failed(ddl)) return;
  g_autoptr(GPtrArray) labels = g_ptr_array_new();
  for (size_t i = 0; i < old->length; i++) g_ptr_array_add(labels, (void *)old->items[i]);
  g_ptr_array_insert(labels, (int)place, (void *)label);
  enum_retype(ddl, enumeration, riffle_list(ddl->pool, (Datum *)labels->pdata, labels->len));
}

void enum_alter(Ddl *ddl, const Node *statement) {
  const PgQuery__AlterEnumStmt *alter = statement->alter_enum_stmt;
  const Enum *found =
      object_find(ddl, OBJECT_ENUM, name_of_parts(alter->type_name, alter->n_type_name), false);
  if (found && found->object.kind != OBJECT_ENUM)
    DDL_RAISE(ddl, "42809", "%s is not an enum", found->object.name);
  if (!found || ddl_failed(ddl)) return;
  Datum label = new_label(ddl, alter->new_val);
  if (*alter->old_val) require_label(ddl, found->type, alter->old_val);
  bool exists = pgtype_label_index(found->type, label) >= 0;
  if (exists && !alter->skip_if_new_val_exists)
    DDL_RAISE(ddl, "42710", "enum label \"%s\" already exists", label->text);
  if (exists || ddl_failed(ddl)) return;
  Enum *enumeration = object_edit(ddl, &found->object);
  if (*alter->old_val)
    relabel(ddl, enumeration, riffle_string(ddl->pool, alter->old_val), label);
  else
    add_label(ddl, enumeration, alter, label);
}

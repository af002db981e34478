#include "sim/stores/postgres/ddl/private.h"

ForeignKey *foreign_key_find(const Table *table, Oid oid) {
  for (size_t i = 0; i < table->foreign_key_count; i++) {
    if (table->foreign_keys[i].constraint.oid == oid) return &table->foreign_keys[i];
  }
  return NULL;
}

bool table_refers_to(const Table *child, Oid parent) {
  for (size_t i = 0; i < child->foreign_key_count; i++) {
    if (child->foreign_keys[i].parent == parent) return true;
  }
  return false;
}

static bool slots_within(const Slots *some, const Slots *all) {
  for (size_t i = 0; i < some->count; i++) {
    if (!slots_hold(all, some->slots[i])) return false;
  }
  return true;
}

/* With no columns, it is the primary key that is wanted. */
static bool index_serves(const Index *index, const Slots *wanted) {
  if (wanted->count == 0) return index->primary;
  return index_is_plain_key(index) && index->columns.count == wanted->count &&
         slots_within(wanted, &index->columns) && slots_within(&index->columns, wanted);
}

static const Index *referenced_index(Ddl *ddl, const Table *parent, const Slots *wanted) {
  bool found_deferrable = false;
  for (size_t i = 0; i < parent->index_count; i++) {
    const Index *index = &parent->indexes[i];
    if (!index_serves(index, wanted)) continue;
    if (!index->constraint.deferrable) return index;
    found_deferrable = true;
  }
  const char *name = parent->object.name;
  if (found_deferrable)
    return DDL_RAISE(ddl, "55000",
                     "cannot use a deferrable unique constraint for referenced table \"%s\"", name);
  if (wanted->count == 0)
    return DDL_RAISE(ddl, "42704", "there is no primary key for referenced table \"%s\"", name);
  return DDL_RAISE(ddl, "42830",
                   "there is no unique constraint matching given keys for referenced table \"%s\"",
                   name);
}

static bool is_unpadded_text(const PgType *type) {
  return type->kind == PG_TEXT || type->kind == PG_VARCHAR;
}

/* A child's datum is looked up as it is among the parent's keys, so they must be held alike. */
static void check_types(Ddl *ddl, const char *name, const PgType *child, const PgType *parent) {
  if (pgtype_base(ddl->pool, child) == pgtype_base(ddl->pool, parent) ||
      (is_unpadded_text(child) && is_unpadded_text(parent)) ||
      (pgtype_is_integer(child) && (pgtype_is_integer(parent) || parent->kind == PG_NUMERIC)))
    return;
  const char *from = pgtype_name(ddl->pool, child);
  const char *to = pgtype_name(ddl->pool, parent);
  if (cast_exists(child, parent, CAST_IMPLICIT) || child->kind == PG_FLOAT8 ||
      (pgtype_is_instant(child) && pgtype_is_instant(parent)))
    DDL_REFUSE(ddl, "a foreign key from %s to %s", from, to);
  DDL_RAISE(ddl, "42804", "foreign key constraint \"%s\" cannot be implemented: %s is not %s", name,
            from, to);
}

static bool writes_child(Action action) {
  return action == ACTION_SET_NULL || action == ACTION_SET_DEFAULT;
}

static void check_columns(Ddl *ddl, const Table *child, const ForeignKey *key) {
  const Table *parent = catalog_get(ddl_catalog(ddl), key->parent);
  const Index *index = &parent->indexes[table_find_index(parent, key->parent_index)];
  for (size_t i = 0; i < key->columns.count; i++) {
    const Column *column = &child->columns[key->columns.slots[i]];
    if (column->generated && (writes_child(key->on_delete) || writes_child(key->on_update) ||
                              key->on_update == ACTION_CASCADE))
      DDL_RAISE(ddl, "42601",
                "invalid action for foreign key constraint containing generated column");
    check_types(ddl, key->constraint.name, column->type,
                parent->columns[index->columns.slots[i]].type);
  }
}

/* Finds the parent's index, and puts the child's columns in its order. */
static bool link_to_parent(Ddl *ddl, const ConstraintNode *node, const Slots *columns,
                           ForeignKey *key) {
  const Table *parent = object_find(ddl, OBJECT_TABLE, name_of_range(node->pktable), false);
  Slots wanted;
  if (!parent || !object_is_supported(&parent->object, &ddl->exec->error) ||
      !slots_find(ddl, parent, node->pk_attrs, node->n_pk_attrs, &wanted))
    return false;
  const Index *index = referenced_index(ddl, parent, &wanted);
  if (!index) return false;
  if (wanted.count == 0) wanted = index->columns;
  if (wanted.count != columns->count)
    return DDL_RAISE(ddl, "42830",
                     "number of referencing and referenced columns for foreign key disagree");
  key->parent = parent->object.oid;
  key->parent_index = index->constraint.oid;
  key->columns.count = wanted.count;
  for (size_t i = 0; i < wanted.count; i++) {
    for (size_t j = 0; j < wanted.count; j++) {
      if (index->columns.slots[i] == wanted.slots[j]) key->columns.slots[i] = columns->slots[j];
    }
  }
  return true;
}

void foreign_key_add(Ddl *ddl, Table *table, const ConstraintNode *node, Constraint constraint) {
  ForeignKey key = {constraint, .on_delete = (Action)*node->fk_del_action,
                    .on_update = (Action)*node->fk_upd_action,
                    .match_full = *node->fk_matchtype == 'f'};
  Slots columns;
  if (!slots_find(ddl, table, node->fk_attrs, node->n_fk_attrs, &columns) ||
      !slots_find(ddl, table, node->fk_del_set_cols, node->n_fk_del_set_cols, &key.cleared) ||
      !link_to_parent(ddl, node, &columns, &key))
    return;
  if (!slots_within(&key.cleared, &columns))
    DDL_RAISE(ddl, "42P10",
              "a column referenced in ON DELETE SET action must be part of foreign key");
  if (key.cleared.count == 0) key.cleared = key.columns;
  if (!constraint.name) key.constraint.name = name_for_foreign_key(ddl, table, &columns);
  constraint_claim_name(ddl, table, key.constraint.name);
  key.constraint.oid = ddl_next_oid(ddl);
  check_columns(ddl, table, &key);
  ddl_link(ddl, key.parent, &table->object);
  DRAFT_APPEND(ddl, table->foreign_keys, table->foreign_key_count, key);
}

void foreign_keys_review(Ddl *ddl, const Table *table) {
  g_autoptr(GPtrArray) tables =
      catalog_dependents_new(ddl_catalog(ddl), table->object.oid, OBJECT_TABLE);
  g_ptr_array_add(tables, (void *)table);
  for (guint i = 0; i < tables->len; i++) {
    const Table *child = tables->pdata[i];
    if (child != table && !table_refers_to(child, table->object.oid)) continue;
    for (size_t j = 0; j < child->foreign_key_count; j++)
      check_columns(ddl, child, &child->foreign_keys[j]);
    draft_cells(ddl, draft_open(ddl, child->object.oid));
  }
}

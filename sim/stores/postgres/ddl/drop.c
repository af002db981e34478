/*
 * DROP. What was named is removed, and then the objects that are filed under it are swept for
 * anything that refers to what is gone: CASCADE removes that too, and RESTRICT fails.
 */
#include "sim/stores/postgres/catalog/partition.h"
#include "sim/stores/postgres/ddl/code.h"

/* Removing ----------------------------------------------------------------------------------- */

static void forget(Ddl *ddl, const Object *object) {
  Database *database = &ddl->exec->step->database;
  database->tables = tree_put(ddl->pool, database->tables, object->oid, NULL);
  ddl_set_catalog(ddl, catalog_remove(ddl->pool, ddl_catalog(ddl), object));
  /* A foreign key is filed under the table of its index. Nothing is filed under a schema. */
  g_ptr_array_add(ddl->diminished, (void *)(object->kind == OBJECT_INDEX    ? object->owner
                                            : object->kind == OBJECT_SCHEMA ? NULL
                                                                            : object->oid));
}

/* Those of a column or, for NO_SLOT, of the whole table. */
static void drop_sequences(Ddl *ddl, const Table *table, int slot) {
  g_autoptr(GPtrArray) sequences =
      catalog_dependents_new(ddl_catalog(ddl), table->object.oid, OBJECT_SEQUENCE);
  for (guint i = 0; i < sequences->len; i++) {
    const Object *sequence = sequences->pdata[i];
    if (sequence->owner == table->object.oid && (slot == NO_SLOT || sequence->owner_slot == slot))
      forget(ddl, sequence);
  }
}

void drop_constraint(Ddl *ddl, Draft *draft, Oid oid) {
  Table *table = draft->table;
  if (!require_no_after_triggers(ddl, table, oid)) return;
  const ForeignKey *key = foreign_key_find(table, oid);
  if (key)
    DRAFT_REMOVE(table->foreign_keys, table->foreign_key_count,
                 (size_t)(key - table->foreign_keys));
  for (size_t i = 0; i < table->check_count; i++) {
    if (table->checks[i].constraint.oid == oid) DRAFT_REMOVE(table->checks, table->check_count, i);
  }
  int position = table_find_index(table, oid);
  if (position == NO_SLOT) return;
  draft_cells(ddl, draft);
  table_forget_refusal(ddl, table->object.oid, table->indexes[position].constraint.name, false);
  DRAFT_REMOVE(table->indexes, table->index_count, (size_t)position);
  forget(ddl, catalog_get(ddl_catalog(ddl), oid));
}

void drop_column(Ddl *ddl, Draft *draft, int slot) {
  Table *table = draft->table;
  const GPtrArray *rows = draft_cells(ddl, draft);
  for (guint i = 0; i < rows->len; i++) draft_set_cell(ddl, draft, i, slot, NULL);
  for (size_t i = table->foreign_key_count; i-- > 0;) {
    if (slots_hold(&table->foreign_keys[i].columns, slot))
      drop_constraint(ddl, draft, table->foreign_keys[i].constraint.oid);
  }
  for (size_t i = table->check_count; i-- > 0;) {
    if (stored_uses_column(ddl, table->checks[i].condition, table, slot))
      drop_constraint(ddl, draft, table->checks[i].constraint.oid);
  }
  for (size_t i = table->index_count; i-- > 0;) {
    if (index_uses_column(ddl, table, &table->indexes[i], slot))
      drop_constraint(ddl, draft, table->indexes[i].constraint.oid);
  }
  drop_sequences(ddl, table, slot);
  g_ptr_array_add(ddl->diminished, (void *)table->object.oid);
  table->columns[slot] = (Column){.type = pgtype(PG_TEXT)};
}

static void drop_table(Ddl *ddl, const Table *table) {
  require_no_after_triggers(ddl, table, NULL);
  for (size_t i = 0; i < table->foreign_key_count; i++)
    require_no_after_triggers(ddl, table, table->foreign_keys[i].constraint.oid);
  for (size_t i = 0; i < table->index_count; i++)
    forget(ddl, catalog_get(ddl_catalog(ddl), table->indexes[i].constraint.oid));
  drop_sequences(ddl, table, NO_SLOT);
  g_autoptr(GPtrArray) partitions = partitions_new(ddl_catalog(ddl), table);
  for (guint i = 0; i < partitions->len; i++) drop_object(ddl, partitions->pdata[i]);
}

void drop_object(Ddl *ddl, const Object *object) {
  object = catalog_get(ddl_catalog(ddl), object->oid);
  if (!object) return;
  if (object->kind == OBJECT_TABLE) drop_table(ddl, (const Table *)object);
  if (object->kind == OBJECT_INDEX)
    drop_constraint(ddl, draft_open(ddl, object->owner), object->oid);
  else
    forget(ddl, object);
}

/* Sweeping ----------------------------------------------------------------------------------- */

typedef struct Sweep {
  Ddl *ddl;

  bool found;
} Sweep;

static bool use_stands(void *ddl, Oid oid, const riffle_value *slot,
                       G_GNUC_UNUSED const void *entry) {
  const Table *used = catalog_get(ddl_catalog(ddl), oid);
  return used && (slot == riffle_null() || used->columns[slot->integer].name);
}

static bool dangles(const Sweep *sweep, const Stored *stored) {
  return stored && !grid_each(stored->uses, use_stands, sweep->ddl);
}

static bool is_gone(const Sweep *sweep, Oid oid) {
  return oid && !catalog_get(ddl_catalog(sweep->ddl), oid);
}

static Draft *found_in(Sweep *sweep, const Table *table) {
  sweep->found = true;
  return draft_open(sweep->ddl, table->object.oid);
}

static void sweep_columns(Sweep *sweep, const Table *table) {
  for (size_t i = 0; i < table->column_count; i++) {
    const Column *column = &table->columns[i];

    bool broken = dangles(sweep, column->fallback) || is_gone(sweep, column->sequence);
    if (is_gone(sweep, type_oid(column->type)) || (broken && column->generated)) {
      drop_column(sweep->ddl, found_in(sweep, table), (int)i);
    } else if (broken) {
      Column *own = &found_in(sweep, table)->table->columns[i];
      own->fallback = NULL;
      own->sequence = NULL;
    }
  }
}

static void sweep_constraints(Sweep *sweep, const Table *table) {
  for (size_t i = table->foreign_key_count; i-- > 0;) {
    if (is_gone(sweep, table->foreign_keys[i].parent_index))
      drop_constraint(sweep->ddl, found_in(sweep, table), table->foreign_keys[i].constraint.oid);
  }
  for (size_t i = table->check_count; i-- > 0;) {
    if (dangles(sweep, table->checks[i].condition))
      drop_constraint(sweep->ddl, found_in(sweep, table), table->checks[i].constraint.oid);
  }
  for (size_t i = table->index_count; i-- > 0;) {
    const Index *index = &table->indexes[i];
    bool broken = dangles(sweep, index->predicate);
    for (size_t j = 0; j < index->columns.count; j++)
      broken |= dangles(sweep, index->expressions[j]);
    if (broken) drop_constraint(sweep->ddl, found_in(sweep, table), index->constraint.oid);
  }
}

static void sweep_object(Sweep *sweep, const Object *object) {
  Ddl *ddl = sweep->ddl;
  if (!object_find(ddl, OBJECT_SCHEMA, (QualifiedName){NULL, object->schema}, true) ||
      (object->kind == OBJECT_DOMAIN &&
       is_gone(sweep, type_oid(((const Table *)object)->columns->type))) ||
      (object->kind == OBJECT_FUNCTION && function_dangles(ddl, (const PgFunction *)object)) ||
      (object->kind == OBJECT_VIEW && dangles(sweep, &((const PgView *)object)->query))) {
    sweep->found = true;
    drop_object(ddl, object);
  } else if (object_has_columns(object)) {
    sweep_constraints(sweep, (const Table *)object);
    sweep_columns(sweep, (const Table *)object);
    sweep->found |= code_sweep(ddl, catalog_get(ddl_catalog(ddl), object->oid));
  }
}

/* All that may refer to an object or, for NULL, to a schema. */
static GPtrArray *suspects_new(const Ddl *ddl, Oid oid) {
  if (oid) {
    GPtrArray *suspects = catalog_linked_new(ddl_catalog(ddl), oid);
    if (catalog_get(ddl_catalog(ddl), oid))
      g_ptr_array_add(suspects, (void *)catalog_get(ddl_catalog(ddl), oid));
    return suspects;
  }
  GPtrArray *all = g_ptr_array_new();
  for (ObjectKind kind = 0; kind < OBJECT_SCHEMA; kind++)
    g_ptr_array_extend_and_steal(all, catalog_list_new(ddl_catalog(ddl), kind));
  return all;
}

void drop_dependents(Ddl *ddl, PgQuery__DropBehavior behavior, const char *noun, const char *name) {
  Sweep sweep = {ddl, false};
  while (ddl->diminished->len && !ddl_failed(ddl)) {
    g_autoptr(GPtrArray) suspects =
        suspects_new(ddl, g_ptr_array_steal_index(ddl->diminished, ddl->diminished->len - 1));
    for (guint i = 0; i < suspects->len; i++) {
      const Object *object =
          catalog_get(ddl_catalog(ddl), ((const Object *)suspects->pdata[i])->oid);
      if (object && object->kind != OBJECT_INDEX) sweep_object(&sweep, object);
    }
    if (sweep.found && !cascades(behavior))
      DDL_RAISE(ddl, "2BP01", "cannot drop %s %s because other objects depend on it", noun, name);
  }
}

/* The statement ------------------------------------------------------------------------------ */

/* Not even CASCADE drops the index of a constraint, or the sequence of an identity column. */
static bool is_required(Ddl *ddl, const Object *object) {
  const Table *owner = object->owner ? catalog_get(ddl_catalog(ddl), object->owner) : NULL;
  if (!owner) return false;
  if (object->kind != OBJECT_INDEX) return sequence_is_identity(owner, object);
  const Index *index = &owner->indexes[table_find_index(owner, object->oid)];
  return index->is_constraint || index->inherited;
}

void objects_drop(Ddl *ddl, const Node *statement) {
  static const char *const NOUNS[] = {
      [OBJECT_TABLE] = "table",  [OBJECT_VIEW] = "view", [OBJECT_SEQUENCE] = "sequence",
      [OBJECT_INDEX] = "index",  [OBJECT_ENUM] = "type", [OBJECT_DOMAIN] = "type",
      [OBJECT_SCHEMA] = "schema"};
  const PgQuery__DropStmt *drop = statement->drop_stmt;
  ObjectKind kind = OBJECT_TABLE;
  if (omitted_drop(ddl, drop)) return;
  object_kind_of(drop->remove_type, &kind);
  g_autoptr(GPtrArray) objects = g_ptr_array_new();
  for (size_t i = 0; i < drop->n_objects; i++) {
    QualifiedName name = name_of_node(drop->objects[i]);
    const Object *object = names_find(ddl->pool, ddl->exec->names, kind, name);
    /* What stands in for a refused definition may be of another kind. */
    if (!object || !object->refusal) object = object_find(ddl, kind, name, drop->missing_ok);
    if (object && is_required(ddl, object))
      DDL_RAISE(ddl, "2BP01", "cannot drop %s %s because a constraint or a column requires it",
                NOUNS[kind], object->name);
    if (object) g_ptr_array_add(objects, (void *)object);
  }
  for (guint i = 0; i < objects->len && !ddl_failed(ddl); i++) drop_object(ddl, objects->pdata[i]);
  if (objects->len)
    drop_dependents(ddl, drop->behavior, NOUNS[kind], ((const Object *)objects->pdata[0])->name);
}

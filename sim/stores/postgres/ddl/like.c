#include "sim/stores/postgres/ddl/like.h"

int like_slot(const Likeness *like, int slot) {
  return slot == NO_SLOT ? slot : table_find_column(like->table, like->model->columns[slot].name);
}

void like_slots(const Likeness *like, Slots *slots) {
  for (size_t i = 0; i < slots->count; i++) slots->slots[i] = like_slot(like, slots->slots[i]);
}

/* The expression knows the columns by the names that they once had. */
Stored *like_rebind(Ddl *ddl, const Likeness *like, const Stored *stored) {
  const Table *table = like->table;
  const riffle_value **names = g_newa0(const riffle_value *, table->column_count + 1);
  for (size_t i = 0; i < stored->columns->length; i++) {
    if (like->model->columns[i].name) names[like_slot(like, (int)i)] = stored->columns->items[i];
  }
  Stored *copy = stored_copy(ddl, stored);
  copy->columns = riffle_list(ddl->pool, names, table->column_count);
  copy->names.catalog = catalog_put(ddl->pool, stored->names.catalog, &table->object);
  copy->uses = tree_put(ddl->pool, stored->uses, like->model->object.oid, NULL);
  return copy;
}

const Stored *like_stored(Ddl *ddl, const Likeness *like, const Stored *stored, Purpose purpose) {
  if (!stored || ddl_failed(ddl)) return NULL;
  Stored *copy = like_rebind(ddl, like, stored);
  stored_check(ddl, copy, like->table, purpose, NULL);
  return copy;
}

void like_columns(Ddl *ddl, const Likeness *like) {
  for (size_t i = 0; i < like->model->column_count; i++) {
    const Column *model = &like->model->columns[i];
    int slot = model->name ? column_append(ddl, like->table, model->name, model->type) : NO_SLOT;
    if (slot == NO_SLOT) continue;
    Column *column = &like->table->columns[slot];
    column->not_null = model->not_null;
    column->generated = model->generated && like->including & INCLUDING_GENERATED;
    if (model->identity && like->including & INCLUDING_IDENTITY) {
      column->identity = model->identity;
      sequence_create_for(ddl, like->table, slot, NULL, 0,
                          catalog_get(ddl_catalog(ddl), model->sequence));
    } else if (!model->identity && !model->generated && like->including & INCLUDING_DEFAULTS) {
      column->sequence = model->sequence;
      column->fallback = model->fallback;
    }
  }
  for (size_t i = 0; i < like->model->column_count && !ddl_failed(ddl); i++) {
    const Column *model = &like->model->columns[i];
    if (model->generated && like->including & INCLUDING_GENERATED)
      like->table->columns[like_slot(like, (int)i)].fallback =
          like_stored(ddl, like, model->fallback, PURPOSE_GENERATION);
  }
}

Index like_index(Ddl *ddl, const Likeness *like, const Index *model) {
  Index index = *model;
  index.constraint.name = NULL;
  index.inherited = NULL;
  like_slots(like, &index.columns);
  like_slots(like, &index.included);
  index.predicate = like_stored(ddl, like, index.predicate, PURPOSE_PREDICATE);
  for (size_t i = 0; i < index.columns.count; i++)
    index.expressions[i] = like_stored(ddl, like, index.expressions[i], PURPOSE_INDEX);
  return index;
}

static void like_constraints(Ddl *ddl, const Likeness *like) {
  const Table *model = like->model;
  for (size_t i = 0; like->including & INCLUDING_CONSTRAINTS && i < model->check_count; i++) {
    Check check = model->checks[i];
    check.condition = like_stored(ddl, like, check.condition, PURPOSE_CHECK);
    check_install(ddl, like->table, check);
  }
  for (size_t i = 0; like->including & INCLUDING_INDEXES && i < model->index_count; i++) {
    Index index = like_index(ddl, like, &model->indexes[i]);
    index_install(ddl, like->table, &index);
  }
}

void like_apply(Ddl *ddl, Table *table, const PgQuery__TableLikeClause *clause) {
  const Object *model = relation_find(ddl, name_of_range(clause->relation), false);
  if (model && model->kind != OBJECT_TABLE) DDL_REFUSE(ddl, "LIKE of anything but a table");
  if (model) object_is_supported(model, &ddl->exec->error);
  if (model == &table->object)
    DDL_RAISE(ddl, "42P01", "relation \"%s\" does not exist", model->name);
  if (!model || ddl_failed(ddl)) return;
  Likeness like = {table, (const Table *)model, clause->options};
  like_columns(ddl, &like);
  if (!ddl_failed(ddl)) like_constraints(ddl, &like);
}

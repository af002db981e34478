/*
 * A partition's copies of its parent's columns, constraints, indexes and row triggers. At the end
 * of a statement, it is given the difference between what the parent was and what it is.
 */
#include "sim/stores/postgres/catalog/partition.h"
#include "sim/stores/postgres/ddl/code.h"
#include "sim/stores/postgres/ddl/like.h"

typedef struct Follower {
  Ddl *ddl;
  const Table *was, *now; /* the parent */
  Draft *draft;           /* the partition */
  Likeness like;
  bool only; /* the statement said ONLY */
} Follower;

/* Columns -------------------------------------------------------------------------------------- */

/* A partition has no identity columns of its own. */
static void copy_default(const Follower *follower, const Column *model, Column *column) {
  column->generated = model->generated;
  column->sequence = model->identity ? NULL : model->sequence;
  column->fallback = model->generated ? like_stored(follower->ddl, &follower->like, model->fallback,
                                                    PURPOSE_GENERATION)
                                      : model->fallback;
}

static void add_column(const Follower *follower, const Column *model) {
  Table *table = follower->draft->table;
  if (table_find_column(table, model->name) != NO_SLOT) return;
  draft_cells(follower->ddl, follower->draft);
  int slot = column_append(follower->ddl, table, model->name, model->type);
  if (slot == NO_SLOT) return;
  table->columns[slot].not_null = model->not_null;
  copy_default(follower, model, &table->columns[slot]);
  column_fill(follower->ddl, follower->draft, slot);
}

static void change_column(const Follower *follower, const Column *old, const Column *model) {
  Table *table = follower->draft->table;
  int slot = table_find_column(table, old->name);
  if (slot == NO_SLOT) return;
  if (!model->name) {
    drop_column(follower->ddl, follower->draft, slot);
    return;
  }
  Column *column = &table->columns[slot];
  column->name = model->name;
  if (model->not_null && !column->not_null) draft_cells(follower->ddl, follower->draft);
  if (old->not_null != model->not_null) column->not_null = model->not_null;
  if (!follower->only && (old->fallback != model->fallback || old->sequence != model->sequence))
    copy_default(follower, model, column);
}

static void follow_columns(const Follower *follower) {
  for (size_t i = 0; i < follower->now->column_count && !ddl_failed(follower->ddl); i++) {
    const Column *model = &follower->now->columns[i];
    if (i >= follower->was->column_count)
      add_column(follower, model);
    else if (follower->was->columns[i].name)
      change_column(follower, &follower->was->columns[i], model);
  }
}

/* Checks and foreign keys ---------------------------------------------------------------------- */

static const Check *check_with_oid(const Table *table, Oid oid) {
  for (size_t i = 0; i < table->check_count; i++) {
    if (table->checks[i].constraint.oid == oid) return &table->checks[i];
  }
  return NULL;
}

static void follow_checks(const Follower *follower) {
  Table *table = follower->draft->table;
  for (size_t i = 0; i < follower->was->check_count; i++) {
    const Constraint *old = &follower->was->checks[i].constraint;
    const Check *model = check_with_oid(follower->now, old->oid);
    const Constraint *copy = constraint_find(table, old->name);
    if (copy && (!model || model->constraint.name != old->name))
      drop_constraint(follower->ddl, follower->draft, copy->oid);
  }
  for (size_t i = 0; i < follower->now->check_count; i++) {
    Check check = follower->now->checks[i];
    if (constraint_find(table, check.constraint.name)) continue;
    check.condition = like_stored(follower->ddl, &follower->like, check.condition, PURPOSE_CHECK);
    draft_cells(follower->ddl, follower->draft);
    check_install(follower->ddl, table, check);
  }
}

static void follow_foreign_keys(const Follower *follower) {
  Ddl *ddl = follower->ddl;
  Table *table = follower->draft->table;
  for (size_t i = table->foreign_key_count; i-- > 0;) {
    const ForeignKey *copy = &table->foreign_keys[i];
    if (copy->inherited && !foreign_key_find(follower->now, copy->inherited))
      drop_constraint(ddl, follower->draft, copy->constraint.oid);
  }
  for (size_t i = 0; i < follower->now->foreign_key_count; i++) {
    ForeignKey key = follower->now->foreign_keys[i];
    key.inherited = key.constraint.oid;
    like_slots(&follower->like, &key.columns);
    like_slots(&follower->like, &key.cleared);
    size_t position = 0;
    while (position < table->foreign_key_count &&
           table->foreign_keys[position].inherited != key.inherited)
      position++;
    if (position < table->foreign_key_count) {
      key.constraint.oid = table->foreign_keys[position].constraint.oid;
      table->foreign_keys[position] = key;
      continue;
    }
    key.constraint.oid = ddl_next_oid(ddl);
    ddl_link(ddl, key.parent, &table->object);
    draft_cells(ddl, follower->draft);
    DRAFT_APPEND(ddl, table->foreign_keys, table->foreign_key_count, key);
  }
}

/* Indexes -------------------------------------------------------------------------------------- */

static bool is_same_expression(Trial *trial, const Stored *a, const Stored *b) {
  if (!a || !b || a->opaque || b->opaque) return a == b;
  const PgExpr *first = trial_translate(trial, a, "index expressions");
  const PgExpr *second = trial_translate(trial, b, "index expressions");
  return first && second && g_str_equal(first->sql, second->sql);
}

/* Whether an index that the partition has already can serve as the copy that is wanted. */
static bool can_serve(const Follower *follower, const Index *own, const Index *wanted) {
  if (own->inherited || own->unique != wanted->unique || own->nulls_equal != wanted->nulls_equal ||
      (wanted->is_constraint && !own->is_constraint) || index_excludes(own) ||
      own->columns.count != wanted->columns.count)
    return false;
  g_auto(Trial) trial = {0};
  trial_open(&trial, follower->ddl, follower->draft->table);
  for (size_t i = 0; i < own->columns.count; i++) {
    if (own->columns.slots[i] != wanted->columns.slots[i] ||
        !is_same_expression(&trial, own->expressions[i], wanted->expressions[i]))
      return false;
  }
  return is_same_expression(&trial, own->predicate, wanted->predicate);
}

static void add_index(const Follower *follower, const Index *model) {
  Table *table = follower->draft->table;
  if (partition_find_index(ddl_catalog(follower->ddl), table, model->constraint.oid) != NO_SLOT)
    return;
  Index index = like_index(follower->ddl, &follower->like, model);
  index.inherited = model->constraint.oid;
  for (size_t i = 0; i < table->index_count; i++) {
    if (!can_serve(follower, &table->indexes[i], &index)) continue;
    table->indexes[i].inherited = index.inherited;
    return;
  }
  draft_cells(follower->ddl, follower->draft);
  index_install(follower->ddl, table, &index);
}

static void follow_indexes(const Follower *follower) {
  const Table *table = follower->draft->table;
  for (size_t i = table->index_count; i-- > 0;) {
    const Index *copy = &table->indexes[i];
    if (copy->inherited && table_find_index(follower->now, copy->inherited) == NO_SLOT)
      drop_constraint(follower->ddl, follower->draft, copy->constraint.oid);
  }
  for (size_t i = 0; !follower->only && i < follower->now->index_count; i++) {
    const Index *model = &follower->now->indexes[i];
    if (table_find_index(follower->was, model->constraint.oid) == NO_SLOT)
      add_index(follower, model);
  }
}

/* Triggers ------------------------------------------------------------------------------------- */

static void remove_trigger(Table *table, const PgTrigger *model) {
  int position = model->for_each_row ? trigger_position(table, model->constraint.name) : NO_SLOT;
  if (position != NO_SLOT) DRAFT_REMOVE(table->triggers, table->trigger_count, (size_t)position);
}

/* The same slots of the parent, as a set of the partition's. */
static const Tree *like_set(const Follower *follower, const Tree *slots) {
  riffle_pool *pool = follower->ddl->pool;
  const Tree *own = NULL;
  for (size_t i = 0; i < follower->now->column_count; i++) {
    if (follower->now->columns[i].name && tree_get(slots, riffle_integer(pool, (int64_t)i)))
      own = tree_put(pool, own, riffle_integer(pool, like_slot(&follower->like, (int)i)), MEMBER);
  }
  return own;
}

static void add_trigger(const Follower *follower, PgTrigger trigger) {
  Ddl *ddl = follower->ddl;
  Table *table = follower->draft->table;
  if (trigger_position(table, trigger.constraint.name) != NO_SLOT) return;
  trigger.constraint.oid = ddl_next_oid(ddl);
  trigger.columns = like_set(follower, trigger.columns);
  if (trigger.condition) trigger.condition = like_rebind(ddl, &follower->like, trigger.condition);
  DRAFT_APPEND(ddl, table->triggers, table->trigger_count, trigger);
  triggers_sort(table);
}

static bool is_unchanged(const PgTrigger *trigger, const Table *other) {
  const PgTrigger *same = table_find_trigger(other, trigger->constraint.oid);
  return same && same->constraint.name == trigger->constraint.name;
}

static void follow_triggers(const Follower *follower) {
  Table *table = follower->draft->table;
  for (size_t i = 0; i < follower->was->trigger_count; i++) {
    if (!is_unchanged(&follower->was->triggers[i], follower->now))
      remove_trigger(table, &follower->was->triggers[i]);
  }
  for (size_t i = 0; i < follower->now->trigger_count; i++) {
    if (follower->now->triggers[i].for_each_row) add_trigger(follower, follower->now->triggers[i]);
  }
  if (follower->was->skips_foreign_keys != follower->now->skips_foreign_keys)
    table->skips_foreign_keys = follower->now->skips_foreign_keys;
}

/* All of it ------------------------------------------------------------------------------------ */

/* What riffle lacks of the parent's constraints, it lacks for each partition. */
static void follow_refusals(const Follower *follower) {
  for (size_t i = follower->was->write_refusal_count; i < follower->now->write_refusal_count; i++) {
    const WriteRefusal *refusal = &follower->now->write_refusals[i];
    if (!refusal->is_rule)
      table_refuse_writes(follower->ddl, follower->draft->table->object.oid, *refusal);
  }
}

static void follow(Ddl *ddl, const Table *was, const Table *now, Oid partition, bool only) {
  static void (*const STEPS[])(const Follower *) = {follow_columns,  follow_checks,
                                                    follow_indexes,  follow_foreign_keys,
                                                    follow_triggers, follow_refusals};
  Draft *draft = draft_open(ddl, partition);
  const Follower follower = {ddl, was, now, draft, {draft->table, now, 0}, only};
  if (!draft->table->object.refusal) draft->table->object.refusal = now->object.refusal;
  for (size_t i = 0; i < G_N_ELEMENTS(STEPS) && !ddl_failed(ddl) && !draft->table->object.refusal;
       i++)
    STEPS[i](&follower);
}

void partitions_follow(Ddl *ddl, const Draft *parent) {
  g_autoptr(GPtrArray) partitions = partitions_new(ddl_catalog(ddl), parent->table);
  for (guint i = 0; i < partitions->len; i++)
    follow(ddl, parent->original, parent->table, ((const Object *)partitions->pdata[i])->oid,
           parent->only);
}

void partition_adopt(Ddl *ddl, const Table *parent, Table *partition) {
  follow(ddl, &(Table){.columns = parent->columns, .column_count = parent->column_count}, parent,
         partition->object.oid, false);
}

void partition_disown(const Table *parent, Table *partition) {
  for (size_t i = 0; i < partition->index_count; i++) partition->indexes[i].inherited = NULL;
  for (size_t i = 0; i < partition->foreign_key_count; i++)
    partition->foreign_keys[i].inherited = NULL;
  for (size_t i = 0; i < parent->trigger_count; i++)
    remove_trigger(partition, &parent->triggers[i]);
}

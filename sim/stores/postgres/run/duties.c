#include "sim/stores/postgres/run/duties.h"

#include "sim/base/pool.h"
#include "sim/stores/postgres/engine/locks.h"
#include "sim/stores/postgres/engine/rows.h"
#include "sim/stores/postgres/engine/transaction.h"
#include "sim/stores/postgres/run/stream.h"
#include "sim/stores/postgres/run/write.h"

typedef enum DutyKind {
  DUTY_UNIQUE,  /* `after` may be a duplicate */
  DUTY_PARENT,  /* `after` needs a parent */
  DUTY_CHILDREN /* `before` was a parent, and has become `after` or NULL */
} DutyKind;

/* A foreign key with both of its ends. */
typedef struct Link {
  const Duty *duty;
  const ForeignKey *key;
  const Table *child, *parent;
  size_t position; /* of the parent's index */
  const Slots *parent_columns;
  const riffle_value *old_key; /* of the parent that has changed */
} Link;

static Link link_of(const Run *run, const Table *child, const ForeignKey *key) {
  const Table *parent = catalog_get(run->names.catalog, key->parent);
  size_t position = (size_t)table_find_index(parent, key->parent_index);
  return (Link){NULL, key, child, parent, position, &parent->indexes[position].columns, NULL};
}

static size_t null_count(const Row *row, const Slots *slots) {
  size_t count = 0;
  for (size_t i = 0; i < slots->count; i++)
    count += !datum_item(row->cells, (size_t)slots->slots[i]);
  return count;
}

/* The key in the parent's index that a child refers to. */
static const riffle_value *key_wanted(Run *run, const Link *link, const Row *child) {
  Datum datums[MAX_KEY_COLUMNS];
  const PgType *types[MAX_KEY_COLUMNS];
  for (size_t i = 0; i < link->key->columns.count; i++) {
    datums[i] = datum_item(child->cells, (size_t)link->key->columns.slots[i]);
    types[i] = link->parent->columns[link->parent_columns->slots[i]].type;
  }
  return run_key(run, link->key->parent_index, datums, types, link->key->columns.count);
}

/* Queueing ----------------------------------------------------------------------------------- */

static void queue(Run *run, DutyKind kind, const Table *table, const Constraint *constraint,
                  const Row *before, const Row *after) {
  Duty duty = {NULL, kind, table->object.oid, constraint->oid, before, after};
  g_array_append_val(run->duties, duty);
}

static bool needs_parent(const Run *run, const ForeignKey *key, const Row *before,
                         const Row *after) {
  size_t nulls = null_count(after, &key->columns);
  if (nulls == key->columns.count || (nulls && !key->match_full)) return false;
  if (run->rebuilding && key->constraint.unvalidated) return false;
  /* The check of a version that this transaction wrote may not have run yet, and now never will. */
  bool unchecked = before && (before->origin || (run->world->alone && key->constraint.deferrable));
  return !before || unchecked || cells_differ(before, after, &key->columns);
}

void duties_queue(Run *run, const Table *table, const Row *before, const Row *after,
                  const bool *suspect) {
  const GPtrArray *referrers = run_rules(run, table)->referrers;
  for (guint i = 0; before && i < referrers->len; i++) {
    const Referrer *referrer = referrers->pdata[i];
    const Slots *columns = link_of(run, referrer->table, referrer->key).parent_columns;
    if (!null_count(before, columns) && (!after || cells_differ(before, after, columns)))
      queue(run, DUTY_CHILDREN, referrer->table, &referrer->key->constraint, before, after);
  }
  for (size_t i = 0; after && i < table->foreign_key_count; i++) {
    const ForeignKey *key = &table->foreign_keys[i];
    if (needs_parent(run, key, before, after))
      queue(run, DUTY_PARENT, table, &key->constraint, NULL, after);
  }
  for (size_t i = 0; i < table->index_count; i++) {
    if (suspect[i]) queue(run, DUTY_UNIQUE, table, &table->indexes[i].constraint, NULL, after);
  }
}

void duties_recall(Run *run) {
  const Duty *newest = RUN_EFFECT(run, effect_take_deferred);
  guint end = run->duties->len;
  for (const Duty *duty = newest; duty; duty = duty->older) end++;
  g_array_set_size(run->duties, end);
  for (const Duty *duty = newest; duty; duty = duty->older)
    g_array_index(run->duties, Duty, --end) = *duty;
}

/* Checks ------------------------------------------------------------------------------------- */

static void open_table(Run *run, const Table *table, unsigned mode, unsigned flags) {
  RUN_EFFECT(run, effect_lock_table, .table = table, .mode = mode);
  run_command(run, flags);
}

static const Row *share_key(Run *run, const Table *table, const Row *row) {
  return RUN_EFFECT(run, effect_lock_row, .table = table, .row = row, .mode = LOCK_FOR_KEY_SHARE);
}

/* Whether a parent has this key. If so, it is now locked. */
static bool lock_parent(Run *run, const Link *link, const riffle_value *key, unsigned flags) {
  g_autoptr(GPtrArray) found = g_ptr_array_new();
  open_table(run, link->parent, LOCK_ROW_SHARE, flags);
  run_read(run, link->parent, (Probe){PROBE_KEY, link->position, key}, 0, found);
  for (guint i = 0; i < found->len; i++) {
    const Row *locked = share_key(run, link->parent, found->pdata[i]);
    if (locked && locked->keys->items[link->position] == key) return true;
  }
  return false;
}

static bool is_live(Run *run, const Table *table, const Row *row) {
  return RUN_EFFECT(run, effect_is_live, .table = table, .row = row) == riffle_boolean(true);
}

static void check_parent(Run *run, const Link *link) {
  const Row *child = link->duty->after;
  if (is_live(run, link->child, child) &&
      (null_count(child, &link->key->columns) ||
       !lock_parent(run, link, key_wanted(run, link, child), 0)))
    pgerror_raise(&run->error, "23503",
                  "insert or update on table \"%s\" violates foreign key constraint \"%s\"",
                  link->child->object.name, link->key->constraint.name);
}

static bool is_child(Run *run, const Link *link, const Row *row) {
  return row && key_wanted(run, link, row) == link->old_key;
}

/* The rows that may be children of the old parent, among the newest whatever the snapshot. */
static GPtrArray *candidates_new(Run *run, const Link *link, unsigned table_lock) {
  GPtrArray *found = g_ptr_array_new();
  Probe probe = {PROBE_COLUMN, (size_t)link->key->columns.slots[0], link->old_key->items[1]};
  open_table(run, link->child, table_lock, EFFECT_LATEST);
  run_read(run, link->child, probe, 0, found);
  return found;
}

static void check_childless(Run *run, const Link *link, Action action) {
  if (action != ACTION_RESTRICT && lock_parent(run, link, link->old_key, EFFECT_LATEST)) return;
  g_autoptr(GPtrArray) rows = candidates_new(run, link, LOCK_ROW_SHARE);
  for (guint i = 0; i < rows->len && !run_failed(run); i++) {
    if (is_child(run, link, rows->pdata[i]) &&
        is_child(run, link, share_key(run, link->child, rows->pdata[i])))
      pgerror_raise(&run->error, "23503",
                    "update or delete on table \"%s\" violates foreign key constraint \"%s\" on "
                    "table \"%s\"",
                    link->parent->object.name, link->key->constraint.name,
                    link->child->object.name);
  }
}

/* Actions ------------------------------------------------------------------------------------ */

static Action action_of(const Link *link) {
  return link->duty->after ? link->key->on_update : link->key->on_delete;
}

static Datum value_for(Run *run, const Link *link, size_t part, int slot) {
  if (action_of(link) == ACTION_CASCADE) {
    size_t from = (size_t)link->parent_columns->slots[part];
    return cast_datum(run->pool, datum_item(link->duty->after->cells, from),
                      link->parent->columns[from].type, link->child->columns[slot].type,
                      CAST_ASSIGNMENT, &run->error);
  }
  const TableRules *rules = run_rules(run, link->child);
  if (action_of(link) == ACTION_SET_NULL || !rules || !rules->defaults[slot]) return NULL;
  return riffle_item(query_evaluate(run, rules->defaults[slot], NULL, NULL), 0);
}

static Datum follow_parent(Run *run, void *context, const Row *child) {
  const Link *link = context;
  if (!is_child(run, link, child)) return NULL;
  if (!link->duty->after && action_of(link) == ACTION_CASCADE) return child->cells;
  const Slots *slots = link->duty->after ? &link->key->columns : &link->key->cleared;
  Datum values[MAX_KEY_COLUMNS];
  for (size_t i = 0; i < slots->count; i++) values[i] = value_for(run, link, i, slots->slots[i]);
  return cells_with(run, child->cells, slots->slots, values, slots->count);
}

static void settle_children(Run *run, Link *link) {
  Action action = action_of(link);
  link->old_key = link->duty->before->keys->items[link->position];
  if (action != ACTION_NONE && action != ACTION_RESTRICT) {
    Revision revision = {link->child, !link->duty->after && action == ACTION_CASCADE, EFFECT_LATEST,
                         follow_parent, link};
    g_autoptr(GPtrArray) rows = candidates_new(run, link, LOCK_ROW_EXCLUSIVE);
    for (guint i = 0; i < rows->len; i++)
      write_revision(run, &revision, rows->pdata[i], follow_parent(run, link, rows->pdata[i]));
  }
  /* A default may be the very key that has gone. */
  if (action != ACTION_CASCADE && action != ACTION_SET_NULL) check_childless(run, link, action);
}

/* Discharging -------------------------------------------------------------------------------- */

static bool is_put_off(Run *run, const Duty *duty, const Constraint *constraint) {
  if (!constraint->deferrable || run->rebuilding ||
      RUN_EFFECT(run, effect_is_deferred, .subject = constraint) != riffle_boolean(true))
    return false;
  Duty alone = *duty;
  alone.older = NULL;
  RUN_EFFECT(run, effect_defer, .subject = pool_blob(run->pool, &alone, sizeof alone));
  return true;
}

static void discharge_unique(Run *run, const Duty *duty, const Table *table) {
  size_t position = (size_t)table_find_index(table, duty->constraint);
  const Index *index = &table->indexes[position];
  if (!is_put_off(run, duty, &index->constraint) && is_live(run, table, duty->after) &&
      RUN_EFFECT(run, effect_claim_key, .table = table, .row = duty->after,
                 .value = duty->after->keys->items[position]))
    fail_as_duplicate(run, index);
}

static void discharge_foreign(Run *run, const Duty *duty, const Table *table) {
  const ForeignKey *key = table->foreign_keys;
  while (key->constraint.oid != duty->constraint) key++;
  Link link = link_of(run, table, key);
  link.duty = duty;
  bool is_check = duty->kind == DUTY_PARENT || action_of(&link) == ACTION_NONE;
  if (is_check && is_put_off(run, duty, &key->constraint)) return;
  if (duty->kind == DUTY_PARENT)
    check_parent(run, &link);
  else
    settle_children(run, &link);
}

bool duties_discharge(Run *run) {
  for (guint i = 0; i < run->duties->len && !run_failed(run); i++) {
    Duty duty = g_array_index(run->duties, Duty, i);
    const Table *table = catalog_get(run->names.catalog, duty.table);
    (duty.kind == DUTY_UNIQUE ? discharge_unique : discharge_foreign)(run, &duty, table);
  }
  g_array_set_size(run->duties, 0);
  return !run_failed(run);
}

#include "sim/stores/postgres/exec/after_triggers.h"

#include "sim/base/pool.h"
#include "sim/stores/postgres/catalog/partition.h"
#include "sim/stores/postgres/catalog/privileges.h"
#include "sim/stores/postgres/engine/locks.h"
#include "sim/stores/postgres/engine/rows.h"
#include "sim/stores/postgres/engine/settings.h"
#include "sim/stores/postgres/engine/transaction.h"
#include "sim/stores/postgres/exec/domain.h"
#include "sim/stores/postgres/exec/exclusion.h"
#include "sim/stores/postgres/exec/partition.h"
#include "sim/stores/postgres/exec/row_order.h"
#include "sim/stores/postgres/exec/stream.h"
#include "sim/stores/postgres/exec/write.h"

/* A foreign key with both of its ends. */
typedef struct Link {
  const AfterTrigger *trigger;
  const ForeignKey *key;
  const Table *child, *parent;
  size_t position; /* of the parent's index */
  const Slots *parent_columns;
  const riffle_value *old_key; /* of the parent that has changed */
} Link;

static Link link_of(const PgExec *exec, const Table *child, const ForeignKey *key) {
  const Table *parent = catalog_get(exec->names.catalog, key->parent);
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
static const riffle_value *key_wanted(PgExec *exec, const Link *link, const Row *child) {
  Datum datums[MAX_KEY_COLUMNS];
  const PgType *types[MAX_KEY_COLUMNS];
  for (size_t i = 0; i < link->key->columns.count; i++) {
    datums[i] = datum_item(child->cells, (size_t)link->key->columns.slots[i]);
    types[i] = link->parent->columns[link->parent_columns->slots[i]].type;
  }
  return exec_key(exec, link->key->parent_index, datums, types, link->key->columns.count);
}

/* Queueing ----------------------------------------------------------------------------------- */

static void queue(PgExec *exec, AfterTriggerKind kind, const Table *table,
                  const Constraint *constraint, const Row *before, const Row *after) {
  AfterTrigger trigger = {NULL,   (uint16_t)kind, .table = table->object.oid, constraint->oid,
                          before, after};
  g_array_append_val(exec->command->after_triggers, trigger);
}

static bool needs_parent(const PgExec *exec, const ForeignKey *key, const Row *before,
                         const Row *after) {
  size_t nulls = null_count(after, &key->columns);
  if (nulls == key->columns.count || (nulls && !key->match_full)) return false;
  if (exec->rebuilding && key->constraint.unvalidated) return false;
  /* The check of a version that this transaction wrote may not have run yet, and now never will. */
  bool unchecked = before && (before->origin || (exec->step->alone && key->constraint.deferrable));
  return !before || unchecked || cells_differ(before, after, &key->columns);
}

static bool keeps_foreign_keys(const PgExec *exec, const Table *table) {
  return exec->rebuilding || !(table->skips_foreign_keys || exec->names.is_replica);
}

static void queue_referrers(PgExec *exec, const Table *table, const Row *before, const Row *after) {
  const TableRules *rules =
      before && keeps_foreign_keys(exec, table) ? exec_rules(exec, table) : NULL;
  for (guint i = 0; rules && i < rules->referrers->len; i++) {
    const Referrer *referrer = rules->referrers->pdata[i];
    const Slots *columns = link_of(exec, referrer->table, referrer->key).parent_columns;
    if (!null_count(before, columns) && (!after || cells_differ(before, after, columns)))
      queue(exec, AFTER_TRIGGER_CHILDREN, referrer->table, &referrer->key->constraint, before,
            after);
  }
}

void after_triggers_queue_ancestors(PgExec *exec, StoredRow before, StoredRow after) {
  const Catalog *catalog = exec->names.catalog;
  for (const Table *table = before.table; before.row && (table = partition_parent(catalog, table));)
    queue_referrers(exec, table, partition_proxy(exec, table, before),
                    partition_is_within(catalog, after.table, table)
                        ? partition_proxy(exec, table, after)
                        : NULL);
}

void after_triggers_queue(PgExec *exec, const Table *table, const Row *before, const Row *after,
                          const bool *suspect) {
  bool keeps_keys = keeps_foreign_keys(exec, table);
  queue_referrers(exec, table, before, after);
  for (size_t i = 0; keeps_keys && after && i < table->foreign_key_count; i++) {
    const ForeignKey *key = &table->foreign_keys[i];
    if (needs_parent(exec, key, before, after))
      queue(exec, AFTER_TRIGGER_PARENT, table, &key->constraint, NULL, after);
  }
  for (size_t i = 0; i < table->index_count; i++) {
    if (suspect[i])
      queue(exec, AFTER_TRIGGER_UNIQUE, table, &table->indexes[i].constraint, NULL, after);
  }
}

void after_triggers_requeue_deferred(PgExec *exec) {
  const AfterTrigger *newest = EXEC_EFFECT(exec, effect_take_deferred);
  guint end = exec->command->after_triggers->len;
  for (const AfterTrigger *trigger = newest; trigger; trigger = trigger->older) end++;
  g_array_set_size(exec->command->after_triggers, end);
  for (const AfterTrigger *trigger = newest; trigger; trigger = trigger->older)
    g_array_index(exec->command->after_triggers, AfterTrigger, --end) = *trigger;
}

/* Checks ------------------------------------------------------------------------------------- */

/* A foreign key works with the privileges of each table's owner. A row lock asks for UPDATE. */
static void require_of_owner(PgExec *exec, const Table *table, Privilege privilege) {
  const Catalog *catalog = exec->names.catalog;
  if (!exec->rebuilding)
    role_require(catalog, object_owner(catalog, &table->object), privilege, &table->object,
                 ANY_SLOT, &exec->error);
}

static void open_table(PgExec *exec, const Table *table, unsigned mode, unsigned flags) {
  if (mode == LOCK_ROW_SHARE) require_of_owner(exec, table, PRIVILEGE_UPDATE);
  EXEC_EFFECT(exec, effect_lock_table, .table = table, .mode = mode);
  exec_command(exec, flags);
}

static const Row *share_key(PgExec *exec, const Table *table, const Row *row, unsigned flags) {
  return partition_lock_row(exec, table, row, LOCK_FOR_KEY_SHARE, flags);
}

/* Whether a parent has this key. If so, it is now locked. */
static bool lock_parent(PgExec *exec, const Link *link, const riffle_value *key, unsigned flags) {
  g_autoptr(GPtrArray) found = g_ptr_array_new();
  const bool by_identity = exec->step->engine->options.row_granularity &&
                           &link->parent->indexes[link->position] == table_identity(link->parent);
  open_table(exec, link->parent, LOCK_ROW_SHARE, flags);
  exec_read(exec, link->parent, (Probe){PROBE_KEY, link->position, key}, 0, found);
  for (guint i = 0; i < found->len; i++) {
    const Row *locked =
        share_key(exec, link->parent, found->pdata[i], by_identity ? EFFECT_MAY_COME_LATER : 0);
    if (locked && locked->keys->items[link->position] == key) return true;
  }
  return false;
}

static bool is_live(PgExec *exec, const Table *table, const Row *row) {
  return EXEC_EFFECT(exec, effect_is_live, .table = table, .row = row) == riffle_boolean(true);
}

static void check_parent(PgExec *exec, const Link *link) {
  const Row *child = link->trigger->after;
  if (is_live(exec, link->child, child) &&
      (null_count(child, &link->key->columns) ||
       !lock_parent(exec, link, key_wanted(exec, link, child), 0)))
    pgerror_raise(&exec->error, "23503",
                  "insert or update on table \"%s\" violates foreign key constraint \"%s\"",
                  link->child->object.name, link->key->constraint.name);
}

static bool is_child(PgExec *exec, const Link *link, const Row *row) {
  return row && key_wanted(exec, link, row) == link->old_key;
}

/* The children of the old parent, among the newest whatever the snapshot. */
static GPtrArray *children_new(PgExec *exec, const Link *link, unsigned table_lock) {
  GPtrArray *found = g_ptr_array_new();
  Probe probe = {PROBE_COLUMN, (size_t)link->key->columns.slots[0], link->old_key->items[1]};
  open_table(exec, link->child, table_lock, EFFECT_LATEST);
  exec_read(exec, link->child, probe, 0, found);
  guint kept = 0;
  for (guint i = 0; i < found->len; i++) {
    if (is_child(exec, link, found->pdata[i])) found->pdata[kept++] = found->pdata[i];
  }
  g_ptr_array_set_size(found, (gint)kept);
  row_order_children(exec, link->child, link->key, found);
  return found;
}

static void check_childless(PgExec *exec, const Link *link, Action action) {
  if (action != ACTION_RESTRICT && lock_parent(exec, link, link->old_key, EFFECT_LATEST)) return;
  g_autoptr(GPtrArray) rows = children_new(exec, link, LOCK_ROW_SHARE);
  for (guint i = 0; i < rows->len && !exec_failed(exec); i++) {
    if (is_child(exec, link, share_key(exec, link->child, rows->pdata[i], 0)))
      pgerror_raise(&exec->error, "23503",
                    "update or delete on table \"%s\" violates foreign key constraint \"%s\" on "
                    "table \"%s\"",
                    link->parent->object.name, link->key->constraint.name,
                    link->child->object.name);
  }
}

/* Actions ------------------------------------------------------------------------------------ */

static Action action_of(const Link *link) {
  return link->trigger->after ? link->key->on_update : link->key->on_delete;
}

static Datum value_for(PgExec *exec, const Link *link, size_t part, int slot) {
  if (action_of(link) == ACTION_CASCADE) {
    size_t from = (size_t)link->parent_columns->slots[part];
    return cast_datum(exec->pool, datum_item(link->trigger->after->cells, from),
                      link->parent->columns[from].type, link->child->columns[slot].type,
                      CAST_ASSIGNMENT, &exec->error);
  }
  const TableRules *rules = exec_rules(exec, link->child);
  if (action_of(link) == ACTION_SET_NULL || !rules || !rules->defaults[slot]) return NULL;
  return riffle_item(query_evaluate(exec, rules->defaults[slot], NULL, NULL), 0);
}

static Datum follow_parent(PgExec *exec, void *context, const Row *child) {
  const Link *link = context;
  if (!is_child(exec, link, child)) return NULL;
  if (!link->trigger->after && action_of(link) == ACTION_CASCADE) return child->cells;
  const Slots *slots = link->trigger->after ? &link->key->columns : &link->key->cleared;
  Datum values[MAX_KEY_COLUMNS];
  for (size_t i = 0; i < slots->count; i++) {
    values[i] = value_for(exec, link, i, slots->slots[i]);
    domain_check(exec, link->child->columns[slots->slots[i]].type, values[i]);
  }
  return cells_with(exec, child->cells, slots->slots, values, slots->count);
}

static void revise_children(PgExec *exec, Link *link) {
  const Slots *slots = link->trigger->after ? &link->key->columns : &link->key->cleared;
  bool deletes = !link->trigger->after && action_of(link) == ACTION_CASCADE;
  Revision revision = {
      {link->child, deletes ? TRIGGER_DELETE : TRIGGER_UPDATE, slots->slots, slots->count, NULL},
      NULL,
      EFFECT_LATEST,
      follow_parent,
      link,
      false};
  require_of_owner(exec, link->child, deletes ? PRIVILEGE_DELETE : PRIVILEGE_UPDATE);
  g_autoptr(GPtrArray) rows = children_new(exec, link, LOCK_ROW_EXCLUSIVE);
  triggers_begin_statement(exec, &revision.write);
  for (guint i = 0; i < rows->len; i++)
    write_revision(exec, &revision, rows->pdata[i], follow_parent(exec, link, rows->pdata[i]));
  triggers_end_statement(exec, &revision.write);
}

/* The child's BEFORE triggers run as its owner. Those that are queued run later, as the user. */
static void revise_children_as_owner(PgExec *exec, Link *link) {
  Role owner = object_owner(exec->names.catalog, &link->child->object);
  if (owner == exec->names.role || !(link->child->trigger_count || link->child->partition_key)) {
    revise_children(exec, link);
    return;
  }
  const void *saved = EXEC_EFFECT(exec, effect_override_setting,
                                  .value = riffle_string(exec->pool, role_name(owner)));
  exec_refresh_names(exec);
  revise_children(exec, link);
  EXEC_EFFECT(exec, effect_restore_setting, .value = saved);
  exec_refresh_names(exec);
}

static void settle_children(PgExec *exec, Link *link) {
  Action action = action_of(link);
  link->old_key = link->trigger->before->keys->items[link->position];
  if (action != ACTION_NONE && action != ACTION_RESTRICT) revise_children_as_owner(exec, link);
  /* A default may be the very key that has gone. */
  if (action != ACTION_CASCADE && action != ACTION_SET_NULL) check_childless(exec, link, action);
}

/* Firing ------------------------------------------------------------------------------------- */

static bool is_put_off(PgExec *exec, const AfterTrigger *trigger, const Constraint *constraint) {
  if (!constraint->deferrable || exec->rebuilding ||
      EXEC_EFFECT(exec, effect_is_deferred, .subject = constraint, .mode = exec->depth > 0) !=
          riffle_boolean(true))
    return false;
  AfterTrigger alone = *trigger;
  alone.older = NULL;
  EXEC_EFFECT(exec, effect_defer, .subject = pool_blob(exec->pool, &alone, sizeof alone));
  return true;
}

static void fire_unique(PgExec *exec, const AfterTrigger *trigger, const Table *table) {
  size_t position = (size_t)table_find_index(table, trigger->constraint);
  const Index *index = &table->indexes[position];
  if (is_put_off(exec, trigger, &index->constraint) || !is_live(exec, table, trigger->after))
    return;
  if (index_excludes(index))
    exclusion_check(exec, table, position, trigger->after);
  else if (EXEC_EFFECT(exec, effect_claim_key, .table = table, .row = trigger->after,
                       .value = trigger->after->keys->items[position]))
    fail_as_duplicate(exec, index);
}

static void fire_foreign(PgExec *exec, const AfterTrigger *trigger, const Table *table) {
  const ForeignKey *key = table->foreign_keys;
  while (key->constraint.oid != trigger->constraint) key++;
  Link link = link_of(exec, table, key);
  link.trigger = trigger;
  bool is_check = trigger->kind == AFTER_TRIGGER_PARENT || action_of(&link) == ACTION_NONE;
  if (is_check && is_put_off(exec, trigger, &key->constraint)) return;
  if (trigger->kind == AFTER_TRIGGER_PARENT)
    check_parent(exec, &link);
  else
    settle_children(exec, &link);
}

static void fire_defined(PgExec *exec, const AfterTrigger *queued, const Table *table) {
  const PgTrigger *trigger = table_find_trigger(table, queued->constraint);
  if (trigger && !is_put_off(exec, queued, &trigger->constraint))
    triggers_fire_queued(exec, table, trigger, queued);
}

bool after_triggers_fire(PgExec *exec) {
  GArray *queue = exec->command->after_triggers;
  for (guint i = 0; i < queue->len && !exec_failed(exec); i++) {
    AfterTrigger trigger = g_array_index(queue, AfterTrigger, i);
    g_array_index(queue, AfterTrigger, i).kind = AFTER_TRIGGER_DONE;
    const Table *table = catalog_get(exec->names.catalog, trigger.table);
    if (!table || trigger.kind == AFTER_TRIGGER_DONE) continue;
    if (trigger.kind == AFTER_TRIGGER_DEFINED)
      fire_defined(exec, &trigger, table);
    else
      (trigger.kind == AFTER_TRIGGER_UNIQUE ? fire_unique : fire_foreign)(exec, &trigger, table);
  }
  g_array_set_size(queue, 0);
  return !exec_failed(exec);
}

#include "sim/stores/postgres/exec/write.h"

#include "sim/base/pool.h"
#include "sim/stores/postgres/engine/locks.h"
#include "sim/stores/postgres/engine/rows.h"
#include "sim/stores/postgres/exec/after_triggers.h"
#include "sim/stores/postgres/exec/command.h"
#include "sim/stores/postgres/exec/exclusion.h"
#include "sim/stores/postgres/exec/partition.h"
#include "sim/stores/postgres/exec/stream.h"

Datum cells_with(PgExec *exec, Datum cells, const int *slots, const Datum *values, size_t count) {
  Datum *copy = g_newa(Datum, cells->length + 1);
  for (size_t i = 0; i < cells->length; i++) copy[i] = cells->items[i];
  for (size_t i = 0; i < count; i++) copy[slots[i]] = values[i];
  return riffle_list(exec->pool, copy, cells->length);
}

bool cells_differ(const Row *a, const Row *b, const Slots *slots) {
  for (size_t i = 0; i < slots->count; i++) {
    if (a->cells->items[slots->slots[i]] != b->cells->items[slots->slots[i]]) return true;
  }
  return false;
}

/* Building ----------------------------------------------------------------------------------- */

static Datum evaluate_on(PgExec *exec, PlanQuery *query, Datum cells) {
  return query_evaluate(exec, query, NULL, (const void *[]){&(Row){.cells = cells}});
}

static Datum with_generated(PgExec *exec, const Table *table, const TableRules *rules,
                            Datum cells) {
  if (!rules->generated) return cells;
  Datum values = evaluate_on(exec, rules->generated, cells);
  int *slots = g_newa(int, table->column_count);
  size_t count = 0;
  for (size_t i = 0; i < table->column_count; i++) {
    if (table->columns[i].generated) slots[count++] = (int)i;
  }
  return values ? cells_with(exec, cells, slots, values->items, count) : NULL;
}

static bool obeys_checks(PgExec *exec, const Table *table, const TableRules *rules, Datum cells) {
  for (size_t i = 0; i < table->column_count; i++) {
    if (table->columns[i].not_null && !datum_item(cells, i))
      return pgerror_raise(&exec->error, "23502",
                           "null value in column \"%s\" of relation \"%s\" violates not-null "
                           "constraint",
                           table->columns[i].name, table->object.name);
  }
  for (size_t i = 0; i < table->check_count; i++) {
    const Constraint *check = &table->checks[i].constraint;
    if (exec->rebuilding && check->unvalidated) continue;
    if (riffle_item(evaluate_on(exec, rules->checks[i], cells), 0) == riffle_boolean(false))
      return pgerror_raise(&exec->error, "23514",
                           "new row for relation \"%s\" violates check constraint \"%s\"",
                           table->object.name, check->name);
  }
  return !exec_failed(exec);
}

/* `parts` is the index's PlanQuery, if it has one. */
static const riffle_value *key_in(PgExec *exec, const Table *table, const Index *index,
                                  PlanQuery *parts, Datum cells) {
  Datum computed = parts ? evaluate_on(exec, parts, cells) : NULL;
  if (!(index->unique || index_excludes(index)) || (parts && !computed)) return NULL;
  Datum datums[MAX_KEY_COLUMNS];
  const PgType *types[MAX_KEY_COLUMNS];
  for (size_t i = 0; i < index->columns.count; i++) {
    size_t slot = (size_t)index->columns.slots[i];
    datums[i] = parts ? datum_item(computed, i) : datum_item(cells, slot);
    types[i] = parts ? parts->types[i] : table->columns[slot].type;
    if (!datums[i] && !index->nulls_equal) return NULL;
  }
  return exec_key(exec, index->constraint.oid, datums, types, index->columns.count);
}

const Row *row_build(PgExec *exec, const Table *table, Datum cells, const Row *before) {
  const TableRules *rules = exec_rules(exec, table);
  cells = rules ? with_generated(exec, table, rules, cells) : NULL;
  if (!cells || !obeys_checks(exec, table, rules, cells)) return NULL;
  if (!partition_holds(exec, table, cells))
    return pgerror_raise(&exec->error, "23514",
                         "new row for relation \"%s\" violates partition constraint",
                         table->object.name);
  Row row = {NULL, cells, NULL, riffle_null()};
  if (before) row.origin = before->origin ? before->origin : before->id;
  const Index *identity = table_identity(table);
  const riffle_value **keys = g_newa(const riffle_value *, table->index_count + 1);
  for (size_t i = 0; i < table->index_count; i++) {
    const Index *index = &table->indexes[i];
    keys[i] = key_in(exec, table, index, rules->index_keys[i], cells);
    if (keys[i] && index_finds_one(index) && (!row.id || index == identity)) row.id = keys[i];
  }
  row.keys = riffle_list(exec->pool, keys, table->index_count);
  return exec_failed(exec) ? NULL : pool_blob(exec->pool, &row, sizeof row);
}

bool row_obeys_policy(PgExec *exec, const TableWrite *write, PlanQuery *policy, Datum cells) {
  const Table *table = write->route ? write->route->named->table : write->table;
  if (policy) cells = partition_cells(exec, write->table, table, cells);
  const TableRules *rules = policy ? exec_rules(exec, table) : NULL;
  if (rules && !evaluate_on(exec, policy, with_generated(exec, table, rules, cells)))
    pgerror_raise(&exec->error, "42501",
                  "new row violates row-level security policy for table \"%s\"",
                  table->object.name);
  return !exec_failed(exec);
}

/* Writing ------------------------------------------------------------------------------------ */

void *fail_as_duplicate(PgExec *exec, const Index *index) {
  return pgerror_raise(&exec->error, "23505",
                       "duplicate key value violates unique constraint \"%s\"",
                       index->constraint.name);
}

/* Fails for a duplicate key, unless a row to be inserted breaks an older exclusion constraint too.
 */
static bool fail_in_order(PgExec *exec, const Table *table, size_t position, const Row *inserted) {
  for (size_t i = 0; inserted && i < position; i++) {
    if (!table->indexes[i].constraint.deferrable) exclusion_check(exec, table, i, inserted);
  }
  return fail_as_duplicate(exec, &table->indexes[position]);
}

/*
 * Marks in `suspect` the deferrable keys that must be checked later. False on a duplicate. As in
 * PostgreSQL's speculative insertion, a duplicate in an arbiter does not spare the later indexes.
 */
static bool claim_keys(PgExec *exec, const Table *table, const Row *before, const Row *after,
                       const bool *arbiters, bool *suspect) {
  bool conflicts = false;
  for (size_t i = 0; i < table->index_count; i++) {
    const Index *index = &table->indexes[i];
    const riffle_value *key = index->unique ? datum_item(after->keys, i) : NULL;
    const bool arbitrates = arbiters && arbiters[i];
    if (key && index->constraint.deferrable) {
      suspect[i] = EXEC_EFFECT(exec, effect_suspect_key, .table = table, .row = before,
                               .value = key) == riffle_boolean(true);
    } else if (key && !(before && key == before->keys->items[i]) &&
               EXEC_EFFECT(exec, effect_claim_key, .table = table, .value = key, .mode = conflicts,
                           .flags = arbitrates ? EFFECT_NOWAIT : 0)) {
      if (!arbitrates) return fail_in_order(exec, table, i, before ? NULL : after);
      conflicts = true;
    }
  }
  /* Nothing may come between this last look and the write. */
  return !conflicts && !exclusions_find_conflict(exec, table, after, arbiters) &&
         !exec_failed(exec);
}

/* Whether PostgreSQL would give the new version entries of its own in the indexes. */
static bool is_reindexed(const TableRules *rules, const Row *before, const Row *after) {
  for (size_t i = 0; before && after && i < after->cells->length; i++) {
    if (rules->indexed[i] && before->cells->items[i] != after->cells->items[i]) return true;
  }
  return !before;
}

const Row *write_row(PgExec *exec, const Table *table, const Row *before, const Row *after,
                     const bool *arbiters) {
  const TableRules *rules = exec_rules(exec, table);
  if (!rules) return NULL;
  WriteCommand command = !before ? WRITE_INSERT : after ? WRITE_UPDATE : WRITE_DELETE;
  if (!exec->rebuilding && !table_allows_write(table, command, &exec->error)) return NULL;
  const Row *standing = before;
  /* The old keys are given up first, and stay so while this waits for a new one. */
  if (before && after && before->keys != after->keys) {
    EXEC_EFFECT(exec, effect_write, .table = table, .row = before);
    standing = NULL;
  }
  bool *suspect = g_newa0(bool, table->index_count + 1);
  if (after && !claim_keys(exec, table, before, after, arbiters, suspect)) return NULL;
  const Row *stored =
      EXEC_EFFECT(exec, effect_write, .table = table, .row = standing, .subject = after,
                  .flags = is_reindexed(rules, before, after) ? EFFECT_WIDE : 0);
  if (exec_failed(exec)) return NULL;
  if (stored && is_reindexed(rules, before, after) &&
      !exclusions_check(exec, table, stored, arbiters, suspect))
    return NULL;
  if (before) command_retire(exec, before);
  if (stored) g_hash_table_add(exec->command->fresh, (void *)stored);
  after_triggers_queue(exec, table, before, stored, suspect);
  return stored ? stored : before;
}

static unsigned lock_for(const Table *table, const Row *before, const Row *after) {
  for (size_t i = 0; after && i < table->index_count; i++) {
    const Index *index = &table->indexes[i];
    if (index_is_plain_key(index) && cells_differ(before, after, &index->columns))
      return LOCK_FOR_UPDATE;
  }
  return after ? LOCK_FOR_NO_KEY_UPDATE : LOCK_FOR_UPDATE;
}

/* Tells the tables above a partition of a change to one of its rows. */
static void report_upwards(PgExec *exec, const TableWrite *write, StoredRow before,
                           StoredRow after) {
  after_triggers_queue_ancestors(exec, before, after);
  if (!write->route) return;
  const Table *named = write->route->named->table;
  triggers_note_transition(
      exec, write->route->named,
      before.row ? partition_cells(exec, before.table, named, before.row->cells) : NULL,
      after.row ? partition_cells(exec, after.table, named, after.row->cells) : NULL);
}

const Row *write_row_with_triggers(PgExec *exec, const TableWrite *write, const Row *before,
                                   const Row *after, const bool *arbiters) {
  guint first = exec->command->after_triggers->len;
  const Row *written = write_row(exec, write->table, before, after, arbiters);
  if (!written) return NULL;
  report_upwards(exec, write, (StoredRow){write->table, before},
                 (StoredRow){write->table, after ? written : NULL});
  triggers_after_row(exec, write, before, after ? written : NULL, first);
  return written;
}

static bool is_still_there(PgExec *exec, const TableWrite *write, const Row *row) {
  return !command_lost_row(exec, row) ||
         pgerror_raise(
             &exec->error, "27000",
             "tuple to be %s was already modified by an operation triggered by the current command",
             write->event == TRIGGER_DELETE ? "deleted" : "updated");
}

/* NULL for a DELETE, and on an error. */
static const Row *build_successor(PgExec *exec, const TableWrite *write, PlanQuery *policy,
                                  const Row *before, Datum cells) {
  if (write->event == TRIGGER_DELETE || !row_obeys_policy(exec, write, policy, cells)) return NULL;
  return row_build(exec, write->table, cells, before);
}

static bool leaves_partition(PgExec *exec, const TableWrite *write, Datum cells) {
  return write->route && write->event == TRIGGER_UPDATE &&
         !partition_holds(exec, write->table, cells);
}

/* An UPDATE moves a row, which it has locked FOR UPDATE, by a DELETE and an INSERT. */
static const Row *move_row(PgExec *exec, const TableWrite *write, PlanQuery *policy,
                           const Row *before, Datum cells) {
  const Table *named = write->route->named->table;
  if (write->route->stays)
    return pgerror_raise(
        &exec->error, "0A000",
        "invalid ON UPDATE specification: the row would move to another partition");
  const TableWrite removal = {write->table, .event = TRIGGER_DELETE};
  guint first = exec->command->after_triggers->len;
  if (!triggers_before_row(exec, &removal, before, before->cells) ||
      !write_row(exec, write->table, before, NULL, NULL))
    return NULL;
  EXEC_EFFECT(exec, effect_mark_moved, .table = write->table, .row = before);
  triggers_after_row(exec, &removal, before, NULL, first);
  cells = partition_cells(exec, write->table, named, cells);
  write->route->partition = partition_route(exec, named, cells);
  if (!write->route->partition) return NULL;
  TableWrite insertion = partition_write(exec, write->route);
  insertion.event = TRIGGER_INSERT;
  cells = triggers_before_row(exec, &insertion, NULL,
                              partition_cells(exec, named, insertion.table, cells));
  const Row *after = cells ? build_successor(exec, &insertion, policy, NULL, cells) : NULL;
  first = exec->command->after_triggers->len;
  if (after) after = write_row(exec, insertion.table, NULL, after, NULL);
  report_upwards(exec, write, (StoredRow){write->table, before},
                 (StoredRow){insertion.table, after});
  if (after) triggers_after_row(exec, &insertion, NULL, after, first);
  return after;
}

const Row *write_locked_row(PgExec *exec, const TableWrite *write, PlanQuery *policy,
                            const Row *before, Datum cells) {
  cells = triggers_before_row(exec, write, before, cells);
  if (!cells) return NULL;
  if (leaves_partition(exec, write, cells)) {
    EXEC_EFFECT(exec, effect_strengthen_lock, .table = write->table, .row = before,
                .mode = LOCK_FOR_UPDATE);
    return is_still_there(exec, write, before) ? move_row(exec, write, policy, before, cells)
                                               : NULL;
  }
  const Row *after = build_successor(exec, write, policy, before, cells);
  if (exec_failed(exec) || !is_still_there(exec, write, before)) return NULL;
  /* A trigger may have changed a key, which takes the stronger lock. */
  if (after && triggers_precede_rows(write) &&
      lock_for(write->table, before, after) == LOCK_FOR_UPDATE)
    EXEC_EFFECT(exec, effect_strengthen_lock, .table = write->table, .row = before,
                .mode = LOCK_FOR_UPDATE);
  return write_row_with_triggers(exec, write, before, after, NULL);
}

/* The lock that is taken before it is known what will be written. */
static unsigned lock_for_columns(const TableWrite *write) {
  bool is_exclusive = write->event == TRIGGER_DELETE;
  for (size_t i = 0; i < write->slot_count; i++)
    is_exclusive |= table_is_key_column(write->table, write->slots[i]);
  for (size_t i = 0; i < write->table->column_count; i++)
    is_exclusive |= write->table->columns[i].generated && table_is_key_column(write->table, (int)i);
  return is_exclusive ? LOCK_FOR_UPDATE : LOCK_FOR_NO_KEY_UPDATE;
}

/* For a row that has just been locked for the first time. */
static bool needs_recheck(PgExec *exec, const Revision *revision, const Row *seen,
                          const Row *locked) {
  return locked != seen || (revision->is_volatile &&
                            EXEC_EFFECT(exec, effect_was_replaced, .table = revision->write.table,
                                        .row = seen) == riffle_boolean(true));
}

/* NULL if the row is gone. It is an error if a function of the statement changed its successor. */
static const Row *lock_to_revise(PgExec *exec, const TableWrite *write, const Row *seen,
                                 unsigned mode, unsigned flags) {
  const Row *locked = EXEC_EFFECT(exec, effect_lock_row, .table = write->table, .row = seen,
                                  .mode = mode, .flags = flags);
  if (locked || !exec->retirements) return locked;
  const Row *newer =
      EXEC_EFFECT(exec, effect_retired_successor, .table = write->table, .row = seen);
  if (newer) is_still_there(exec, write, newer);
  return NULL;
}

/* A trigger sees the newest version, so the row is locked and re-checked before it fires. */
static const Row *revise_after_triggers(PgExec *exec, const Revision *revision, const Row *seen,
                                        Datum cells) {
  const TableWrite *write = &revision->write;
  const Row *locked = lock_to_revise(exec, write, seen, lock_for_columns(write), revision->flags);
  if (locked && needs_recheck(exec, revision, seen, locked))
    cells = revision->recheck(exec, revision->context, locked);
  return locked && cells ? write_locked_row(exec, write, revision->policy, locked, cells) : NULL;
}

/* Re-checks a partition's row for the Revision of the table that was named. */
static Datum recheck_proxy(PgExec *exec, void *context, const Row *latest) {
  const TriggerRoute *route = context;
  const Revision *revision = (const Revision *)route->named;
  const Table *named = revision->write.table;
  const Row *proxy = partition_proxy(exec, named, (StoredRow){route->partition, latest});
  return partition_cells(exec, named, route->partition,
                         revision->recheck(exec, revision->context, proxy));
}

static const Row *revise_in_partition(PgExec *exec, const Revision *revision, const Row *proxy,
                                      Datum cells) {
  const Table *named = revision->write.table;
  StoredRow seen = partition_stored(named, proxy);
  TriggerRoute route = {&revision->write, seen.table, false};
  Revision own = {
      partition_write(exec, &route), revision->policy, revision->flags, recheck_proxy, &route,
      revision->is_volatile};
  const Row *written =
      write_revision(exec, &own, seen.row, partition_cells(exec, named, seen.table, cells));
  return partition_proxy(exec, named, (StoredRow){route.partition, written});
}

const Row *write_revision(PgExec *exec, const Revision *revision, const Row *seen, Datum cells) {
  const TableWrite *write = &revision->write;
  const Table *table = write->table;
  if (cells && table->partition_key) return revise_in_partition(exec, revision, seen, cells);
  if (!cells || g_hash_table_contains(exec->command->retired, seen) ||
      !is_still_there(exec, write, seen))
    return NULL;
  if (triggers_precede_rows(write)) return revise_after_triggers(exec, revision, seen, cells);
  const TableRules *rules = exec_rules(exec, table);
  /* A function in a constraint reads the statement's snapshot, which a later start would change. */
  unsigned flags = revision->flags &
                   ~(unsigned)(rules && rules->plan->calls_functions ? EFFECT_MAY_COME_LATER : 0);
  /* The new row is built and checked before the lock, and again if the old one has changed. */
  const Row *before = seen;
  for (bool is_first = true; cells; is_first = false) {
    bool moves = leaves_partition(exec, write, cells);
    const Row *after = moves ? NULL : build_successor(exec, write, revision->policy, before, cells);
    if (!is_still_there(exec, write, before)) break;
    const Row *locked = lock_to_revise(exec, write, seen, lock_for(table, before, after), flags);
    if (!locked) break;
    bool stands = is_first ? !needs_recheck(exec, revision, seen, locked) : locked == before;
    if (stands && moves) return move_row(exec, write, revision->policy, before, cells);
    if (stands) return write_row_with_triggers(exec, write, before, after, NULL);
    before = locked;
    cells = revision->recheck(exec, revision->context, locked);
  }
  return NULL;
}

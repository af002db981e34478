#include "sim/stores/postgres/engine/rows.h"

#include "sim/base/pool.h"
#include "sim/stores/postgres/catalog/grid.h"
#include "sim/stores/postgres/engine/exclusion.h"
#include "sim/stores/postgres/engine/identity.h"
#include "sim/stores/postgres/engine/locks.h"
#include "sim/stores/postgres/engine/serializable.h"
#include "sim/stores/postgres/engine/shortcuts.h"

static bool keeps_snapshot(const PgStep *step) {
  return step->self.transaction.isolation != ISOLATION_READ_COMMITTED;
}

static Rows rows_of(const Table *table, const Tree *committed, Writes writes) {
  Oid oid = table->object.oid;
  return (Rows){tree_get(committed, oid), tree_get(writes.added, oid),
                tree_get(writes.removed, oid)};
}

static const GPtrArray *rows_with_key(PgStep *step, const Effect *effect, ProbeKind kind,
                                      Rows rows) {
  size_t position = (size_t)table_find_index(effect->table, effect->value->items[0]);
  return lookups_peek(step->engine->lookups, effect->table, &rows,
                      (Probe){kind, position, effect->value});
}

/* Reading ------------------------------------------------------------------------------------ */

static bool keep_table(void *context, Oid table, G_GNUC_UNUSED const void *entry) {
  PgStep *step = context;
  const Tree **tables = &step->self.call.snapshot.tables;
  *tables = tree_put(step->pool, *tables, table, tree_get(step->database.tables, table));
  return true;
}

const void *effect_snapshot(PgStep *step, const Effect *effect) {
  if (step_pause(step)) return NULL;
  const Transaction *transaction = &step->self.transaction;
  Call *call = &step->self.call;
  const bool latest = !keeps_snapshot(step) || (effect->flags & EFFECT_LATEST);
  call->writes = transaction->work.writes;
  call->snapshot = latest ? (Snapshot){.tables = step->database.tables} : transaction->snapshot;
  step->snapshot_is_fresh = latest;
  if (!latest || step->alone) return NULL;
  const bool partial = step->engine->options.shortcuts.skip_pauses;
  const Tree *late = tree_get(step->engine->late_reads, step->store_step->request->target);
  if (late || !partial) step_keep_snapshot(step);
  if (partial) {
    call->snapshot = (Snapshot){.partial = true};
    tree_each(late, NULL, keep_table, step);
  }
  return NULL;
}

/*
 * Notes a read of the command's snapshot, and gives the rows that it sees. False if the snapshot
 * has left that table out.
 */
static bool read_snapshot(PgStep *step, const Table *table, const riffle_value *item,
                          uintptr_t aspect, Rows *rows) {
  const Call *call = &step->self.call;
  const Oid oid = table->object.oid;
  const bool recalled = !step->snapshot_is_fresh && !step->alone;
  if (recalled && call->snapshot.partial &&
      !shortcuts_learn_entry(step, &step->engine->late_reads, step->store_step->request->target,
                             oid))
    return false;
  step_touch(step, (Resource){oid, item, aspect}, ACCESS_READ | (recalled ? ACCESS_RECALLED : 0));
  const bool from_database = call->snapshot.partial && !recalled;
  *rows =
      rows_of(table, from_database ? step->database.tables : call->snapshot.tables, call->writes);
  /* The command may go on to lock these rows, and must then hear what has become of them. */
  if (from_database && (!item || aspect != ASPECT_DATA)) keep_table(step, oid, NULL);
  return true;
}

static void keep_rows(PgStep *step, const Table *table, const GPtrArray *rows) {
  Snapshot *snapshot = &step->self.call.snapshot;
  for (guint i = 0; snapshot->partial && step->snapshot_is_fresh && i < rows->len; i++) {
    const Row *row = rows->pdata[i];
    if (!row->origin)
      snapshot->tables = grid_put(step->pool, snapshot->tables, table->object.oid, row->id, row);
  }
}

/* Among a transaction's reads, a scan whose extent is not yet known. Nothing writes it. */
#define OPEN_SCAN riffle_boolean(true)

static bool has_open_scan(const PgStep *step, const Table *table) {
  return grid_get(step->self.transaction.reads, table->object.oid, OPEN_SCAN) &&
         !serializable_has_read(step, table);
}

static void read_whole(PgStep *step, const Effect *effect) {
  serializable_note(step, effect->table, effect->flags & EFFECT_MAY_STOP ? OPEN_SCAN : WHOLE_TABLE,
                    ACCESS_READ);
  serializable_check(step);
}

const void *effect_cover(PgStep *step, const Effect *effect) {
  const Table *table = effect->table;
  if (!has_open_scan(step, table)) return NULL;
  const bool is_narrow = effect->mode != COVER_ALL && id_is_key(effect->row->id) &&
                         (effect->mode == COVER_SKIPPED ||
                          step_choose(step, 2,
                                      "PostgreSQL may go through an index and stop here, and then "
                                      "sees no conflict with later rows"));
  serializable_note(step, table, is_narrow ? effect->row->id : WHOLE_TABLE, ACCESS_READ);
  serializable_check(step);
  return NULL;
}

const void *effect_scan(PgStep *step, const Effect *effect) {
  Rows rows;
  if (!read_snapshot(step, effect->table, NULL, ASPECT_DATA, &rows)) return NULL;
  read_whole(step, effect);
  return pool_blob(step->pool, &rows, sizeof rows);
}

/*
 * A transaction that scans the table for a late key conflicts with all that it would have for an
 * early one, so the choice is left to its first reads. A long series of reads then stays linear.
 */
static bool has_plan_settled(const PgStep *step, const Table *table) {
  enum { READS_WITH_A_CHOICE = 16 };
  return tree_size(tree_get(step->self.transaction.reads, table->object.oid)) > READS_WITH_A_CHOICE;
}

static const char SCANS_TABLE[] = "PostgreSQL may scan the table to find this key, so that the "
                                  "read conflicts with every write to it; retry on 40001";

const void *effect_fetch(PgStep *step, const Effect *effect) {
  const Table *table = effect->table;
  const bool is_first = step->exposure == EXPOSED_NOTHING;
  Rows rows;
  if (!read_snapshot(step, table, effect->value, ASPECT_DATA, &rows)) return NULL;
  if (is_first && step->snapshot_is_fresh) step->exposure = EXPOSED_ONE_FETCH;
  if (is_serializable(&step->self)) {
    bool wide = effect->flags & EFFECT_WIDE;
    if (step_explores(step, ASSUME_SIMPLE_PLANS) && !has_plan_settled(step, table))
      wide = serializable_has_read(step, table) ||
             step_choose(step, 2, wide ? NULL : SCANS_TABLE) != wide;

    serializable_note(step, table, wide ? WHOLE_TABLE : effect->value, ACCESS_READ);
    /* After a scan that stopped early, the inserts that it missed are on other pages or earlier. */
    if (!has_open_scan(step, table))
      serializable_note(step, table, effect->value->items[0], ACCESS_READ);
    serializable_check(step);
  }
  const GPtrArray *found = rows_with_key(step, effect, PROBE_KEY, rows);
  keep_rows(step, table, found);
  return pool_blob(step->pool, found->pdata, found->len * sizeof *found->pdata);
}

void rows_note_change(PgStep *step, Oid table, const Row *row) {
  if (!row || !step->store_step->footprint) return;
  step_note(step, table, row->id, ACCESS_WRITE);
  for (size_t i = 0; i < row->keys->length; i++) {
    const riffle_value *key = datum_item(row->keys, i);
    if (key && key != row->id) step_note(step, table, key, ACCESS_WRITE);
  }
  const Tree *matched = step->engine->matched_columns;
  if (step->engine->options.shortcuts.forget_unread && !tree_get(matched, table)) return;
  const Column *columns = ((const Table *)catalog_get(step->database.catalog, table))->columns;
  for (size_t i = 0; i < row->cells->length; i++) {
    Datum cell = datum_item(row->cells, i);
    if (cell && shortcuts_knows(step, matched, table, riffle_integer(step->pool, (int64_t)i)))
      step_touch(
          step,
          (Resource){table, datum_key(step->pool, columns[i].type, cell), ASPECT_FIRST_COLUMN + i},
          ACCESS_ALTER);
  }
}

/* The index through which this branch of a serializable step finds a column's value, or NULL. */
static const Index *index_for_match(PgStep *step, const Effect *effect) {
  const Table *table = effect->table;
  if (!step_explores(step, ASSUME_SIMPLE_PLANS) || serializable_has_read(step, table)) return NULL;
  for (const Index *index = table->indexes; index < table->indexes + table->index_count; index++) {
    if (index->columns.slots[0] == (int)effect->mode)
      return has_plan_settled(step, table) || step_choose(step, 2, NULL) ? index : NULL;
  }
  return NULL;
}

static void read_through(PgStep *step, const Table *table, const Index *index,
                         const Row *const *rows) {
  serializable_note(step, table, index->constraint.oid, ACCESS_READ);
  for (size_t i = 0; i < blob_size(rows) / sizeof *rows; i++)
    serializable_note(step, table, id_is_key(rows[i]->id) ? rows[i]->id : WHOLE_TABLE, ACCESS_READ);
  serializable_check(step);
}

const void *effect_match(PgStep *step, const Effect *effect) {
  const Table *table = effect->table;
  /* Commits note their changes only to the columns in which values are sought. */
  if (step->store_step->footprint &&
      !shortcuts_learn_entry(step, &step->engine->matched_columns, table->object.oid,
                             riffle_integer(step->pool, effect->mode)))
    return NULL;
  Rows rows;
  if (!read_snapshot(step, table, effect->value, ASPECT_FIRST_COLUMN + effect->mode, &rows))
    return NULL;
  const Index *index = is_serializable(&step->self) ? index_for_match(step, effect) : NULL;
  if (!index) read_whole(step, effect);
  const void *found =
      lookups_match(step->engine->lookups, table, &rows, effect->mode, effect->value);
  if (index) read_through(step, table, index, found);
  return found;
}

/* Locking ------------------------------------------------------------------------------------ */

static void *fail_as_concurrent(PgStep *step, const char *change) {
  return step_fail(step, "40001", "could not serialize access due to concurrent %s", change);
}

const Row *rows_require_in_snapshot(PgStep *step, const Table *table, const Row *row) {
  const Snapshot *snapshot = &step->self.transaction.snapshot;
  Oid oid = table->object.oid;
  if (!keeps_snapshot(step) || row->origin) return row;
  step_note(step, oid, row->id, ACCESS_READ | ACCESS_RECALLED);
  if (grid_get(snapshot->tables, oid, row->id) && !grid_get(snapshot->successors, oid, row->id))
    return row;
  return fail_as_concurrent(step, "update");
}

/* A key share waits for the locks on later versions of its row, whatever NOWAIT may say. */
static unsigned wait_flags(const PgStep *step, const Effect *effect, Lock lock, bool replaced) {
  if (lock.mode != LOCK_FOR_KEY_SHARE) return effect->flags;
  lock.mode = LOCK_NEW_VERSION;
  bool waits = replaced || locks_held_by_other(step, lock);
  return effect->flags & ~(unsigned)(waits ? EFFECT_NOWAIT | EFFECT_SKIP_LOCKED : 0);
}

static bool take_row_lock(PgStep *step, const Effect *effect, Lock lock, unsigned flags,
                          bool queues) {
  identity_note_write(step);
  if (locks_await(step, lock, flags, queues)) {
    locks_take(step, lock);
    return true;
  }
  if (flags & EFFECT_NOWAIT)
    step_fail(step, "55P03", "could not obtain lock on row in relation \"%s\"",
              effect->table->object.name);
  return false;
}

/* Others may share the key of a row that this transaction has updated, so its lock can grow. */
static const Row *lock_own_row(PgStep *step, const Effect *effect, const Row *row) {
  if (row->origin == riffle_null() || effect->mode != LOCK_FOR_UPDATE) return row;
  Lock lock = {effect->table->object.oid, row->origin, LOCK_NEW_VERSION, 0};
  if (locks_held(&step->self, lock.container, lock.item) & LOCK_FOR_UPDATE) return row;
  return take_row_lock(step, effect, lock, effect->flags, false) ? row : NULL;
}

/* FOR KEY SHARE does not mind a change that left the keys alone, and keeps the old version. */
static bool is_outdated(const RowSuccessor *successor, unsigned mode) {
  return successor && (successor->exclusive || mode != LOCK_FOR_KEY_SHARE);
}

const void *effect_was_replaced(PgStep *step, const Effect *effect) {
  const Tree *successors = effect->row->origin ? NULL : step->self.call.snapshot.successors;
  return riffle_boolean(
      is_outdated(grid_get(successors, effect->table->object.oid, effect->row->id), effect->mode));
}

const void *effect_retired_successor(PgStep *step, const Effect *effect) {
  Oid table = effect->table->object.oid;
  const Tree *successors = effect->row->origin ? NULL : step->self.call.snapshot.successors;
  const RowSuccessor *successor = grid_get(successors, table, effect->row->id);
  if (!successor || !successor->id ||
      !grid_get(step->self.transaction.work.writes.removed, table, successor->id))
    return NULL;
  step_note(step, table, successor->id, ACCESS_READ);
  return grid_get(step->database.tables, table, successor->id);
}

const void *effect_lock_row(PgStep *step, const Effect *effect) {
  const Row *row = effect->row;
  Oid table = effect->table->object.oid;
  if (step->alone) return row;
  if (row->origin) return lock_own_row(step, effect, row);
  if ((effect->flags & EFFECT_MAY_COME_LATER ? step_pause_for_fetched_row : step_pause)(step))
    return NULL;
  step_note(step, table, row->id, ACCESS_READ);
  const RowSuccessor *successor = grid_get(step->self.call.snapshot.successors, table, row->id);
  bool outdated = is_outdated(successor, effect->mode);
  if (outdated && keeps_snapshot(step))
    return fail_as_concurrent(step, successor->id ? "update" : "delete");
  if (successor && successor->moved)
    return step_fail(
        step, "40001",
        "tuple to be locked was already moved to another partition due to concurrent update");
  const riffle_value *id = successor ? successor->id : row->id;
  if (id && id != row->id) step_note(step, table, id, ACCESS_READ);
  if (!id || grid_get(step->self.transaction.work.writes.removed, table, id)) return NULL;
  Lock lock = {table, id, effect->mode, 0};
  if (!take_row_lock(step, effect, lock, wait_flags(step, effect, lock, successor && !outdated),
                     !successor))
    return NULL;
  if (effect->flags & EFFECT_LATEST) row = rows_require_in_snapshot(step, effect->table, row);
  return outdated ? grid_get(step->database.tables, table, id) : row;
}

const void *effect_strengthen_lock(PgStep *step, const Effect *effect) {
  const Row *row = effect->row;
  if (step->alone) return NULL;
  if (row->origin) return lock_own_row(step, effect, row);
  if (!step_pause(step))
    take_row_lock(step, effect, (Lock){effect->table->object.oid, row->id, effect->mode, 0}, 0,
                  false);
  return NULL;
}

/* Unique keys -------------------------------------------------------------------------------- */

static Lock claim_on(const Table *table, const riffle_value *key) {
  return (Lock){table->object.oid, key, LOCK_CLAIM, 0};
}

static const Row *live_row_with_key(PgStep *step, const Effect *effect) {
  step_note(step, effect->table->object.oid, effect->value, ACCESS_READ);
  Rows rows = rows_of(effect->table, step->database.tables, step->self.transaction.work.writes);
  const GPtrArray *found = rows_with_key(step, effect, PROBE_LIVE_KEY, rows);
  for (guint i = 0; i < found->len; i++) {
    if (found->pdata[i] != effect->row) return found->pdata[i];
  }
  return NULL;
}

const void *effect_claim_key(PgStep *step, const Effect *effect) {
  Lock claim = claim_on(effect->table, effect->value);
  if (step_pause(step)) return NULL;
  identity_note_write(step);
  if (!locks_await(step, claim, effect->flags, false))
    return effect->flags & EFFECT_NOWAIT ? effect->value : NULL;
  /* A duplicate of a key that was read as absent is a serialization failure, if it can be one. */
  serializable_note(step, effect->table, WHOLE_TABLE, ACCESS_WRITE);
  serializable_note(step, effect->table, effect->value->items[0], ACCESS_WRITE);
  serializable_check(step);
  const Row *duplicate = live_row_with_key(step, effect);
  if (!duplicate && !effect->mode) locks_take(step, claim);
  return duplicate;
}

const void *effect_find_conflict(PgStep *step, const Effect *effect) {
  const Lock *wait = &step->self.call.wait;
  bool replaced_meanwhile = wait->container && !wait->mode;
  if (replaced_meanwhile && keeps_snapshot(step)) return fail_as_concurrent(step, "update");
  if (step_pause(step)) return NULL;
  /* One who waits then fails where one who comes later may not. */
  if (keeps_snapshot(step)) step->at_pause = false;
  if (!locks_await(step, claim_on(effect->table, effect->value), 0, false)) return NULL;
  const Row *row = live_row_with_key(step, effect);
  if (!row) return NULL;
  if (row->origin) return lock_own_row(step, effect, row);
  /* PostgreSQL takes no predicate lock here, so even serializable does not count this as a read. */
  Lock lock = {effect->table->object.oid, row->id, effect->mode, 0};
  if (lock.mode && !take_row_lock(step, effect, lock, 0, true)) return NULL;
  return rows_require_in_snapshot(step, effect->table, row);
}

const void *effect_suspect_key(PgStep *step, const Effect *effect) {
  if (step_pause(step)) return NULL;
  bool free = locks_await(step, claim_on(effect->table, effect->value), EFFECT_NOWAIT, false);
  return riffle_boolean(!free || live_row_with_key(step, effect));
}

/* Writing ------------------------------------------------------------------------------------ */

static const riffle_value *numbered_id(riffle_pool *pool, const Row *row, int64_t number) {
  return RIFFLE_LIST_OF(pool, row->cells, riffle_integer(pool, row->origin ? -number : number));
}

/* Bisects between a number that is taken and one that is free, as there may be many equal rows. */
static const riffle_value *free_id(riffle_pool *pool, const Row *row, const Tree *rows) {
  int64_t taken = 0;
  int64_t free = 1;
  for (; tree_get(rows, numbered_id(pool, row, free)); free *= 2) taken = free;
  while (free - taken > 1) {
    int64_t middle = (taken + free) / 2;
    *(tree_get(rows, numbered_id(pool, row, middle)) ? &taken : &free) = middle;
  }
  return numbered_id(pool, row, free);
}

const Row *row_placed(riffle_pool *pool, const Row *row, const riffle_value *origin,
                      const Tree *rows) {
  Row placed = {row->id, row->cells, row->keys, origin};
  if (!id_is_key(row->id)) placed.id = free_id(pool, &placed, rows);
  return pool_blob(pool, &placed, sizeof placed);
}

/* Claims the keys of a row that is written, and tells those who watch for conflicts. */
static void touch(PgStep *step, const Table *table, const Row *row, bool fills_gaps) {
  if (!row || step->alone) return;
  identity_note_write(step);

  serializable_note(step, table, WHOLE_TABLE, ACCESS_WRITE);
  for (size_t i = 0; i < table->index_count; i++) {
    const riffle_value *key = datum_item(row->keys, i);
    if (fills_gaps) serializable_note(step, table, table->indexes[i].constraint.oid, ACCESS_WRITE);
    if (!key) continue;
    if (index_excludes(&table->indexes[i]))
      exclusion_claim(step, table, key);
    else
      locks_take(step, claim_on(table, key));
    serializable_note(step, table, key, ACCESS_WRITE);
  }
}

/* Where the transaction's own rows are. */
static const Tree **own_rows(PgStep *step) {
  return step->alone ? &step->database.tables : &step->self.transaction.work.writes.added;
}

const void *effect_write(PgStep *step, const Effect *effect) {
  riffle_pool *pool = step->pool;
  Oid table = effect->table->object.oid;
  const Row *before = effect->row;
  const Row *after = effect->subject;
  bool replaces_committed = before && !before->origin && !step->alone;
  g_assert(!replaces_committed || grid_get(step->database.tables, table, before->id) == before);
  const Tree **removed = &step->self.transaction.work.writes.removed;
  const Tree *rows = tree_get(*own_rows(step), table);
  if (before && (before->origin || step->alone))
    rows = tree_put(pool, rows, before->id, NULL);
  else if (before)
    *removed = grid_put(pool, *removed, table, before->id, MEMBER);
  if (after) {
    after = row_placed(pool, after, step->alone ? NULL : after->origin, rows);
    rows = tree_put(pool, rows, after->id, after);
  }
  *own_rows(step) = tree_put(pool, *own_rows(step), table, rows);
  /* Replacing a version that is locked FOR UPDATE counts as a change of key. */
  if (before && before->origin && locks_held(&step->self, table, before->origin) & LOCK_NEW_VERSION)
    locks_take(step, (Lock){table, before->origin, LOCK_FOR_UPDATE, 0});
  touch(step, effect->table, before, false);
  touch(step, effect->table, after, effect->flags & EFFECT_WIDE);
  serializable_check(step);
  return after;
}

const void *effect_mark_moved(PgStep *step, const Effect *effect) {
  const riffle_value *id = effect->row->origin ? effect->row->origin : effect->row->id;
  const Tree **removed = &step->self.transaction.work.writes.removed;
  if (!step->alone && id != riffle_null())
    *removed = grid_put(step->pool, *removed, effect->table->object.oid, id, ROW_MOVED);
  return NULL;
}

const void *effect_is_live(PgStep *step, const Effect *effect) {
  const Row *row = effect->row;
  return riffle_boolean(grid_get(*own_rows(step), effect->table->object.oid, row->id) == row);
}

const void *effect_truncate(PgStep *step, const Effect *effect) {
  const Table *table = effect->table;
  Writes *writes = &step->self.transaction.work.writes;
  Rows rows = rows_of(table, step->database.tables, *writes);
  const GPtrArray *all =
      lookups_peek(step->engine->lookups, table, &rows, (Probe){PROBE_ALL, 0, 0});
  for (guint i = 0; !step->alone && i < all->len; i++)
    effect_write(step, &(Effect){.table = table, .row = all->pdata[i]});
  step_note(step, table->object.oid, NULL, ACCESS_READ);
  /* It conflicts with every read, even of an empty table. */
  serializable_note(step, table, WHOLE_TABLE, ACCESS_WRITE);
  for (size_t i = 0; i < table->index_count; i++)
    serializable_note(step, table, table->indexes[i].constraint.oid, ACCESS_WRITE);
  serializable_check(step);
  if (step->alone)
    step->database.tables = tree_put(step->pool, step->database.tables, table->object.oid, NULL);
  else
    writes->removed =
        grid_put(step->pool, writes->removed, table->object.oid, riffle_null(), MEMBER);
  return NULL;
}

#include "sim/stores/postgres/engine/rows.h"

#include "sim/base/pool.h"
#include "sim/stores/postgres/catalog/grid.h"
#include "sim/stores/postgres/engine/locks.h"
#include "sim/stores/postgres/engine/serializable.h"

static bool keeps_snapshot(const World *world) {
  return world->self.transaction.isolation != ISOLATION_READ_COMMITTED;
}

static Rows rows_of(const Table *table, const Tree *committed, Writes writes) {
  Oid oid = table->object.oid;
  return (Rows){tree_get(committed, oid), tree_get(writes.added, oid),
                tree_get(writes.removed, oid)};
}

static const GPtrArray *rows_with_key(World *world, const Effect *effect, ProbeKind kind,
                                      Rows rows) {
  size_t position = (size_t)table_find_index(effect->table, effect->value->items[0]);
  return lookups_peek(world->engine->lookups, effect->table, &rows,
                      (Probe){kind, position, effect->value});
}

/* Reading ------------------------------------------------------------------------------------ */

const void *effect_snapshot(World *world, const Effect *effect) {
  if (world_pause(world)) return NULL;
  const Transaction *transaction = &world->self.transaction;
  bool latest = !keeps_snapshot(world) || (effect->flags & EFFECT_LATEST);
  world->self.call.snapshot =
      latest ? (Snapshot){world->database.tables, NULL} : transaction->snapshot;
  world->self.call.writes = transaction->work.writes;
  return NULL;
}

static void read_whole(World *world, const Table *table) {
  world_note(world, table->object.oid, NULL, ACCESS_READ);
  serializable_note(world, table, WHOLE_TABLE, ACCESS_READ);
  serializable_check(world);
}

const void *effect_scan(World *world, const Effect *effect) {
  const Call *call = &world->self.call;
  read_whole(world, effect->table);
  if (!world->alone) world->engine->reliance |= RELIES_ON_SCAN_ORDER;
  Rows rows = rows_of(effect->table, call->snapshot.tables, call->writes);
  return pool_blob(world->pool, &rows, sizeof rows);
}

const void *effect_fetch(World *world, const Effect *effect) {
  const Call *call = &world->self.call;
  const Table *table = effect->table;
  world_note(world, table->object.oid, effect->value, ACCESS_READ);
  if (is_serializable(&world->self)) {
    bool wide = effect->flags & EFFECT_WIDE;
    if (wide) world_note(world, table->object.oid, NULL, ACCESS_READ);
    serializable_note(world, table, wide ? WHOLE_TABLE : effect->value, ACCESS_READ);
    serializable_note(world, table, effect->value->items[0], ACCESS_READ);
    serializable_check(world);
  }
  const GPtrArray *found =
      rows_with_key(world, effect, PROBE_KEY, rows_of(table, call->snapshot.tables, call->writes));
  return pool_blob(world->pool, found->pdata, found->len * sizeof *found->pdata);
}

static void note_value(const World *world, Oid table, size_t slot, const riffle_value *key,
                       Access access) {
  const riffle_value *number = riffle_integer(world->pool, (int64_t)slot);
  world_note(world, RIFFLE_LIST_OF(world->pool, table, number), key, access);
}

void rows_note_change(const World *world, Oid table, const Row *row) {
  if (!row || !world->step->footprint) return;
  const Column *columns = ((const Table *)catalog_get(world->database.catalog, table))->columns;
  for (size_t i = 0; i < row->cells->length; i++) {
    Datum cell = datum_item(row->cells, i);
    if (cell)
      note_value(world, table, i, datum_key(world->pool, columns[i].type, cell), ACCESS_ALTER);
  }
}

const void *effect_match(World *world, const Effect *effect) {
  const Call *call = &world->self.call;
  const Table *table = effect->table;
  if (is_serializable(&world->self))
    read_whole(world, table);
  else if (world->step->footprint)
    note_value(world, table->object.oid, effect->mode, effect->value, ACCESS_READ);
  Rows rows = rows_of(table, call->snapshot.tables, call->writes);
  const void *found =
      lookups_match(world->engine->lookups, table, &rows, effect->mode, effect->value);
  if (!world->alone && blob_size(found) > sizeof(Row *))
    world->engine->reliance |= RELIES_ON_SCAN_ORDER;
  return found;
}

/* Locking ------------------------------------------------------------------------------------ */

static void *fail_as_concurrent(World *world, const char *change) {
  return world_fail(world, "40001", "could not serialize access due to concurrent %s", change);
}

/* Answers a row of the newest ones, unless the transaction is bound to a snapshot without it. */
static const Row *require_in_snapshot(World *world, const Table *table, const Row *row) {
  const Snapshot *snapshot = &world->self.transaction.snapshot;
  Oid oid = table->object.oid;
  if (!keeps_snapshot(world) || row->origin) return row;
  if (grid_get(snapshot->tables, oid, row->id) && !grid_get(snapshot->fates, oid, row->id))
    return row;
  return fail_as_concurrent(world, "update");
}

/* A key share waits for the locks on later versions of its row, whatever NOWAIT may say. */
static unsigned wait_flags(const World *world, const Effect *effect, Lock lock, bool replaced) {
  if (lock.mode != LOCK_FOR_KEY_SHARE) return effect->flags;
  lock.mode = LOCK_NEW_VERSION;
  bool waits = replaced || locks_held_by_other(world, lock);
  return effect->flags & ~(unsigned)(waits ? EFFECT_NOWAIT | EFFECT_SKIP_LOCKED : 0);
}

static bool take_row_lock(World *world, const Effect *effect, Lock lock, unsigned flags,
                          bool queues) {
  if (locks_await(world, lock, flags, queues)) {
    locks_take(world, lock);
    return true;
  }
  if (flags & EFFECT_NOWAIT)
    world_fail(world, "55P03", "could not obtain lock on row in relation \"%s\"",
               effect->table->object.name);
  return false;
}

/* Others may share the key of a row that this transaction has updated, so its lock can grow. */
static const Row *lock_own_row(World *world, const Effect *effect, const Row *row) {
  if (row->origin == riffle_null() || effect->mode != LOCK_FOR_UPDATE) return row;
  Lock lock = {effect->table->object.oid, row->origin, LOCK_NEW_VERSION, 0};
  if (locks_held(&world->self, lock.container, lock.item) & LOCK_FOR_UPDATE) return row;
  return take_row_lock(world, effect, lock, effect->flags, false) ? row : NULL;
}

const void *effect_lock_row(World *world, const Effect *effect) {
  const Row *row = effect->row;
  Oid table = effect->table->object.oid;
  if (world->alone) return row;
  if (row->origin) return lock_own_row(world, effect, row);
  if (world_pause(world)) return NULL;
  world_note(world, table, row->id, ACCESS_READ);
  const Fate *fate = grid_get(world->self.call.snapshot.fates, table, row->id);
  /* FOR KEY SHARE does not mind a change that left the keys alone, and keeps the old version. */
  bool outdated = fate && (fate->exclusive || effect->mode != LOCK_FOR_KEY_SHARE);
  if (outdated && keeps_snapshot(world))
    return fail_as_concurrent(world, fate->id ? "update" : "delete");
  const riffle_value *id = fate ? fate->id : row->id;
  if (!id || grid_get(world->self.transaction.work.writes.removed, table, id)) return NULL;
  Lock lock = {table, id, effect->mode, 0};
  if (!take_row_lock(world, effect, lock, wait_flags(world, effect, lock, fate && !outdated),
                     !fate))
    return NULL;
  if (effect->flags & EFFECT_LATEST) row = require_in_snapshot(world, effect->table, row);
  return outdated ? grid_get(world->database.tables, table, id) : row;
}

/* Unique keys -------------------------------------------------------------------------------- */

static Lock claim_on(const Table *table, const riffle_value *key) {
  return (Lock){table->object.oid, key, LOCK_CLAIM, 0};
}

static const Row *live_row_with_key(World *world, const Effect *effect) {
  Rows rows = rows_of(effect->table, world->database.tables, world->self.transaction.work.writes);
  const GPtrArray *found = rows_with_key(world, effect, PROBE_LIVE_KEY, rows);
  for (guint i = 0; i < found->len; i++) {
    if (found->pdata[i] != effect->row) return found->pdata[i];
  }
  return NULL;
}

const void *effect_claim_key(World *world, const Effect *effect) {
  Lock claim = claim_on(effect->table, effect->value);
  if (world_pause(world) || !locks_await(world, claim, 0, false)) return NULL;
  /* A duplicate of a key that was read as absent is a serialization failure, if it can be one. */
  serializable_note(world, effect->table, WHOLE_TABLE, ACCESS_WRITE);
  serializable_note(world, effect->table, effect->value->items[0], ACCESS_WRITE);
  serializable_check(world);
  const Row *duplicate = live_row_with_key(world, effect);
  if (!duplicate) locks_take(world, claim);
  return duplicate;
}

const void *effect_find_conflict(World *world, const Effect *effect) {
  const Lock *wait = &world->self.call.wait;
  bool replaced_meanwhile = wait->container && !wait->mode;
  if (replaced_meanwhile && keeps_snapshot(world)) return fail_as_concurrent(world, "update");
  if (world_pause(world) || !locks_await(world, claim_on(effect->table, effect->value), 0, false))
    return NULL;
  const Row *row = live_row_with_key(world, effect);
  if (!row) return NULL;
  if (row->origin) return lock_own_row(world, effect, row);
  /* PostgreSQL takes no predicate lock here, so even serializable does not count this as a read. */
  Lock lock = {effect->table->object.oid, row->id, effect->mode, 0};
  if (lock.mode && !take_row_lock(world, effect, lock, 0, true)) return NULL;
  return require_in_snapshot(world, effect->table, row);
}

const void *effect_suspect_key(World *world, const Effect *effect) {
  if (world_pause(world)) return NULL;
  bool free = locks_await(world, claim_on(effect->table, effect->value), EFFECT_NOWAIT, false);
  return riffle_boolean(!free || live_row_with_key(world, effect));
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
static void touch(World *world, const Table *table, const Row *row, bool fills_gaps) {
  if (!row || world->alone) return;
  world_note(world, table->object.oid, row->id, ACCESS_WRITE);
  serializable_note(world, table, WHOLE_TABLE, ACCESS_WRITE);
  for (size_t i = 0; i < table->index_count; i++) {
    const riffle_value *key = datum_item(row->keys, i);
    if (fills_gaps) serializable_note(world, table, table->indexes[i].constraint.oid, ACCESS_WRITE);
    if (!key) continue;
    locks_take(world, claim_on(table, key));
    serializable_note(world, table, key, ACCESS_WRITE);
  }
}

/* Where the transaction's own rows are. */
static const Tree **own_rows(World *world) {
  return world->alone ? &world->database.tables : &world->self.transaction.work.writes.added;
}

const void *effect_write(World *world, const Effect *effect) {
  riffle_pool *pool = world->pool;
  Oid table = effect->table->object.oid;
  const Row *before = effect->row;
  const Row *after = effect->subject;
  const Tree **removed = &world->self.transaction.work.writes.removed;
  const Tree *rows = tree_get(*own_rows(world), table);
  if (before && (before->origin || world->alone))
    rows = tree_put(pool, rows, before->id, NULL);
  else if (before)
    *removed = grid_put(pool, *removed, table, before->id, MEMBER);
  if (after) {
    after = row_placed(pool, after, world->alone ? NULL : after->origin, rows);
    rows = tree_put(pool, rows, after->id, after);
  }
  *own_rows(world) = tree_put(pool, *own_rows(world), table, rows);
  /* Replacing a version that is locked FOR UPDATE counts as a change of key. */
  if (before && before->origin &&
      locks_held(&world->self, table, before->origin) & LOCK_NEW_VERSION)
    locks_take(world, (Lock){table, before->origin, LOCK_FOR_UPDATE, 0});
  touch(world, effect->table, before, false);
  touch(world, effect->table, after, effect->flags & EFFECT_WIDE);
  serializable_check(world);
  return after;
}

const void *effect_is_live(World *world, const Effect *effect) {
  const Row *row = effect->row;
  return riffle_boolean(grid_get(*own_rows(world), effect->table->object.oid, row->id) == row);
}

const void *effect_truncate(World *world, const Effect *effect) {
  const Table *table = effect->table;
  Writes *writes = &world->self.transaction.work.writes;
  Rows rows = rows_of(table, world->database.tables, *writes);
  const GPtrArray *all =
      lookups_peek(world->engine->lookups, table, &rows, (Probe){PROBE_ALL, 0, 0});
  for (guint i = 0; !world->alone && i < all->len; i++)
    effect_write(world, &(Effect){.table = table, .row = all->pdata[i]});
  world_note(world, table->object.oid, NULL, ACCESS_WRITE);
  /* It conflicts with every read, even of an empty table. */
  serializable_note(world, table, WHOLE_TABLE, ACCESS_WRITE);
  for (size_t i = 0; i < table->index_count; i++)
    serializable_note(world, table, table->indexes[i].constraint.oid, ACCESS_WRITE);
  serializable_check(world);
  if (world->alone)
    world->database.tables = tree_put(world->pool, world->database.tables, table->object.oid, NULL);
  else
    writes->removed =
        grid_put(world->pool, writes->removed, table->object.oid, riffle_null(), MEMBER);
  return NULL;
}

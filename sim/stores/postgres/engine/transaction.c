#include "sim/stores/postgres/engine/transaction.h"

#include "sim/base/pool.h"
#include "sim/stores/postgres/engine/commit.h"
#include "sim/stores/postgres/engine/locks.h"
#include "sim/stores/postgres/engine/settings.h"

static const Savepoint *savepoint_here(World *world, const riffle_value *name) {
  const Transaction *transaction = &world->self.transaction;
  Savepoint savepoint = {transaction->savepoints, name, transaction->work, NULL, NULL};
  if (world->alone) {
    savepoint.catalog = world->database.catalog;
    savepoint.tables = world->database.tables;
  }
  return pool_blob(world->pool, &savepoint, sizeof savepoint);
}

void transaction_begin(World *world) {
  Transaction *transaction = &world->self.transaction;
  transaction->status = TRANSACTION_IMPLICIT;
  transaction->began = world->step->now;
  transaction->isolation = (uint16_t)settings_default_isolation(world);
  transaction->work.read_only = settings_default_read_only(world);
  if (world->step->role == STORE_SETUP) transaction->start = savepoint_here(world, NULL);
}

void transaction_query(World *world) {
  Transaction *transaction = &world->self.transaction;
  if (transaction->queried) return;
  if (transaction->isolation == ISOLATION_SERIALIZABLE && transaction->work.read_only &&
      settings_deferrable(world))
    world_refuse(world, "SERIALIZABLE READ ONLY DEFERRABLE");
  if (transaction->isolation != ISOLATION_READ_COMMITTED)
    transaction->snapshot.tables = world->database.tables;
  transaction->queried = true;
}

/* Goes back to a savepoint, or to no work at all. */
static void restore(World *world, const Savepoint *savepoint) {
  Work *work = &world->self.transaction.work;
  locks_note_release(world, work->locks);
  *work = savepoint ? savepoint->work : (Work){0};
  if (!savepoint || !savepoint->catalog) return;
  world->database.catalog = savepoint->catalog;
  world->database.tables = savepoint->tables;
}

void transaction_commit(World *world) {
  commit_publish(world);
  settings_commit(world);
  restore(world, NULL);
  world->self.transaction = (Transaction){0};
}

void transaction_rollback(World *world) {
  restore(world, world->self.transaction.start);
  world->self.transaction = (Transaction){0};
}

void transaction_fail(World *world) {
  Transaction *transaction = &world->self.transaction;
  bool in_block =
      transaction->status == TRANSACTION_OPEN || transaction->status == TRANSACTION_FAILED;
  uint16_t isolation = transaction->isolation;
  uint64_t read_only = transaction->work.read_only;
  locks_stop_waiting(world);
  if (in_block && transaction->savepoints)
    restore(world, transaction->savepoints);
  else
    transaction_rollback(world);
  if (!in_block) return;
  transaction->status = TRANSACTION_FAILED;
  transaction->isolation = isolation;
  transaction->work.read_only = read_only;
}

void transaction_save(World *world, const char *name) {
  world->self.transaction.savepoints = savepoint_here(world, riffle_string(world->pool, name));
}

static const Savepoint *find_savepoint(World *world, const char *name) {
  for (const Savepoint *at = world->self.transaction.savepoints; at; at = at->older) {
    if (g_str_equal(at->name->text, name)) return at;
  }
  return world_fail(world, "3B001", "savepoint \"%s\" does not exist", name);
}

void transaction_release(World *world, const char *name) {
  const Savepoint *savepoint = find_savepoint(world, name);
  if (!savepoint) return;
  world->self.transaction.savepoints = savepoint->older;
  world->self.transaction.work.read_only = savepoint->work.read_only;
}

void transaction_rollback_to(World *world, const char *name) {
  const Savepoint *savepoint = find_savepoint(world, name);
  if (!savepoint) return;
  restore(world, savepoint);
  world->self.transaction.savepoints = savepoint;
  world->self.transaction.status = TRANSACTION_OPEN;
}

const void *effect_allow_write(World *world, const Effect *effect) {
  const char *command = effect->subject;
  if (world->step->role == STORE_CHECK)
    return world_fail(world, "42501", "a check is read-only, so it cannot run %s", command);
  if (world->self.transaction.work.read_only)
    return world_fail(world, "25006", "cannot execute %s in a read-only transaction", command);
  if (effect->flags & EFFECT_LASTING) world->self.transaction.modifying = true;
  return NULL;
}

const void *effect_in_block(World *world, G_GNUC_UNUSED const Effect *effect) {
  return riffle_boolean(world->self.transaction.status == TRANSACTION_OPEN);
}

const void *effect_transaction_time(World *world, G_GNUC_UNUSED const Effect *effect) {
  return riffle_timestamp(world->pool, world->self.transaction.began);
}

const void *effect_statement_time(World *world, G_GNUC_UNUSED const Effect *effect) {
  return riffle_timestamp(world->pool, world->self.call.began);
}

const void *effect_clock_time(World *world, G_GNUC_UNUSED const Effect *effect) {
  return riffle_timestamp(world->pool, world->step->now);
}

const void *effect_is_deferred(World *world, const Effect *effect) {
  const Constraint *constraint = effect->subject;
  const Transaction *transaction = &world->self.transaction;
  if (world->self.call.stage == STAGE_DEFERRED) return riffle_boolean(false);
  const void *set =
      tree_get(transaction->work.timing, riffle_string(world->pool, constraint->name));
  if (!set) set = tree_get(transaction->work.timing, riffle_null());
  return set ? set : riffle_boolean(constraint->deferred);
}

const void *effect_defer(World *world, const Effect *effect) {
  Duty duty = *(const Duty *)effect->subject;
  duty.older = world->self.transaction.work.deferred;
  world->self.transaction.work.deferred = pool_blob(world->pool, &duty, sizeof duty);
  return NULL;
}

const void *effect_take_deferred(World *world, G_GNUC_UNUSED const Effect *effect) {
  return g_steal_pointer(&world->self.transaction.work.deferred);
}

const void *effect_set_timing(World *world, const Effect *effect) {
  const Tree **timing = &world->self.transaction.work.timing;
  *timing = tree_put(world->pool, effect->value == riffle_null() ? NULL : *timing, effect->value,
                     riffle_boolean(effect->mode));
  return NULL;
}

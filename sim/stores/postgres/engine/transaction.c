#include "sim/stores/postgres/engine/transaction.h"

#include "sim/base/pool.h"
#include "sim/stores/postgres/engine/clock.h"
#include "sim/stores/postgres/engine/commit.h"
#include "sim/stores/postgres/engine/locks.h"
#include "sim/stores/postgres/engine/serializable.h"
#include "sim/stores/postgres/engine/settings.h"
#include "sim/stores/postgres/engine/temporary.h"

static const Savepoint *savepoint_here(PgStep *step, const riffle_value *name) {
  const Transaction *transaction = &step->self.transaction;
  Savepoint savepoint = {transaction->savepoints, name, transaction->work, NULL, NULL};
  if (step->alone) {
    savepoint.catalog = step->database.catalog;
    savepoint.tables = step->database.tables;
  }
  return pool_blob(step->pool, &savepoint, sizeof savepoint);
}

void transaction_begin(PgStep *step) {
  Transaction *transaction = &step->self.transaction;
  g_assert(transaction->status == TRANSACTION_NONE);
  transaction->status = TRANSACTION_IMPLICIT;
  transaction->began = step->store_step->now;
  clock_begin_transaction(step);
  transaction->isolation = (uint16_t)settings_default_isolation(step);
  transaction->work.read_only = settings_default_read_only(step);
  if (step->store_step->role == STORE_SETUP) transaction->start = savepoint_here(step, NULL);
}

void transaction_query(PgStep *step) {
  Transaction *transaction = &step->self.transaction;
  if (transaction->queried) return;
  if (transaction->isolation == ISOLATION_SERIALIZABLE && transaction->work.read_only &&
      settings_deferrable(step))
    step_refuse(step, "SERIALIZABLE READ ONLY DEFERRABLE");
  if (transaction->isolation != ISOLATION_READ_COMMITTED) {
    transaction->snapshot.tables = step->database.tables;
    step_keep_snapshot(step);
  }
  transaction->queried = true;
}

/* Goes back to a savepoint, or to no work at all. */
static void restore(PgStep *step, const Savepoint *savepoint) {
  TransactionWork *work = &step->self.transaction.work;
  locks_note_release(step, savepoint ? savepoint->work.locks : NULL);
  if (!savepoint) serializable_note_end(step);
  *work = savepoint ? savepoint->work : (TransactionWork){0};
  if (!savepoint || !savepoint->catalog) return;
  step->database.catalog = savepoint->catalog;
  step->database.tables = savepoint->tables;
}

void transaction_commit(PgStep *step) {
  temporary_end_transaction(step);
  commit_publish(step);
  settings_commit(step);
  restore(step, NULL);
  step->self.transaction = (Transaction){0};
}

void transaction_rollback(PgStep *step) {
  restore(step, step->self.transaction.start);
  step->self.transaction = (Transaction){0};
}

void transaction_fail(PgStep *step) {
  Transaction *transaction = &step->self.transaction;
  bool in_block =
      transaction->status == TRANSACTION_OPEN || transaction->status == TRANSACTION_FAILED;
  uint16_t isolation = transaction->isolation;
  uint64_t read_only = transaction->work.read_only;
  locks_stop_waiting(step);
  while (transaction_has_handler(step)) transaction->savepoints = transaction->savepoints->older;
  if (in_block && transaction->savepoints)
    restore(step, transaction->savepoints);
  else
    transaction_rollback(step);
  if (!in_block) return;
  transaction->status = TRANSACTION_FAILED;
  transaction->isolation = isolation;
  transaction->work.read_only = read_only;
}

void transaction_save(PgStep *step, const char *name) {
  step->self.transaction.savepoints = savepoint_here(step, riffle_string(step->pool, name));
}

static const Savepoint *find_savepoint(PgStep *step, const char *name) {
  for (const Savepoint *at = step->self.transaction.savepoints; at; at = at->older) {
    if (g_str_equal(at->name->text, name)) return at;
  }
  return step_fail(step, "3B001", "savepoint \"%s\" does not exist", name);
}

void transaction_release(PgStep *step, const char *name) {
  const Savepoint *savepoint = find_savepoint(step, name);
  if (!savepoint) return;
  step->self.transaction.savepoints = savepoint->older;
  step->self.transaction.work.read_only = savepoint->work.read_only;
}

void transaction_rollback_to(PgStep *step, const char *name) {
  const Savepoint *savepoint = find_savepoint(step, name);
  if (!savepoint) return;
  restore(step, savepoint);
  step->self.transaction.savepoints = savepoint;
  step->self.transaction.status = TRANSACTION_OPEN;
}

bool transaction_has_handler(const PgStep *step) {
  const Savepoint *latest = step->self.transaction.savepoints;
  return latest && latest->name == riffle_null();
}

const void *effect_begin_subtransaction(PgStep *step, G_GNUC_UNUSED const Effect *effect) {
  step->self.transaction.savepoints = savepoint_here(step, riffle_null());
  return NULL;
}

const void *effect_end_subtransaction(PgStep *step, const Effect *effect) {
  g_assert(transaction_has_handler(step));
  const Savepoint *savepoint = step->self.transaction.savepoints;
  if (effect->mode && locks_can_be_met(step, savepoint->work.locks) && step_pause(step))
    return NULL;
  if (effect->mode) restore(step, savepoint);
  step->self.transaction.savepoints = savepoint->older;
  return NULL;
}

const void *effect_allow_write(PgStep *step, const Effect *effect) {
  const char *command = effect->subject;
  if (step->store_step->role == STORE_CHECK)
    return step_fail(step, "42501", "a check is read-only, so it cannot run %s", command);
  if (step->self.transaction.work.read_only)
    return step_fail(step, "25006", "cannot execute %s in a read-only transaction", command);
  if (effect->flags & EFFECT_LASTING) step->self.transaction.modifying = true;
  return NULL;
}

const void *effect_in_block(PgStep *step, G_GNUC_UNUSED const Effect *effect) {
  return riffle_boolean(step->self.transaction.status == TRANSACTION_OPEN);
}

const void *effect_is_deferred(PgStep *step, const Effect *effect) {
  const Constraint *constraint = effect->subject;
  const Transaction *transaction = &step->self.transaction;
  if (step->self.call.stage == STAGE_DEFERRED && !effect->mode) return riffle_boolean(false);
  const void *set = tree_get(transaction->work.timing, riffle_string(step->pool, constraint->name));
  if (!set) set = tree_get(transaction->work.timing, riffle_null());
  return set ? set : riffle_boolean(constraint->deferred);
}

const void *effect_defer(PgStep *step, const Effect *effect) {
  AfterTrigger trigger = *(const AfterTrigger *)effect->subject;
  trigger.older = step->self.transaction.work.deferred;
  step->self.transaction.work.deferred = pool_blob(step->pool, &trigger, sizeof trigger);
  return NULL;
}

const void *effect_take_deferred(PgStep *step, G_GNUC_UNUSED const Effect *effect) {
  return g_steal_pointer(&step->self.transaction.work.deferred);
}

const void *effect_set_timing(PgStep *step, const Effect *effect) {
  const Tree **timing = &step->self.transaction.work.timing;
  *timing = tree_put(step->pool, effect->value == riffle_null() ? NULL : *timing, effect->value,
                     riffle_boolean(effect->mode));
  return NULL;
}

#include "sim/stores/postgres/engine/locks.h"

#include "sim/stores/postgres/catalog/grid.h"
#include "sim/stores/postgres/engine/settings.h"

#include <string.h>

/* The modes of one family from `mode` up to its strongest, `last`. */
#define FROM(mode, last) (2U * (last) - (mode))
#define TABLE_MODES_FROM(mode) FROM(mode, LOCK_ACCESS_EXCLUSIVE)
#define ROW_MODES_FROM(mode) FROM(mode, LOCK_FOR_UPDATE)
#define ROW_MODES ROW_MODES_FROM(LOCK_FOR_KEY_SHARE)
/* Those that never conflict with each other. */
#define SHARED_MODES                                                                               \
  (LOCK_ACCESS_SHARE | LOCK_ROW_SHARE | LOCK_ROW_EXCLUSIVE | LOCK_FOR_KEY_SHARE | LOCK_FOR_SHARE)

static unsigned conflicts_of(unsigned mode) {
  switch (mode) {
  case LOCK_ACCESS_SHARE: return LOCK_ACCESS_EXCLUSIVE;
  case LOCK_ROW_SHARE: return TABLE_MODES_FROM(LOCK_EXCLUSIVE);
  case LOCK_ROW_EXCLUSIVE: return TABLE_MODES_FROM(LOCK_SHARE);
  case LOCK_SHARE_UPDATE_EXCLUSIVE: return TABLE_MODES_FROM(LOCK_SHARE_UPDATE_EXCLUSIVE);
  case LOCK_SHARE: return TABLE_MODES_FROM(LOCK_ROW_EXCLUSIVE) - LOCK_SHARE;
  case LOCK_SHARE_ROW_EXCLUSIVE: return TABLE_MODES_FROM(LOCK_ROW_EXCLUSIVE);
  case LOCK_EXCLUSIVE: return TABLE_MODES_FROM(LOCK_ROW_SHARE);
  case LOCK_ACCESS_EXCLUSIVE: return TABLE_MODES_FROM(LOCK_ACCESS_SHARE);
  case LOCK_FOR_KEY_SHARE: return LOCK_FOR_UPDATE | LOCK_NEW_VERSION;
  case LOCK_FOR_SHARE: return ROW_MODES_FROM(LOCK_FOR_NO_KEY_UPDATE);
  case LOCK_FOR_NO_KEY_UPDATE: return ROW_MODES_FROM(LOCK_FOR_SHARE);
  case LOCK_FOR_UPDATE:
  case LOCK_NEW_VERSION: return ROW_MODES;
  default: return mode; /* a claim conflicts with a claim, and no mode with nothing */
  }
}

static bool add_mode(void *modes, const riffle_value *mode, G_GNUC_UNUSED const void *count) {
  *(unsigned *)modes |= (unsigned)mode->integer;
  return true;
}

unsigned locks_held(const Session *session, const riffle_value *container,
                    const riffle_value *item) {
  if (!session) return 0;
  unsigned modes = GPOINTER_TO_UINT(grid_get(session->transaction.work.locks, container, item));
  if (session->advisory && container == ADVISORY_LOCKS)
    tree_each(tree_get(session->advisory, item), NULL, add_mode, &modes);
  return modes;
}

bool locks_held_by_other(const PgStep *step, Lock lock) {
  for (size_t i = 0; i < step->count; i++) {
    if (i != step->slot && locks_held(step->sessions[i], lock.container, lock.item) & lock.mode)
      return true;
  }
  return false;
}

static void note(const PgStep *step, const riffle_value *container, const riffle_value *item,
                 unsigned modes) {
  step_note(step, container, item, modes & ~(unsigned)SHARED_MODES ? ACCESS_WRITE : ACCESS_READ);
}

static bool note_entry(void *step, const riffle_value *container, const riffle_value *item,
                       const void *modes) {
  note(step, container, item, GPOINTER_TO_UINT(modes));
  return true;
}

void locks_note_release(const PgStep *step, const Tree *locks) {
  if (step->store_step->footprint) grid_each(locks, note_entry, (void *)step);
}

/* Who waits for whom ------------------------------------------------------------------------- */

typedef struct Sessions {
  const Session *const *sessions;
  size_t count;
} Sessions;

/* PostgreSQL breaks a cycle by reordering a queue if it can, and else by aborting a member. */
typedef enum Edge { EDGE_NONE, EDGE_QUEUE, EDGE_HOLDER } Edge;

/* The wait of a slot, if it is in the queue of this lock. */
static const Lock *queued_for(Sessions all, size_t slot, const Lock *lock) {
  const Lock *wait = all.sessions[slot] ? &all.sessions[slot]->call.wait : NULL;
  bool queued = wait && wait->place && wait->container == lock->container;
  return queued && wait->item == lock->item ? wait : NULL;
}

static bool stands_ahead(Sessions all, size_t slot, const Lock *lock) {
  const Lock *wait = queued_for(all, slot, lock);
  return wait && wait->place < lock->place && (wait->mode & conflicts_of(lock->mode));
}

static bool anyone_ahead(Sessions all, const Lock *lock) {
  for (size_t i = 0; lock->place > 1 && i < all.count; i++) {
    if (stands_ahead(all, i, lock)) return true;
  }
  return false;
}

/* Fills in how `slot`, wanting `lock`, depends on each slot. False if it depends on none. */
static bool find_edges(Sessions all, size_t slot, const Lock *lock, Edge *edges) {
  bool behind_tuple_lock = (lock->mode & ROW_MODES) && anyone_ahead(all, lock);
  unsigned conflicts = behind_tuple_lock ? 0 : conflicts_of(lock->mode);
  bool blocked = false;
  for (size_t i = 0; i < all.count; i++) {
    const Session *other = all.sessions[i];
    edges[i] = EDGE_NONE;
    if (i == slot || !other) continue;
    if (locks_held(other, lock->container, lock->item) & conflicts) {
      edges[i] = EDGE_HOLDER;
    } else if (stands_ahead(all, i, lock)) {
      bool has_tuple_lock = behind_tuple_lock && !anyone_ahead(all, &other->call.wait);
      edges[i] = has_tuple_lock ? EDGE_HOLDER : EDGE_QUEUE;
    }
    blocked |= edges[i] != EDGE_NONE;
  }
  return blocked;
}

/* Whether edges at least as strong as `weakest` lead from one slot to another. */
static bool leads_to(Sessions all, size_t from, size_t goal, Edge weakest, bool *seen) {
  if (from == goal) return true;
  const Lock *wait = &all.sessions[from]->call.wait;
  Edge edges[STORE_MAX_SESSIONS];
  if (seen[from] || !wait->container || !find_edges(all, from, wait, edges)) return false;
  seen[from] = true;
  for (size_t i = 0; i < all.count; i++) {
    if (edges[i] >= weakest && leads_to(all, i, goal, weakest, seen)) return true;
  }
  return false;
}

static bool in_cycle(Sessions all, size_t slot, const Edge *edges, Edge first) {
  bool seen[STORE_MAX_SESSIONS];
  memset(seen, false, all.count);
  for (size_t i = 0; i < all.count; i++) {
    if (edges[i] == first && leads_to(all, i, slot, first, seen)) return true;
  }
  return false;
}

WaitStatus locks_wait_status(const Session *const *sessions, size_t count, size_t slot,
                             bool *blockers) {
  Sessions all = {sessions, count};
  const Lock *wait = &sessions[slot]->call.wait;
  Edge edges[STORE_MAX_SESSIONS];
  if (!wait->container || !find_edges(all, slot, wait, edges)) return WAIT_OVER;
  for (size_t i = 0; blockers && i < count; i++) blockers[i] = edges[i] != EDGE_NONE;
  if (in_cycle(all, slot, edges, EDGE_HOLDER)) return WAIT_DEADLOCKED;
  return in_cycle(all, slot, edges, EDGE_QUEUE) ? WAIT_SOFT_DEADLOCKED : WAIT_BLOCKED;
}

/* Waiting ------------------------------------------------------------------------------------ */

static Sessions all_sessions(const PgStep *step) {
  return (Sessions){step->sessions, step->count};
}

void locks_leave_queue(PgStep *step) {
  Lock *wait = &step->self.call.wait;
  for (size_t i = 0; wait->place && i < step->count; i++) {
    const Lock *other = queued_for(all_sessions(step), i, wait);
    if (!other || other->place <= wait->place) continue;
    Session session = *step->sessions[i];
    session.call.wait.place--;
    step_set_session(step, i, &session);
  }
  wait->place = 0;
}

void locks_note_wait(const PgStep *step) {
  const Lock *wait = &step->self.call.wait;
  if (wait->container) note(step, wait->container, wait->item, wait->mode);
}

void locks_stop_waiting(PgStep *step) {
  locks_note_wait(step);
  locks_leave_queue(step);
  step->self.call.wait = (Lock){0};
}

/* The place that a newcomer takes. One who holds what the queue is waiting for goes past it. */
static uint32_t place_in_queue(const PgStep *step, const Lock *lock, unsigned held, bool waits) {
  uint32_t place = 1;
  for (size_t i = 0; i < step->count; i++) {
    const Lock *other = i == step->slot ? NULL : queued_for(all_sessions(step), i, lock);
    if (other && waits && (held & conflicts_of(other->mode))) return 0;
    place += other != NULL;
  }
  return place;
}

/*
 * A wait can be left out if sending the statement later has the same effect, and nobody can tell
 * that it was waiting. So it must hold nothing, and no other call may ever wait: that one could
 * deadlock behind it, or be woken after it.
 */
static bool may_come_later(const PgStep *step, unsigned flags) {
  const Session *self = &step->self;
  const Transaction *transaction = &self->transaction;
  return step->engine->options.shortcuts.skip_waits && (flags & EFFECT_MAY_COME_LATER) &&
         (!(flags & EFFECT_READS_CLOCK) || transaction->status == TRANSACTION_OPEN) &&
         transaction->isolation == ISOLATION_READ_COMMITTED && self->call.statement == 0 &&
         tree_size(transaction->work.locks) == 1 && !self->advisory && !settings_timeout(step);
}

static void begin_wait(PgStep *step, Lock lock, unsigned flags) {
  locks_stop_waiting(step);
  step->self.call.wait = lock;
  if (may_come_later(step, flags)) {
    step->engine->has_skipped = true;
    step->halt = HALT_DROPPED;
    return;
  }
  step_withdraw_skips(step);
  if (lock.place > 1 && !step->engine->options.row_granularity)
    step->engine->reliance |= RELIES_ON_QUEUES;
  step->halt = HALT_SUSPENDED;
}

bool locks_await(PgStep *step, Lock lock, unsigned flags, bool queues) {
  g_assert(lock.container && lock.item && lock.mode);
  if (step->alone) return true;
  note(step, lock.container, lock.item, lock.mode);
  unsigned held = locks_held(&step->self, lock.container, lock.item);
  if (held & lock.mode & ~(unsigned)LOCK_CLAIM) return true;
  bool waits = !(flags & (EFFECT_NOWAIT | EFFECT_SKIP_LOCKED));
  const Lock *wait = &step->self.call.wait;
  Edge edges[STORE_MAX_SESSIONS];
  if (wait->container == lock.container && wait->item == lock.item && wait->mode == lock.mode) {
    if (find_edges(all_sessions(step), step->slot, wait, edges)) step->halt = HALT_SUSPENDED;
    return step->halt == HALT_NONE;
  }
  bool of_row = lock.mode & ROW_MODES;
  if (queues && !of_row) lock.place = place_in_queue(step, &lock, held, waits);
  if (!find_edges(all_sessions(step), step->slot, &lock, edges)) return true;
  if (queues && of_row && !held) lock.place = place_in_queue(step, &lock, held, waits);
  if (waits) begin_wait(step, lock, flags);
  return false;
}

void locks_take(PgStep *step, Lock lock) {
  if (step->alone && lock.container != ADVISORY_LOCKS) return;
  note(step, lock.container, lock.item, lock.mode);
  const Tree **locks = &step->self.transaction.work.locks;
  unsigned held = GPOINTER_TO_UINT(grid_get(*locks, lock.container, lock.item));
  if (held & lock.mode) return;
  /* A row lock includes the weaker ones, so the order in which they came leaves no mark. */
  held |= lock.mode & ROW_MODES ? FROM(LOCK_FOR_KEY_SHARE, lock.mode) : lock.mode;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the bits are the tree's item
  *locks = grid_put(step->pool, *locks, lock.container, lock.item, GUINT_TO_POINTER(held));
}

const void *effect_lock_table(PgStep *step, const Effect *effect) {
  Lock lock = {TABLE_LOCKS, effect->table->object.oid, effect->mode, 0};
  if (!step->alone && !(lock.mode & SHARED_MODES)) step_withdraw_skips(step);
  if (locks_await(step, lock, effect->flags, true))
    locks_take(step, lock);
  else if (effect->flags & EFFECT_NOWAIT)
    step_fail(step, "55P03", "could not obtain lock on relation \"%s\"",
              effect->table->object.name);
  return NULL;
}

/* Changes how often the connection holds a lock. False if that would fall below nothing. */
static bool count_advisory(PgStep *step, const Effect *effect, int change) {
  const riffle_value *mode = riffle_integer(step->pool, effect->mode);
  const Tree **advisory = &step->self.advisory;
  int64_t count = riffle_as_integer(grid_get(*advisory, effect->value, mode), 0) + change;
  if (count < 0) return false;
  *advisory = grid_put(step->pool, *advisory, effect->value, mode,
                       count ? riffle_integer(step->pool, count) : NULL);
  return true;
}

const void *effect_lock_advisory(PgStep *step, const Effect *effect) {
  Lock lock = {ADVISORY_LOCKS, effect->value, effect->mode, 0};
  if (step_pause(step) || !locks_await(step, lock, effect->flags, true))
    return riffle_boolean(false);
  if (effect->flags & EFFECT_LASTING)
    count_advisory(step, effect, 1);
  else
    locks_take(step, lock);
  return riffle_boolean(true);
}

static bool note_key(void *step, const riffle_value *key, G_GNUC_UNUSED const void *modes) {
  step_note(step, ADVISORY_LOCKS, key, ACCESS_WRITE);
  return true;
}

const void *effect_unlock_advisory(PgStep *step, const Effect *effect) {
  bool called_by_statement = effect->mode;
  if (called_by_statement && step_pause(step)) return NULL;
  if (effect->value) {
    note_key(step, effect->value, NULL);
    return riffle_boolean(count_advisory(step, effect, -1));
  }
  tree_each(g_steal_pointer(&step->self.advisory), NULL, note_key, step);
  return NULL;
}

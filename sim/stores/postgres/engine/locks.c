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

bool locks_held_by_other(const World *world, Lock lock) {
  for (size_t i = 0; i < world->count; i++) {
    if (i != world->slot && locks_held(world->sessions[i], lock.container, lock.item) & lock.mode)
      return true;
  }
  return false;
}

static void note(const World *world, const riffle_value *container, const riffle_value *item,
                 unsigned modes) {
  world_note(world, container, item, modes & ~(unsigned)SHARED_MODES ? ACCESS_WRITE : ACCESS_READ);
}

static bool note_entry(void *world, const riffle_value *container, const riffle_value *item,
                       const void *modes) {
  note(world, container, item, GPOINTER_TO_UINT(modes));
  return true;
}

void locks_note_release(const World *world, const Tree *locks) {
  if (world->step->footprint) grid_each(locks, note_entry, (void *)world);
}

/* Who waits for whom ------------------------------------------------------------------------- */

typedef struct Crowd {
  const Session *const *sessions;
  size_t count;
} Crowd;

/* PostgreSQL breaks a cycle by reordering a queue if it can, and else by aborting a member. */
typedef enum Edge { EDGE_NONE, EDGE_QUEUE, EDGE_HOLDER } Edge;

/* The wait of a slot, if it is in the queue of this lock. */
static const Lock *queued_for(Crowd crowd, size_t slot, const Lock *lock) {
  const Lock *wait = crowd.sessions[slot] ? &crowd.sessions[slot]->call.wait : NULL;
  bool queued = wait && wait->place && wait->container == lock->container;
  return queued && wait->item == lock->item ? wait : NULL;
}

static bool stands_ahead(Crowd crowd, size_t slot, const Lock *lock) {
  const Lock *wait = queued_for(crowd, slot, lock);
  return wait && wait->place < lock->place && (wait->mode & conflicts_of(lock->mode));
}

static bool anyone_ahead(Crowd crowd, const Lock *lock) {
  for (size_t i = 0; lock->place > 1 && i < crowd.count; i++) {
    if (stands_ahead(crowd, i, lock)) return true;
  }
  return false;
}

/* Fills in how `slot`, wanting `lock`, depends on each slot. False if it depends on none. */
static bool find_edges(Crowd crowd, size_t slot, const Lock *lock, Edge *edges) {
  bool behind_tuple_lock = (lock->mode & ROW_MODES) && anyone_ahead(crowd, lock);
  unsigned conflicts = behind_tuple_lock ? 0 : conflicts_of(lock->mode);
  bool blocked = false;
  for (size_t i = 0; i < crowd.count; i++) {
    const Session *other = crowd.sessions[i];
    edges[i] = EDGE_NONE;
    if (i == slot || !other) continue;
    if (locks_held(other, lock->container, lock->item) & conflicts) {
      edges[i] = EDGE_HOLDER;
    } else if (stands_ahead(crowd, i, lock)) {
      bool has_tuple_lock = behind_tuple_lock && !anyone_ahead(crowd, &other->call.wait);
      edges[i] = has_tuple_lock ? EDGE_HOLDER : EDGE_QUEUE;
    }
    blocked |= edges[i] != EDGE_NONE;
  }
  return blocked;
}

/* Whether edges at least as strong as `weakest` lead from one slot to another. */
static bool leads_to(Crowd crowd, size_t from, size_t goal, Edge weakest, bool *seen) {
  if (from == goal) return true;
  const Lock *wait = &crowd.sessions[from]->call.wait;
  Edge edges[STORE_MAX_SESSIONS];
  if (seen[from] || !wait->container || !find_edges(crowd, from, wait, edges)) return false;
  seen[from] = true;
  for (size_t i = 0; i < crowd.count; i++) {
    if (edges[i] >= weakest && leads_to(crowd, i, goal, weakest, seen)) return true;
  }
  return false;
}

static bool in_cycle(Crowd crowd, size_t slot, const Edge *edges, Edge first) {
  bool seen[STORE_MAX_SESSIONS];
  memset(seen, false, crowd.count);
  for (size_t i = 0; i < crowd.count; i++) {
    if (edges[i] == first && leads_to(crowd, i, slot, first, seen)) return true;
  }
  return false;
}

Standing locks_standing(const Session *const *sessions, size_t count, size_t slot, bool *blockers) {
  Crowd crowd = {sessions, count};
  const Lock *wait = &sessions[slot]->call.wait;
  Edge edges[STORE_MAX_SESSIONS];
  if (!wait->container || !find_edges(crowd, slot, wait, edges)) return STANDING_FREE;
  for (size_t i = 0; blockers && i < count; i++) blockers[i] = edges[i] != EDGE_NONE;
  if (in_cycle(crowd, slot, edges, EDGE_HOLDER)) return STANDING_DEADLOCKED;
  return in_cycle(crowd, slot, edges, EDGE_QUEUE) ? STANDING_MISQUEUED : STANDING_BLOCKED;
}

/* Waiting ------------------------------------------------------------------------------------ */

static Crowd crowd_of(const World *world) {
  return (Crowd){world->sessions, world->count};
}

void locks_leave_queue(World *world) {
  Lock *wait = &world->self.call.wait;
  for (size_t i = 0; wait->place && i < world->count; i++) {
    const Lock *other = queued_for(crowd_of(world), i, wait);
    if (!other || other->place <= wait->place) continue;
    Session session = *world->sessions[i];
    session.call.wait.place--;
    world_set_session(world, i, &session);
  }
  wait->place = 0;
}

void locks_note_wait(const World *world) {
  const Lock *wait = &world->self.call.wait;
  if (wait->container) note(world, wait->container, wait->item, wait->mode);
}

void locks_stop_waiting(World *world) {
  locks_note_wait(world);
  locks_leave_queue(world);
  world->self.call.wait = (Lock){0};
}

/* The place that a newcomer takes. One who holds what the queue is waiting for goes past it. */
static uint32_t place_in_queue(const World *world, const Lock *lock, unsigned held, bool waits) {
  uint32_t place = 1;
  for (size_t i = 0; i < world->count; i++) {
    const Lock *other = i == world->slot ? NULL : queued_for(crowd_of(world), i, lock);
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
static bool may_come_later(const World *world, unsigned flags) {
  const Session *self = &world->self;
  const Transaction *transaction = &self->transaction;
  return world->engine->options.shortcuts.skip_waits && (flags & EFFECT_MAY_COME_LATER) &&
         (!(flags & EFFECT_READS_CLOCK) || transaction->status == TRANSACTION_OPEN) &&
         transaction->isolation == ISOLATION_READ_COMMITTED && self->call.statement == 0 &&
         tree_size(transaction->work.locks) == 1 && !self->advisory && !settings_timeout(world);
}

static void begin_wait(World *world, Lock lock, unsigned flags) {
  locks_stop_waiting(world);
  world->self.call.wait = lock;
  if (may_come_later(world, flags)) {
    world->engine->has_skipped = true;
    world->halt = HALT_DROPPED;
    return;
  }
  world_withdraw_skips(world);
  if (lock.place > 1) world->engine->reliance |= RELIES_ON_QUEUES;
  world->halt = HALT_SUSPENDED;
}

bool locks_await(World *world, Lock lock, unsigned flags, bool queues) {
  if (world->alone) return true;
  note(world, lock.container, lock.item, lock.mode);
  unsigned held = locks_held(&world->self, lock.container, lock.item);
  if (held & lock.mode & ~(unsigned)LOCK_CLAIM) return true;
  bool waits = !(flags & (EFFECT_NOWAIT | EFFECT_SKIP_LOCKED));
  const Lock *wait = &world->self.call.wait;
  Edge edges[STORE_MAX_SESSIONS];
  if (wait->container == lock.container && wait->item == lock.item && wait->mode == lock.mode) {
    if (find_edges(crowd_of(world), world->slot, wait, edges)) world->halt = HALT_SUSPENDED;
    return world->halt == HALT_NONE;
  }
  bool of_row = lock.mode & ROW_MODES;
  if (queues && !of_row) lock.place = place_in_queue(world, &lock, held, waits);
  if (!find_edges(crowd_of(world), world->slot, &lock, edges)) return true;
  if (queues && of_row && !held) lock.place = place_in_queue(world, &lock, held, waits);
  if (waits) begin_wait(world, lock, flags);
  return false;
}

void locks_take(World *world, Lock lock) {
  if (world->alone && lock.container != ADVISORY_LOCKS) return;
  note(world, lock.container, lock.item, lock.mode);
  const Tree **locks = &world->self.transaction.work.locks;
  unsigned held = GPOINTER_TO_UINT(grid_get(*locks, lock.container, lock.item));
  if (held & lock.mode) return;
  /* A row lock includes the weaker ones, so the order in which they came leaves no trace. */
  held |= lock.mode & ROW_MODES ? FROM(LOCK_FOR_KEY_SHARE, lock.mode) : lock.mode;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the bits are the tree's item
  *locks = grid_put(world->pool, *locks, lock.container, lock.item, GUINT_TO_POINTER(held));
}

const void *effect_lock_table(World *world, const Effect *effect) {
  Lock lock = {TABLE_LOCKS, effect->table->object.oid, effect->mode, 0};
  if (!world->alone && !(lock.mode & SHARED_MODES)) world_withdraw_skips(world);
  if (locks_await(world, lock, effect->flags, true))
    locks_take(world, lock);
  else if (effect->flags & EFFECT_NOWAIT)
    world_fail(world, "55P03", "could not obtain lock on relation \"%s\"",
               effect->table->object.name);
  return NULL;
}

/* Changes how often the connection holds a lock. False if that would fall below nothing. */
static bool count_advisory(World *world, const Effect *effect, int change) {
  const riffle_value *mode = riffle_integer(world->pool, effect->mode);
  const Tree **advisory = &world->self.advisory;
  int64_t count = riffle_as_integer(grid_get(*advisory, effect->value, mode), 0) + change;
  if (count < 0) return false;
  *advisory = grid_put(world->pool, *advisory, effect->value, mode,
                       count ? riffle_integer(world->pool, count) : NULL);
  return true;
}

const void *effect_lock_advisory(World *world, const Effect *effect) {
  Lock lock = {ADVISORY_LOCKS, effect->value, effect->mode, 0};
  if (world_pause(world) || !locks_await(world, lock, effect->flags, true))
    return riffle_boolean(false);
  if (effect->flags & EFFECT_LASTING)
    count_advisory(world, effect, 1);
  else
    locks_take(world, lock);
  return riffle_boolean(true);
}

static bool note_key(void *world, const riffle_value *key, G_GNUC_UNUSED const void *modes) {
  world_note(world, ADVISORY_LOCKS, key, ACCESS_WRITE);
  return true;
}

const void *effect_unlock_advisory(World *world, const Effect *effect) {
  bool called_by_statement = effect->mode;
  if (called_by_statement && world_pause(world)) return NULL;
  if (effect->value) {
    note_key(world, effect->value, NULL);
    return riffle_boolean(count_advisory(world, effect, -1));
  }
  tree_each(g_steal_pointer(&world->self.advisory), NULL, note_key, world);
  return NULL;
}

#include "sim/stores/postgres/engine/locks.h"

#include "sim/stores/postgres/catalog/grid.h"
#include "sim/stores/postgres/engine/settings.h"
#include "sim/stores/postgres/engine/shortcuts.h"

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

/* Footprints -------------------------------------------------------------------------------- */

/* Whether the lock, in any of these modes, is one that only one session can hold. */
static bool is_mutex(const PgStep *step, const riffle_value *container, unsigned modes) {
  if (container == TABLE_LOCKS) return false;
  if (modes == LOCK_CLAIM) return !step->engine->shares_claims;
  return modes & (LOCK_EXCLUSIVE | LOCK_FOR_NO_KEY_UPDATE | LOCK_FOR_UPDATE);
}

static Resource resource_of(const riffle_value *container, const riffle_value *item,
                            unsigned mode) {
  return (Resource){container, item, mode == LOCK_CLAIM ? ASPECT_CLAIM : ASPECT_LOCK};
}

/* A row has two locks here, since FOR KEY SHARE conflicts only with FOR UPDATE. */
static void note(PgStep *step, const riffle_value *container, const riffle_value *item,
                 unsigned modes, unsigned manner) {
  if (container == TABLE_LOCKS && !step->engine->locks_tables) return;
  const unsigned read = ACCESS_READ | manner;
  const unsigned write = ACCESS_WRITE | manner;
  if (modes & LOCK_CLAIM) step_touch(step, resource_of(container, item, LOCK_CLAIM), write);
  if (modes & (LOCK_FOR_KEY_SHARE | LOCK_FOR_UPDATE | LOCK_NEW_VERSION))
    step_touch(step, (Resource){container, item, ASPECT_KEY_LOCK},
               modes & (LOCK_FOR_UPDATE | LOCK_NEW_VERSION) ? write : read);
  modes &= ~(unsigned)(LOCK_CLAIM | LOCK_FOR_KEY_SHARE);
  if (modes)
    step_touch(step, resource_of(container, item, modes),
               modes & ~(unsigned)SHARED_MODES ? write : read);
}

typedef struct Release {
  PgStep *step;
  const Tree *kept;
} Release;

static bool note_released(void *context, const riffle_value *container, const riffle_value *item,
                          const void *modes) {
  const Release *release = context;
  if (grid_get(release->kept, container, item) != modes)
    note(release->step, container, item, GPOINTER_TO_UINT(modes), 0);
  return true;
}

void locks_note_release(PgStep *step, const Tree *kept) {
  if (!step->alone)
    grid_each(step->self.transaction.work.locks, note_released, &(Release){step, kept});
}

static bool note_held(void *context, const riffle_value *container, const riffle_value *item,
                      const void *entry) {
  PgStep *step = context;
  const unsigned modes = GPOINTER_TO_UINT(entry);
  Footprint *footprint = step->store_step->footprint;
  if (is_mutex(step, container, modes & LOCK_CLAIM))
    footprint_hold(footprint, resource_of(container, item, LOCK_CLAIM));
  if (is_mutex(step, container, modes & ~(unsigned)LOCK_CLAIM))
    footprint_hold(footprint, resource_of(container, item, 0));
  return footprint->held_count < FOOTPRINT_MUTEXES;
}

static bool note_advisory(void *step, const riffle_value *key, const riffle_value *mode,
                          G_GNUC_UNUSED const void *count) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the bits stand for a tree's item
  return note_held(step, ADVISORY_LOCKS, key, GUINT_TO_POINTER(mode->integer));
}

void locks_note_start(PgStep *step) {
  Footprint *footprint = step->store_step->footprint;
  footprint->held_count = 0;
  footprint->past_needed = false;
  grid_each(step->self.transaction.work.locks, note_held, step);
  grid_each(step->self.advisory, note_advisory, step);
}

static bool is_no_mutex(void *step, const riffle_value *container,
                        G_GNUC_UNUSED const riffle_value *item, const void *entry) {
  const unsigned modes = GPOINTER_TO_UINT(entry);
  return !is_mutex(step, container, modes & LOCK_CLAIM) && !is_mutex(step, container, modes);
}

void locks_note_end(PgStep *step) {
  step->store_step->footprint->keeps_mutex |=
      step->self.advisory || !grid_each(step->self.transaction.work.locks, is_no_mutex, step);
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

void locks_note_wait(PgStep *step) {
  const Lock *wait = &step->self.call.wait;
  if (!wait->container) return;
  /* Its place in the queue matters to every other waiter. */
  const bool of_row = wait->container != TABLE_LOCKS && wait->container != ADVISORY_LOCKS;
  const unsigned strongest = of_row ? LOCK_FOR_UPDATE : LOCK_EXCLUSIVE;
  note(step, wait->container, wait->item, wait->mode == LOCK_CLAIM ? LOCK_CLAIM : strongest, 0);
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
 * Whether a wait can be left out, because making the step later has the same effect. Where
 * statements are atomic, a woken waiter goes before all else, so it must also hold nothing.
 */
static bool may_come_later(const PgStep *step, unsigned flags) {
  const Session *self = &step->self;
  const Transaction *transaction = &self->transaction;
  if (!step->engine->options.shortcuts.skip_waits || settings_timeout(step)) return false;
  if (step->engine->options.row_granularity) return step->at_pause;
  return (flags & EFFECT_MAY_COME_LATER) &&
         (!(flags & EFFECT_READS_CLOCK) || transaction->status == TRANSACTION_OPEN) &&
         transaction->isolation == ISOLATION_READ_COMMITTED && self->call.statement == 0 &&
         tree_size(transaction->work.locks) == 1 && !self->advisory;
}

/* A waiter that is left out cannot deadlock with one that is not, so they are never mixed. */
static void begin_wait(PgStep *step, Lock lock, unsigned flags) {
  locks_stop_waiting(step);
  step->self.call.wait = lock;
  if (may_come_later(step, flags)) {
    step->engine->has_skipped = true;
    step->halt = HALT_DROPPED;
    return;
  }
  shortcuts_withdraw_waits(step);
  locks_note_wait(step);
  if (lock.place > 1 && !step->engine->options.row_granularity)
    step->engine->reliance |= RELIES_ON_QUEUES;
  step->halt = HALT_SUSPENDED;
}

/*
 * Behind a waiter in a queue, one can wait for a holder with whom one has no conflict. That takes a
 * shared mode and another that conflicts with it, and then waits have to be real.
 */
static void note_wanted_mode(PgStep *step, Lock lock) {
  Engine *engine = step->engine;
  if (lock.mode == LOCK_CLAIM || lock.container == TABLE_LOCKS) return;
  const unsigned earlier =
      GPOINTER_TO_UINT(grid_get(engine->wanted_modes, lock.container, lock.item));
  const unsigned modes = earlier | lock.mode;
  if (modes == earlier) return;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the bits are the tree's item
  const void *item = GUINT_TO_POINTER(modes);
  engine->wanted_modes =
      grid_put(step->pool, engine->wanted_modes, lock.container, lock.item, item);
  static const unsigned SHARED[] = {LOCK_SHARE, LOCK_FOR_KEY_SHARE, LOCK_FOR_SHARE};
  for (size_t i = 0; i < G_N_ELEMENTS(SHARED); i++) {
    if ((modes & SHARED[i]) && (modes & conflicts_of(SHARED[i]))) shortcuts_withdraw_waits(step);
  }
}

/* Tells the footprint that the step cannot go on while another holds this lock, and who does. */
static void note_needed(PgStep *step, Lock lock) {
  Footprint *footprint = step->store_step->footprint;
  if (!footprint || footprint->past_needed || !is_mutex(step, lock.container, lock.mode)) return;
  step->engine->has_skipped = true;
  footprint_need(footprint, resource_of(lock.container, lock.item, lock.mode));
  const unsigned kind = lock.mode == LOCK_CLAIM ? LOCK_CLAIM : ~(unsigned)LOCK_CLAIM;
  for (size_t i = 0; i < step->count; i++) {
    const unsigned held =
        i == step->slot ? 0 : locks_held(step->sessions[i], lock.container, lock.item);
    if (held && is_mutex(step, lock.container, held & kind)) footprint->blocker = (int)i;
  }
}

bool locks_await(PgStep *step, Lock lock, unsigned flags, bool queues) {
  g_assert(lock.container && lock.item && lock.mode);
  if (step->alone) return true;
  unsigned held = locks_held(&step->self, lock.container, lock.item);
  if (held & lock.mode & ~(unsigned)LOCK_CLAIM) return true;
  bool waits = !(flags & (EFFECT_NOWAIT | EFFECT_SKIP_LOCKED));
  if (step->engine->options.row_granularity && step->engine->options.shortcuts.skip_waits) {
    note_wanted_mode(step, lock);
    if (waits && may_come_later(step, flags)) note_needed(step, lock);
  }
  note(step, lock.container, lock.item, lock.mode,
       waits && !settings_timeout(step) ? ACCESS_ACQUIRES : ACCESS_PROBES);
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
  const Tree **locks = &step->self.transaction.work.locks;
  unsigned held = GPOINTER_TO_UINT(grid_get(*locks, lock.container, lock.item));
  if (held & lock.mode) return;
  note(step, lock.container, lock.item, lock.mode, ACCESS_ACQUIRES);
  if (lock.mode == LOCK_CLAIM && locks_held_by_other(step, lock))
    shortcuts_learn(step, &step->engine->shares_claims);
  /* A row lock includes the weaker ones, so the order in which they came leaves no mark. */
  held |= lock.mode & ROW_MODES ? FROM(LOCK_FOR_KEY_SHARE, lock.mode) : lock.mode;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the bits are the tree's item
  *locks = grid_put(step->pool, *locks, lock.container, lock.item, GUINT_TO_POINTER(held));
}

static bool is_shared(G_GNUC_UNUSED void *context, G_GNUC_UNUSED const riffle_value *table,
                      const void *modes) {
  return !(GPOINTER_TO_UINT(modes) & ~(unsigned)SHARED_MODES);
}

/* Whether the transaction has locked a table in a mode beyond those of plain statements. */
static bool excludes_from_table(const PgStep *step) {
  return !tree_each(tree_get(step->self.transaction.work.locks, TABLE_LOCKS), NULL, is_shared,
                    NULL);
}

bool locks_can_be_met(const PgStep *step, const Tree *kept) {
  const Tree *locks = step->self.transaction.work.locks;
  if (locks == kept) return false;
  const size_t of_tables = tree_get(locks, TABLE_LOCKS) != NULL;
  return tree_size(locks) > of_tables || excludes_from_table(step);
}

const void *effect_lock_table(PgStep *step, const Effect *effect) {
  Lock lock = {TABLE_LOCKS, effect->table->object.oid, effect->mode, 0};
  if (!step->alone && !(lock.mode & SHARED_MODES)) {
    shortcuts_withdraw_waits(step);
    shortcuts_learn(step, &step->engine->locks_tables);
  }
  const bool is_new = !(locks_held(&step->self, lock.container, lock.item) & lock.mode);
  const bool may_conflict = !(lock.mode & SHARED_MODES) || excludes_from_table(step);
  if (is_new && may_conflict && step_pause(step)) return NULL;
  if (!step->engine->locks_tables || locks_await(step, lock, effect->flags, true))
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
  note(step, ADVISORY_LOCKS, key, LOCK_EXCLUSIVE, 0);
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

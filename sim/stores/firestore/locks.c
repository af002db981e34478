#include "sim/stores/firestore/locks.h"

#include "sim/base/value_order.h"
#include "sim/stores/firestore/database.h"

static int compare_to_target(const void *path, const void *target) {
  return value_order(path, ((const WriteTarget *)target)->path);
}

static bool holds_write_lock(const FirestoreSession *holder, const riffle_value *path) {
  return holder->held > 0 && bsearch(path, holder->waiting->targets, holder->held,
                                     sizeof(WriteTarget), compare_to_target);
}

/* The target as it is, and as a commit would leave it. */
static void versions_of(riffle_pool *pool, StoreState state, const WriteTarget *target,
                        riffle_time time, Document versions[2]) {
  const riffle_value *before = database_get(state.shared, target);
  versions[0] = (Document){target->path, before};
  versions[1] = (Document){target->path, target_apply(pool, target, before, time)};
}

static bool shared_lock_stops(riffle_pool *pool, StoreState state, LockClaim claim,
                              const WriteTarget *target, size_t slot) {
  const FirestoreSession *holder = session_at(state, slot);
  if (holder->attempt != ATTEMPT_LOCKING || (slot == claim.slot && claim.call->transactional))
    return false;
  if (tree_get(holder->reads, target->path)) return true;
  if (!holder->ranges) return false;
  Document versions[2];
  versions_of(pool, state, target, claim.arrived, versions);
  return session_ranges_hold(holder, versions[0]) || session_ranges_hold(holder, versions[1]);
}

static bool stops_write(riffle_pool *pool, StoreState state, LockClaim claim,
                        const WriteTarget *target, size_t slot) {
  return shared_lock_stops(pool, state, claim, target, slot) ||
         (slot != claim.slot && holds_write_lock(session_at(state, slot), target->path));
}

size_t locks_won(riffle_pool *pool, StoreState state, LockClaim claim) {
  for (size_t i = 0; i < claim.call->target_count; i++) {
    for (size_t slot = 0; slot < state.count; slot++) {
      if (state.sessions[slot] && stops_write(pool, state, claim, &claim.call->targets[i], slot))
        return i;
    }
  }
  return claim.call->target_count;
}

static const riffle_value *contested_by_query(riffle_pool *pool, StoreState state,
                                              const Selection *selection,
                                              const FirestoreSession *holder) {
  for (size_t i = 0; i < holder->held; i++) {
    Document versions[2];
    versions_of(pool, state, &holder->waiting->targets[i], holder->arrived, versions);
    if (selection_matches(selection, versions[0]) || selection_matches(selection, versions[1]))
      return versions[0].path;
  }
  return NULL;
}

static const riffle_value *contested_by_gets(const FirestoreCall *call,
                                             const FirestoreSession *holder) {
  for (size_t i = 0; i < call->target_count; i++) {
    if (holds_write_lock(holder, call->targets[i].path)) return call->targets[i].path;
  }
  return NULL;
}

const riffle_value *locks_contested(riffle_pool *pool, StoreState state, LockClaim claim,
                                    size_t won, size_t holder) {
  const FirestoreCall *call = claim.call;
  const FirestoreSession *session = session_at(state, holder);
  if (call->op == RIFFLE_OP_SELECT)
    return contested_by_query(pool, state, &call->selection, session);
  if (call->op != RIFFLE_OP_COMMIT) return contested_by_gets(call, session);
  if (won == call->target_count) return NULL;
  const WriteTarget *target = &call->targets[won];
  return stops_write(pool, state, claim, target, holder) ? target->path : NULL;
}

bool locks_stop_read(riffle_pool *pool, StoreState state, LockClaim claim) {
  for (size_t slot = 0; slot < state.count; slot++) {
    if (state.sessions[slot] && locks_contested(pool, state, claim, 0, slot)) return true;
  }
  return false;
}

static LockClaim claim_of(StoreState state, size_t slot) {
  const FirestoreSession *session = session_at(state, slot);
  return (LockClaim){slot, session->waiting, session->arrived};
}

static const riffle_value *waits_for(riffle_pool *pool, StoreState state, size_t waiter,
                                     size_t holder) {
  const FirestoreSession *session = session_at(state, waiter);
  return locks_contested(pool, state, claim_of(state, waiter), session->held, holder);
}

static void reach_waiters(riffle_pool *pool, StoreState state, size_t from, bool *reached) {
  for (size_t slot = 0; slot < state.count; slot++) {
    if (reached[slot] || !session_at(state, slot)->waiting || !waits_for(pool, state, from, slot))
      continue;
    reached[slot] = true;
    reach_waiters(pool, state, slot, reached);
  }
}

/*
 * A batch is no victim: its SDK would send it again, which is the same as its having come later.
 * One sent from inside a transaction's callback can still cost that transaction its shared locks.
 */
static bool gains_from(riffle_pool *pool, StoreState state, size_t winner, size_t victim) {
  if (session_at(state, victim)->waiting->transactional) return true;
  LockClaim claim = claim_of(state, winner);
  if (claim.call->op != RIFFLE_OP_COMMIT) return false;
  const WriteTarget *target = &claim.call->targets[session_at(state, winner)->held];
  return shared_lock_stops(pool, state, claim, target, victim);
}

size_t locks_deadlock(riffle_pool *pool, StoreState state, size_t victim, Winner *winners,
                      bool *involved) {
  bool reached[STORE_MAX_SESSIONS] = {0};
  reached[victim] = true;
  reach_waiters(pool, state, victim, reached);
  size_t count = 0;
  for (size_t slot = 0; slot < state.count; slot++) {
    if (involved) involved[slot] = reached[slot];
    if (slot == victim || !reached[slot]) continue;
    const riffle_value *contested = waits_for(pool, state, slot, victim);
    if (contested && gains_from(pool, state, slot, victim))
      winners[count++] = (Winner){slot, contested};
  }
  return count;
}

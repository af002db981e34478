#include "sim/stores/firestore/contention.h"

typedef struct RangeSearch {
  riffle_pool *pool;
  const riffle_value *collection;
} RangeSearch;

static bool is_elsewhere(void *context, G_GNUC_UNUSED const riffle_value *key, const void *range) {
  const RangeSearch *search = context;
  const Query *query = &((const Range *)range)->selection->query;
  if (!query->group) return query->collection != search->collection;
  return path_last(search->pool, query->collection) != path_last(search->pool, search->collection);
}

static bool has_queried(riffle_pool *pool, const FirestoreSession *session,
                        const riffle_value *collection) {
  return !tree_each(session->ranges, NULL, is_elsewhere, &(RangeSearch){pool, collection});
}

/* The path over which the arriving commit may lose to the session in `slot`, or NULL. */
static const riffle_value *path_at_stake(const FirestoreStep *move, size_t slot) {
  const StoreState state = move->step->state;
  const FirestoreSession *rival = session_at(state, slot);
  if (slot == move->step->slot || rival->attempt != ATTEMPT_LOCKING) return NULL;
  const riffle_value *awaited_by_rival =
      rival->waiting && rival->waiting->transactional
          ? locks_contested(move->pool, state, (LockClaim){slot, rival->waiting, rival->arrived},
                            rival->held, move->step->slot)
          : NULL;
  const LockClaim claim = {move->step->slot, move->call, move->time};
  const size_t won = locks_won(move->pool, state, claim);
  const riffle_value *awaited = locks_contested(move->pool, state, claim, won, slot);
  /* A deadlock has its own choice of victims. */
  if (awaited && awaited_by_rival) return NULL;
  if (awaited_by_rival) return awaited_by_rival;
  for (size_t i = 0; i < move->call->target_count; i++) {
    const WriteTarget *target = &move->call->targets[i];
    if (locks_contested(move->pool, state, claim, i, slot) ||
        has_queried(move->pool, rival, target->collection))
      return target->path;
  }
  return NULL;
}

void contention_yield_losses(const FirestoreStep *arrival) {
  const StoreStep *step = arrival->step;
  if (!arrival->model->impatient || step->fault != STORE_NO_FAULT) return;
  if (!arrival->call->transactional || !step->request->may_retry) return;
  if (arrival->own.attempt != ATTEMPT_LOCKING || arrival->own.waiting) return;
  for (size_t slot = 0; slot < step->state.count; slot++) {
    const riffle_value *path = path_at_stake(arrival, slot);
    if (!path) continue;
    FirestoreStep lost = *arrival;
    lost.choice = "Firestore may abort a transaction that contends with another, and its callback "
                  "then runs again; keep side effects out of the callback";
    move_lose(&lost, (Winner){slot, path});
  }
}

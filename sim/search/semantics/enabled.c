#include "sim/search/semantics/enabled.h"

#include "sim/search/semantics/connections.h"

static bool has_begun(const World *world, const Mover *mover) {
  return !mover->unstarted || world->store.sessions[mover->slot];
}

static bool may_suffer(const World *world, const Mover *mover, Fault fault) {
  if (mover->turn->kind != TURN_CALL || !world->environment->faults[fault]) return false;
  if (fault == FAULT_REDELIVERY) return mover->routine->kind == TASK_TRIGGER && mover->unstarted;
  if (fault == FAULT_CRASH)
    return mover->phase == STORE_IDLE || mover->phase == STORE_BETWEEN_CALLS;
  return mover->turn->calls || request_is_store_call(&mover->turn->request);
}

/*
 * An actor can crash after its last call, which loses only its result. No other actor can tell, so
 * the move waits until all have finished.
 */
static size_t list_late_crashes(const World *world, const Mover *movers, EnabledMove *moves) {
  size_t count = 0;
  for (const Mover *mover = movers; mover < movers + world->store.count; mover++) {
    if (!mover_has_finished(mover) || turn_is_error(mover->turn)) return 0;
    const bool has_result = mover->routine->many || mover->turn->ending.result;
    if (mover->routine->kind == TASK_ACTOR && mover->turn->kind == TURN_ENDED && has_result)
      moves[count++] = (EnabledMove){(uint32_t)mover->slot, FAULT_CRASH};
  }
  return count;
}

size_t enabled_moves(const World *world, const Mover *movers, bool serial, EnabledMove *moves) {
  const Mover *end = movers + world->store.count;
  const bool has_faults = environment_has_faults(world->environment);
  bool any_urgent = false;
  const Mover *running = NULL;
  for (const Mover *mover = movers; mover < end; mover++) {
    any_urgent |= mover->phase == STORE_URGENT;
    if (serial && has_begun(world, mover) && !mover_has_finished(mover)) running = mover;
  }
  size_t count = 0;
  for (const Mover *mover = movers; mover < end; mover++) {
    bool has_turn = any_urgent ? mover->phase == STORE_URGENT : !running || mover == running;
    if (!has_turn || mover_has_finished(mover)) continue;
    moves[count++] = (EnabledMove){(uint32_t)mover->slot, FAULT_NONE};
    for (Fault fault = FAULT_NONE + 1; has_faults && fault < FAULT_KINDS; fault++) {
      if (may_suffer(world, mover, fault))
        moves[count++] = (EnabledMove){(uint32_t)mover->slot, fault};
    }
  }
  return count || !world->environment->faults[FAULT_CRASH]
             ? count
             : list_late_crashes(world, movers, moves);
}

bool enabled_is_eager(const System *system, const World *world, const Mover *mover) {
  if (mover->turn->kind != TURN_CALL || mover->turn->call_count > 1 ||
      may_suffer(world, mover, FAULT_CRASH) || may_suffer(world, mover, FAULT_REDELIVERY))
    return false;
  const riffle_request *request = &mover->turn->request;
  Store *store = system->store;
  const size_t connection = mover->turn->calls ? mover->turn->calls->connection : 0;
  if (request_is_store_call(request))
    return store->methods->invisible(
        store, connections_session(system, world->store, mover->slot, connection), request);
  /* Copies of an actor, and deliveries, draw their ids from one supply. */
  if (request->op == RIFFLE_OP_NEW_ID || request->op == RIFFLE_OP_SEED)
    return mover->routine->kind == TASK_ACTOR && mover->routine->copies == 1;
  return request->op == RIFFLE_OP_NOW || request->op == RIFFLE_OP_CHOOSE;
}

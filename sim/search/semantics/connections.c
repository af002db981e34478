#include "sim/search/semantics/connections.h"

#include "sim/base/pool.h"

static bool has_bundle(const System *system, size_t slot) {
  return system->width && !system->runs_alone && slot < system->actor_count &&
         system->actor_slots[slot].routine->multiplexed;
}

static size_t width_of(const System *system, size_t slot) {
  return has_bundle(system, slot) ? system->width : 1;
}

size_t connections_index(const System *system, size_t count, size_t slot, size_t connection) {
  return connection ? count + (connection - 1) * system->actor_count + slot : slot;
}

size_t connections_owner(const System *system, size_t count, size_t index) {
  return index < count ? index : (index - count) % system->actor_count;
}

StoreState connections_spread(const System *system, StoreState state, const void **sessions) {
  if (!system->width || system->runs_alone) return state;
  const size_t total = connections_index(system, state.count, 0, system->width);
  g_assert(total <= STORE_MAX_SESSIONS);
  memset(sessions, 0, total * sizeof *sessions);
  for (size_t slot = 0; slot < state.count; slot++) {
    const void *const *bundle = state.sessions[slot];
    if (!has_bundle(system, slot)) {
      sessions[slot] = bundle;
      continue;
    }
    for (size_t i = 0; bundle && i < blob_size(bundle) / sizeof *bundle; i++)
      sessions[connections_index(system, state.count, slot, i)] = bundle[i];
  }
  return (StoreState){state.shared, sessions, total};
}

StoreState connections_gather(const System *system, StoreState spread, size_t count,
                              const void **sessions) {
  memcpy(sessions, spread.sessions, count * sizeof *sessions);
  for (size_t slot = 0; system->width && slot < count; slot++) {
    if (!has_bundle(system, slot)) continue;
    const void *bundle[STORE_MAX_SESSIONS];
    size_t used = 0;
    for (size_t i = 0; i < system->width; i++) {
      bundle[i] = spread.sessions[connections_index(system, count, slot, i)];
      if (bundle[i]) used = i + 1;
    }
    sessions[slot] = used ? pool_blob(system->pool, bundle, used * sizeof *bundle) : NULL;
  }
  return (StoreState){spread.shared, sessions, count};
}

bool connections_admit(System *system, size_t count, const Mover *mover) {
  if (mover->connection == 0) return true;
  const Routine *routine = mover->routine;
  if (system->store->live && system->scenario->routines[TASK_TRIGGER].count)
    return control_halt(system->control, STATUS_ERROR, routine->file, routine->line,
                        "%s has several connections, which --on cannot combine with triggers",
                        routine->title);
  if (connections_index(system, count, 0, mover->connection + 1) > STORE_MAX_SESSIONS)
    return control_halt(
        system->control, STATUS_INCONCLUSIVE, routine->file, routine->line,
        "%s has %zu connections at once; that many for each actor is over the limit of %d",
        routine->title, mover->connection + 1, STORE_MAX_SESSIONS);
  system->width = MAX(system->width, mover->connection + 1);
  return true;
}

const void *connections_session(const System *system, StoreState state, size_t slot,
                                size_t connection) {
  const void *const *bundle = state.sessions[slot];
  if (!bundle || !has_bundle(system, slot)) return connection ? NULL : bundle;
  return connection < blob_size(bundle) / sizeof *bundle ? bundle[connection] : NULL;
}

StorePhase connections_phase(const System *system, StoreState state, size_t slot,
                             size_t connection) {
  if (!connections_session(system, state, slot, connection)) return STORE_IDLE;
  const void *sessions[STORE_MAX_SESSIONS];
  return system->store->methods->phase(system->store, connections_spread(system, state, sessions),
                                       connections_index(system, state.count, slot, connection));
}

size_t connections_of_move(const System *system, const World *world, const Mover *mover,
                           Fault fault, uint8_t connections[STORE_MAX_SESSIONS]) {
  const Turn *turn = mover->turn;
  connections[0] = 0;
  if (!mover->routine->multiplexed) return 1;
  if (turn->kind != TURN_CALL || fault == FAULT_CRASH) {
    for (size_t i = system->width; i-- > 0;) {
      if (connections_phase(system, world->store, mover->slot, i) != STORE_IDLE)
        connections[0] = (uint8_t)i;
    }
    return 1;
  }
  /* An actor may keep its other calls back until one has been answered. */
  bool offers_urgent = false;
  for (size_t i = 0; mover->phase == STORE_URGENT && i < turn->call_count; i++)
    offers_urgent |= connections_phase(system, world->store, mover->slot,
                                       turn->calls[i].connection) == STORE_URGENT;
  size_t count = 0;
  for (size_t i = 0; i < turn->call_count; i++) {
    const size_t connection = MIN(turn->calls[i].connection, STORE_MAX_SESSIONS);
    if (count == STORE_MAX_SESSIONS || (fault && !request_is_store_call(&turn->calls[i].request)))
      continue;
    if (!offers_urgent ||
        connections_phase(system, world->store, mover->slot, connection) == STORE_URGENT)
      connections[count++] = (uint8_t)connection;
  }
  return turn->calls ? count : 1;
}

void connections_blockers(const System *system, StoreState state, const Mover *mover,
                          bool *blockers) {
  const riffle_request *request = system_request(*mover, FAULT_NONE);
  if (!request_is_store_call(request) || mover->connection >= width_of(system, mover->slot)) return;
  const void *sessions[STORE_MAX_SESSIONS];
  const StoreState spread = connections_spread(system, state, sessions);
  bool marked[STORE_MAX_SESSIONS] = {0};
  system->store->methods->blockers(
      system->store, spread, connections_index(system, state.count, mover->slot, mover->connection),
      request, marked);
  for (size_t i = 0; i < spread.count; i++)
    blockers[connections_owner(system, state.count, i)] |= marked[i];
}

void connections_holdings(const System *system, StoreState state, size_t slot, GArray *holdings) {
  const void *sessions[STORE_MAX_SESSIONS];
  const StoreState spread = connections_spread(system, state, sessions);
  Store *store = system->store;
  for (size_t i = 0; store->methods->holdings && i < width_of(system, slot); i++) {
    const size_t index = connections_index(system, state.count, slot, i);
    if (spread.sessions[index]) store->methods->holdings(store, spread, index, holdings);
  }
}

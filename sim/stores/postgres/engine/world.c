#include "sim/stores/postgres/engine/world.h"

#include "sim/base/pool.h"
#include "sim/stores/postgres/engine/locks.h"
#include "sim/stores/postgres/engine/settings.h"

#include <string.h>

void world_open(World *world, Engine *engine, StoreStep *step) {
  const Session *self = step->state.sessions[step->slot];
  world->engine = engine;
  world->pool = engine->pool;
  world->step = step;
  world->database = *(const Database *)step->state.shared;
  world->self = self ? *self : (Session){0};
  world->alone = step->role != STORE_ACTOR;
  world->progressed = false;
  world->halt = HALT_NONE;
  world->error.code = NULL;
  world->error.refused = false;
  world->slot = step->slot;
  world->count = step->state.count;
  memcpy(world->sessions, step->state.sessions, world->count * sizeof *world->sessions);
  world->sessions[world->slot] = &world->self;
}

StoreState world_close(World *world) {
  static const Session IDLE;
  const void *shared = world->step->state.shared;
  if (memcmp(shared, &world->database, sizeof world->database) != 0)
    shared = pool_blob(world->pool, &world->database, sizeof world->database);
  bool idle = memcmp(&world->self, &IDLE, sizeof IDLE) == 0;
  world->sessions[world->slot] = idle ? NULL : pool_blob(world->pool, &world->self, sizeof IDLE);
  return (StoreState){shared, (const void *const *)world->sessions, world->count};
}

Names world_names(const World *world) {
  return (Names){world->database.catalog, settings_search_path(world)};
}

const void *world_perform(World *world, const Effect *effect) {
  const void *answer = effect->body(world, effect);
  if (world->halt == HALT_NONE && world->self.call.wait.container) locks_stop_waiting(world);
  return answer;
}

void *world_fail(World *world, const char *code, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *message = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  world->halt = HALT_ERROR;
  return pgerror_raise(&world->error, code, "%s", message);
}

void *world_refuse(World *world, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *feature = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  world->halt = HALT_ERROR;
  return pgerror_refuse(&world->error, "%s", feature);
}

bool world_pause(World *world) {
  if (!world->engine->options.row_granularity || world->alone) return false;
  if (world->progressed) world->halt = HALT_SUSPENDED;
  world->progressed = true;
  return world->halt == HALT_SUSPENDED;
}

void world_set_session(World *world, size_t slot, const Session *session) {
  if (memcmp(session, world->sessions[slot], sizeof *session) != 0)
    world->sessions[slot] = pool_blob(world->pool, session, sizeof *session);
}

void world_withdraw_skips(World *world) {
  Engine *engine = world->engine;
  if (engine->options.shortcuts.skip_waits && engine->has_skipped) world->step->restart = true;
  engine->options.shortcuts.skip_waits = false;
}

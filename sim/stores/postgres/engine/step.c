#include "sim/stores/postgres/engine/step.h"

#include "sim/base/pool.h"
#include "sim/stores/postgres/catalog/privileges.h"
#include "sim/stores/postgres/engine/locks.h"
#include "sim/stores/postgres/engine/settings.h"
#include "sim/stores/postgres/engine/temporary.h"

#include <string.h>

void step_open(PgStep *step, Engine *engine, StoreStep *store_step) {
  g_assert(store_step->slot < store_step->state.count);
  g_assert(store_step->state.count <= STORE_MAX_SESSIONS);
  const Session *self = store_step->state.sessions[store_step->slot];
  step->engine = engine;
  step->pool = engine->pool;
  step->store_step = store_step;
  step->database = *(const Database *)store_step->state.shared;
  step->self = self ? *self : (Session){0};
  step->alone = store_step->role != STORE_ACTOR;
  step->begins_transaction = false;
  step->progressed = step->at_pause = step->snapshot_is_fresh = false;
  step->exposure = EXPOSED_NOTHING;
  step->skipped_pauses = 0;
  step->choices = NULL;
  step->runs_ahead = false;
  step->halt = HALT_NONE;
  step->error.code = NULL;
  step->error.refused = false;
  step->lines = NULL;
  step->slot = store_step->slot;
  step->count = store_step->state.count;
  memcpy(step->sessions, store_step->state.sessions, step->count * sizeof *step->sessions);
  step->sessions[step->slot] = &step->self;
  if (store_step->footprint && !step->alone) locks_note_start(step);
}

StoreState step_close(PgStep *step) {
  static const Session IDLE;
  const void *shared = step->store_step->state.shared;
  if (memcmp(shared, &step->database, sizeof step->database) != 0)
    shared = pool_blob(step->pool, &step->database, sizeof step->database);
  if (step->store_step->footprint && !step->alone) locks_note_end(step);
  bool idle = memcmp(&step->self, &IDLE, sizeof IDLE) == 0;
  step->sessions[step->slot] = idle ? NULL : pool_blob(step->pool, &step->self, sizeof IDLE);
  return (StoreState){shared, (const void *const *)step->sessions, step->count};
}

Names step_names(const PgStep *step) {
  const Catalog *catalog = step->database.catalog;
  Role role = settings_role(step);
  const riffle_value *path =
      role_search_path(step->pool, catalog, role, settings_search_path(step));
  return (Names){catalog, temporary_search_path(step, path), role, settings_is_replica(step),
                 settings_forbid_policies(step)};
}

const void *step_perform(PgStep *step, const Effect *effect) {
  g_assert(step->halt == HALT_NONE);
  Transaction *transaction = &step->self.transaction;
  const Tree *reads = transaction->reads;
  const Tree *writes = transaction->writes;
  const void *answer = effect->body(step, effect);
  /* An access that is refused as not serializable leaves no conflict for a savepoint to keep. */
  if (step->halt == HALT_ERROR && transaction->queried &&
      g_strcmp0(step->error.code, "40001") == 0) {
    transaction->reads = reads;
    transaction->writes = writes;
  }
  step->at_pause = false;
  if (step->halt == HALT_NONE && step->self.call.wait.container) locks_stop_waiting(step);
  return answer;
}

void *step_fail(PgStep *step, const char *code, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *message = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  step->halt = HALT_ERROR;
  return pgerror_raise(&step->error, code, "%s", message);
}

void *step_refuse(PgStep *step, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *feature = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  step->halt = HALT_ERROR;
  return pgerror_refuse(&step->error, "%s", feature);
}

bool step_error_is_mistake(const PgStep *step) {
  const PgError *error = &step->error;
  bool check_is_denied = step->store_step->role == STORE_CHECK && g_str_equal(error->code, "42501");
  return !error->raised && (check_is_denied || sqlstate_is_mistake(error->code));
}

void step_note_line(PgStep *step, const riffle_value *place) {
  enum { MAX_LINES = 12 };
  const riffle_value *lines[MAX_LINES];
  size_t count = step->lines ? step->lines->length : 0;
  if (step->runs_ahead || (count && step->lines->items[count - 1] == place)) return;
  count = MIN(count, MAX_LINES - 1);
  for (size_t i = 0; i < count; i++) lines[i] = step->lines->items[i];
  lines[count] = place;
  step->lines = riffle_list(step->pool, lines, count + 1);
}

static bool pause_if_exposed(PgStep *step, Exposure harmless) {
  const Engine *engine = step->engine;
  if (!engine->options.row_granularity || step->alone || step->runs_ahead) return false;
  step->at_pause = step->exposure <= harmless;
  if (!step->progressed) {
    step->progressed = true;
    return false;
  }
  step->snapshot_is_fresh = false;
  if (step->at_pause && engine->options.shortcuts.skip_pauses &&
      !tree_get(engine->timed_calls, step->store_step->request->target)) {
    step->skipped_pauses++;
    return false;
  }
  step->halt = HALT_SUSPENDED;
  return true;
}

bool step_pause(PgStep *step) {
  return pause_if_exposed(step, EXPOSED_NOTHING);
}

bool step_pause_for_fetched_row(PgStep *step) {
  return pause_if_exposed(step, step->engine->keys_move ? EXPOSED_NOTHING : EXPOSED_ONE_FETCH);
}

size_t step_choose(PgStep *step, size_t count, const char *sentence) {
  PgChoices *choices = step->choices;
  if (count < 2 || step->alone || !choices) return 0;
  step->exposure = EXPOSED_MORE;
  size_t taken = 0;
  if (choices->made < MAX_STEP_CHOICES) {
    choices->counts[choices->made] = (uint32_t)count;
    taken = choices->taken[choices->made++];
  } else {
    step->engine->reliance |= RELIES_ON_FEW_CHOICES;
    taken = choices->taken[MAX_STEP_CHOICES - 1] ? count - 1 : 0;
  }
  g_assert(taken < count);
  if (taken && sentence) choices->sentence = sentence;
  return taken;
}

bool step_choices_advance(PgChoices *choices) {
  size_t last = choices->made;
  for (; last && ++choices->taken[last - 1] == choices->counts[last - 1]; last--)
    choices->taken[last - 1] = 0;
  choices->made = 0;
  choices->sentence = NULL;
  return last > 0;
}

void step_set_session(PgStep *step, size_t slot, const Session *session) {
  g_assert(slot != step->slot && step->sessions[slot]);
  if (memcmp(session, step->sessions[slot], sizeof *session) != 0)
    step->sessions[slot] = pool_blob(step->pool, session, sizeof *session);
}

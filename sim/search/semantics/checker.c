#include "sim/search/semantics/checker.h"

#include "sim/base/pool.h"
#include "sim/base/ticks.h"
#include "sim/base/value_order.h"
#include "sim/base/value_text.h"
#include "sim/search/semantics/changes.h"

struct Checker {
  System *system;
  CheckerOptions options;
  riffle_pool *cache;
  unsigned era; /* of the verdicts whose reads can be trusted */
};

/* All that a check can see of a world. */
typedef struct View {
  const void *shared;
  const Tree *emitted;
  riffle_time now;
} View;

/* What the `always` checks make of a step. */
typedef struct StepVerdict {
  const Violations *violations;
  const Touch *reads; /* a blob, or NULL if nobody has asked */
  unsigned era;
} StepVerdict;

Checker *checker_new(System *system, CheckerOptions options) {
  Checker *checker = g_new(Checker, 1);
  *checker = (Checker){system, options, riffle_pool_new(), 0};
  return checker;
}

void checker_free(Checker *checker) {
  if (!checker) return;
  riffle_pool_free(checker->cache);
  g_free(checker);
}

static View view_of(const World *world) {
  return (View){world->store.shared, world->environment->emitted, world->environment->now};
}

static const void **remembered(Checker *checker, const void *key, size_t size) {
  const void **memo = (const void **)blob_memo(pool_blob(checker->cache, key, size));
  if (!checker->options.cache) *memo = NULL;
  return memo;
}

/* Whether the check holds; false too if it halts. */
static bool holds(Checker *checker, Task task, const World *world, const World *previous,
                  const char **why) {
  Ending ending;
  if (!system_inspect(checker->system, task, world, previous, &ending)) return false;
  *why = riffle_as_string(ending.message, NULL);
  if (riffle_is(ending.result, RIFFLE_BOOLEAN)) return ending.result->boolean;
  g_autoptr(GString) result = g_string_new(NULL);
  value_append_text(result, ending.result);
  return control_halt(checker->system->control, STATUS_ERROR, task.routine->file,
                      task.routine->line, "%s must return a boolean, but returned %.80s",
                      task.routine->title, result->str);
}

/* A step that only moves a sequence is no change for a check that reads none. */
static bool concerns_check(const System *system, const World *world, const World *previous) {
  Store *store = system->store;
  return !previous || system->read_sequence || !store->methods->differ_only_in_sequences ||
         !store->methods->differ_only_in_sequences(store, world->store.shared,
                                                   previous->store.shared);
}

static void check_each(Checker *checker, TaskKind kind, const riffle_value *results,
                       const World *world, const World *previous, GArray *found) {
  const Routines *checks = &checker->system->scenario->routines[kind];
  for (const Routine *check = checks->items; check < checks->items + checks->count; check++) {
    const char *why = NULL;
    if (holds(checker, (Task){.routine = check, .argument = results}, world, previous, &why) ||
        !concerns_check(checker->system, world, previous))
      continue;
    Violation violation = {.name = check->name,
                           .message = why ? why : "the check returned false",
                           .file = check->file,
                           .line = check->line,
                           .at_end = kind == TASK_INVARIANT};
    g_array_append_val(found, violation);
  }
}

static const Violations *keep_violations(Checker *checker, const GArray *found) {
  if (found->len == 0) return NULL;
  Violations *violations = arena_alloc(pool_arena(checker->cache), 1,
                                       sizeof *violations + found->len * sizeof(Violation));
  violations->count = found->len;
  memcpy(violations->items, found->data, found->len * sizeof(Violation));
  return violations;
}

static const StepVerdict *judge_step(Checker *checker, const World *before, const World *after,
                                     bool notes_reads) {
  g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(Violation));
  g_autoptr(Footprint) reads = notes_reads ? footprint_new() : NULL;
  checker->system->inspection = reads;
  check_each(checker, TASK_ALWAYS, NULL, after, before, found);
  checker->system->inspection = NULL;
  if (checker->system->control->halt) return NULL;
  StepVerdict *verdict = ARENA_NEW(pool_arena(checker->cache), StepVerdict, 1);
  *verdict = (StepVerdict){keep_violations(checker, found), NULL, checker->era};
  if (reads)
    verdict->reads =
        pool_blob(checker->cache, reads->touches->data, reads->touches->len * sizeof(Touch));
  return verdict;
}

void checker_forget(Checker *checker) {
  checker->era++;
}

const Violations *checker_check_step(Checker *checker, const World *before, const World *after,
                                     Footprint *footprint) {
  if (checker->options.outcomes_only || !checker->system->scenario->routines[TASK_ALWAYS].count)
    return NULL;
  const View key[] = {view_of(before), view_of(after)};
  const void **memo = remembered(checker, key, sizeof key);
  const StepVerdict *verdict = *memo;
  if (!verdict || (footprint && (!verdict->reads || verdict->era != checker->era)))
    *memo = verdict = judge_step(checker, before, after, footprint != NULL);
  if (!verdict) return NULL;
  g_assert(!footprint || verdict->reads);
  for (size_t i = 0; footprint && i < blob_size(verdict->reads) / sizeof(Touch); i++)
    footprint_touch(footprint, verdict->reads[i].resource, ACCESS_READ);
  return verdict->violations;
}

static const riffle_value *gather_results(const System *system, const Turn *const *turns) {
  riffle_entry entries[STORE_MAX_SESSIONS];
  size_t names = 0;
  for (size_t slot = 0; slot < system->actor_count; names++) {
    const Routine *actor = system->actor_slots[slot].routine;
    const riffle_value *results[STORE_MAX_SESSIONS];
    size_t count = 0;
    for (; slot < system->actor_count && system->actor_slots[slot].routine->name == actor->name;
         slot++) {
      const riffle_value *result = turns[slot]->ending.result;
      if (turns[slot]->kind != TURN_CRASHED)
        results[count++] = result || !actor->many ? result : riffle_null();
    }
    value_sort(results, count);
    const riffle_value *single = count ? results[0] : NULL;
    entries[names] = (riffle_entry){
        actor->name, actor->many ? riffle_list(system->pool, results, count) : single};
  }
  return riffle_with(system->pool, NULL, entries, names);
}

static void check_serial(Checker *checker, const SerialEnd *end, GArray *found) {
  if (!checker->options.serial || serial_ends_allow(checker->options.serial, end)) return;
  const Scenario *scenario = checker->system->scenario;
  g_autoptr(GString) message = g_string_new(NULL);
  serial_ends_explain(checker->options.serial, end, message);
  Violation violation = {.name = NOT_SERIAL,
                         .message = riffle_string(checker->system->pool, message->str)->text,
                         .file = scenario->file,
                         .line = scenario->line,
                         .at_end = true};
  g_array_append_val(found, violation);
}

static const EndResult *conclude(Checker *checker, const World *world, const riffle_value *results,
                                 SerialEnd end) {
  System *system = checker->system;
  const Routines *observe = &system->scenario->routines[TASK_OBSERVE];
  Ending seen = {0};
  if (observe->count &&
      !system_inspect(system, (Task){.routine = observe->items}, world, NULL, &seen))
    return NULL;
  const bool compares_data = scenario_compares_data(system->scenario);
  if (compares_data) seen.result = system_changes(system, world);
  EndResult *end_result = ARENA_NEW(pool_arena(checker->cache), EndResult, 1);
  end_result->outcome = RIFFLE_MAP_OF(
      system->pool,
      {"results", compares_data ? changes_without_ticks(system->pool, results) : results},
      {"observe", seen.result});
  /* Only the order of ticks has a meaning, and to a serial order not even that. */
  if (system->store->kind == RIFFLE_POSTGRES && !(system->scenario->assume & ASSUME_FROZEN_CLOCK))
    end_result->outcome =
        (system->scenario->serial ? value_without_ticks
                                  : value_with_ranked_ticks)(system->pool, end_result->outcome);
  const Routines *reachable = &system->scenario->routines[TASK_REACHABLE];
  bool *reached = ARENA_NEW(pool_arena(checker->cache), bool, reachable->count);
  end_result->reached = reached;
  end.outcome = end_result->outcome;
  if (checker->options.outcomes_only && checker->options.serial)
    serial_ends_add(checker->options.serial, &end);
  if (checker->options.outcomes_only) return end_result;
  g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(Violation));
  check_each(checker, TASK_INVARIANT, results, world, NULL, found);
  check_serial(checker, &end, found);
  end_result->violations = keep_violations(checker, found);
  const char *why = NULL;
  for (size_t i = 0; i < reachable->count; i++)
    reached[i] = holds(checker, (Task){.routine = &reachable->items[i], .argument = results}, world,
                       NULL, &why);
  return system->control->halt ? NULL : end_result;
}

/* The faults of an end, which matter only to `serial`. */
static SerialEnd faults_of(const Checker *checker, const World *world, const Turn *const *turns) {
  const System *system = checker->system;
  SerialEnd end = {.id_supply = system->scenario->id_supply};
  if (!checker->options.serial) return end;
  for (Fault fault = FAULT_NONE; fault < FAULT_KINDS; fault++)
    end.faults[fault] =
        (uint8_t)(system->scenario->faults[fault] - world->environment->faults[fault]);
  char crashed[STORE_MAX_SESSIONS] = {0};
  for (size_t slot = 0; slot < system->actor_count; slot++) {
    if (turns[slot]->kind == TURN_CRASHED) crashed[system->actor_slots[slot].routine->index]++;
  }
  end.crashed = riffle_text(system->pool, RIFFLE_BYTES, crashed, system->actor_count);
  return end;
}

const EndResult *checker_check_end(Checker *checker, const World *world, const Turn *const *turns) {
  for (size_t slot = 0; slot < world->store.count; slot++) {
    g_assert(turns[slot]->kind != TURN_CALL);
    if (turn_is_error(turns[slot])) return NULL;
  }
  const System *system = checker->system;
  const Environment *environment = world->environment;
  if (system->habits && memcmp(environment->faults, system->scenario->faults, FAULT_KINDS) == 0)
    habits_note_end(system->habits, turns, world->store.count, environment->left_open);
  const SerialEnd end = faults_of(checker, world, turns);
  struct {
    View view;
    const riffle_value *results, *crashed;
    uint8_t faults[sizeof(uint64_t)];
  } key = {view_of(world), gather_results(checker->system, turns), end.crashed, {0}};
  memcpy(key.faults, end.faults, sizeof end.faults);
  const void **memo = remembered(checker, &key, sizeof key);
  if (!*memo) *memo = conclude(checker, world, key.results, end);
  return system->restart ? NULL : *memo;
}

Violation violation_of_error(riffle_pool *pool, const Routine *routine, const Turn *turn) {
  const Ending *ending = &turn->ending;
  return (Violation){.name = UNCAUGHT_ERROR,
                     .message =
                         riffle_format(pool, "%s: %s", routine->name, ending->message->text)->text,
                     .file = ending->file,
                     .line = ending->line,
                     .runtime_error = ending->kind == ENDING_RUNTIME_ERROR ? routine : NULL};
}

Violation violation_of_stuck(const Scenario *scenario) {
  return (Violation){.name = STUCK,
                     .message = "from here, no schedule lets every actor finish",
                     .file = scenario->file,
                     .line = scenario->line};
}

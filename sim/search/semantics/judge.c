#include "sim/search/semantics/judge.h"

#include "sim/base/pool.h"
#include "sim/base/value_order.h"
#include "sim/base/value_text.h"

struct Judge {
  Stage *stage;
  JudgeOptions options;
  riffle_pool *cache;
};

/* All that a check can see of a world. */
typedef struct View {
  const void *shared;
  const Tree *emitted;
  riffle_time now;
} View;

static const Breaches NO_BREACHES = {0};

Judge *judge_new(Stage *stage, JudgeOptions options) {
  Judge *judge = g_new(Judge, 1);
  *judge = (Judge){stage, options, riffle_pool_new()};
  return judge;
}

void judge_free(Judge *judge) {
  if (!judge) return;
  riffle_pool_free(judge->cache);
  g_free(judge);
}

static View view_of(const World *world) {
  return (View){world->store.shared, world->ambient->emitted, world->ambient->now};
}

static const void **remembered(Judge *judge, const void *key, size_t size) {
  const void **memo = (const void **)blob_memo(pool_blob(judge->cache, key, size));
  if (!judge->options.cache) *memo = NULL;
  return memo;
}

/* Whether the check holds; false too if it halts. */
static bool holds(Judge *judge, Task task, const World *world, const World *previous,
                  const char **why) {
  Ending ending;
  if (!stage_inspect(judge->stage, task, world, previous, &ending)) return false;
  *why = riffle_as_string(ending.message, NULL);
  if (riffle_is(ending.result, RIFFLE_BOOLEAN)) return ending.result->boolean;
  g_autoptr(GString) result = g_string_new(NULL);
  value_append_text(result, ending.result);
  return guard_halt(judge->stage->guard, STATUS_ERROR, task.routine->file, task.routine->line,
                    "%s must return a boolean, but returned %.80s", task.routine->title,
                    result->str);
}

static void check_each(Judge *judge, TaskKind kind, const riffle_value *results, const World *world,
                       const World *previous, GArray *found) {
  const Routines *checks = &judge->stage->scenario->routines[kind];
  for (const Routine *check = checks->items; check < checks->items + checks->count; check++) {
    const char *why = NULL;
    if (holds(judge, (Task){check, results}, world, previous, &why)) continue;
    Breach breach = {.name = check->name,
                     .message = why ? why : "the check returned false",
                     .file = check->file,
                     .line = check->line,
                     .at_end = kind == TASK_INVARIANT};
    g_array_append_val(found, breach);
  }
}

static const Breaches *keep_breaches(Judge *judge, const GArray *found) {
  if (found->len == 0) return NULL;
  Breaches *breaches =
      arena_alloc(pool_arena(judge->cache), 1, sizeof *breaches + found->len * sizeof(Breach));
  breaches->count = found->len;
  memcpy(breaches->items, found->data, found->len * sizeof(Breach));
  return breaches;
}

const Breaches *judge_step(Judge *judge, const World *before, const World *after) {
  if (judge->options.outcomes_only || !judge->stage->scenario->routines[TASK_ALWAYS].count)
    return NULL;
  const View key[] = {view_of(before), view_of(after)};
  const void **memo = remembered(judge, key, sizeof key);
  if (!*memo) {
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(Breach));
    check_each(judge, TASK_ALWAYS, NULL, after, before, found);
    if (judge->stage->guard->halt) return NULL;
    *memo = found->len ? keep_breaches(judge, found) : &NO_BREACHES;
  }
  return *memo == &NO_BREACHES ? NULL : *memo;
}

static const riffle_value *gather_results(const Stage *stage, const Turn *const *turns) {
  const Routines *actors = &stage->scenario->routines[TASK_ACTOR];
  riffle_entry entries[STORE_MAX_SESSIONS];
  for (size_t i = 0; i < actors->count; i++) {
    const Routine *actor = &actors->items[i];
    const riffle_value *results[STORE_MAX_SESSIONS];
    size_t count = 0;
    for (uint32_t copy = 0; copy < actor->copies; copy++, turns++) {
      const riffle_value *result = (*turns)->ending.result;
      if ((*turns)->kind != TURN_CRASHED)
        results[count++] = result || !actor->many ? result : riffle_null();
    }
    value_sort(results, count);
    const riffle_value *single = count ? results[0] : NULL;
    entries[i] = (riffle_entry){actor->name,
                                actor->many ? riffle_list(stage->pool, results, count) : single};
  }
  return riffle_with(stage->pool, NULL, entries, actors->count);
}

static void check_serial(Judge *judge, const riffle_value *outcome, GArray *found) {
  GHashTable *allowed = judge->options.serial_outcomes;
  if (!allowed || g_hash_table_contains(allowed, outcome)) return;
  const Scenario *scenario = judge->stage->scenario;
  g_autoptr(GString) message = g_string_new("no order of the actors, one after another, gives ");
  value_append_text(message, outcome);
  Breach breach = {.name = NOT_SERIAL,
                   .message = riffle_string(judge->stage->pool, message->str)->text,
                   .file = scenario->file,
                   .line = scenario->line,
                   .at_end = true};
  g_array_append_val(found, breach);
}

static const Finale *conclude(Judge *judge, const World *world, const riffle_value *results) {
  Stage *stage = judge->stage;
  const Routines *observe = &stage->scenario->routines[TASK_OBSERVE];
  Ending seen = {0};
  if (observe->count && !stage_inspect(stage, (Task){observe->items, NULL}, world, NULL, &seen))
    return NULL;
  Finale *finale = ARENA_NEW(pool_arena(judge->cache), Finale, 1);
  finale->outcome = RIFFLE_MAP_OF(stage->pool, {"results", results}, {"observe", seen.result});
  const Routines *reachable = &stage->scenario->routines[TASK_REACHABLE];
  bool *reached = ARENA_NEW(pool_arena(judge->cache), bool, reachable->count);
  finale->reached = reached;
  if (judge->options.outcomes_only) return finale;
  g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(Breach));
  check_each(judge, TASK_INVARIANT, results, world, NULL, found);
  check_serial(judge, finale->outcome, found);
  finale->breaches = keep_breaches(judge, found);
  const char *why = NULL;
  for (size_t i = 0; i < reachable->count; i++)
    reached[i] = holds(judge, (Task){&reachable->items[i], results}, world, NULL, &why);
  return stage->guard->halt ? NULL : finale;
}

const Finale *judge_end(Judge *judge, const World *world, const Turn *const *turns) {
  for (size_t slot = 0; slot < world->store.count; slot++) {
    if (turn_is_error(turns[slot])) return NULL;
  }
  const struct {
    View view;
    const riffle_value *results;
  } key = {view_of(world), gather_results(judge->stage, turns)};
  const void **memo = remembered(judge, &key, sizeof key);
  if (!*memo) *memo = conclude(judge, world, key.results);
  return *memo;
}

Breach judge_error(riffle_pool *pool, const Routine *routine, const Turn *turn) {
  const Ending *ending = &turn->ending;
  return (Breach){.name = UNCAUGHT_ERROR,
                  .message =
                      riffle_format(pool, "%s: %s", routine->name, ending->message->text)->text,
                  .file = ending->file,
                  .line = ending->line,
                  .slip = ending->kind == ENDING_SLIPPED ? routine : NULL};
}

Breach judge_stuck(const Scenario *scenario) {
  return (Breach){.name = STUCK,
                  .message = "from here, no schedule lets every actor finish",
                  .file = scenario->file,
                  .line = scenario->line};
}

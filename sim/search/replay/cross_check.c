#include "sim/search/replay/cross_check.h"

#include "sim/base/ticks.h"
#include "sim/search/replay/trace.h"

enum { MAX_TRIES = 200 };

/* How many moves to make where the leader stopped inside a call. */
typedef struct Stride {
  guint moves;
  bool longest; /* they ended the call, or brought it to a wait */
} Stride;

static const TraceStep *step_at(const Execution *execution, guint index) {
  return &g_array_index(execution->steps, TraceStep, index);
}

static bool waits(const TraceStep *step) {
  return memchr(step->blockers, true, sizeof step->blockers);
}

static bool is_pause(const TraceStep *step) {
  return !step->answered && !waits(step) && !fault_replaces_call(step->move.fault);
}

/* Differences -------------------------------------------------------------------------------- */

/* The last step of the same call of the same actor, or NULL. */
static const TraceStep *counterpart(const Execution *execution, const TraceStep *step) {
  for (guint i = execution->steps->len; i-- > 0;) {
    const TraceStep *other = step_at(execution, i);
    if (other->move.actor == step->move.actor && other->call == step->call &&
        other->request.op == step->request.op && other->request.target == step->request.target)
      return other;
  }
  return NULL;
}

static bool has_waited(const Execution *execution, const TraceStep *last) {
  for (const TraceStep *step = step_at(execution, 0); step <= last; step++) {
    if (step->move.actor == last->move.actor && step->call == last->call && waits(step))
      return true;
  }
  return false;
}

static json_t *behaviour_to_json(const Execution *execution, const TraceStep *last) {
  if (!last) return json_null();
  json_t *json =
      json_pack("{sb sb}", "waited", has_waited(execution, last), "answered", last->answered);
  trace_add_answer(json, last);
  return json;
}

/* A server runs a woken call at once, where the model's schedule may end before it does. */
static bool ends_woken(const Execution *model, const TraceStep *last) {
  bool blockers[STORE_MAX_SESSIONS] = {0};
  if (last->answered || !has_waited(model, last) || !model->actors[last->move.actor].in_flight)
    return false;
  execution_blockers(model, last->move.actor, last->move.connection, blockers);
  return !memchr(blockers, true, sizeof blockers);
}

static bool went_alike(const Execution *server, const TraceStep *step, const Execution *model,
                       const TraceStep *other) {
  if (other && ends_woken(model, other)) return has_waited(server, step);
  riffle_pool *pool = server->executor->system->pool;
  return other && other->answered == step->answered &&
         value_without_ticks(pool, other->answer.value) ==
             value_without_ticks(pool, step->answer.value) &&
         other->answer.code == step->answer.code &&
         has_waited(model, other) == has_waited(server, step);
}

static json_t *violations_to_json(const Execution *execution) {
  json_t *names = json_array();
  g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
  for (guint i = 0; i < execution->occurrences->len; i++) {
    const char *name = g_array_index(execution->occurrences, Occurrence, i).violation.name;
    if (g_hash_table_add(seen, (char *)name)) json_array_append_new(names, text_to_new_json(name));
  }
  return json_pack("{so}", "result", names);
}

json_t *cross_check_new_differences(const Execution *server, const Execution *model) {
  json_t *differences = json_array();
  for (guint i = 0; i < server->steps->len; i++) {
    const TraceStep *step = step_at(server, i);
    const TraceStep *other = counterpart(model, step);
    if (counterpart(server, step) != step || step->request.op == RIFFLE_OP_CLOSE ||
        went_alike(server, step, model, other))
      continue;
    json_t *difference = trace_new_call(server, step->move.actor, &step->request);
    json_object_update_new(difference,
                           json_pack("{si so so}", "step", (int)trace_step_number(server, i),
                                     "server", behaviour_to_json(server, step), "model",
                                     behaviour_to_json(model, other)));
    json_array_append_new(differences, difference);
  }
  g_autoptr(json_t) verdicts =
      json_pack("{si ss ss so so}", "step", (int)trace_step_number(server, server->steps->len) - 1,
                "actor", "the checks", "call", "those that fail", "server",
                violations_to_json(server), "model", violations_to_json(model));
  if (json_array_size(differences) == 0 &&
      !json_equal(json_object_get(verdicts, "server"), json_object_get(verdicts, "model")))
    json_array_append(differences, verdicts);
  return differences;
}

/* Following ---------------------------------------------------------------------------------- */

static bool take_urgent_move(Execution *execution) {
  for (uint32_t actor = 0; actor < execution->world.store.count; actor++) {
    if (system_phase(execution->executor->system, &execution->world, actor) == STORE_URGENT)
      return execution_step(execution, actor);
  }
  return false;
}

/* Makes one move of the leader's call, and before it any that are owed. False if it cannot. */
static bool follow_once(Execution *execution, const TraceStep *step) {
  const uint32_t actor = step->move.actor;
  while (actor >= execution->world.store.count ||
         execution->actors[actor].calls_answered <= step->call) {
    bool due = actor < execution->world.store.count &&
               execution->actors[actor].calls_answered == step->call;
    Move move = {actor, due ? step->move.fault : FAULT_NONE, 0, step->move.connection};
    if (due && step->request.op == RIFFLE_OP_CHOOSE) move.branch = step->move.branch;
    /* The call may have further to go before the commit that is to fail. */
    bool taken = execution_take(execution, move) ||
                 (fault_strikes_commit(move.fault) &&
                  execution_take(execution, (Move){.actor = actor, .connection = move.connection}));
    if (taken && due) return true;
    if (!taken && !take_urgent_move(execution)) break;
  }
  return false;
}

static bool has_paused(const Execution *execution) {
  return is_pause(step_at(execution, execution->steps->len - 1));
}

static void follow_step(Execution *execution, const TraceStep *step, bool pauses) {
  while (follow_once(execution, step) && execution->actors[step->move.actor].in_flight &&
         (step->answered || (pauses && has_paused(execution))))
    continue;
}

static void follow_stride(Execution *execution, const TraceStep *step, Stride *stride) {
  stride->longest = false;
  for (guint i = 0; i < stride->moves && !stride->longest; i++)
    stride->longest = !follow_once(execution, step) || !has_paused(execution);
}

/* `strides` is NULL unless the stores pause. It grows to one for each switch inside a call. */
static Execution *follow(Executor *executor, const Execution *leader, GArray *strides) {
  g_autoptr(Execution) execution = execution_new(executor, true);
  if (!execution) return NULL;
  for (guint i = 0, used = 0; i < leader->steps->len; i++) {
    const TraceStep *step = step_at(leader, i);
    if (!strides || !is_pause(step) || step->move.fault) {
      follow_step(execution, step, strides);
    } else if (i + 1 == leader->steps->len || step[1].move.actor != step->move.actor) {
      if (used == strides->len) g_array_append_val(strides, (Stride){0});
      follow_stride(execution, step, &g_array_index(strides, Stride, used++));
    }
  }
  while (execution_is_finished(leader) && execution_continue(execution)) continue;
  execution_conclude(execution);
  return executor->system->control->halt ? NULL : g_steal_pointer(&execution);
}

static bool lengthen(GArray *strides) {
  while (strides->len && g_array_index(strides, Stride, strides->len - 1).longest)
    g_array_set_size(strides, strides->len - 1);
  if (strides->len) g_array_index(strides, Stride, strides->len - 1).moves++;
  return strides->len;
}

Execution *cross_check_new_execution(Executor *executor, const Execution *leader, bool pauses) {
  if (!pauses) return follow(executor, leader, NULL);
  g_autoptr(GArray) strides = g_array_new(FALSE, FALSE, sizeof(Stride));
  g_autoptr(GArray) best = NULL;
  size_t fewest = SIZE_MAX;
  int tries = 0;
  do {
    g_autoptr(Execution) execution = follow(executor, leader, strides);
    if (!execution) return NULL;
    g_autoptr(json_t) differences = cross_check_new_differences(execution, leader);
    if (json_array_size(differences) == 0) return g_steal_pointer(&execution);
    if (json_array_size(differences) >= fewest) continue;
    fewest = json_array_size(differences);
    g_clear_pointer(&best, g_array_unref);
    best = g_array_copy(strides);
  } while (++tries < MAX_TRIES && lengthen(strides));
  /* On a server, only the newest execution can be reported. */
  return follow(executor, leader, best);
}

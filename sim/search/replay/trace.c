#include "sim/search/replay/trace.h"

#include "sim/base/pool.h"
#include "sim/base/ticks.h"
#include "sim/search/actor/describe.h"
#include "sim/search/replay/follow.h"
#include "sim/search/replay/timeline.h"

static const char ID_ORDER_CHOICE[] =
    "generated ids are random, so they may sort in any order; order by a field instead";

json_t *position_to_new_json(const char *file, int line) {
  g_autofree char *text = file && line ? g_strdup_printf("%s:%d", file, line) : g_strdup(file);
  return text_to_new_json(text);
}

json_t *trace_new_call(const Execution *execution, uint32_t actor, const riffle_request *request) {
  g_autofree char *call = describe_call_new(request);
  const Routine *routine = execution->actors[actor].task.routine;
  json_t *json = json_pack(
      "{so so so}", "actor", text_to_new_json(execution->actors[actor].name), "call",
      text_to_new_json(call), "source",
      request->file ? position_to_new_json(request->file, request->line)
                    : position_to_new_json(routine->line ? routine->file : NULL, routine->line));
  if (request_is_sql(request) && request->argument)
    json_object_set_new(
        json, "parameters",
        value_to_new_json(statement_shown_parameters(execution->executor->system->pool, request)));
  return json;
}

static void add_blockers(json_t *json, const Execution *execution, StoreState state, size_t actor,
                         const bool *blockers) {
  json_t *names = json_array();
  for (size_t other = 0; other < state.count; other++) {
    if (blockers[other])
      json_array_append_new(names, text_to_new_json(execution->actors[other].name));
  }
  json_object_set_new(json, "waits_for", names);
  json_t *lock = timeline_new_awaited(execution->executor->system, state, actor);
  if (lock) json_object_set_new(json, "waits_on", lock);
}

void trace_add_answer(json_t *json, const TraceStep *step) {
  g_autoptr(riffle_pool) pool = request_is_from_wire(&step->request) ? riffle_pool_new() : NULL;
  json_object_set_new(
      json, "result",
      value_to_new_json(pool ? statement_shown_result(pool, &step->answer) : step->answer.value));
  if (step->answer.code)
    json_object_set_new(json, "error",
                        json_pack("{so so}", "code", value_to_new_json(step->answer.code),
                                  "message", value_to_new_json(step->answer.message)));
}

/* An SDK is also told ids and times, which would bury its documents: a map from path to fields. */
static json_t *new_sdk_result(const TraceStep *step) {
  const riffle_value *entries = step->answer.value;
  if (step->request.op == RIFFLE_OP_COMMIT) return json_null();
  if (!riffle_is(entries, RIFFLE_LIST)) return value_to_new_json(entries);
  json_t *documents = json_object();
  for (size_t i = 0; i < entries->length; i++)
    json_object_set_new(documents, riffle_find(entries->items[i], "path")->text,
                        value_to_new_json(riffle_find(entries->items[i], "data")));
  return documents;
}

/* The step's `choice`, or NULL. A `choose` with a name is a random draw, as handle_draw makes it.
 */
static const char *choice_of(const Execution *execution, const TraceStep *step) {
  static const char *const DRAWS[] = {NULL, "a random number may be at the bottom of its range",
                                      "a random number may be at the top of its range"};
  if (fault_replaces_call(step->move.fault)) return NULL;
  if (step->request.op == RIFFLE_OP_CHOOSE && step->request.target) return DRAWS[step->move.branch];
  if (step->request.op == RIFFLE_OP_NEW_ID && execution->world.environment->reversed_ids)
    return ID_ORDER_CHOICE;
  return step->choice;
}

static json_t *lines_to_json(const riffle_value *lines) {
  json_t *json = json_array();
  for (size_t i = 0; i < lines->length; i++) {
    const riffle_value *const *parts = lines->items[i]->items;
    json_array_append_new(
        json, json_pack("{so sI so}", "function", text_to_new_json(parts[0]->text), "line",
                        (json_int_t)parts[1]->integer, "text", text_to_new_json(parts[2]->text)));
  }
  return json;
}

static json_t *step_to_json(const Execution *execution, const TraceStep *step) {
  static const char *const FAULTS[FAULT_KINDS] = {[FAULT_ABORT] = "abort",
                                                  [FAULT_LOST_REPLY] = "lost reply",
                                                  [FAULT_CRASH] = "crash",
                                                  [FAULT_REDELIVERY] = "redelivery"};
  Fault fault = step->move.fault;
  json_t *json = trace_new_call(execution, step->move.actor, &step->request);
  trace_add_answer(json, step);
  if (execution->actors[step->move.actor].task.routine->command &&
      execution->executor->system->store->kind == RIFFLE_FIRESTORE)
    json_object_set_new(json, "result", new_sdk_result(step));
  if ((step->request.op == RIFFLE_OP_CHOOSE && step->request.target) ||
      step->request.op == RIFFLE_OP_SEED)
    json_object_set_new(json, "result", json_null());
  const char *choice = choice_of(execution, step);
  if (choice) json_object_set_new(json, "choice", text_to_new_json(choice));
  if (step->lines) json_object_set_new(json, "lines", lines_to_json(step->lines));
  if (fault) json_object_set_new(json, "fault", json_string(FAULTS[fault]));
  if (fault_replaces_call(fault)) {
    json_object_set_new(json, "call", json_string(FAULTS[fault]));
    json_object_del(json, "parameters");
    return json;
  }
  if (step->move.connection)
    json_object_set_new(json, "connection", json_integer(step->move.connection + 1));
  if (step->resumed) json_object_set_new(json, "resumed", json_true());
  if (!step->answered) add_blockers(json, execution, step->state, step->move.actor, step->blockers);
  if (step->next.kind != TURN_ENDED || step->request.op == RIFFLE_OP_CLOSE) return json;
  if (turn_is_error(&step->next))
    json_object_set_new(json, "raised", text_to_new_json(step->next.ending.message->text));
  else
    json_object_set_new(json, "returned", value_to_new_json(step->next.ending.result));
  return json;
}

static json_t *waiting_to_json(const Execution *execution) {
  json_t *waiting = json_array();
  for (uint32_t actor = 0; actor < execution->world.store.count; actor++) {
    if (execution->actors[actor].turn.kind != TURN_CALL) continue;
    bool blockers[STORE_MAX_SESSIONS] = {0};
    const Turn *turn = &execution->actors[actor].turn;
    execution_blockers(execution, actor, turn->calls ? turn->calls->connection : 0, blockers);
    json_t *json = trace_new_call(execution, actor, &execution->actors[actor].turn.request);
    add_blockers(json, execution, execution->world.store, actor, blockers);
    json_array_append_new(waiting, json);
  }
  return waiting;
}

static bool has_choice(const json_t *steps) {
  for (size_t i = 0; i < json_array_size(steps); i++) {
    if (json_object_get(json_array_get(steps, i), "choice")) return true;
  }
  return false;
}

/* Says why at the first step whose statement another actor interrupts, if it says nothing else. */
static void explain_first_pause(json_t *steps, const GArray *shown) {
  for (guint i = 0; i + 1 < shown->len; i++) {
    const TraceStep *step = &g_array_index(shown, TraceStep, i);
    if (step->answered || step->move.fault || !request_is_sql(&step->request) ||
        memchr(step->blockers, true, sizeof step->blockers))
      continue;
    if (!json_object_get(json_array_get(steps, i), "choice"))
      json_object_set_new(
          json_array_get(steps, i), "choice",
          json_string("a statement is not atomic, so others may run before it ends; "
                      "guard it with a unique index, or with locks taken in one order"));
    return;
  }
}

/* Whether the step only paused inside a call that the next one carries on. */
static bool is_carried_on(const GArray *steps, size_t index, size_t count) {
  const TraceStep *step = &g_array_index(steps, TraceStep, index);
  if (index + 1 >= count || step->answered || step->move.fault) return false;
  const Move *next = &step[1].move;
  return next->actor == step->move.actor && next->connection == step->move.connection &&
         !fault_replaces_call(next->fault) && !memchr(step->blockers, true, sizeof step->blockers);
}

size_t trace_step_number(const Execution *execution, size_t index) {
  size_t number = 1;
  for (size_t i = 0; i < index; i++)
    number += !is_carried_on(execution->steps, i, execution->steps->len);
  return number;
}

/* Whether the same moves break the same checks while SQL's clock stands still. */
static bool breaks_alike_without_ticks(const Execution *execution) {
  System *system = execution->executor->system;
  if (system->control->halt) return true;
  system->still_clock = true;
  g_autoptr(Execution) again = execution_new(execution->executor, false);
  g_auto(Problem) misfit = {0};
  bool alike = again && follow_moves(again, execution->moves, true, &misfit) &&
               again->occurrences->len == execution->occurrences->len;
  system->still_clock = false;
  if (system->control->halt == STATUS_ERROR) control_resume(system->control, NULL);
  for (guint i = 0; alike && i < again->occurrences->len; i++)
    alike = g_str_equal(g_array_index(again->occurrences, Occurrence, i).violation.name,
                        g_array_index(execution->occurrences, Occurrence, i).violation.name);
  return alike;
}

/* The one step at which to speak of the clock, or NULL if the trace does not rest on it. */
static const TraceStep *clock_step_of(const Execution *execution, size_t count) {
  const TraceStep *found = NULL;
  for (size_t i = 0; i < count; i++) {
    const TraceStep *step = &g_array_index(execution->steps, TraceStep, i);
    if (step->choice == CLOCK_CHOICES[CLOCK_OVERTAKEN] ||
        (choice_concerns_clock(step->choice) &&
         !(found && found->choice == CLOCK_CHOICES[CLOCK_OVERTAKEN])))
      found = step;
  }
  return found && !breaks_alike_without_ticks(execution) ? found : NULL;
}

/* What a program's client asks about a statement, and a look at a clock that has not moved. */
static bool is_plumbing(const Execution *execution, const TraceStep *step) {
  if (!execution->actors[step->move.actor].task.routine->command || step->move.fault ||
      step->answer.code || step->next.kind != TURN_CALL)
    return false;
  return step->request.op == RIFFLE_OP_DESCRIBE ||
         (step->request.op == RIFFLE_OP_NOW &&
          step->answer.value->time == execution->executor->system->start.environment->now);
}

/* The lines of two steps, of which either may have none. One that spans both is there once. */
static const riffle_value *lines_joined(riffle_pool *pool, const riffle_value *first,
                                        const riffle_value *second) {
  if (!first || !second) return first ? first : second;
  g_autoptr(GPtrArray) lines = g_ptr_array_new();
  for (size_t i = 0; i < first->length; i++) g_ptr_array_add(lines, (void *)first->items[i]);
  for (size_t i = second->items[0] == first->items[first->length - 1]; i < second->length; i++)
    g_ptr_array_add(lines, (void *)second->items[i]);
  return riffle_list(pool, (const riffle_value **)lines->pdata, lines->len);
}

/* The first `count` steps, with each stretch of one call as one step. */
static GArray *shown_steps_new(const Execution *execution, size_t count) {
  const GArray *steps = execution->steps;
  const TraceStep *clock_step = clock_step_of(execution, count);
  GArray *shown = g_array_new(FALSE, FALSE, sizeof(TraceStep));
  for (size_t i = 0, first = 0; i < count; i++) {
    if (is_carried_on(steps, i, count)) continue;
    if (is_plumbing(execution, &g_array_index(steps, TraceStep, i))) {
      first = i + 1;
      continue;
    }
    TraceStep step = g_array_index(steps, TraceStep, i);
    step.resumed = g_array_index(steps, TraceStep, first).resumed;
    step.lines = NULL;
    for (step.choice = NULL; first <= i; first++) {
      const TraceStep *part = &g_array_index(steps, TraceStep, first);
      if (!step.choice && (part == clock_step || !choice_concerns_clock(part->choice)))
        step.choice = part->choice;
      step.lines = lines_joined(execution->executor->system->pool, step.lines, part->lines);
    }
    g_array_append_val(shown, step);
  }
  return shown;
}

json_t *trace_to_new_json(const Execution *execution, size_t count) {
  const System *system = execution->executor->system;
  bool whole = count == execution->moves->len;
  g_autoptr(GArray) moves = g_array_set_size(g_array_copy(execution->moves), (guint)count);
  g_autofree char *schedule =
      schedule_to_new_text(system, moves, !whole || !execution_is_finished(execution));
  json_t *steps = json_array();
  g_autoptr(GArray) shown = shown_steps_new(execution, count);
  for (guint i = 0; i < shown->len; i++)
    json_array_append_new(steps, step_to_json(execution, &g_array_index(shown, TraceStep, i)));
  json_t *first = json_array_get(steps, 0);
  /* The ids that matter may all be the setup's. */
  if (system->scenario->reversed_ids && first && !has_choice(steps))
    json_object_set_new(first, "choice", json_string(ID_ORDER_CHOICE));
  explain_first_pause(steps, shown);
  json_t *trace = json_pack("{ss so}", "schedule", schedule, "steps", steps);
  if (whole && !execution_is_finished(execution))
    json_object_set_new(trace, "unfinished", waiting_to_json(execution));
  json_t *timeline = timeline_to_new_json(execution, shown);
  if (timeline) json_object_set_new(trace, "timeline", timeline);
  return trace;
}

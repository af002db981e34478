#include "sim/search/verdict.h"

#include "sim/base/value_order.h"
#include "sim/search/replay/trace.h"

json_t *verdict_new_report(const char *name, const char *file) {
  return json_pack("{so so sn sb si ss s[] s[] s[] s[]}", "name", text_to_new_json(name), "file",
                   text_to_new_json(file), "verdict", "exhaustive", false, "states", 0, "schedules",
                   "0", "actors", "notes", "assumptions", "violations");
}

json_t *verdict_add_violation(json_t *report, const Violation *violation, json_t *trace) {
  json_t *json = json_pack("{so so so sb ss s[]}", "name", text_to_new_json(violation->name),
                           "message", text_to_new_json(violation->message), "source",
                           position_to_new_json(violation->file, violation->line), "expected",
                           false, "schedule", "", "steps");
  if (trace) json_object_update_new(json, trace);
  json_array_append_new(json_object_get(report, "violations"), json);
  return json;
}

void verdict_add_actors(json_t *report, const Scenario *scenario) {
  const Routines *actors = &scenario->routines[TASK_ACTOR];
  for (const Routine *actor = actors->items; actor < actors->items + actors->count; actor++)
    json_array_append_new(
        json_object_get(report, "actors"),
        json_pack("{so si}", "name", text_to_new_json(actor->name), "copies", (int)actor->copies));
}

void verdict_add_sentence(json_t *report, const char *key, const char *sentence) {
  json_t *list = json_object_get(report, key);
  g_autoptr(json_t) text = text_to_new_json(sentence);
  for (size_t i = 0; i < json_array_size(list); i++) {
    if (json_equal(json_array_get(list, i), text)) return;
  }
  json_array_append(list, text);
}

static json_t *outcomes_to_json(GHashTable *outcomes) {
  guint count = 0;
  g_autofree const riffle_value **sorted =
      (const riffle_value **)g_hash_table_get_keys_as_array(outcomes, &count);
  value_sort(sorted, count);
  json_t *list = json_array();
  for (guint i = 0; i < count; i++)
    json_array_append_new(
        list, json_pack("{so so}", "results", value_to_new_json(riffle_find(sorted[i], "results")),
                        "observe", value_to_new_json(riffle_find(sorted[i], "observe"))));
  return list;
}

void verdict_add_progress(json_t *report, const Progress *progress, const Findings *findings,
                          bool outcomes) {
  json_object_update_new(report, json_pack("{sb sI ss}", "exhaustive", progress->complete, "states",
                                           (json_int_t)progress->states, "schedules",
                                           progress->schedules ? progress->schedules : "0"));
  if (outcomes) json_object_set_new(report, "outcomes", outcomes_to_json(findings->outcomes));
}

static bool is_listed(const Scenario *scenario, const char *name) {
  for (size_t i = 0; scenario->expected && i < scenario->expected->length; i++) {
    if (strcmp(scenario->expected->items[i]->text, name) == 0) return true;
  }
  return false;
}

static bool has_message(const Scenario *scenario, const json_t *violation) {
  return violation_has_expected_message(scenario,
                                        &(Violation){.message = json_text(violation, "message")});
}

/* The violation of this name, preferring one with the expected message; or NULL. */
static json_t *find_violation(json_t *violations, const Scenario *scenario, const char *name) {
  json_t *found = NULL;
  for (size_t i = 0; i < json_array_size(violations); i++) {
    json_t *violation = json_array_get(violations, i);
    if (strcmp(json_text(violation, "name"), name) != 0) continue;
    if (!found || has_message(scenario, violation)) found = violation;
  }
  return found;
}

static void add_unreached(json_t *report, const Findings *findings) {
  const Routines *checks = &findings->scenario->routines[TASK_REACHABLE];
  for (size_t i = 0; i < checks->count; i++) {
    if (findings->reached[i]) continue;
    const Routine *check = &checks->items[i];
    g_autofree char *name = g_strconcat(UNREACHED, check->name, NULL);
    Violation violation = {.name = name,
                           .message = "it is true at the end of no schedule",
                           .file = check->file,
                           .line = check->line};
    verdict_add_violation(report, &violation, NULL);
  }
}

/*
 * Any uncaught error without the expected message is another bug. A check may explain itself in
 * many ways, so there it is enough that the message occurs once.
 */
static bool mark_expected(json_t *violations, const Scenario *scenario) {
  bool all_expected = true;
  for (size_t i = json_array_size(violations); i-- > 0;) {
    json_t *violation = json_array_get(violations, i);
    const char *name = json_text(violation, "name");
    bool is_error = strcmp(name, UNCAUGHT_ERROR) == 0;
    if (!is_error && find_violation(violations, scenario, name) != violation) {
      json_array_remove(violations, i);
      continue;
    }
    bool expected = is_listed(scenario, name) && (!is_error || has_message(scenario, violation));
    json_object_set_new(violation, "expected", json_boolean(expected));
    all_expected &= expected;
  }
  return all_expected;
}

static json_t *list_unmet(json_t *violations, const Scenario *scenario) {
  json_t *unmet = json_array();
  bool message_seen = !scenario->expected_message;
  for (size_t i = 0; scenario->expected && i < scenario->expected->length; i++) {
    const char *name = scenario->expected->items[i]->text;
    const json_t *violation = find_violation(violations, scenario, name);
    g_autofree char *text = g_strdup_printf("the expected violation '%s' never happens", name);
    if (!violation) json_array_append_new(unmet, text_to_new_json(text));
    message_seen |= violation && has_message(scenario, violation);
  }
  if (message_seen || json_array_size(unmet)) return unmet;
  g_autofree char *text =
      g_strdup_printf("no violation has the expected message '%s'", scenario->expected_message);
  json_array_append_new(unmet, text_to_new_json(text));
  return unmet;
}

static void add_proved(json_t *report, const Findings *findings) {
  const Scenario *scenario = findings->scenario;
  json_t *violations = json_object_get(report, "violations");
  json_t *proved = json_array();
  /* A schedule that ends in an error or never ends has no results to check. */
  bool all_end = !find_violation(violations, scenario, UNCAUGHT_ERROR) &&
                 !find_violation(violations, scenario, STUCK);
  for (TaskKind kind = all_end ? TASK_INVARIANT : TASK_ALWAYS; kind <= TASK_ALWAYS; kind++) {
    for (size_t i = 0; i < scenario->routines[kind].count; i++) {
      const char *name = scenario->routines[kind].items[i].name;
      if (!find_violation(violations, scenario, name))
        json_array_append_new(proved, text_to_new_json(name));
    }
  }
  if (all_end && scenario->serial && !find_violation(violations, scenario, NOT_SERIAL))
    json_array_append_new(proved, json_string("every outcome is serial"));
  json_object_set_new(report, "proved", proved);
}

Status verdict_decide(json_t *report, const Findings *findings, bool complete) {
  json_t *violations = json_object_get(report, "violations");
  if (complete) add_unreached(report, findings);
  bool as_expected = mark_expected(violations, findings->scenario);
  if (!complete) return as_expected ? STATUS_INCONCLUSIVE : STATUS_FAIL;
  add_proved(report, findings);
  g_autoptr(json_t) unmet = list_unmet(violations, findings->scenario);
  if (json_array_size(unmet)) json_object_set(report, "unmet", unmet);
  return as_expected && json_array_size(unmet) == 0 ? STATUS_PASS : STATUS_FAIL;
}

void verdict_close(json_t *report, Status status, const Problem *problem) {
  g_assert(status != STATUS_PASS || json_is_true(json_object_get(report, "exhaustive")));
  json_object_set_new(report, "verdict", json_string(STATUS_NAMES[status]));
  if (problem && problem->message) {
    json_object_set_new(report, "exhaustive", json_false());
    json_object_del(report, "proved");
    json_object_del(report, "unmet");
    json_object_set_new(report, "problem",
                        json_pack("{so so si si}", "message", text_to_new_json(problem->message),
                                  "file", text_to_new_json(problem->file), "line", problem->line,
                                  "column", problem->column));
  }
}

/*
 * With default settings, each scenario in verdicts/ gets the verdict in its name: "ok: ..." is
 * proved, and "bug: VIOLATION: ..." fails with that violation and a schedule that replays it.
 */
#include "sim/tests/support_scenario.h"

static const json_t *violation_named(json_t *report, const char *name) {
  json_t *violations = json_at(report, "violations");
  for (size_t i = 0; i < json_array_size(violations); i++) {
    if (g_str_equal(json_text(json_array_get(violations, i), "name"), name))
      return json_array_get(violations, i);
  }
  fail_msg("%s: no violation '%s' in %s", json_text(report, "name"), name,
           json_text_at(report, "verdict"));
  return NULL;
}

static json_t *replay(const char *file, const char *name, const char *schedule) {
  Finished finished = RIFFLE("run", "--json", "--filter", name, "--replay", schedule, file);
  assert_status(finished, 1);
  return json_at(finished.json, "scenarios.0");
}

static void each_scenario_gets_its_verdict(void **state) {
  Finished finished = RIFFLE("run", "--json", "sim/search/tests/verdicts");
  assert_status(finished, 1);
  size_t index = 0;
  json_t *report = NULL;
  json_array_foreach(json_at(finished.json, "scenarios"), index, report) {
    const char *name = json_text(report, "name");
    g_auto(GStrv) parts = g_strsplit(name, ": ", 3);
    if (g_str_equal(parts[0], "ok")) {
      if (!g_str_equal(json_text(report, "verdict"), "pass")) fail_msg("%s is not proved", name);
      continue;
    }
    const char *schedule = json_text(violation_named(report, parts[1]), "schedule");
    violation_named(replay(json_text(report, "file"), name, schedule), parts[1]);
  }
}

static void the_schedules_that_0_1_0_printed_replay(void **state) {
  json_auto_t *printed = json_load_file("sim/search/tests/format_1.json", 0, NULL);
  assert_true(json_array_size(printed) > 0);
  size_t index = 0;
  json_t *old = NULL;
  json_array_foreach(printed, index, old) {
    json_t *report =
        replay("sim/search/tests/format_1.lua", json_text(old, "name"), json_text(old, "schedule"));
    assert_string_equal(json_text(violation_named(report, "holds"), "message"),
                        json_text(old, "message"));
  }
}

/* What the checkpoint leaves out matters in one of 1,024 ways on from it. */
static void a_checkpoint_that_omits_a_value_does_not_pass(void **state) {
  Finished finished =
      EXPLORE("firestore{actors = {b = function(db) db:set('doors/1', {}) end, a = function(db) "
              "local open = db:get 'doors/1' db:checkpoint() local right = true "
              "for _ = 1, 5 do right = db:choose(4) == 3 and right end "
              "if right and open then db:set('doors/2', {}) end end}, "
              "invariants = {shut = function(db) return not db:get 'doors/2' end}}");
  assert_status(finished, 2);
  assert_contains(finished.err, "checkpoint");
}

static void a_trace_says_which_choice_it_rests_on(void **state) {
  static const char *const CASES[][2] = {
      {"insert_where_not_exists", "a statement is not atomic"},
      {"bulk_update_deadlock", "no ORDER BY, so PostgreSQL may lock row 2 first"},
      {"limit_under_in", "may run the subquery again"}};
  for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
    Finished finished =
        RIFFLE("run", "--json", "--filter=bug", text_of("scenarios/gallery/%s.lua", CASES[i][0]));
    assert_contains(REPORTED(finished, "violations.0.steps"), CASES[i][1]);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_scenario_gets_its_verdict),
      cmocka_unit_test(a_trace_says_which_choice_it_rests_on),
      cmocka_unit_test(the_schedules_that_0_1_0_printed_replay),
      cmocka_unit_test(a_checkpoint_that_omits_a_value_does_not_pass)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

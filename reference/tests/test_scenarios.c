/* The reference as Lua modules, under its own scenarios. */
#include "sim/tests/support_command.h"

static json_t *scenario_named(json_t *report, const char *name) {
  json_t *scenarios = json_at(report, "scenarios");
  for (size_t i = 0; i < json_array_size(scenarios); i++) {
    json_t *scenario = json_array_get(scenarios, i);
    if (strcmp(json_text_at(scenario, "name"), name) == 0) return scenario;
  }
  fail_msg("no scenario is named %s", name);
  return NULL;
}

static void assert_headline(const char *folder, const char *proved, const char *broken,
                            const char *invariant) {
  Finished finished = RIFFLE("run", "--json", folder);
  assert_status(finished, 0);
  json_t *reference = scenario_named(finished.json, proved);
  assert_string_equal(json_text_at(reference, "exhaustive"), "true");
  assert_string_equal(json_text_at(reference, "violations"), "[]");
  assert_string_equal(json_text_at(scenario_named(finished.json, broken), "violations.0.name"),
                      invariant);
}

static void one_connection_per_wave(void **state) {
  assert_headline("scenarios/accept", "accept: double tap",
                  "old accept: double tap with create-then-flip", "one connection per wave");
}

static void newly_down_totals_1(void **state) {
  assert_headline("scenarios/liveness", "liveness: 2 checkers, one silent TV, read committed",
                  "old liveness: the summary counts intent", "newlyDown totals 1");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(one_connection_per_wave),
                                     cmocka_unit_test(newly_down_totals_1)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

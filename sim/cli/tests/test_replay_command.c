/* The replay command that a report prints works when it is pasted into a shell. */
#include "sim/tests/support_scenario.h"

static void assert_replays(Finished found) {
  assert_status(found, 1);
  json_t *scenarios = json_at(found.json, "scenarios");
  for (size_t i = 0; i < json_array_size(scenarios); i++) {
    const char *command = json_text_at(json_array_get(scenarios, i), "violations.0.command");
    Finished replayed = RUN("sh", "-c", command);
    assert_status(replayed, 1);
    assert_contains(replayed.out, "violated: no");
  }
}

#define NEVER "invariants = {no = function() return false end}"

static void a_key_may_be_read_by_another_scenario_alone(void **state) {
  assert_replays(EXPLORE(
      "firestore{name = 'one', actors = {a = function(db) db:get 'c/d' end}, " NEVER "}\n"
      "firestore{name = 'two', actors = {a = function(db) db:get(riffle.params.path) end}, " NEVER
      "}",
      "--set", "path=c/d"));
}

static void any_name_may_be_an_actors_or_a_scenarios(void **state) {
  assert_replays(EXPLORE(
      "for _, name in ipairs{'...', '+1', '@reversed', 'a:2', 'a,b', '%2E..', '-x', '--json', "
      "[['\"$x]], 'é\\n', '##[x'} do\n"
      "  firestore{name = name .. ' ', actors = {[name] = function(db) db:get 'c/d' end}, " NEVER
      "} end"));
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_key_may_be_read_by_another_scenario_alone),
                                     cmocka_unit_test(any_name_may_be_an_actors_or_a_scenarios)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

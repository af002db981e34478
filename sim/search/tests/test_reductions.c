/* Random programs have the same outcomes and violations with each reduction as with none. */
#include "sim/search/search.h"
#include "sim/tests/support_command.h"

enum { BATCH = 10, ORACLE_STATES = 20000 };
#ifdef __SANITIZE_ADDRESS__
enum { DEFAULT_PROGRAMS = 20 };
#else
enum { DEFAULT_PROGRAMS = 80 };
#endif

static json_t *run_batch(int first, const char *option, const char *value) {
  Finished finished =
      RIFFLE("run", "sim/search/tests/programs.lua", "--json", "--outcomes", "--set",
             text_of("first=%d", first), "--set", text_of("last=%d", first + BATCH - 1),
             "--max-states", text_of("%d", ORACLE_STATES), option, value);
  if (finished.status == 2) fail_msg("from seed %d: %s", first, finished.err);
  return json_at(finished.json, "scenarios");
}

static const json_t *violation_named(json_t *report, const char *name) {
  json_t *violations = json_at(report, "violations");
  for (size_t i = 0; i < json_array_size(violations); i++) {
    if (strcmp(json_text(json_array_get(violations, i), "name"), name) == 0)
      return json_array_get(violations, i);
  }
  return NULL;
}

static void assert_agrees(json_t *report, json_t *oracle, const char *how) {
  const char *which = text_of("%s, %s", json_text(oracle, "name"), how);
  static const char *const SAME[] = {"exhaustive", "verdict", "outcomes"};
  for (size_t i = 0; i < G_N_ELEMENTS(SAME); i++) {
    if (!json_equal(json_at(report, SAME[i]), json_at(oracle, SAME[i])))
      fail_msg("%s: %s\n%s\nis not\n%s", which, SAME[i], json_text_at(report, SAME[i]),
               json_text_at(oracle, SAME[i]));
  }
  json_t *violations = json_at(oracle, "violations");
  if (json_array_size(json_at(report, "violations")) != json_array_size(violations))
    fail_msg("%s: other violations", which);
  for (size_t i = 0; i < json_array_size(violations); i++) {
    const json_t *expected = json_array_get(violations, i);
    const json_t *found = violation_named(report, json_text(expected, "name"));
    if (!found) fail_msg("%s: misses %s", which, json_text(expected, "name"));
    if (json_is_true(json_object_get(found, "shortest")) &&
        json_array_size(json_object_get(found, "steps")) >
            json_array_size(json_object_get(expected, "steps")))
      fail_msg("%s: a shorter schedule breaks %s", which, json_text(expected, "name"));
  }
}

static void reductions_change_nothing(void **state) {
  const int programs = number_from("RIFFLE_TEST_PROGRAMS", DEFAULT_PROGRAMS);
  int compared = 0;
  int failing = 0;
  int skipped = 0;
  for (int batch = 0; compared < programs; batch++) {
    const int first = batch * BATCH + 1;
    const char *off = REDUCTION_NAMES[batch % REDUCTION_COUNT];
    json_t *oracles = run_batch(first, "--no-reduce", NULL);
    json_t *reduced = run_batch(first, NULL, NULL);
    json_t *partly = run_batch(first, "--without", off);
    assert_int_equal(json_array_size(oracles), BATCH);
    for (size_t i = 0; i < BATCH; i++) {
      json_t *oracle = json_array_get(oracles, i);
      if (!json_is_true(json_at(oracle, "exhaustive"))) {
        skipped++;
        continue;
      }
      assert_agrees(json_array_get(reduced, i), oracle, "reduced");
      assert_agrees(json_array_get(partly, i), oracle, text_of("without %s", off));
      compared++;
      failing += strcmp(json_text(oracle, "verdict"), "fail") == 0;
    }
    assert_true(skipped <= compared);
  }
  print_message("%d programs agree, %d of them with violations; %d were too large to enumerate\n",
                compared, failing, skipped);
  assert_in_range(failing, compared / 10, compared * 9 / 10);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(reductions_change_nothing)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

/*
 * Random programs have the same outcomes and violations with the reductions as without. Small ones
 * are held to --no-reduce, and larger ones to a search of the whole state graph.
 */
#include "sim/search/options.h"
#include "sim/tests/support_command.h"

enum { BATCH = 10, ORACLE_STATES = 10000, BATCHES_TO_CATCH_A_FAULT = 10 };

#ifdef __SANITIZE_ADDRESS__
enum { DEFAULT_PROGRAMS = 10 };
#else
enum { DEFAULT_PROGRAMS = 60 };
#endif

static const char GENERAL[] = "sim/search/tests/programs.lua";
static const char OF_IDS[] = "sim/search/tests/id_programs.lua";
static const char REDUCED[] = "--outcomes";
static const char UNREDUCED[] = "--outcomes --no-reduce";
static const char LARGE[] = "--outcomes --set large=true";
/* Copies are split only where no outcomes are asked for. */
static const char MANY[] = "--set many=true";
static const char WHOLE_GRAPH[] =
    "--outcomes --set large=true --without independence --without skipped-waits "
    "--without skipped-pauses --without merged-histories";

static json_t *run_batch(const char *program, const char *generator, int batch,
                         const char *options) {
  const char *command =
      text_of("\"$0\" run %s --json --set first=%d "
              "--set last=%d --max-states %d %s",
              generator, batch * BATCH + 1, (batch + 1) * BATCH, ORACLE_STATES, options);
  Finished finished = RUN("sh", "-c", command, built(program));
  json_t *reports = json_at(finished.json, "scenarios");
  if (json_array_size(reports) != BATCH) fail_msg("%s:\n%s", command, finished.err);
  return reports;
}

static const json_t *violation_named(json_t *report, const char *name) {
  json_t *violations = json_at(report, "violations");
  for (size_t i = 0; i < json_array_size(violations); i++) {
    if (strcmp(json_text(json_array_get(violations, i), "name"), name) == 0)
      return json_array_get(violations, i);
  }
  return NULL;
}

static size_t calls_of(const json_t *violation) {
  const json_t *steps = json_object_get(violation, "steps");
  size_t calls = 0;
  for (size_t i = 0; i < json_array_size(steps); i++)
    calls += !json_is_true(json_object_get(json_array_get(steps, i), "resumed"));
  return calls;
}

/* How a report differs from the oracle's, or NULL. */
static const char *difference(json_t *report, json_t *oracle) {
  static const char *const SAME[] = {"exhaustive", "verdict", "outcomes"};
  for (size_t i = 0; i < G_N_ELEMENTS(SAME); i++) {
    if (!json_equal(json_at(report, SAME[i]), json_at(oracle, SAME[i])))
      return text_of("%s\n%s\nis not\n%s", SAME[i], json_text_at(report, SAME[i]),
                     json_text_at(oracle, SAME[i]));
  }
  json_t *violations = json_at(oracle, "violations");
  if (json_array_size(json_at(report, "violations")) != json_array_size(violations))
    return "other violations";
  for (size_t i = 0; i < json_array_size(violations); i++) {
    const json_t *expected = json_array_get(violations, i);
    const json_t *found = violation_named(report, json_text(expected, "name"));
    if (!found) return text_of("misses %s", json_text(expected, "name"));
    if (json_is_true(json_object_get(found, "shortest")) && calls_of(found) > calls_of(expected))
      return text_of("a shorter schedule breaks %s", json_text(expected, "name"));
  }
  return NULL;
}

static void assert_agrees(json_t *report, json_t *oracle, const char *options) {
  const char *how = difference(report, oracle);
  if (how) fail_msg("%s, with '%s': %s", json_text(oracle, "name"), options, how);
}

static void compare(const char *generator, const char *oracle_options, const char *options) {
  const int programs =
      number_from("RIFFLE_TEST_PROGRAMS", DEFAULT_PROGRAMS) / (generator == OF_IDS ? 3 : 1);
  int compared = 0;
  int failing = 0;
  int skipped = 0;
  for (int batch = 0; compared < programs; batch++) {
    const char *one_off =
        text_of("%s --without %s", options, REDUCTION_NAMES[batch % REDUCTION_COUNT]);
    json_t *oracles = run_batch("riffle", generator, batch, oracle_options);
    json_t *reduced = run_batch("riffle", generator, batch, options);
    json_t *partly = run_batch("riffle", generator, batch, one_off);
    for (size_t i = 0; i < BATCH; i++) {
      json_t *oracle = json_array_get(oracles, i);
      assert_string_not_equal(json_text(oracle, "verdict"), "error");
      if (!json_is_true(json_at(oracle, "exhaustive"))) {
        skipped++;
        continue;
      }
      assert_agrees(json_array_get(reduced, i), oracle, options);
      /* Without symmetry, say, a large program may outgrow the limit. */
      if (options != LARGE || json_is_true(json_at(json_array_get(partly, i), "exhaustive")))
        assert_agrees(json_array_get(partly, i), oracle, one_off);
      compared++;
      failing += strcmp(json_text(oracle, "verdict"), "fail") == 0;
    }
    assert_true(skipped <= compared + BATCH);
  }
  print_message("%d programs agree, %d of them with violations; %d were too large to compare\n",
                compared, failing, skipped);
  assert_in_range(failing, compared / 10, compared * 9 / 10);
}

static void reductions_change_nothing(void **state) {
  compare(GENERAL, UNREDUCED, REDUCED);
}

static void nor_do_they_in_larger_programs(void **state) {
  compare(GENERAL, WHOLE_GRAPH, LARGE);
}

static void nor_where_ids_and_times_are_generated(void **state) {
  compare(OF_IDS, UNREDUCED, REDUCED);
}

static void nor_does_splitting_copies(void **state) {
  const int batches = MAX(number_from("RIFFLE_TEST_PROGRAMS", DEFAULT_PROGRAMS) / BATCH / 6, 1);
  int smaller = 0;
  for (int batch = 0; batch < batches; batch++) {
    json_t *oracles =
        run_batch("riffle", OF_IDS, batch, text_of("%s --without split-copies", MANY));
    json_t *split = run_batch("riffle", OF_IDS, batch, MANY);
    for (size_t i = 0; i < BATCH; i++) {
      json_t *oracle = json_array_get(oracles, i);
      json_t *report = json_array_get(split, i);
      if (g_str_equal(json_text(oracle, "verdict"), "inconclusive")) continue;
      assert_string_equal(json_text(report, "verdict"), json_text(oracle, "verdict"));
      smaller += !json_equal(json_at(report, "schedules"), json_at(oracle, "schedules"));
    }
  }
  print_message("%d programs were proved with their copies split\n", smaller);
  assert_true(smaller > 0);
}

/* riffle-broken is built with broken_footprint.c. */
static void the_comparison_catches_a_broken_reduction(void **state) {
  for (int batch = 0; batch < BATCHES_TO_CATCH_A_FAULT; batch++) {
    json_t *oracles = run_batch("riffle", GENERAL, batch, UNREDUCED);
    json_t *broken = run_batch("riffle-broken", GENERAL, batch, REDUCED);
    for (size_t i = 0; i < BATCH; i++) {
      json_t *oracle = json_array_get(oracles, i);
      if (json_is_true(json_at(oracle, "exhaustive")) &&
          difference(json_array_get(broken, i), oracle))
        return;
    }
  }
  fail_msg("a search that overlooks reads agrees with --no-reduce");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(reductions_change_nothing),
                                     cmocka_unit_test(nor_do_they_in_larger_programs),
                                     cmocka_unit_test(nor_where_ids_and_times_are_generated),
                                     cmocka_unit_test(nor_does_splitting_copies),
                                     cmocka_unit_test(the_comparison_catches_a_broken_reduction)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

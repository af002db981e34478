/* Every verdict and every line of an error here was recorded from the Firestore emulator. */
#include "rules/lint/diagnostics.h"
#include "rules/suite/suite_run.h"
#include "rules/tests/support_grammar.h"
#include "rules/tests/support_rules.h"

#include <string.h>

static size_t count_agreeing(const char *folder) {
  g_autoptr(SuiteRun) run =
      suite_run_new((const char *[]){folder, NULL}, &(SuiteOptions){.explain_all = true});
  size_t count = 0;
  for (const SuiteResult *suite = run->suites; suite < run->suites + run->suite_count; suite++) {
    if (suite->problem.message) fail_msg("%s: %s", suite->file, suite->problem.message);
    for (const CaseResult *each = suite->cases; each < suite->cases + suite->case_count; each++) {
      if (each->actual != each->expect)
        fail_msg("%s:%d: %s\n%s", suite->file, each->line, each->name, each->explanation);
      assert_true(g_utf8_validate(each->explanation, -1, NULL));
      count++;
    }
  }
  return count;
}

static void verdicts_agree(void **state) {
  assert_int_equal(count_agreeing("rules/tests/conformance"), 996);
  assert_true(count_agreeing("rules/tests/recorded") > 1000);
}

static void compiled_files_agree(void **state) {
  g_autoptr(json_t) expected = json_load_file("rules/tests/compile/expected.json", 0, NULL);
  assert_int_equal(json_object_size(expected), 78);
  const char *name = NULL;
  json_t *outcome = NULL;
  json_object_foreach(expected, name, outcome) {
    g_auto(Problem) problem = {0};
    g_autoptr(GString) excerpt = g_string_new(NULL);
    g_autoptr(Ruleset) ruleset =
        diagnostics_load(text_of("rules/tests/compile/%s", name), &problem, excerpt);
    json_int_t line = json_integer_value(json_object_get(outcome, "line"));
    if (!ruleset == json_is_true(json_object_get(outcome, "accepted")) ||
        (line && line != problem.line))
      fail_msg("%s: line %d: %s", name, problem.line, ruleset ? "accepted" : problem.message);
    if (!ruleset) assert_contains(excerpt->str, "^\n");
  }
}

static void compiled_fragments_agree(void **state) {
  g_autoptr(json_t) rows = json_load_file("rules/tests/compile/recorded.json", 0, NULL);
  assert_true(json_array_size(rows) > 600);
  for (size_t i = 0; i < json_array_size(rows); i++) {
    const json_t *row = json_array_get(rows, i);
    const char *condition = json_string_value(json_object_get(row, "condition"));
    const char *body = json_string_value(json_object_get(row, "body"));
    const char *source = condition ? rules_with_condition(condition)
                         : body    ? rules_with_body(body)
                                   : json_string_value(json_object_get(row, "file"));
    g_auto(Problem) problem = {0};
    g_autoptr(Ruleset) ruleset = ruleset_compile("t.rules", source, strlen(source), &problem);
    if (problem.line != json_integer_value(json_object_get(row, "line")))
      fail_msg("line %d: %s, in:\n%s", problem.line, ruleset ? "accepted" : problem.message,
               source);
  }
}

static void lantern_suites_reach_every_allow_and_operand(void **state) {
  g_autoptr(RulesCoverage) coverage = rules_coverage_new();
  g_autoptr(SuiteRun) run =
      suite_run_new((const char *[]){"rules/lantern", NULL}, &(SuiteOptions){.coverage = coverage});
  assert_int_equal(run->suite_count, 3);
  assert_int_equal(suite_run_status(run), STATUS_PASS);
  g_autofree char *lcov = rules_coverage_to_new_lcov(coverage);
  assert_contains(lcov, "hardened.rules\nBRDA:");
  assert_null(strstr(lcov, ",0\n"));
}

/* The comparison with the emulator means little if its samples stop compiling, or all deny. */
static void generated_rules_give_both_verdicts(void **state) {
  for (guint32 seed = 0; seed < 4; seed++) {
    g_auto(Sample) sample = sample_generate(seed);
    g_autoptr(Ruleset) ruleset = compiled_new(sample.rules->str);
    size_t counts[RULES_INCONCLUSIVE + 1] = {0};
    for (size_t i = 0; i < sample.requests->len; i++) {
      g_auto(Problem) refusal = {0};
      g_autofree char *json = sample_new_suite(&sample, i);
      g_autoptr(Suite) suite = suite_parse("t.json", json, strlen(json), &refusal);
      if (suite) counts[suite_judge(suite, suite->cases, ruleset, NULL, NULL)]++;
    }
    assert_true(counts[RULES_ALLOW] >= 5 && counts[RULES_DENY] >= 5);
    assert_int_equal(counts[RULES_INCONCLUSIVE], 0);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(verdicts_agree),
      cmocka_unit_test(compiled_files_agree),
      cmocka_unit_test(compiled_fragments_agree),
      cmocka_unit_test(lantern_suites_reach_every_allow_and_operand),
      cmocka_unit_test(generated_rules_give_both_verdicts),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

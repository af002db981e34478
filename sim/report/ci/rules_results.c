#include "sim/report/ci/rules_results.h"

#include "rules/lint/lint.h"
#include "rules/syntax/source.h"

void results_add_warnings(Results *results, const Ruleset *ruleset, bool strict) {
  g_autoptr(GArray) warnings = lint_new_warnings(ruleset);
  for (guint i = 0; i < warnings->len; i++) {
    const Warning *warning = &g_array_index(warnings, Warning, i);
    results_add_remark(results, (Remark){strict ? STATUS_FAIL : STATUS_PASS, ruleset->file,
                                         warning->span.line,
                                         source_column(ruleset->source, warning->span.start),
                                         "Likely mistake in the rules", warning->message});
  }
}

static void add_case(Results *results, const char *suite, const CaseResult *result) {
  Status status = case_result_status(result);
  g_autofree char *message =
      g_strdup_printf("expected %s, got %s", rules_verdict_name(result->expect),
                      rules_verdict_name(result->actual));
  results_add_case(results, (TestCase){suite, result->name, status, message, result->explanation});
  if (status == STATUS_PASS) return;
  g_autofree char *explained = g_strchomp(g_strjoin("\n", message, result->explanation, NULL));
  results_add_remark(results, (Remark){status, suite, result->line, 0, result->name, explained});
}

void results_add_suites(Results *results, const SuiteRun *run) {
  for (const SuiteResult *suite = run->suites; suite < run->suites + run->suite_count; suite++) {
    if (suite->problem.message) results_add_problem(results, suite->file, &suite->problem);
    for (size_t i = 0; i < suite->case_count; i++) add_case(results, suite->file, &suite->cases[i]);
  }
}

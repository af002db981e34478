#include "sim/report/html/suite_page.h"

#include "sim/report/markup.h"
#include "sim/report/run_text.h"

static void append_case(GString *out, const CaseResult *result) {
  g_string_append(out, "<tr><td>");
  page_append_badge(out, case_result_status(result), NULL);
  markup_append(out, "</td><td>%s", result->name);
  if (result->explanation) markup_append(out, "<pre>%s</pre>", result->explanation);
  markup_append(out, "</td><td>%s</td><td>%s</td><td class=\"faint\">%d</td></tr>\n",
                rules_verdict_name(result->expect), rules_verdict_name(result->actual),
                result->line);
}

static void append_cases(GString *out, const SuiteResult *suite, bool passed) {
  g_string_append(out, "<div class=\"scroll\"><table class=\"list cases\">\n<tr><th>Verdict</th>"
                       "<th>Case</th><th>Expected</th><th>Got</th><th>Line</th></tr>\n");
  for (size_t i = 0; i < suite->case_count; i++) {
    if ((case_result_status(&suite->cases[i]) == STATUS_PASS) == passed)
      append_case(out, &suite->cases[i]);
  }
  g_string_append(out, "</table></div>\n");
}

static void append_suite(GString *out, const SuiteResult *suite, size_t *totals) {
  Status status = STATUS_PASS;
  size_t passed = 0;
  for (size_t i = 0; i < suite->case_count; i++) {
    Status own = case_result_status(&suite->cases[i]);
    status = status_combine(status, own);
    passed += own == STATUS_PASS;
    totals[own]++;
  }
  g_string_append(out, "<section><h2>");
  page_append_badge(out, status, NULL);
  markup_append(out, " %s <code class=\"faint\">%s</code></h2>\n", suite->file,
                suite->ruleset->file);
  if (passed < suite->case_count) append_cases(out, suite, false);
  if (passed) {
    markup_append(out, "<details><summary>%zu as expected</summary>\n", passed);
    append_cases(out, suite, true);
    g_string_append(out, "</details>\n");
  }
  g_string_append(out, "</section>\n");
}

void page_add_suites(Page *page, const SuiteRun *run) {
  size_t totals[STATUS_INCONCLUSIVE + 1] = {0};
  for (const SuiteResult *suite = run->suites; suite < run->suites + run->suite_count; suite++) {
    if (suite->problem.message) {
      totals[STATUS_ERROR]++;
      page_add_problem(page, &suite->problem);
    } else {
      append_suite(page->body, suite, totals);
    }
  }
  run_text_append_totals(page->headline, totals, (TextStyle){0});
}

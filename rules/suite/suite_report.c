#include "rules/suite/suite_report.h"

#include "sim/base/layout.h"

#include <string.h>

typedef struct Counts {
  size_t of[STATUS_INCONCLUSIVE + 1]; /* cases by status; suites for STATUS_ERROR */
} Counts;

static void append_label(GString *text, Status status, bool colour) {
  static const char *const LABELS[] = {"PASS", "FAIL", "ERROR", "INCONCLUSIVE"};
  static const int ANSI_COLOURS[] = {32, 31, 31, 33};
  if (colour)
    g_string_append_printf(text, "\033[1;%dm%s\033[0m ", ANSI_COLOURS[status], LABELS[status]);
  else
    g_string_append_printf(text, "%s ", LABELS[status]);
}

/* A name may hold anything, but must not start a line of its own or drive the terminal. */
static void append_printable(GString *text, const char *start, size_t length) {
  g_autofree char *line = g_strdelimit(g_strndup(start, length), "\r\n", ' ');
  layout_append(text, (TextStyle){0}, TINT_NONE, "%s", line);
}

static void append_case(GString *text, const SuiteResult *suite, const CaseResult *result,
                        bool colour) {
  Status status = case_result_status(result);
  append_label(text, status, colour);
  layout_append(text, (TextStyle){0}, TINT_NONE, "%s:%d: ", suite->file, result->line);
  append_printable(text, result->name, strlen(result->name));
  if (status != STATUS_PASS)
    g_string_append_printf(text, ": expected %s, got %s", rules_verdict_name(result->expect),
                           rules_verdict_name(result->actual));
  for (const char *line = result->explanation; *line; line = strchr(line, '\n') + 1)
    append_printable(g_string_append(text, "\n  "), line, strcspn(line, "\n"));
  g_string_append(text, "\n\n");
}

static void append_counts(GString *text, const Counts *counts) {
  g_string_append_printf(text, "%zu passed", counts->of[STATUS_PASS]);
  if (counts->of[STATUS_FAIL])
    g_string_append_printf(text, ", %zu failed", counts->of[STATUS_FAIL]);
  if (counts->of[STATUS_INCONCLUSIVE])
    g_string_append_printf(text, ", %zu inconclusive", counts->of[STATUS_INCONCLUSIVE]);
  if (counts->of[STATUS_ERROR])
    g_string_append_printf(text, "; %zu of the suites could not run", counts->of[STATUS_ERROR]);
  g_string_append_c(text, '\n');
}

void suite_report_append_text(GString *text, const SuiteRun *run, bool colour) {
  Counts totals = {0};
  for (const SuiteResult *suite = run->suites; suite < run->suites + run->suite_count; suite++) {
    if (suite->problem.message) {
      totals.of[STATUS_ERROR]++;
      continue;
    }
    Counts counts = {0};
    Status status = STATUS_PASS;
    for (const CaseResult *each = suite->cases; each < suite->cases + suite->case_count; each++) {
      counts.of[case_result_status(each)]++;
      totals.of[case_result_status(each)]++;
      status = status_combine(status, case_result_status(each));
      if (each->explanation) append_case(text, suite, each, colour);
    }
    append_label(text, status, colour);
    layout_append(text, (TextStyle){0}, TINT_NONE, "%s: ", suite->file);
    append_counts(text, &counts);
  }
  if (run->suite_count == 1) return;
  g_string_append_printf(text, "\n%zu suites: ", run->suite_count);
  append_counts(text, &totals);
}

void suite_report_append_problems(GString *text, const SuiteRun *run) {
  g_autoptr(GHashTable) shown = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  for (const SuiteResult *suite = run->suites; suite < run->suites + run->suite_count; suite++) {
    if (!suite->problem.message) continue;
    char *message = problem_to_new_text(&suite->problem);
    if (g_hash_table_add(shown, message))
      layout_append(text, (TextStyle){0}, TINT_NONE, "%s\n%s", message,
                    suite->excerpt ? suite->excerpt : "");
  }
}

static json_t *case_to_json(const CaseResult *result) {
  return json_pack("{so si ss ss so*}", "name", text_to_new_json(result->name), "line",
                   result->line, "expect", rules_verdict_name(result->expect), "actual",
                   rules_verdict_name(result->actual), "explanation",
                   result->explanation ? text_to_new_json(result->explanation) : NULL);
}

static json_t *suite_to_json(const SuiteResult *suite) {
  json_t *cases = json_array();
  for (size_t i = 0; i < suite->case_count; i++)
    json_array_append_new(cases, case_to_json(&suite->cases[i]));
  g_autofree char *error = suite->problem.message ? problem_to_new_text(&suite->problem) : NULL;
  return json_pack("{so so so}", "file", text_to_new_json(suite->file), error ? "error" : "rules",
                   text_to_new_json(error ? error : suite->ruleset->file), "cases", cases);
}

json_t *suite_report_to_new_json(const SuiteRun *run) {
  json_t *suites = json_array();
  for (size_t i = 0; i < run->suite_count; i++)
    json_array_append_new(suites, suite_to_json(&run->suites[i]));
  return json_pack("{si so}", "version", 1, "suites", suites);
}

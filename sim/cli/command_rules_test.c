#include "sim/cli/commands.h"

#include "rules/suite/suite_report.h"
#include "sim/base/file.h"
#include "sim/base/value_json.h"
#include "sim/cli/arguments.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const Usage USAGE = {
    "rules test", "SUITE...",
    "Judge the requests in suites, or in every suite under a folder, and compare each verdict\n"
    "with the one expected.",
    "Examples:\n"
    "  riffle rules test --lcov rules.info suites\n"
    "  riffle rules test --rules draft.rules --explain suites/notes.json\n\n"
    "Exit status: 0 all as expected, 1 a verdict differs, 2 unusable input, 3 inconclusive."};

static void print_reports(const SuiteRun *run, bool json) {
  g_autoptr(GString) text = g_string_new(NULL);
  if (json) {
    g_autoptr(json_t) report = suite_report_to_new_json(run);
    json_dumpf(report, stdout, JSON_INDENT(2));
    putchar('\n');
  } else {
    suite_report_append_text(text, run, wants_colour(STDOUT_FILENO));
    fputs(text->str, stdout);
  }
  fflush(stdout);
  suite_report_append_problems(g_string_truncate(text, 0), run);
  fputs(text->str, stderr);
}

Status command_rules_test(int argc, char **argv) {
  g_autofree char *rules_file = NULL;
  g_autofree char *lcov_file = NULL;
  gboolean json = FALSE;
  gboolean explain = FALSE;
  const GOptionEntry options[] = {
      {"rules", 0, 0, G_OPTION_ARG_FILENAME, &rules_file,
       "Use these rules in place of each suite's own", "FILE"},
      {"explain", 0, 0, G_OPTION_ARG_NONE, &explain, "Explain every case, not only those that fail",
       NULL},
      {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Write the results as JSON", NULL},
      {"lcov", 0, 0, G_OPTION_ARG_FILENAME, &lcov_file, "Write the coverage of the rules", "FILE"},
      {0}};
  g_auto(Problem) problem = {0};
  g_auto(GStrv) paths = arguments_parse(argc, argv, &USAGE, options, &problem);
  if (paths && !paths[0]) problem_set(&problem, "name a suite, or a folder of suites");
  if (problem.message) return arguments_refuse(&problem);

  g_autoptr(RulesCoverage) coverage = lcov_file ? rules_coverage_new() : NULL;
  g_autoptr(SuiteRun) run =
      suite_run_new((const char *const *)paths, &(SuiteOptions){rules_file, explain, coverage});
  print_reports(run, json);
  if (coverage) {
    g_autofree char *lcov = rules_coverage_to_new_lcov(coverage);
    if (!file_write(lcov_file, lcov, strlen(lcov), &problem)) return arguments_refuse(&problem);
  }
  return suite_run_status(run);
}

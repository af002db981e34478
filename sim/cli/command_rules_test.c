#include "sim/cli/commands.h"

#include "rules/suite/suite_report.h"
#include "sim/base/value_json.h"
#include "sim/cli/arguments.h"
#include "sim/cli/outputs.h"
#include "sim/report/ci/rules_results.h"
#include "sim/report/html/suite_page.h"

#include <stdio.h>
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
  g_auto(OutputPaths) reports = {0};
  gboolean json = FALSE;
  gboolean explain = FALSE;
  const GOptionEntry options[] = {
      {"rules", 0, 0, G_OPTION_ARG_FILENAME, &rules_file,
       "Use these rules in place of each suite's own", "FILE"},
      {"explain", 0, 0, G_OPTION_ARG_NONE, &explain, "Explain every case, not only those that fail",
       NULL},
      {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Write the results as JSON", NULL},
      OUTPUT_OPTIONS(reports),
      LCOV_OPTION(reports),
      {0}};
  g_auto(Problem) problem = {0};
  g_auto(GStrv) paths = arguments_parse(argc, argv, &USAGE, options, &problem);
  if (paths && !paths[0]) problem_set(&problem, "name a suite, or a folder of suites");
  if (problem.message) return arguments_refuse(&problem);

  g_auto(Outputs) outputs = {0};
  if (!outputs_open(&outputs, &reports, json, &problem)) return outputs_give_up(&outputs, &problem);
  g_autoptr(SuiteRun) run = suite_run_new((const char *const *)paths,
                                          &(SuiteOptions){rules_file, explain, outputs.coverage});
  print_reports(run, json);
  if (outputs.results) results_add_suites(outputs.results, run);
  if (outputs.page) page_add_suites(outputs.page, run);
  return outputs_write(&outputs, suite_run_status(run));
}

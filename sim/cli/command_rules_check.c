#include "sim/cli/commands.h"

#include "rules/lint/diagnostics.h"
#include "rules/suite/project.h"
#include "sim/cli/arguments.h"
#include "sim/cli/outputs.h"
#include "sim/report/ci/rules_results.h"

#include <stdio.h>

static const Usage USAGE = {
    "rules check", "[FILE...]",
    "Compile rules files, and warn of what is almost surely a mistake.\n"
    "With no FILE, check those that ./firebase.json names.",
    "Examples:\n"
    "  riffle rules check --strict firestore.rules\n\n"
    "Exit status: 0 if all compile, 2 if not; with --strict, 1 if there are warnings."};

static Status check_file(const char *file, bool strict, Outputs *outputs) {
  g_auto(Problem) problem = {0};
  g_autoptr(GString) details = g_string_new(NULL);
  g_autoptr(Ruleset) ruleset = diagnostics_load(file, &problem, details);
  size_t warnings = ruleset ? diagnostics_append_warnings(details, ruleset) : 0;
  Status status = ruleset ? STATUS_PASS : outputs_refuse(outputs, &problem);
  if (warnings && outputs->results) results_add_warnings(outputs->results, ruleset, strict);
  fputs(details->str, stderr);
  if (warnings)
    printf("%s: compiles, with %zu warning%s\n", file, warnings, warnings == 1 ? "" : "s");
  else if (ruleset)
    printf("%s: ok\n", file);
  fflush(stdout);
  return strict && warnings ? STATUS_FAIL : status;
}

Status command_rules_check(int argc, char **argv) {
  gboolean strict = FALSE;
  const GOptionEntry options[] = {
      {"strict", 0, 0, G_OPTION_ARG_NONE, &strict, "Fail if there are warnings", NULL}, {0}};
  g_auto(Problem) problem = {0};
  g_auto(GStrv) files = arguments_parse(argc, argv, &USAGE, options, &problem);
  if (files && !files[0]) {
    g_strfreev(files);
    files = project_rules_files_new(&problem);
  }
  if (!files) return arguments_refuse(&problem);
  const OutputPaths none = {0};
  g_auto(Outputs) outputs = {0};
  outputs_open(&outputs, &none, false, &problem);
  Status status = STATUS_PASS;
  for (char **file = files; *file; file++)
    status = status_combine(status, check_file(*file, strict, &outputs));
  return outputs_write(&outputs, status);
}

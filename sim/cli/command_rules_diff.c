#include "sim/cli/commands.h"

#include "rules/diff/accepted.h"
#include "rules/diff/diff.h"
#include "rules/diff/report/markdown.h"
#include "rules/diff/report/text.h"
#include "rules/diff/revision.h"
#include "rules/diff/witness/bundle.h"
#include "rules/diff/witness/suite_text.h"
#include "sim/cli/arguments.h"
#include "sim/cli/prover.h"
#include "sim/report/ci/diff_results.h"
#include "sim/report/html/diff_page.h"

#include <stdio.h>
#include <string.h>

static const Usage USAGE = {
    "rules diff", "OLD NEW",
    "Prove that a change to Firestore rules allows nothing new, or show a request that it does.\n"
    "OLD and NEW are files, or files in git such as main:firestore.rules.",
    "Examples:\n"
    "  riffle rules diff main:firestore.rules firestore.rules\n"
    "  riffle rules diff --fail-on any old.rules refactored.rules\n\n"
    "Exit status: 0 nothing is newly allowed, 1 something is, 2 unusable input, 3 unknown."};

static GStrv parse(int argc, char **argv, ProverOptions *options, bool *on_any, Problem *problem) {
  static const char *const FAILURES[] = {"loosened", "any", NULL};
  g_autofree char *fail_on = NULL;
  const GOptionEntry entries[] = {
      PROVER_OPTIONS(*options, "Pass the loosenings listed in this file"),
      OUTPUT_OPTION("witness", options->reports.of[OUTPUT_WITNESS],
                    "Save the witnesses as a suite"),
      {"fail-on", 0, 0, G_OPTION_ARG_FILENAME, &fail_on,
       "loosened (the default), or any for a refactor", "WHAT"},
      {0}};
  g_auto(GStrv) operands = arguments_parse(argc, argv, &USAGE, entries, problem);
  if (!operands) return NULL;
  if (g_strv_length(operands) != 2)
    problem_set(problem, "two files are needed, OLD and NEW");
  else if (fail_on && !g_strv_contains(FAILURES, fail_on))
    problem_set(problem, "--fail-on takes 'loosened' or 'any', not '%s'", fail_on);
  *on_any = g_strcmp0(fail_on, "any") == 0;
  return !problem->message && prover_options_check(options, problem) ? g_steal_pointer(&operands)
                                                                     : NULL;
}

static bool save_witnesses(const Outputs *outputs, const json_t *report, const Ruleset *before,
                           const Ruleset *after, Problem *problem) {
  const char *file = outputs->paths->of[OUTPUT_WITNESS];
  if (!file) return true;
  g_autoptr(json_t) suites = witness_suites_new(report, before, after);
  g_autofree char *rules = revision_working_path_new(after->file);
  if (!json_array_size(suites))
    fprintf(stderr, "riffle: there is no witness, so %s was not written\n", file);
  for (size_t i = 0; i < json_array_size(suites); i++) {
    int stem = (int)(strlen(file) - (g_str_has_suffix(file, ".json") ? strlen(".json") : 0));
    g_autofree char *name =
        i ? g_strdup_printf("%.*s-%zu%s", stem, file, i + 1, file + stem) : g_strdup(file);
    g_autofree char *text = witness_suite_to_new_text(json_array_get(suites, i), name, rules);
    if (!outputs_write_witnesses(outputs, name, text, problem)) return false;
    if (i) fprintf(stderr, "riffle: witnesses that need other stored documents are in %s\n", name);
  }
  return true;
}

Status command_rules_diff(int argc, char **argv) {
  g_auto(ProverOptions) options = PROVER_DEFAULTS;
  bool on_any = false;
  g_auto(Problem) problem = {0};
  g_autoptr(GString) excerpt = g_string_new(NULL);
  g_auto(GStrv) operands = parse(argc, argv, &options, &on_any, &problem);
  if (!operands) return arguments_refuse(&problem);
  g_auto(Outputs) outputs = {0};
  if (!outputs_open(&outputs, &options.reports, options.json || options.markdown, &problem))
    return outputs_give_up(&outputs, &problem);
  bool is_first = revision_lacks_file(operands[0]);
  g_autoptr(Ruleset) before =
      is_first ? revision_empty_new(operands[0]) : prover_load(operands[0], &problem, excerpt);
  g_autoptr(Ruleset) after = before ? prover_load(operands[1], &problem, excerpt) : NULL;
  g_autoptr(json_t) accepted =
      after && options.accept ? accepted_load_new(options.accept, &problem) : NULL;
  if (!after || (options.accept && !accepted)) return prover_refuse(&outputs, &problem, excerpt);

  g_autoptr(json_t) report = rules_diff_new(before, after, prover_limits(&options));
  if (is_first) json_object_set_new(report, "old_is_missing", json_true());
  diff_accept(accepted, report);
  prover_print(report, &options, (ProverFormats){diff_append_text, diff_append_markdown});
  g_autofree char *edited = outputs.results ? revision_working_path_new(after->file) : NULL;
  if (outputs.results) results_add_diff(outputs.results, report, edited, on_any);
  if (outputs.page) page_add_diff(outputs.page, report, on_any);
  if (!save_witnesses(&outputs, report, before, after, &problem))
    return outputs_give_up(&outputs, &problem);
  return outputs_write(&outputs, diff_status(report, on_any));
}

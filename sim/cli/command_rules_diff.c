#include "sim/cli/commands.h"

#include "rules/diff/accepted.h"
#include "rules/diff/diff.h"
#include "rules/diff/report/markdown.h"
#include "rules/diff/report/text.h"
#include "rules/diff/revision.h"
#include "rules/diff/witness/bundle.h"
#include "rules/diff/witness/suite_text.h"
#include "rules/lint/diagnostics.h"
#include "sim/cli/arguments.h"
#include "sim/cli/outputs.h"
#include "sim/report/ci/diff_results.h"
#include "sim/report/html/diff_page.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MAX_SECONDS = 1000000 };

static const Usage USAGE = {
    "rules diff", "OLD NEW",
    "Prove that a change to Firestore rules allows nothing new, or show a request that it does.\n"
    "OLD and NEW are files, or files in git such as main:firestore.rules.",
    "Examples:\n"
    "  riffle rules diff main:firestore.rules firestore.rules\n"
    "  riffle rules diff --fail-on any old.rules refactored.rules\n\n"
    "Exit status: 0 nothing is newly allowed, 1 something is, 2 unusable input, 3 unknown."};

typedef struct Options {
  gboolean json;
  gboolean markdown;
  char *accept;
  char *fail_on;
  double seconds;
  int megabytes;
  OutputPaths reports;
} Options;

static void options_clear(Options *options) {
  g_free(options->accept);
  g_free(options->fail_on);
  output_paths_clear(&options->reports);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static bool check_options(const Options *options, GStrv operands, Problem *problem) {
  static const char *const FAILURES[] = {"loosened", "any", NULL};
  if (g_strv_length(operands) != 2)
    return problem_set(problem, "two files are needed, OLD and NEW");
  if (options->json && options->markdown)
    return problem_set(problem, "--json and --markdown both write to standard output; choose one");
  if (options->fail_on && !g_strv_contains(FAILURES, options->fail_on))
    return problem_set(problem, "--fail-on takes 'loosened' or 'any', not '%s'", options->fail_on);
  if (!(options->seconds > 0 && options->seconds <= MAX_SECONDS))
    return problem_set(problem, "--timeout takes seconds, above 0 and up to %d", MAX_SECONDS);
  if (options->megabytes < 1 || options->megabytes > DIFF_MAX_MEGABYTES)
    return problem_set(problem, "--max-memory takes from 1 to %d megabytes", DIFF_MAX_MEGABYTES);
  return true;
}

static GStrv parse(int argc, char **argv, Options *options, Problem *problem) {
  const GOptionEntry entries[] = {
      {"json", 0, 0, G_OPTION_ARG_NONE, &options->json, "Write the result as JSON", NULL},
      {"markdown", 0, 0, G_OPTION_ARG_NONE, &options->markdown,
       "Write the result as a pull-request comment", NULL},
      OUTPUT_OPTIONS(options->reports),
      OUTPUT_OPTION("witness", options->reports.of[OUTPUT_WITNESS],
                    "Save the witnesses as a suite"),
      {"accept", 0, 0, G_OPTION_ARG_FILENAME, &options->accept,
       "Pass the loosenings listed in this file", "FILE"},
      {"fail-on", 0, 0, G_OPTION_ARG_FILENAME, &options->fail_on,
       "loosened (the default), or any for a refactor", "WHAT"},
      {"timeout", 0, 0, G_OPTION_ARG_DOUBLE, &options->seconds,
       "Time for the whole comparison (60)", "SECONDS"},
      {"max-memory", 0, 0, G_OPTION_ARG_INT, &options->megabytes, "Memory for the solver (1024)",
       "MB"},
      {0}};
  g_auto(GStrv) operands = arguments_parse(argc, argv, &USAGE, entries, problem);
  return operands && check_options(options, operands, problem) ? g_steal_pointer(&operands) : NULL;
}

/* To Firestore any two files of Storage rules are equivalent, which would pass every change. */
static Ruleset *load(const char *operand, Problem *problem, GString *excerpt) {
  g_autoptr(Ruleset) ruleset = revision_load(operand, problem, excerpt);
  return ruleset && diagnostics_require_firestore(ruleset, problem) ? g_steal_pointer(&ruleset)
                                                                    : NULL;
}

static void print_report(const json_t *report, const Options *options) {
  if (options->json) {
    json_dumpf(report, stdout, JSON_INDENT(2));
    putchar('\n');
    return;
  }
  g_autoptr(GString) text = g_string_new(NULL);
  if (options->markdown)
    diff_append_markdown(text, report);
  else
    diff_append_text(text, report, (TextStyle){.colour = wants_colour(STDOUT_FILENO)});
  fputs(text->str, stdout);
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
  g_auto(Options) options = {.seconds = DIFF_DEFAULT_SECONDS, .megabytes = DIFF_DEFAULT_MEGABYTES};
  g_auto(Problem) problem = {0};
  g_autoptr(GString) excerpt = g_string_new(NULL);
  g_auto(GStrv) operands = parse(argc, argv, &options, &problem);
  if (!operands) return arguments_refuse(&problem);
  g_auto(Outputs) outputs = {0};
  if (!outputs_open(&outputs, &options.reports, options.json || options.markdown, &problem))
    return outputs_give_up(&outputs, &problem);
  g_autoptr(Ruleset) before = load(operands[0], &problem, excerpt);
  g_autoptr(Ruleset) after = before ? load(operands[1], &problem, excerpt) : NULL;
  g_autoptr(json_t) accepted =
      after && options.accept ? accepted_load_new(options.accept, &problem) : NULL;
  if (!after || (options.accept && !accepted)) {
    Status status = outputs_refuse(&outputs, &problem);
    fputs(excerpt->str, stderr);
    return outputs_write(&outputs, status);
  }
  g_autoptr(json_t) report =
      rules_diff_new(before, after, (DiffLimits){options.seconds, (unsigned)options.megabytes});
  if (accepted) accepted_apply(accepted, report);
  print_report(report, &options);
  bool on_any = g_strcmp0(options.fail_on, "any") == 0;
  g_autofree char *edited = outputs.results ? revision_working_path_new(after->file) : NULL;
  if (outputs.results) results_add_diff(outputs.results, report, edited, on_any);
  if (outputs.page) page_add_diff(outputs.page, report, on_any);
  if (!save_witnesses(&outputs, report, before, after, &problem))
    return outputs_give_up(&outputs, &problem);
  return outputs_write(&outputs, diff_status(report, on_any));
}

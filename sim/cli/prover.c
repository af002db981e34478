#include "sim/cli/prover.h"

#include "rules/diff/revision.h"
#include "rules/lint/diagnostics.h"
#include "sim/cli/arguments.h"

#include <unistd.h>

enum { MAX_SECONDS = 1000000 };

void prover_options_clear(ProverOptions *options) {
  g_free(options->accept);
  output_paths_clear(&options->reports);
}

bool prover_options_check(const ProverOptions *options, Problem *problem) {
  if (options->json && options->markdown)
    return problem_set(problem, "--json and --markdown both write to standard output; choose one");
  if (!(options->seconds > 0 && options->seconds <= MAX_SECONDS))
    return problem_set(problem, "--timeout takes seconds, above 0 and up to %d", MAX_SECONDS);
  if (options->megabytes < 1 || options->megabytes > DIFF_MAX_MEGABYTES)
    return problem_set(problem, "--max-memory takes from 1 to %d megabytes", DIFF_MAX_MEGABYTES);
  return true;
}

DiffLimits prover_limits(const ProverOptions *options) {
  return (DiffLimits){options->seconds, (unsigned)options->megabytes};
}

/* To Firestore a file of Storage rules denies everything, which would pass every proof. */
Ruleset *prover_load(const char *operand, Problem *problem, GString *excerpt) {
  g_autoptr(Ruleset) ruleset = revision_load(operand, problem, excerpt);
  return ruleset && diagnostics_require_firestore(ruleset, problem) ? g_steal_pointer(&ruleset)
                                                                    : NULL;
}

Status prover_refuse(Outputs *outputs, const Problem *problem, const GString *excerpt) {
  Status status = outputs_refuse(outputs, problem);
  fputs(excerpt->str, stderr);
  return outputs_write(outputs, status);
}

void prover_print(const json_t *report, const ProverOptions *options, ProverFormats formats) {
  if (options->json) {
    json_dumpf(report, stdout, JSON_INDENT(2));
    putchar('\n');
    return;
  }
  g_autoptr(GString) text = g_string_new(NULL);
  if (options->markdown)
    formats.markdown(text, report);
  else
    formats.text(text, report, (TextStyle){.colour = wants_colour(STDOUT_FILENO)});
  fputs(text->str, stdout);
}

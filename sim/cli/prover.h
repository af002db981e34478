/* What `rules diff` and `rules audit` share: their options, and how they read and print. */
#ifndef SIM_CLI_PROVER_H
#define SIM_CLI_PROVER_H

#include "rules/diff/diff.h"
#include "sim/base/layout.h"
#include "sim/cli/outputs.h"

typedef struct ProverOptions {
  gboolean json;
  gboolean markdown;
  char *accept;
  double seconds;
  int megabytes;
  OutputPaths reports;
} ProverOptions;

#define PROVER_DEFAULTS                                                                            \
  { .seconds = DIFF_DEFAULT_SECONDS, .megabytes = DIFF_DEFAULT_MEGABYTES }

/* Entries for a table of GOptionEntry. */
#define PROVER_OPTIONS(options, accept_help)                                                        \
  {"json", 0, 0, G_OPTION_ARG_NONE, &(options).json, "Write the result as JSON", NULL},             \
      {"markdown",                                                                                  \
       0,                                                                                           \
       0,                                                                                           \
       G_OPTION_ARG_NONE,                                                                           \
       &(options).markdown,                                                                         \
       "Write the result as a pull-request comment",                                                \
       NULL},                                                                                       \
      OUTPUT_OPTIONS((options).reports),                                                            \
      {"accept", 0, 0, G_OPTION_ARG_FILENAME, &(options).accept, accept_help, "FILE"},              \
      {"timeout", 0, 0, G_OPTION_ARG_DOUBLE, &(options).seconds, "Time for all the questions (60)", \
       "SECONDS"},                                                                                  \
  {                                                                                                 \
    "max-memory", 0, 0, G_OPTION_ARG_INT, &(options).megabytes, "Memory for the solver (1024)",     \
        "MB"                                                                                        \
  }

void prover_options_clear(ProverOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProverOptions, prover_options_clear)

bool prover_options_check(const ProverOptions *options, Problem *problem);
DiffLimits prover_limits(const ProverOptions *options);

/* revision_load, for Firestore rules only. */
Ruleset *prover_load(const char *operand, Problem *problem, GString *excerpt);

/* Ends a command whose input cannot be used, and shows the `excerpt` of it. */
Status prover_refuse(Outputs *outputs, const Problem *problem, const GString *excerpt);

typedef struct ProverFormats {
  void (*text)(GString *out, const json_t *report, TextStyle style);
  void (*markdown)(GString *out, const json_t *report);
} ProverFormats;

void prover_print(const json_t *report, const ProverOptions *options, ProverFormats formats);

#endif

/* The reports that a command writes beside its own text: files, and annotations on GitHub. */
#ifndef SIM_CLI_OUTPUTS_H
#define SIM_CLI_OUTPUTS_H

#include "rules/eval/coverage.h"
#include "sim/report/ci/results.h"
#include "sim/report/html/page.h"

#include <stdio.h>

typedef enum OutputKind {
  OUTPUT_JUNIT,
  OUTPUT_HTML,
  OUTPUT_LCOV,
  OUTPUT_WITNESS,
  OUTPUT_COUNT
} OutputKind;

typedef struct OutputPaths {
  char *of[OUTPUT_COUNT]; /* NULL where none is wanted */
} OutputPaths;

void output_paths_clear(OutputPaths *paths);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OutputPaths, output_paths_clear)

/* Whether a report needs the coverage of rules. */
bool output_paths_need_coverage(const OutputPaths *paths);

/* Entries for a table of GOptionEntry. */
#define OUTPUT_OPTION(name, path, help)                                                            \
  { name, 0, 0, G_OPTION_ARG_FILENAME, &(path), help, "FILE" }
#define OUTPUT_OPTIONS(paths)                                                                      \
  OUTPUT_OPTION("junit", (paths).of[OUTPUT_JUNIT], "Write the results as JUnit XML"),              \
      OUTPUT_OPTION("html", (paths).of[OUTPUT_HTML], "Write the results as one web page")
#define LCOV_OPTION(paths)                                                                         \
  OUTPUT_OPTION("lcov", (paths).of[OUTPUT_LCOV], "Write the coverage of the rules files used")

/* The command fills in the first four. Each pointer is NULL unless some report needs it. */
typedef struct Outputs {
  Results *results;
  Page *page;
  RulesCoverage *coverage;
  bool inconclusive_allowed;
  const OutputPaths *paths;
  bool reserved[OUTPUT_COUNT];
  FILE *annotations;
} Outputs;

/*
 * Reserves the files, as output_file.h has it, so that a bad path shows before the work.
 * `stdout_is_data` sends annotations to standard error.
 */
bool outputs_open(Outputs *outputs, const OutputPaths *paths, bool stdout_is_data,
                  Problem *problem);
void outputs_clear(Outputs *outputs);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outputs, outputs_clear)

/* As arguments_refuse, and puts the problem in the reports too. */
Status outputs_refuse(Outputs *outputs, const Problem *problem);

/* Writes one file of witnesses, of which a command may have several. */
bool outputs_write_witnesses(const Outputs *outputs, const char *path, const char *text,
                             Problem *problem);

/* Writes the other reports. Returns `status`, or STATUS_ERROR if one could not be written. */
Status outputs_write(Outputs *outputs, Status status);

/* Both of those, for a problem that ends the command. */
Status outputs_give_up(Outputs *outputs, const Problem *problem);

#endif

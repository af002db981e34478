#include "sim/cli/outputs.h"

#include "rules/diff/witness/suite_text.h"
#include "sim/cli/arguments.h"
#include "sim/cli/output_file.h"
#include "sim/report/ci/github.h"
#include "sim/report/ci/junit.h"
#include "sim/report/html/coverage_page.h"

#include <string.h>

static const OutputFormat FORMATS[OUTPUT_COUNT] = {
    [OUTPUT_JUNIT] = {"--junit", junit_recognises},
    [OUTPUT_HTML] = {"--html", page_recognises},
    [OUTPUT_LCOV] = {"--lcov", rules_coverage_recognises_lcov},
    [OUTPUT_WITNESS] = {"--witness", witness_suite_recognises}};

void output_paths_clear(OutputPaths *paths) {
  for (OutputKind kind = 0; kind < OUTPUT_COUNT; kind++) g_free(paths->of[kind]);
}

bool output_paths_need_coverage(const OutputPaths *paths) {
  return paths->of[OUTPUT_HTML] || paths->of[OUTPUT_LCOV];
}

static bool has_own_file(const Outputs *outputs, OutputKind kind, const char *path,
                         Problem *problem) {
  for (OutputKind other = 0; other < OUTPUT_COUNT; other++) {
    const char *taken = other == kind ? NULL : outputs->paths->of[other];
    if (taken && output_files_clash(taken, path))
      return problem_set_at(problem, path, 0, 0, "%s and %s each need a file of their own",
                            FORMATS[kind].option, FORMATS[other].option);
  }
  return true;
}

bool outputs_open(Outputs *outputs, const OutputPaths *paths, bool stdout_is_data,
                  Problem *problem) {
  *outputs = (Outputs){.paths = paths};
  const char *github = g_getenv("GITHUB_ACTIONS");
  if (github && *github && strcmp(github, "false") != 0)
    outputs->annotations = stdout_is_data ? stderr : stdout;
  if (outputs->annotations || paths->of[OUTPUT_JUNIT]) outputs->results = results_new();
  if (paths->of[OUTPUT_HTML]) outputs->page = page_new();
  if (output_paths_need_coverage(paths)) outputs->coverage = rules_coverage_new();
  for (OutputKind kind = 0; kind < OUTPUT_COUNT; kind++) {
    const char *path = paths->of[kind];
    outputs->reserved[kind] = path && has_own_file(outputs, kind, path, problem) &&
                              output_file_reserve(path, &FORMATS[kind], problem);
  }
  return !problem->message;
}

void outputs_clear(Outputs *outputs) {
  g_clear_pointer(&outputs->results, results_free);
  g_clear_pointer(&outputs->page, page_free);
  rules_coverage_free(outputs->coverage);
}

Status outputs_refuse(Outputs *outputs, const Problem *problem) {
  if (outputs->results) results_add_problem(outputs->results, g_get_prgname(), problem);
  if (outputs->page) page_add_problem(outputs->page, problem);
  return arguments_refuse(problem);
}

static char *content_new(const Outputs *outputs, OutputKind kind, Status status) {
  if (kind == OUTPUT_LCOV) return rules_coverage_to_new_lcov(outputs->coverage);
  GString *content = g_string_new(NULL);
  if (kind == OUTPUT_HTML)
    page_append(content, g_get_prgname(), outputs->page, status);
  else
    junit_append(content, g_get_prgname(), outputs->results, outputs->inconclusive_allowed);
  return g_string_free(content, FALSE);
}

bool outputs_write_witnesses(const Outputs *outputs, const char *path, const char *text,
                             Problem *problem) {
  return has_own_file(outputs, OUTPUT_WITNESS, path, problem) &&
         output_file_write(path, &FORMATS[OUTPUT_WITNESS], text, problem);
}

Status outputs_write(Outputs *outputs, Status status) {
  fflush(stdout);
  if (outputs->page) page_add_coverage(outputs->page, outputs->coverage);
  for (OutputKind kind = OUTPUT_LCOV + 1; kind-- > 0;) {
    if (!outputs->reserved[kind]) continue;
    g_autofree char *content = content_new(outputs, kind, status);
    g_auto(Problem) problem = {0};
    if (!output_file_write(outputs->paths->of[kind], &FORMATS[kind], content, &problem))
      status = outputs_refuse(outputs, &problem);
  }
  if (!outputs->annotations) return status;
  g_autoptr(GString) lines = g_string_new(NULL);
  github_append_annotations(lines, outputs->results, g_getenv("GITHUB_WORKSPACE"));
  fputs(lines->str, outputs->annotations);
  return status;
}

Status outputs_give_up(Outputs *outputs, const Problem *problem) {
  return outputs_write(outputs, outputs_refuse(outputs, problem));
}

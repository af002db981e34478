#include "sim/cli/outputs.h"

#include "sim/cli/arguments.h"
#include "sim/report/ci/github.h"
#include "sim/report/ci/junit.h"
#include "sim/report/html/coverage_page.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

static const char *const OPTION_NAMES[OUTPUT_COUNT] = {"--junit", "--html", "--lcov"};

void output_paths_clear(OutputPaths *paths) {
  for (OutputKind kind = 0; kind < OUTPUT_COUNT; kind++) g_free(paths->of[kind]);
}

bool output_paths_need_coverage(const OutputPaths *paths) {
  return paths->of[OUTPUT_HTML] || paths->of[OUTPUT_LCOV];
}

static bool cannot_write(const char *path, Problem *problem) {
  return problem_set_at(problem, path, 0, 0, "cannot write the file: %s", g_strerror(errno));
}

/* `riffle run --html a.lua b.lua` must not cost the user a.lua. */
static bool looks_like_input(const char *path) {
  return g_file_test(path, G_FILE_TEST_EXISTS) &&
         (g_str_has_suffix(path, ".lua") || g_str_has_suffix(path, ".rules") ||
          g_str_has_suffix(path, ".json"));
}

static bool are_one_file(FILE *first, FILE *second) {
  struct stat a;
  struct stat b;
  return fstat(fileno(first), &a) == 0 && fstat(fileno(second), &b) == 0 && S_ISREG(a.st_mode) &&
         a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static bool open_file(Outputs *outputs, OutputKind kind, Problem *problem) {
  const char *path = outputs->paths->of[kind];
  if (looks_like_input(path))
    return problem_set_at(problem, path, 0, 0,
                          "%s would overwrite this file; put the report's name after the option",
                          OPTION_NAMES[kind]);
  outputs->files[kind] = fopen(path, "wbe");
  if (!outputs->files[kind]) return cannot_write(path, problem);
  for (OutputKind other = 0; other < kind; other++) {
    if (outputs->files[other] && are_one_file(outputs->files[other], outputs->files[kind]))
      return problem_set_at(problem, path, 0, 0, "%s and %s each need a file of their own",
                            OPTION_NAMES[other], OPTION_NAMES[kind]);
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
    if (paths->of[kind]) open_file(outputs, kind, problem);
  }
  return !problem->message;
}

void outputs_clear(Outputs *outputs) {
  for (OutputKind kind = 0; kind < OUTPUT_COUNT; kind++) {
    if (outputs->files[kind]) fclose(outputs->files[kind]);
  }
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

Status outputs_write(Outputs *outputs, Status status) {
  fflush(stdout);
  if (outputs->page) page_add_coverage(outputs->page, outputs->coverage);
  for (OutputKind kind = OUTPUT_COUNT; kind-- > 0;) {
    if (!outputs->files[kind]) continue;
    g_autofree char *content = content_new(outputs, kind, status);
    bool written = fputs(content, outputs->files[kind]) >= 0;
    if (fclose(g_steal_pointer(&outputs->files[kind])) == 0 && written) continue;
    g_auto(Problem) problem = {0};
    cannot_write(outputs->paths->of[kind], &problem);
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

#include "rules/suite/suite_run.h"

#include "rules/lint/diagnostics.h"
#include "rules/suite/suite.h"
#include "sim/base/file.h"

#include <string.h>

typedef struct Runner {
  SuiteRun *run;
  const SuiteOptions *options;
  GArray *results;
} Runner;

static const char *keep(const Runner *runner, const char *text) {
  return arena_copy(runner->run->arena, text, strlen(text));
}

static const Ruleset *rules_for(const Runner *runner, const Suite *suite, SuiteResult *result) {
  const char *file = runner->options->rules_file ? runner->options->rules_file : suite->rules_file;
  if (!file) {
    problem_set_at(&result->problem, suite->file, 1, 0,
                   "\"rules\" is missing; name a rules file there, or with --rules");
    return NULL;
  }
  Ruleset *ruleset = g_hash_table_lookup(runner->run->rulesets, file);
  if (ruleset) return ruleset;
  g_autoptr(GString) excerpt = g_string_new(NULL);
  ruleset = diagnostics_load(file, &result->problem, excerpt);
  if (ruleset) g_hash_table_insert(runner->run->rulesets, (void *)ruleset->file, ruleset);
  if (excerpt->len) result->excerpt = keep(runner, excerpt->str);
  return ruleset;
}

static CaseResult run_case(const Runner *runner, const Suite *suite, const SuiteCase *request,
                           const Ruleset *ruleset) {
  CaseResult result = {keep(runner, request->name), request->line, request->expect,
                       .actual =
                           suite_judge(suite, request, ruleset, runner->options->coverage, NULL)};
  if (runner->options->explain_all || result.actual != result.expect) {
    g_autoptr(GString) explanation = g_string_new(NULL);
    suite_judge(suite, request, ruleset, NULL, explanation);
    result.explanation = keep(runner, explanation->str);
  }
  return result;
}

static void run_file(const Runner *runner, const char *file, bool may_skip) {
  SuiteResult result = {.file = keep(runner, file)};
  g_autoptr(GString) text = file_read_new(file, SUITE_MAX_BYTES, &result.problem);
  g_autoptr(Suite) suite = text ? suite_parse(file, text->str, text->len, &result.problem) : NULL;
  if (text && !suite && may_skip && suite_is_other_json(text->str, text->len)) {
    problem_clear(&result.problem);
    return;
  }
  if (suite) result.ruleset = rules_for(runner, suite, &result);
  if (suite && result.ruleset) {
    result.case_count = suite->case_count;
    result.cases = ARENA_NEW(runner->run->arena, CaseResult, suite->case_count);
    for (size_t i = 0; i < suite->case_count; i++)
      result.cases[i] = run_case(runner, suite, &suite->cases[i], result.ruleset);
  }
  g_array_append_val(runner->results, result);
}

static void add_failure(const Runner *runner, const char *path, const char *cause) {
  SuiteResult result = {.file = keep(runner, path)};
  problem_set_at(&result.problem, path, 0, 0, "%s", cause);
  g_array_append_val(runner->results, result);
}

static int compare_paths(const void *a, const void *b) {
  return strcmp(*(char *const *)a, *(char *const *)b);
}

static void run_folder(const Runner *runner, const char *folder) {
  g_autoptr(GError) error = NULL;
  g_autoptr(GDir) entries = g_dir_open(folder, 0, &error);
  if (!entries) add_failure(runner, folder, error->message);
  g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
  for (const char *name; entries && (name = g_dir_read_name(entries));) {
    if (*name != '.' && strcmp(name, "node_modules") != 0)
      g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
  }
  g_ptr_array_sort(paths, compare_paths);
  for (size_t i = 0; i < paths->len; i++) {
    const char *path = paths->pdata[i];
    if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
      if (!g_file_test(path, G_FILE_TEST_IS_SYMLINK)) run_folder(runner, path);
    } else if (g_str_has_suffix(path, ".json")) {
      run_file(runner, path, true);
    }
  }
}

SuiteRun *suite_run_new(const char *const *paths, const SuiteOptions *options) {
  SuiteRun *run = g_new0(SuiteRun, 1);
  run->arena = arena_new();
  run->rulesets =
      g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)ruleset_free);
  const Runner runner = {run, options, g_array_new(FALSE, FALSE, sizeof(SuiteResult))};
  for (; *paths; paths++) {
    size_t before = runner.results->len;
    if (g_file_test(*paths, G_FILE_TEST_IS_DIR))
      run_folder(&runner, *paths);
    else
      run_file(&runner, *paths, false);
    if (runner.results->len == before) add_failure(&runner, *paths, "this folder holds no suite");
  }
  run->suite_count = runner.results->len;
  run->suites = (SuiteResult *)g_array_free(runner.results, FALSE);
  return run;
}

void suite_run_free(SuiteRun *run) {
  for (size_t i = 0; i < run->suite_count; i++) problem_clear(&run->suites[i].problem);
  g_free(run->suites);
  g_hash_table_unref(run->rulesets);
  arena_free(run->arena);
  g_free(run);
}

Status case_result_status(const CaseResult *result) {
  if (result->actual == RULES_INCONCLUSIVE) return STATUS_INCONCLUSIVE;
  return result->actual == result->expect ? STATUS_PASS : STATUS_FAIL;
}

Status suite_run_status(const SuiteRun *run) {
  Status status = STATUS_PASS;
  for (const SuiteResult *suite = run->suites; suite < run->suites + run->suite_count; suite++) {
    if (suite->problem.message) return STATUS_ERROR;
    for (size_t i = 0; i < suite->case_count; i++)
      status = status_combine(status, case_result_status(&suite->cases[i]));
  }
  return status;
}

#include "rules/suite/suite_run.h"

#include "rules/lint/diagnostics.h"
#include "rules/suite/suite.h"
#include "sim/base/file.h"

#include <string.h>

/* A file to run, or a folder that could not be read. */
typedef struct Job {
  SuiteResult result;
  size_t operand; /* which of the paths it comes from */
  bool may_skip, skipped;
} Job;

typedef struct Runner {
  const SuiteOptions *options;
  GArray *jobs;
  int next_job;
  GMutex lock; /* of `rulesets` */
  GHashTable *rulesets;
} Runner;

static const char *keep(const SuiteResult *result, const char *text) {
  return arena_copy(result->arena, text, strlen(text));
}

static SuiteResult result_of(const char *file) {
  SuiteResult result = {.arena = arena_new()};
  result.file = keep(&result, file);
  return result;
}

static void result_clear(SuiteResult *result) {
  problem_clear(&result->problem);
  arena_free(result->arena);
}

/* The ruleset already loaded from this file, else `loaded`, which is taken and may be NULL. */
static const Ruleset *share_rules(Runner *runner, const char *file, Ruleset *loaded) {
  g_mutex_lock(&runner->lock);
  const Ruleset *known = g_hash_table_lookup(runner->rulesets, file);
  if (!known && loaded) g_hash_table_insert(runner->rulesets, (void *)loaded->file, loaded);
  g_mutex_unlock(&runner->lock);
  if (known) ruleset_free(loaded);
  return known ? known : loaded;
}

static const Ruleset *rules_for(Runner *runner, const Suite *suite, SuiteResult *result) {
  const char *file = runner->options->rules_file ? runner->options->rules_file : suite->rules_file;
  if (!file) {
    problem_set_at(&result->problem, suite->file, 1, 0,
                   "\"rules\" is missing; name a rules file there, or with --rules");
    return NULL;
  }
  const Ruleset *known = share_rules(runner, file, NULL);
  if (known) return known;
  if (file == suite->rules_file && !g_file_test(file, G_FILE_TEST_EXISTS)) {
    problem_set_at(&result->problem, suite->file, suite->rules_position.line,
                   suite->rules_position.column, "there is no rules file '%s'", file);
    return NULL;
  }
  g_autoptr(GString) excerpt = g_string_new(NULL);
  Ruleset *loaded = diagnostics_load(file, &result->problem, excerpt);
  result->excerpt = excerpt->len ? keep(result, excerpt->str) : NULL;
  if (!loaded) return NULL;
  if (diagnostics_require_firestore(loaded, &result->problem))
    return share_rules(runner, file, loaded);
  ruleset_free(loaded);
  return NULL;
}

static void run_cases(const SuiteOptions *options, const Suite *suite, SuiteResult *result) {
  result->case_count = suite->case_count;
  result->cases = ARENA_NEW(result->arena, CaseResult, suite->case_count);
  for (size_t i = 0; i < suite->case_count; i++) {
    const SuiteCase *request = &suite->cases[i];
    CaseResult *each = &result->cases[i];
    *each = (CaseResult){keep(result, request->name), request->line, .expect = request->expect};
    each->actual = suite_judge(suite, request, result->ruleset, options->coverage, NULL);
    if (each->actual == each->expect && !options->explain_all) continue;
    g_autoptr(GString) explanation = g_string_new(NULL);
    suite_judge(suite, request, result->ruleset, NULL, explanation);
    each->explanation = keep(result, explanation->str);
  }
}

static void run_job(Runner *runner, Job *job) {
  SuiteResult *result = &job->result;
  g_autoptr(GString) text = file_read_new(result->file, SUITE_MAX_BYTES, &result->problem);
  if (!text) return;
  g_autoptr(Suite) suite = suite_parse(result->file, text->str, text->len, &result->problem);
  if (!suite) {
    job->skipped = job->may_skip && suite_is_other_json(text->str, text->len);
    return;
  }
  if (job->may_skip && !g_str_has_suffix(result->file, ".json")) {
    problem_set_at(&result->problem, result->file, 1, 0,
                   "skipped: this is a suite, but its name does not end in .json");
    return;
  }
  result->ruleset = rules_for(runner, suite, result);
  if (result->ruleset) run_cases(runner->options, suite, result);
}

static void *work(void *context) {
  Runner *runner = context;
  for (;;) {
    guint index = (guint)g_atomic_int_add(&runner->next_job, 1);
    if (index >= runner->jobs->len) return NULL;
    run_job(runner, &g_array_index(runner->jobs, Job, index));
  }
}

static void run_jobs(Runner *runner) {
  guint workers = runner->options->coverage ? 1 : MIN(g_get_num_processors(), runner->jobs->len);
  g_autoptr(GPtrArray) threads = g_ptr_array_new();
  for (guint i = 1; i < workers; i++) g_ptr_array_add(threads, g_thread_new(NULL, work, runner));
  work(runner);
  for (guint i = 0; i < threads->len; i++) g_thread_join(threads->pdata[i]);
}

static Job *add_job(GArray *jobs, const char *file, size_t operand) {
  g_array_append_vals(jobs, &(Job){result_of(file), .operand = operand}, 1);
  return &g_array_index(jobs, Job, jobs->len - 1);
}

static int compare_paths(const void *a, const void *b) {
  return strcmp(*(char *const *)a, *(char *const *)b);
}

static void add_folder(GArray *jobs, const char *folder, size_t operand) {
  g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
  if (!entries) add_job(jobs, folder, operand); /* which will fail, and say why */
  g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
  for (const char *name; entries && (name = g_dir_read_name(entries));) {
    if (*name != '.' && strcmp(name, "node_modules") != 0)
      g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
  }
  g_ptr_array_sort(paths, compare_paths);
  for (size_t i = 0; i < paths->len; i++) {
    const char *path = paths->pdata[i];
    const char *ending = strrchr(path, '.');
    if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
      if (!g_file_test(path, G_FILE_TEST_IS_SYMLINK)) add_folder(jobs, path, operand);
    } else if (ending && g_ascii_strcasecmp(ending, ".json") == 0) {
      add_job(jobs, path, operand)->may_skip = true;
    }
  }
}

static GArray *results_new(GArray *jobs, const char *const *paths) {
  GArray *results = g_array_new(FALSE, FALSE, sizeof(SuiteResult));
  for (size_t operand = 0, i = 0; paths[operand]; operand++) {
    size_t before = results->len;
    for (; i < jobs->len && g_array_index(jobs, Job, i).operand == operand; i++) {
      Job *job = &g_array_index(jobs, Job, i);
      if (job->skipped)
        result_clear(&job->result);
      else
        g_array_append_val(results, job->result);
    }
    if (results->len > before) continue;
    SuiteResult empty = result_of(paths[operand]);
    problem_set_at(&empty.problem, empty.file, 0, 0, "this folder holds no suite");
    g_array_append_val(results, empty);
  }
  return results;
}

SuiteRun *suite_run_new(const char *const *paths, const SuiteOptions *options) {
  g_autoptr(GArray) jobs = g_array_new(FALSE, FALSE, sizeof(Job));
  for (size_t i = 0; paths[i]; i++) {
    if (g_file_test(paths[i], G_FILE_TEST_IS_DIR))
      add_folder(jobs, paths[i], i);
    else
      add_job(jobs, paths[i], i);
  }
  SuiteRun *run = g_new(SuiteRun, 1);
  run->rulesets =
      g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)ruleset_free);
  Runner runner = {options, jobs, .rulesets = run->rulesets};
  g_mutex_init(&runner.lock);
  run_jobs(&runner);
  g_mutex_clear(&runner.lock);
  GArray *results = results_new(jobs, paths);
  run->suite_count = results->len;
  run->suites = (SuiteResult *)g_array_free(results, FALSE);
  return run;
}

void suite_run_free(SuiteRun *run) {
  for (size_t i = 0; i < run->suite_count; i++) result_clear(&run->suites[i]);
  g_free(run->suites);
  g_hash_table_unref(run->rulesets);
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

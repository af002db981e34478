/* `riffle run`: finds the scenarios, has each one searched, and reports. */
#include "sim/cli/command_run.h"

#include "sim/base/file.h"
#include "sim/cli/arguments.h"
#include "sim/cli/commands.h"
#include "sim/cli/skipped_files.h"
#include "sim/report/abridged.h"
#include "sim/report/ci/run_results.h"
#include "sim/report/html/run_page.h"
#include "sim/report/run_text.h"
#include "sim/search/semantics/schedule.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef struct Session {
  RunOptions options;
  const Servers *servers;
  GPtrArray *texts;  /* the work items' files and names */
  GArray *scenarios; /* of WorkItem */
  GHashTable *settings_read;
  GHashTable *filters_met;
  GPtrArray *idle_files; /* those that load, and declare nothing */
  GHashTable *modules;   /* the files that others require */
  Outputs *outputs;
  json_t *reports;
  TextStyle style;
  Status status;
} Session;

static void refuse(Session *session, Problem *problem) {
  session->status = outputs_refuse(session->outputs, problem);
  problem_clear(problem);
}

static void print_and_free(GString *text, FILE *stream) {
  fputs(text->str, stream);
  fflush(stream);
  g_string_free(text, TRUE);
}

static void add_replay_commands(const Session *session, const WorkItem *item, json_t *report) {
  size_t index = 0;
  json_t *violation = NULL;
  json_array_foreach(json_object_get(report, "violations"), index, violation) {
    const char *schedule = json_text(violation, "schedule");
    if (!*schedule) continue;
    g_autofree char *command =
        run_options_new_replay_command(&session->options, item->file, item->name, schedule);
    json_object_set_new(violation, "command", text_to_new_json(command));
  }
}

static void add_report(Session *session, const WorkItem *item) {
  json_t *report =
      item->reply ? json_incref(json_object_get(item->reply, "report"))
                  : search_new_halted_report(item->name, item->file, item->status, &item->problem);
  if (!report) return;
  if (!item->name) json_object_set_new(report, "name", text_to_new_json(item->file));
  json_object_set_new(report, "line", json_integer(item->line));
  add_replay_commands(session, item, report);
  json_array_append_new(session->reports, report);
  session->status = status_combine(session->status, report_status(report));
  g_autoptr(json_t) shown = abridged_report_new(report);
  if (!session->options.json) print_and_free(run_text_new_scenario(shown, session->style), stdout);
  print_and_free(run_text_new_diagnostic(shown), stderr);
}

static bool is_selected(Session *session, const char *name) {
  bool selected = !session->options.filters;
  for (GStrv filter = session->options.filters; filter && *filter; filter++) {
    if (!strstr(name, *filter)) continue;
    selected = true;
    g_hash_table_add(session->filters_met, *filter);
  }
  return selected;
}

static void add_scenarios(Session *session, const WorkItem *listing) {
  const json_t *scenarios = json_object_get(listing->reply, "scenarios");
  size_t index = 0;
  json_t *scenario = NULL;
  json_array_foreach(scenarios, index, scenario) {
    gsize length = 0;
    g_autofree guchar *bytes = g_base64_decode(json_text(scenario, "name"), &length);
    char *name = g_strndup(length ? (char *)bytes : "", length);
    g_ptr_array_add(session->texts, name);
    WorkItem item = {.file = listing->file,
                     .name = name,
                     .line = (int)json_integer_value(json_object_get(scenario, "line"))};
    if (is_selected(session, name)) g_array_append_val(session->scenarios, item);
  }
  if (!scenarios || json_array_size(scenarios)) return;
  /* Where several files are named, one that declares nothing may be a module of the others. */
  if (session->options.paths[1] || strcmp(listing->file, session->options.paths[0]) != 0) {
    g_ptr_array_add(session->idle_files, (void *)listing->file);
  } else {
    Problem problem = {0};
    problem_set_at(&problem, listing->file, 1, 0,
                   "no scenario: the file never calls riffle.scenario");
    refuse(session, &problem);
  }
}

static void *load(void *context, const WorkItem *item, SearchControl *control) {
  const Session *session = context;
  return worker_new(&session->options, session->servers, item->file, control);
}

static json_t *work(void *worker, const WorkItem *item, SearchControl *control) {
  return worker_new_reply(worker, item, control);
}

static void unload(void *worker) {
  worker_free(worker);
}

static void add_texts(GHashTable *set, const json_t *list) {
  for (size_t i = 0; i < json_array_size(list); i++)
    g_hash_table_add(set, g_strdup(json_string_value(json_array_get(list, i))));
}

static void discard(WorkItem *item) {
  json_decref(g_steal_pointer(&item->reply));
  problem_clear(&item->problem);
}

static void note_modules(void *context, WorkItem *listing) {
  if (json_object_get(listing->reply, "scenarios"))
    add_texts(((Session *)context)->modules, json_object_get(listing->reply, "modules"));
}

static void finish(void *context, WorkItem *item) {
  Session *session = context;
  add_scenarios(session, item);
  add_report(session, item);
  add_texts(session->settings_read, json_object_get(item->reply, "read"));
  add_texts(session->modules, json_object_get(item->reply, "modules"));
  if (session->outputs->coverage)
    rules_coverage_merge_lcov(session->outputs->coverage, json_text(item->reply, "lcov"));
  discard(item);
}

/* A module need not load on its own: its `require`s start from the folder of its user. */
static void finish_listing(Session *session, WorkItem *listing) {
  g_autofree char *identity = file_identity_new(listing->file);
  if (!json_object_get(listing->reply, "scenarios") &&
      g_hash_table_contains(session->modules, identity))
    discard(listing);
  else
    finish(session, listing);
}

static void run_items(Session *session, GArray *items, void (*after)(void *, WorkItem *)) {
  Supervision supervision = {&session->options.limits, load, work, unload, after, session};
  supervise(&supervision, (WorkItem *)items->data, items->len);
}

static void report_unmet_filters(Session *session) {
  for (GStrv filter = session->options.filters; filter && *filter; filter++) {
    if (g_hash_table_contains(session->filters_met, *filter)) continue;
    g_auto(Problem) problem = {0};
    problem_set_at(&problem, session->options.paths[0], 0, 0,
                   "no scenario found whose name contains '%s'", *filter);
    if (session->scenarios->len)
      arguments_warn(problem.file, problem.message);
    else
      refuse(session, &problem);
  }
}

static void report_skipped(Session *session, const char *file, SkipCause cause) {
  Problem problem = {0};
  const char *message = skipped_file_message(file, cause);
  if (message && cause != SKIP_CAPITALS) {
    arguments_warn(file, message);
  } else if (message) {
    problem_set_at(&problem, file, 1, 0, "%s", message);
    refuse(session, &problem);
  }
}

static void find_files(Session *session, const char *path) {
  g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
  Problem problem = {0};
  if (!file_find(path, "", files, &problem)) refuse(session, &problem);
  for (guint i = 0; i < files->len; i++) {
    const char *file = files->pdata[i];
    if (g_str_has_suffix(file, ".lua") || strcmp(file, path) == 0)
      g_ptr_array_add(session->texts, g_strdup(file));
    else if (!g_strv_contains((const char *const *)session->options.paths, file))
      report_skipped(session, file, skip_cause_of_name(file));
  }
}

/* This comes last, since an actor may be the first to require a module. */
static void report_idle_files(Session *session) {
  for (guint i = 0; i < session->idle_files->len; i++) {
    g_autofree char *identity = file_identity_new(session->idle_files->pdata[i]);
    if (!g_hash_table_contains(session->modules, identity))
      report_skipped(session, session->idle_files->pdata[i], SKIP_DECLARES_NOTHING);
  }
}

static void list_scenarios(Session *session) {
  for (GStrv path = session->options.paths; *path; path++) {
    if (session->options.race.words)
      g_ptr_array_add(session->texts, g_strdup(*path));
    else
      find_files(session, *path);
  }
  g_autoptr(GArray) listings = g_array_new(FALSE, FALSE, sizeof(WorkItem));
  for (guint i = 0; i < session->texts->len; i++)
    g_array_append_vals(listings, &(WorkItem){.file = session->texts->pdata[i], .line = 1}, 1);
  run_items(session, listings, note_modules);
  for (guint i = 0; i < listings->len; i++)
    finish_listing(session, &g_array_index(listings, WorkItem, i));
  if (session->status == STATUS_PASS) report_unmet_filters(session);
  if (session->scenarios->len || session->status != STATUS_PASS) return;
  Problem problem = {0};
  problem_set_at(&problem, session->options.paths[0], 0, 0, "no scenario found");
  refuse(session, &problem);
}

/* A schedule says which scenario it is for, since no --filter tells "tap" from "tap twice". */
static void select_replayed(Session *session) {
  GArray *scenarios = session->scenarios;
  if (scenarios->len < 2) return;
  for (guint i = scenarios->len; i-- > 0;) {
    if (!schedule_is_for(session->options.replay, g_array_index(scenarios, WorkItem, i).name))
      g_array_remove_index(scenarios, i);
  }
  if (scenarios->len == 1) return;
  Problem problem = {0};
  problem_set_at(&problem, session->options.paths[0], 0, 0,
                 "the schedule fits %s of these scenarios; choose one by its file and --filter",
                 scenarios->len ? "several" : "none");
  refuse(session, &problem);
  g_array_set_size(scenarios, 0);
}

static void select_shard(Session *session) {
  GArray *scenarios = session->scenarios;
  guint kept = 0;
  for (uint64_t i = session->options.shard; i < scenarios->len; i += session->options.shards)
    g_array_index(scenarios, WorkItem, kept++) = g_array_index(scenarios, WorkItem, i);
  g_array_set_size(scenarios, kept);
}

/* A shard, a replay and a search that was cut short cannot know what the rest would read. */
static void check_settings(Session *session) {
  if (session->options.shards > 1 || session->options.replay || session->status >= STATUS_ERROR)
    return;
  for (GStrv setting = session->options.settings; setting && *setting; setting++) {
    g_autofree char *key = g_strndup(*setting, strcspn(*setting, "="));
    if (g_hash_table_contains(session->settings_read, key)) continue;
    g_autofree const char **known =
        (const char **)g_hash_table_get_keys_as_array(session->settings_read, NULL);
    Problem problem = {0};
    problem_unknown(&problem, "--set key (nothing reads it)", key, known);
    problem_locate(&problem, session->options.paths[0], 0);
    refuse(session, &problem);
  }
}

static void write_reports(Session *session) {
  const RunOptions *options = &session->options;
  g_autoptr(json_t) document = json_pack("{si sO}", "version", 1, "scenarios", session->reports);
  if (options->json) {
    json_dumpf(document, stdout, JSON_INDENT(2));
    putchar('\n');
  } else if (json_array_size(session->reports) || session->status == STATUS_PASS) {
    print_and_free(run_text_new_summary(session->reports, session->style), stdout);
  }
  Outputs *outputs = session->outputs;
  g_autoptr(json_t) shown = abridged_report_new(session->reports);
  for (size_t i = 0; outputs->results && i < json_array_size(shown); i++)
    results_add_scenario(outputs->results, json_array_get(shown, i));
  if (outputs->page) page_add_scenarios(outputs->page, shown);
  outputs->inconclusive_allowed = options->allow_inconclusive && !supervisor_was_interrupted();
  session->status = outputs_write(outputs, session->status);
}

Status command_run_with(int argc, char **argv, const Servers *servers) {
  g_auto(RunOptions) options = {0};
  g_auto(Problem) problem = {0};
  if (!run_options_parse(&options, argc, argv, &problem)) return arguments_refuse(&problem);
  g_auto(Outputs) outputs = {0};
  if (!outputs_open(&outputs, &options.reports, options.json, &problem))
    return outputs_give_up(&outputs, &problem);
  g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GArray) scenarios = g_array_new(FALSE, FALSE, sizeof(WorkItem));
  g_autoptr(GHashTable) read = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr(GHashTable) modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr(GHashTable) met = g_hash_table_new(NULL, NULL);
  g_autoptr(GPtrArray) idle = g_ptr_array_new();
  g_autoptr(json_t) reports = json_array();
  TextStyle style = {.colour = wants_colour(STDOUT_FILENO), .width = output_width(STDOUT_FILENO)};
  Session session = {options, servers, texts,    scenarios, read,  met,
                     idle,    modules, &outputs, reports,   style, STATUS_PASS};
  list_scenarios(&session);
  if (options.replay) select_replayed(&session);
  select_shard(&session);
  session.style.expected_in_full = options.verbose || scenarios->len == 1;
  run_items(&session, scenarios, finish);
  check_settings(&session);
  report_idle_files(&session);
  write_reports(&session);
  bool allowed = session.status == STATUS_INCONCLUSIVE && outputs.inconclusive_allowed;
  return allowed ? STATUS_PASS : session.status;
}

Status command_run(int argc, char **argv) {
  return command_run_with(argc, argv, NULL);
}

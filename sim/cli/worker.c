#include "sim/cli/worker.h"

#include "sim/actors/lua/host.h"
#include "sim/base/pool.h"
#include "sim/search/semantics/schedule.h"

#include <signal.h>
#include <string.h>
#include <time.h>

struct ScenarioWorker {
  const RunOptions *options;
  const Servers *servers;
  riffle_pool *pool;
  Host *host;
  const Declaration *declaration;
  RulesCoverage *coverage;
  Store *server; /* for the whole of a search, so that its schema is loaded once */
};

/* A signal handler has nowhere else to look. */
static Host *volatile nudged_host;

static void nudge(G_GNUC_UNUSED int number) {
  if (nudged_host) host_interrupt(nudged_host);
}

static PostgresOptions postgres_options(const ScenarioWorker *worker, StoreShortcuts shortcuts) {
  int chosen = worker->options->isolation;
  const Declaration *declaration = worker->declaration;
  return (PostgresOptions){.isolation = (Isolation)(chosen >= 0 ? chosen : declaration->isolation),
                           .row_granularity = declaration->granularity == GRANULARITY_ROW,
                           .assume = declaration->scenario.assume,
                           .shortcuts = shortcuts};
}

static FirestoreOptions firestore_options(const ScenarioWorker *worker, StoreShortcuts shortcuts) {
  const Routines *triggers = &worker->declaration->scenario.routines[TASK_TRIGGER];
  const char **patterns = ARENA_NEW(pool_arena(worker->pool), const char *, triggers->count);
  for (size_t i = 0; i < triggers->count; i++) patterns[i] = triggers->items[i].name;
  return (FirestoreOptions){.optimistic = worker->declaration->optimistic,
                            .impatient =
                                !(worker->declaration->scenario.assume & ASSUME_PATIENT_LOCKS),
                            .rules_path = worker->declaration->rules_path,
                            .coverage = worker->coverage,
                            .triggers = patterns,
                            .trigger_count = triggers->count,
                            .shortcuts = shortcuts};
}

static Store *open_model(void *context, StoreShortcuts shortcuts, Problem *problem) {
  const ScenarioWorker *worker = context;
  if (worker->declaration->store == RIFFLE_POSTGRES) {
    PostgresOptions options = postgres_options(worker, shortcuts);
    return postgres_new(worker->pool, &options);
  }
  FirestoreOptions options = firestore_options(worker, shortcuts);
  return firestore_new(worker->pool, &options, problem);
}

static Store *open_server(void *context, Problem *problem) {
  ScenarioWorker *worker = context;
  if (worker->server) return worker->server;
  const char *url = worker->options->server;
  bool is_postgres = g_str_has_prefix(url, "postgresql://") || g_str_has_prefix(url, "postgres://");
  if (worker->declaration->store == RIFFLE_POSTGRES && is_postgres) {
    PostgresOptions options = postgres_options(worker, (StoreShortcuts){0});
    worker->server = worker->servers->postgres(worker->pool, url, &options, problem);
    if (worker->server) worker->server->kept = true;
    return worker->server;
  }
  if (worker->declaration->store == RIFFLE_FIRESTORE && g_str_has_prefix(url, "firestore://")) {
    FirestoreOptions options = firestore_options(worker, (StoreShortcuts){0});
    return worker->servers->firestore(worker->pool, url, &options, problem);
  }
  problem_set(problem, "for this scenario's store, --on takes a URL that starts with %s",
              worker->declaration->store == RIFFLE_POSTGRES ? "postgresql://" : "firestore://");
  return NULL;
}

static json_t *list_scenarios(const GPtrArray *declarations) {
  json_t *list = json_array();
  for (guint i = 0; i < declarations->len; i++) {
    const Scenario *scenario = &((const Declaration *)declarations->pdata[i])->scenario;
    g_autofree char *name = g_base64_encode((const guchar *)scenario->name, strlen(scenario->name));
    json_array_append_new(list, json_pack("{ss si}", "name", name, "line", scenario->line));
  }
  return list;
}

/* Completes a declaration from the command line. A schedule of format 1 brings its own defaults. */
static void apply_defaults(Declaration *declaration, const RunOptions *options) {
  const bool narrow = options->replay && schedule_is_format_1(options->replay);
  Scenario *scenario = &declaration->scenario;
  scenario->format_1 = narrow;
  scenario->reversed_ids = options->replay && schedule_reverses_ids(options->replay);
  /* PostgreSQL's timeouts did fire under those defaults. */
  const unsigned explored = declaration->store == RIFFLE_POSTGRES ? ASSUME_PATIENT_LOCKS : 0;
  scenario->assume |= narrow ? ASSUME_ALL & ~explored : options->assume;
  if (declaration->granularity == GRANULARITY_DEFAULT)
    declaration->granularity = narrow ? GRANULARITY_STATEMENT : GRANULARITY_ROW;
  if (!declaration->states_redeliveries && scenario->routines[TASK_TRIGGER].count && !narrow)
    scenario->faults[FAULT_REDELIVERY] = 1;
}

static void search_named(ScenarioWorker *worker, const WorkItem *item, SearchControl *control,
                         json_t *reply) {
  Declaration *declaration = host_find(worker->host, item->name);
  if (declaration) apply_defaults(declaration, worker->options);
  worker->declaration = declaration;
  if (!worker->declaration) {
    control_halt(control, STATUS_ERROR, item->file, item->line,
                 "the file is not deterministic: loaded again, it does not declare this scenario");
    return;
  }
  g_autoptr(RulesCoverage) coverage =
      output_paths_need_coverage(&worker->options->reports) ? rules_coverage_new() : NULL;
  worker->coverage = coverage;
  SearchRequest wanted = {
      .scenario = &worker->declaration->scenario,
      .program = host_program(worker->host, worker->declaration),
      .pool = worker->pool,
      .control = control,
      .stores = {open_model, worker->options->server ? open_server : NULL, worker},
      .options = worker->options->search};
  json_object_set_new(reply, "report", search_to_new_report(&wanted));
  host_end_processes(worker->host);
  if (worker->server) worker->server->methods->free(worker->server);
  worker->server = NULL;
  g_autofree char *lcov = coverage ? rules_coverage_to_new_lcov(coverage) : NULL;
  json_object_set_new(reply, "lcov", text_to_new_json(lcov));
}

static json_t *list_keys(GHashTable *set) {
  json_t *list = json_array();
  g_autoptr(GList) keys = g_hash_table_get_keys(set);
  for (const GList *key = keys; key; key = key->next)
    json_array_append_new(list, text_to_new_json(key->data));
  return list;
}

ScenarioWorker *worker_new(const RunOptions *options, const Servers *servers, const char *file,
                           SearchControl *control) {
  /* os.date and os.time then read the same everywhere. */
  g_setenv("TZ", "UTC0", TRUE);
  ScenarioWorker *worker = g_new(ScenarioWorker, 1);
  *worker = (ScenarioWorker){.options = options, .servers = servers, .pool = riffle_pool_new()};
  worker->host = nudged_host =
      host_new(worker->pool, control, (const char *const *)options->settings);
  sigaction(SUPERVISOR_NUDGE, &(struct sigaction){.sa_handler = nudge, .sa_flags = SA_RESTART},
            NULL);
  host_load(worker->host, file,
            options->race.words ? race_options_to_value(&options->race, worker->pool) : NULL);
  return worker;
}

void worker_free(ScenarioWorker *worker) {
  nudged_host = NULL;
  host_free(worker->host);
  riffle_pool_free(worker->pool);
  g_free(worker);
}

json_t *worker_new_reply(ScenarioWorker *worker, const WorkItem *item, SearchControl *control) {
  const Host *host = worker->host;
  json_t *reply = json_object();
  if (!control->halt && item->name) search_named(worker, item, control, reply);
  if (!control->halt && !item->name)
    json_object_set_new(reply, "scenarios", list_scenarios(host_declarations(host)));
  else if (!worker->declaration)
    json_object_set_new(
        reply, "report",
        search_new_halted_report(item->name, item->file, control->halt, &control->problem));
  json_object_set_new(reply, "read", list_keys(host_settings_read(host)));
  json_object_set_new(reply, "modules", list_keys(host_modules(host)));
  return reply;
}

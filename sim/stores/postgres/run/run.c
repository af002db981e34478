#include "sim/stores/postgres/run/run.h"

#include "sim/base/pool.h"
#include "sim/stores/postgres/engine/rows.h"
#include "sim/stores/postgres/run/routines.h"
#include "sim/stores/postgres/run/source.h"
#include "sim/stores/postgres/run/stream.h"
#include "sim/stores/postgres/run/trace.h"

/* A command that looks up more depends on whole tables, which keeps its trace short. */
enum { MAX_PROBES = 64 };

Runner *runner_new(riffle_pool *pool) {
  Runner *runner = g_new0(Runner, 1);
  runner->pool = pool;
  int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX;
  if (sqlite3_open_v2(":memory:", &runner->db, flags, NULL) != SQLITE_OK) g_error("out of memory");
  runner->bridge = bridge_new(pool, runner->db, STORE_ROUTINES, runner);
  runner->sources = g_hash_table_new(NULL, NULL);
  runner->rules = g_hash_table_new(NULL, NULL);
  sources_install(runner);
  return runner;
}

static gboolean discard_rules(G_GNUC_UNUSED void *table, void *rules, void *runner) {
  runner_discard(runner, ((TableRules *)rules)->plan);
  return true;
}

void runner_free(Runner *runner) {
  g_hash_table_foreach_remove(runner->rules, discard_rules, runner);
  g_hash_table_unref(runner->rules);
  g_hash_table_unref(runner->sources);
  sqlite3_close(runner->db);
  bridge_free(runner->bridge);
  g_free(runner);
}

Plan *runner_attach(Runner *runner, Plan *plan) {
  for (guint i = 0; plan && i < plan->sources->len; i++)
    source_register(runner, plan->sources->pdata[i]);
  return plan;
}

static void finalize(void *statement) {
  sqlite3_finalize(statement);
}

void runner_discard(Runner *runner, Plan *plan) {
  if (!plan) return;
  for (guint i = 0; i < plan->queries->len; i++)
    g_slist_free_full(((Query *)plan->queries->pdata[i])->idle_statements, finalize);
  for (guint i = 0; i < plan->sources->len; i++) source_unregister(runner, plan->sources->pdata[i]);
  plan_free(plan);
}

void runner_forget_tables(Runner *runner, World *world) {
  g_hash_table_foreach_remove(runner->rules, discard_rules, runner);
  lookups_forget(world->engine->lookups);
}

void run_open(Run *run, Runner *runner, World *world) {
  *run = (Run){.runner = runner,
               .pool = runner->pool,
               .world = world,
               .names = world_names(world),
               .scans = g_hash_table_new(NULL, NULL),
               .retired = g_hash_table_new(NULL, NULL),
               .fresh = g_hash_table_new(NULL, NULL),
               .buffered = g_ptr_array_new(),
               .duties = g_array_new(false, false, sizeof(Duty))};
  runner->run = run;
}

void run_close(Run *run) {
  buffers_forget(run);
  g_hash_table_unref(run->scans);
  g_hash_table_unref(run->retired);
  g_hash_table_unref(run->fresh);
  g_ptr_array_unref(run->buffered);
  g_array_unref(run->duties);
  run->runner->run = NULL;
}

const void *run_effect(Run *run, const Effect *effect) {
  if (run_failed(run)) return NULL;
  if (run->replay && run->replay->len > 0)
    return g_ptr_array_steal_index(run->replay, run->replay->len - 1);
  World *world = run->world;
  const void *answer = run->replay ? trace_extend(world, effect) : world_perform(world, effect);
  if (world->halt == HALT_NONE) return answer;
  if (world->halt == HALT_ERROR) run->error = world->error;
  return pgerror_raise(&run->error, "57014", "the statement is suspended");
}

void run_command(Run *run, unsigned flags) {
  RUN_EFFECT(run, effect_snapshot, .flags = flags);
  run->probes = 0;
  g_hash_table_remove_all(run->scans);
  g_hash_table_remove_all(run->retired);
  g_hash_table_remove_all(run->fresh);
}

bool run_read(Run *run, const Table *table, Probe probe, unsigned flags, GPtrArray *found) {
  g_ptr_array_set_size(found, 0);
  const Rows *rows = g_hash_table_lookup(run->scans, table);
  if (!rows && probe.kind != PROBE_ALL && run->probes++ < MAX_PROBES) {
    void *const *matches =
        RUN_EFFECT(run, probe.kind == PROBE_KEY ? effect_fetch : effect_match, .table = table,
                   .value = probe.key, .mode = (unsigned)probe.position, .flags = flags);
    for (size_t i = 0; matches && i < blob_size(matches) / sizeof *matches; i++)
      g_ptr_array_add(found, matches[i]);
    return matches;
  }
  if (!rows) rows = RUN_EFFECT(run, effect_scan, .table = table);
  if (!rows) return false;
  g_hash_table_insert(run->scans, (void *)table, (void *)rows);
  lookups_find(run->world->engine->lookups, table, rows, probe, found);
  return true;
}

PlanContext run_plan_context(Run *run) {
  Runner *runner = run->runner;
  return (PlanContext){run->pool, runner->bridge, run->names, &runner->source_count, &run->error};
}

const TableRules *run_rules(Run *run, const Table *table) {
  Runner *runner = run->runner;
  if (runner->catalog != run->names.catalog) runner_forget_tables(runner, run->world);
  runner->catalog = run->names.catalog;
  TableRules *rules = g_hash_table_lookup(runner->rules, table);
  if (rules || run_failed(run)) return run_failed(run) ? NULL : rules;
  PlanContext context = run_plan_context(run);
  rules = schema_rules_new(&context, table);
  if (!rules) return NULL;
  runner_attach(runner, rules->plan);
  g_hash_table_insert(runner->rules, (void *)table, rules);
  return rules;
}

const riffle_value *run_key(Run *run, Oid index, const Datum *datums, const PgType *const *types,
                            size_t count) {
  const riffle_value *parts[MAX_KEY_COLUMNS + 1] = {index};
  for (size_t i = 0; i < count; i++)
    parts[i + 1] = datums[i] ? datum_key(run->pool, types[i], datums[i]) : NULL;
  return riffle_list(run->pool, parts, count + 1);
}

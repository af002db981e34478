#include "sim/stores/postgres/exec/executor.h"

#include "sim/base/pool.h"
#include "sim/stores/postgres/engine/command.h"
#include "sim/stores/postgres/engine/rows.h"
#include "sim/stores/postgres/exec/command.h"
#include "sim/stores/postgres/exec/effect_log.h"
#include "sim/stores/postgres/exec/language.h"
#include "sim/stores/postgres/exec/partition.h"
#include "sim/stores/postgres/exec/routines.h"
#include "sim/stores/postgres/exec/source.h"
#include "sim/stores/postgres/exec/stream.h"

/* A command that looks up more depends on whole tables, which keeps its effect log short. */
enum { MAX_PROBES = 64 };

PgExecutor *pg_executor_new(riffle_pool *pool) {
  PgExecutor *executor = g_new0(PgExecutor, 1);
  executor->pool = pool;
  int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX;
  if (sqlite3_open_v2(":memory:", &executor->db, flags, NULL) != SQLITE_OK)
    g_error("out of memory");
  executor->bridge = bridge_new(pool, executor->db, STORE_ROUTINES, executor);
  executor->sources = g_hash_table_new(NULL, NULL);
  executor->rules = g_hash_table_new(NULL, NULL);
  executor->stale_plans = g_ptr_array_new();
  sources_install(executor);
  return executor;
}

static gboolean discard_rules(G_GNUC_UNUSED void *table, void *rules, void *context) {
  PgExecutor *executor = context;
  if (executor->exec && executor->exec->depth)
    g_ptr_array_add(executor->stale_plans, ((TableRules *)rules)->plan);
  else
    pg_executor_discard(executor, ((TableRules *)rules)->plan);
  return true;
}

void pg_executor_free(PgExecutor *executor) {
  g_hash_table_foreach_remove(executor->rules, discard_rules, executor);
  g_hash_table_unref(executor->rules);
  g_ptr_array_unref(executor->stale_plans);
  g_hash_table_unref(executor->sources);
  sqlite3_close(executor->db);
  bridge_free(executor->bridge);
  g_free(executor);
}

Plan *pg_executor_attach(PgExecutor *executor, Plan *plan) {
  for (guint i = 0; plan && i < plan->sources->len; i++)
    source_register(executor, plan->sources->pdata[i]);
  return plan;
}

static void finalize(void *statement) {
  sqlite3_finalize(statement);
}

void pg_executor_discard(PgExecutor *executor, Plan *plan) {
  if (!plan) return;
  for (guint i = 0; i < plan->queries->len; i++)
    g_slist_free_full(((PlanQuery *)plan->queries->pdata[i])->idle_statements, finalize);
  for (guint i = 0; i < plan->sources->len; i++)
    source_unregister(executor, plan->sources->pdata[i]);
  plan_free(plan);
}

void pg_executor_forget_tables(PgExecutor *executor, PgStep *step) {
  g_hash_table_foreach_remove(executor->rules, discard_rules, executor);
  lookups_forget(step->engine->lookups);
}

void exec_open(PgExec *exec, PgExecutor *executor, PgStep *step) {
  *exec = (PgExec){
      .executor = executor, .pool = executor->pool, .step = step, .names = step_names(step)};
  command_open(exec, &exec->first);
  executor->exec = exec;
  executor->work = 0;
}

void exec_close(PgExec *exec) {
  PgExecutor *executor = exec->executor;
  command_close(exec);
  g_clear_pointer(&exec->retirements, g_array_unref);
  g_clear_pointer(&exec->retired_at, g_hash_table_unref);
  while (executor->stale_plans->len)
    pg_executor_discard(executor, g_ptr_array_steal_index_fast(executor->stale_plans, 0));
  executor->exec = NULL;
}

const void *exec_effect(PgExec *exec, const Effect *effect) {
  if (exec_failed(exec)) return NULL;
  if (exec->depth) exec->executor->work += WORK_OF_EFFECT;
  const void *answer = effect_log_answer(exec, effect);
  const PgStep *step = exec->step;
  if (step->halt == HALT_NONE) return answer;
  if (step->halt == HALT_ERROR) exec->error = step->error;
  return pgerror_raise(&exec->error, "57014", "the statement is suspended");
}

void exec_refresh_names(PgExec *exec) {
  const Names *names = EXEC_EFFECT(exec, effect_names);
  if (names) exec->names = *names;
}

void exec_command(PgExec *exec, unsigned flags) {
  PgCommand *command = exec->command;
  if (command->outer && !command->snapshots) {
    EXEC_EFFECT(exec, effect_push_command);
    if (exec_failed(exec)) return;
    exec->pushes++;
  }
  command->snapshots++;
  EXEC_EFFECT(exec, effect_snapshot, .flags = flags);
  command->probes = 0;
  command->retirements = exec->retirements ? exec->retirements->len : 0;
  g_hash_table_remove_all(command->scans);
  g_hash_table_remove_all(command->retired);
  g_hash_table_remove_all(command->fresh);
}

static bool find_rows(PgExec *exec, const Table *table, Probe probe, unsigned flags,
                      GPtrArray *found) {
  g_ptr_array_set_size(found, 0);
  if (!object_is_supported(&table->object, &exec->error)) return false;
  if (table->partition_key) return partition_read(exec, table, probe, flags, found);
  const Rows *rows = g_hash_table_lookup(exec->command->scans, table);
  if (!rows && probe.kind != PROBE_ALL && exec->command->probes++ < MAX_PROBES) {
    void *const *matches =
        EXEC_EFFECT(exec, probe.kind == PROBE_KEY ? effect_fetch : effect_match, .table = table,
                    .value = probe.key, .mode = (unsigned)probe.position, .flags = flags);
    for (size_t i = 0; matches && i < blob_size(matches) / sizeof *matches; i++)
      g_ptr_array_add(found, matches[i]);
    return matches;
  }
  if (!rows)
    rows = EXEC_EFFECT(exec, effect_scan, .table = table, .flags = flags & EFFECT_MAY_STOP);
  if (!rows) return false;
  if (!(flags & EFFECT_MAY_STOP))
    g_hash_table_insert(exec->command->scans, (void *)table, (void *)rows);
  lookups_find(exec->step->engine->lookups, table, rows, probe, found);
  return true;
}

bool exec_read(PgExec *exec, const Table *table, Probe probe, unsigned flags, GPtrArray *found) {
  if (!find_rows(exec, table, probe, flags, found)) return false;
  /* Rows without a key come in the order of their content, which may be that of their times. */
  for (guint i = 1; i < found->len && !table_identity(table); i++)
    bridge_note_tie(exec->executor->bridge, ((const Row *)found->pdata[i - 1])->id,
                    ((const Row *)found->pdata[i])->id);
  return true;
}

PlanContext exec_plan_context(PgExec *exec) {
  PgExecutor *executor = exec->executor;
  return (PlanContext){exec->pool,   executor->bridge,
                       exec->names,  &executor->source_count,
                       &exec->error, .call_function = executor->language->call};
}

const TableRules *exec_rules(PgExec *exec, const Table *table) {
  PgExecutor *executor = exec->executor;
  if (executor->catalog != exec->names.catalog) pg_executor_forget_tables(executor, exec->step);
  executor->catalog = exec->names.catalog;
  TableRules *rules = g_hash_table_lookup(executor->rules, table);
  if (rules || exec_failed(exec)) return exec_failed(exec) ? NULL : rules;
  PlanContext context = exec_plan_context(exec);
  rules = schema_rules_new(&context, table);
  if (!rules) return NULL;
  pg_executor_attach(executor, rules->plan);
  g_hash_table_insert(executor->rules, (void *)table, rules);
  return rules;
}

const riffle_value *exec_key(PgExec *exec, Oid index, const Datum *datums,
                             const PgType *const *types, size_t count) {
  const riffle_value *parts[MAX_KEY_COLUMNS + 1] = {index};
  for (size_t i = 0; i < count; i++)
    parts[i + 1] = datums[i] ? bridge_key(exec->executor->bridge, types[i], datums[i]) : NULL;
  return riffle_list(exec->pool, parts, count + 1);
}

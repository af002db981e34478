#include "sim/stores/postgres/call/statement.h"

/* SQLite finds a Source by walking a list of a sixty-fourth of all that are attached. */
enum { MAX_SETUP_BATCHES = 64, MAX_PLANS = 512 };

struct Batches {
  PgExecutor *executor;
  GHashTable *by_text;
  GQueue planned; /* Statements, in the order in which they got a plan */
};

static void batch_free(void *item) {
  Batch *batch = item;
  for (size_t i = 0; i < batch->script.count; i++)
    pg_executor_discard(batch->executor, batch->statements[i].plan);
  arena_free(batch->arena);
}

Batches *batches_new(PgExecutor *executor) {
  Batches *batches = g_new(Batches, 1);
  *batches = (Batches){executor, g_hash_table_new_full(NULL, NULL, NULL, batch_free), G_QUEUE_INIT};
  return batches;
}

void batches_free(Batches *batches) {
  g_queue_clear(&batches->planned);
  g_hash_table_unref(batches->by_text);
  g_free(batches);
}

const Batch *batches_parse(Batches *batches, const riffle_value *text, int *line, PgError *error) {
  Batch *batch = g_hash_table_lookup(batches->by_text, text);
  if (batch) return batch;
  g_autoptr(Arena) arena = arena_new();
  Script script;
  if (!script_parse(arena, text->text, text->length, &script, line, error)) return NULL;
  batch = ARENA_NEW(arena, Batch, 1);
  Statement *statements = ARENA_NEW(arena, Statement, script.count);
  for (uint32_t i = 0; i < script.count; i++)
    statements[i] = (Statement){.node = script.statements[i]->stmt, .batch = batch, .index = i};
  *batch = (Batch){text, script, statements, g_steal_pointer(&arena), batches->executor, batches};
  g_hash_table_insert(batches->by_text, (void *)text, batch);
  return batch;
}

void batches_trim(Batches *batches) {
  if (g_hash_table_size(batches->by_text) <= MAX_SETUP_BATCHES) return;
  g_queue_clear(&batches->planned);
  g_hash_table_remove_all(batches->by_text);
}

void batches_drop_old_plans(Batches *batches) {
  while (batches->planned.length > MAX_PLANS) {
    Statement *statement = g_queue_pop_head(&batches->planned);
    pg_executor_discard(batches->executor, g_steal_pointer(&statement->plan));
  }
}

Plan *statement_plan(Statement *statement, PgExec *exec, size_t parameter_count,
                     const riffle_value *declared) {
  /* A plan holds the policies of one role, and has passed that role's checks. */
  if (statement->plan && statement->plan->parameter_count == parameter_count &&
      statement->declared == declared &&
      memcmp(&statement->planned_for, &exec->names, sizeof exec->names) == 0)
    return statement->plan;
  if (!statement->plan) g_queue_push_tail(&statement->batch->cache->planned, statement);
  pg_executor_discard(exec->executor, statement->plan);
  PlanContext context = exec_plan_context(exec);
  context.declared = statement->declared = declared;
  statement->plan =
      pg_executor_attach(exec->executor, plan_new(&context, statement->node, parameter_count));
  statement->planned_for = exec->names;
  return statement->plan;
}

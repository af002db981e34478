#include "sim/stores/postgres/call/query.h"

#include "sim/stores/postgres/call/statement.h"
#include "sim/stores/postgres/engine/locks.h"
#include "sim/stores/postgres/engine/transaction.h"
#include "sim/stores/postgres/run/duties.h"
#include "sim/stores/postgres/run/stream.h"

bool query_handles(const Node *statement) {
  return NODE_IS(statement, SELECT_STMT) || NODE_IS(statement, INSERT_STMT) ||
         NODE_IS(statement, UPDATE_STMT) || NODE_IS(statement, DELETE_STMT);
}

/* All that comes before the first row, in PostgreSQL's order. */
static void prepare(Run *run, const Plan *plan, const riffle_value *given, Datum *parameters) {
  for (guint i = 0; i < plan->sources->len; i++) {
    const Source *source = plan->sources->pdata[i];
    if (source->table_lock)
      RUN_EFFECT(run, effect_lock_table, .table = source->table, .mode = source->table_lock);
  }
  for (size_t i = 0; i < plan->parameter_count; i++)
    parameters[i] = datum_from_parameter(run->pool, plan->parameter_types[i], riffle_item(given, i),
                                         &run->error);
  run->parameters = parameters;
  if (plan->write_command)
    RUN_EFFECT(run, effect_allow_write, .subject = plan->write_command,
               .flags = plan->changes_rows ? EFFECT_LASTING : 0);
  run_command(run, 0);
}

static const riffle_value *read_rows(Run *run, const Query *query, Stream *stream) {
  g_autoptr(GPtrArray) rows = g_ptr_array_new();
  g_autofree riffle_field *fields = g_new(riffle_field, query->count);
  for (size_t i = 0; i < query->count; i++)
    fields[i].key = riffle_string(run->pool, query->names[i]);
  bool gives_rows = !query->change || query->change->returning;
  for (Datum row; (row = stream_next(stream));) {
    for (size_t i = 0; i < query->count; i++)
      fields[i].value = datum_to_result(run->pool, query->types[i], datum_item(row, i));
    if (gives_rows) g_ptr_array_add(rows, (void *)riffle_map(run->pool, fields, query->count));
  }
  return riffle_list(run->pool, (const riffle_value **)rows->pdata, rows->len);
}

static const riffle_value *count_rows(Run *run, Stream *stream) {
  int64_t count = 0;
  while (stream_next(stream)) count++;
  return riffle_integer(run->pool, count);
}

/* A CTE that writes runs to its end whether or not it was read, and the last one goes first. */
static void finish_ctes(Run *run, const Plan *plan) {
  for (guint i = plan->writing_ctes->len; i-- > 0;) {
    Buffer *buffer = buffer_acquire(run, plan->writing_ctes->pdata[i], NULL);
    buffer_row(buffer, SIZE_MAX);
    buffer_release(buffer);
  }
}

const riffle_value *query_perform(Run *run, const Job *job, void *subject) {
  Plan *plan = statement_plan(subject, run, job->parameters ? job->parameters->length : 0);
  if (!plan) return NULL;
  g_autofree Datum *parameters = g_new0(Datum, plan->parameter_count);
  prepare(run, plan, job->parameters, parameters);
  Stream *stream = stream_new(run, plan->root, NULL);
  const riffle_value *result =
      job->op == RIFFLE_OP_QUERY ? read_rows(run, plan->root, stream) : count_rows(run, stream);
  stream_free(stream);
  finish_ctes(run, plan);
  duties_discharge(run);
  return result;
}

#include "sim/stores/postgres/call/query.h"

#include "sim/stores/postgres/call/statement.h"
#include "sim/stores/postgres/call/text_rows.h"
#include "sim/stores/postgres/engine/locks.h"
#include "sim/stores/postgres/engine/transaction.h"
#include "sim/stores/postgres/exec/after_triggers.h"
#include "sim/stores/postgres/exec/stream.h"

bool query_handles(const Node *statement) {
  return NODE_IS(statement, SELECT_STMT) || NODE_IS(statement, INSERT_STMT) ||
         NODE_IS(statement, UPDATE_STMT) || NODE_IS(statement, DELETE_STMT);
}

/* All that comes before the first row, in PostgreSQL's order. */
static void prepare(PgExec *exec, const Plan *plan, const PgStatementKey *key, Datum *parameters) {
  for (guint i = 0; i < plan->sources->len; i++) {
    const Source *source = plan->sources->pdata[i];
    if (source->table_lock)
      EXEC_EFFECT(exec, effect_lock_table, .table = source->table, .mode = source->table_lock);
  }
  for (size_t i = 0; i < plan->parameter_count; i++) {
    const riffle_value *given = riffle_item(key->parameters, i);
    parameters[i] =
        key->op == RIFFLE_OP_STATEMENT
            ? text_rows_parameter(exec, plan->parameter_types[i], given)
            : datum_from_parameter(exec->pool, plan->parameter_types[i], given, &exec->error);
  }
  exec->parameters = parameters;
  if (plan->write_command)
    EXEC_EFFECT(exec, effect_allow_write, .subject = plan->write_command,
                .flags = plan->changes_rows ? EFFECT_LASTING : 0);
  exec_command(exec, 0);
}

static const riffle_value *read_rows(PgExec *exec, const PlanQuery *query, Stream *stream) {
  g_autoptr(GPtrArray) rows = g_ptr_array_new();
  g_autofree riffle_field *fields = g_new(riffle_field, query->count);
  for (size_t i = 0; i < query->count; i++)
    fields[i].key = riffle_string(exec->pool, query->names[i]);
  bool gives_rows = !query->change || query->change->returning;
  for (Datum row; (row = stream_next(stream));) {
    for (size_t i = 0; i < query->count; i++)
      fields[i].value = datum_to_result(exec->pool, query->types[i], datum_item(row, i));
    if (gives_rows) g_ptr_array_add(rows, (void *)riffle_map(exec->pool, fields, query->count));
  }
  return riffle_list(exec->pool, (const riffle_value **)rows->pdata, rows->len);
}

static const riffle_value *count_rows(PgExec *exec, Stream *stream) {
  int64_t count = 0;
  while (stream_next(stream)) count++;
  return riffle_integer(exec->pool, count);
}

/* A CTE that writes runs to its end whether or not it was read, and the last one goes first. */
static void finish_ctes(PgExec *exec, const Plan *plan) {
  for (guint i = plan->writing_ctes->len; i-- > 0;) {
    Buffer *buffer = buffer_acquire(exec, plan->writing_ctes->pdata[i], NULL);
    buffer_row(buffer, SIZE_MAX);
    buffer_release(buffer);
  }
}

const riffle_value *query_perform(PgExec *exec, const PgStatementKey *key, void *subject) {
  const bool from_wire = key->op == RIFFLE_OP_STATEMENT || key->op == RIFFLE_OP_DESCRIBE;
  Plan *plan = statement_plan(subject, exec, key->parameters ? key->parameters->length : 0,
                              from_wire ? text_rows_declared(exec->pool, key->parameters) : NULL);
  if (!plan) return NULL;
  if (key->op == RIFFLE_OP_DESCRIBE) return text_rows_describe(exec->pool, plan);
  g_autofree Datum *parameters = g_new0(Datum, plan->parameter_count);
  prepare(exec, plan, key, parameters);
  Stream *stream = stream_new(exec, plan->root, NULL);
  const riffle_value *result = from_wire ? text_rows_read(exec, plan->root, stream)
                               : key->op == RIFFLE_OP_QUERY ? read_rows(exec, plan->root, stream)
                                                            : count_rows(exec, stream);
  stream_free(stream);
  finish_ctes(exec, plan);
  after_triggers_fire(exec);
  return result;
}

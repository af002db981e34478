#include "sim/stores/postgres/call/query.h"

#include "sim/stores/postgres/call/statement.h"
#include "sim/stores/postgres/call/text_rows.h"
#include "sim/stores/postgres/ddl/ddl.h"
#include "sim/stores/postgres/engine/clock.h"
#include "sim/stores/postgres/exec/command.h"
#include "sim/stores/postgres/exec/id_flow.h"
#include "sim/stores/postgres/exec/stream.h"

bool query_handles(const Node *statement) {
  return NODE_IS(statement, SELECT_STMT) || NODE_IS(statement, INSERT_STMT) ||
         NODE_IS(statement, UPDATE_STMT) || NODE_IS(statement, DELETE_STMT) ||
         NODE_IS(statement, CALL_STMT);
}

static bool reads_a_table(const Plan *plan) {
  size_t tables = 0;
  for (guint i = 0; i < plan->sources->len; i++)
    tables += ((const Source *)plan->sources->pdata[i])->table_lock != 0;
  return tables > (plan->root->kind == QUERY_INSERT);
}

/* All that comes before the first row, in PostgreSQL's order. */
static void prepare(PgExec *exec, Plan *plan, const PgStatementKey *key, Datum *parameters) {
  if (plan->reads_clock && reads_a_table(plan)) EXEC_EFFECT(exec, effect_lag_behind_start);
  command_begin_plan(exec, plan);
  for (size_t i = 0; i < plan->parameter_count; i++) {
    const riffle_value *given = riffle_item(key->parameters, i);
    parameters[i] =
        key->op == RIFFLE_OP_STATEMENT
            ? text_rows_parameter(exec, plan->parameter_types[i], given)
            : datum_from_parameter(exec->pool, plan->parameter_types[i], given, &exec->error);
  }
  exec->command->parameters = parameters;
  id_flow_note_call(exec, plan, key->parameters, parameters);
  exec_command(exec, 0);
}

static const riffle_value *read_rows(PgExec *exec, const PlanQuery *query, Stream *stream) {
  g_autoptr(GPtrArray) rows = g_ptr_array_new();
  g_autofree riffle_field *fields = g_new(riffle_field, query->count);
  for (size_t i = 0; i < query->count; i++)
    fields[i].key = riffle_string(exec->pool, query->names[i]);
  bool gives_rows =
      query->change ? query->change->returning != NULL : query->count || !query->plan->procedure;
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

const riffle_value *query_perform(PgExec *exec, const PgStatementKey *key, void *subject) {
  const bool from_wire = key->op == RIFFLE_OP_STATEMENT || key->op == RIFFLE_OP_DESCRIBE;
  Plan *plan = statement_plan(subject, exec, key->parameters ? key->parameters->length : 0,
                              from_wire ? text_rows_declared(exec->pool, key->parameters) : NULL);
  /* Migrations mend the rows of a live database, with SQL that riffle need not have. */
  if (exec->error.refused && ddl_backfills_nothing(exec, ((const Statement *)subject)->node))
    exec->error = (PgError){0};
  if (!plan) return NULL;
  if (key->op == RIFFLE_OP_DESCRIBE) return text_rows_describe(exec->pool, plan);
  g_autofree Datum *parameters = g_new0(Datum, plan->parameter_count);
  prepare(exec, plan, key, parameters);
  if (key->op == RIFFLE_OP_EXEC) exec->counted = plan->root;
  Stream *stream = stream_new(exec, plan->root, NULL);
  const riffle_value *result = from_wire ? text_rows_read(exec, plan->root, stream)
                               : key->op == RIFFLE_OP_QUERY ? read_rows(exec, plan->root, stream)
                                                            : count_rows(exec, stream);
  stream_free(stream);
  command_finish_plan(exec);
  return result;
}

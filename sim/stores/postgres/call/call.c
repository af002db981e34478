#include "sim/stores/postgres/call/call.h"

#include "sim/stores/postgres/call/control.h"
#include "sim/stores/postgres/call/query.h"
#include "sim/stores/postgres/call/text_rows.h"
#include "sim/stores/postgres/call/utility.h"
#include "sim/stores/postgres/ddl/ddl.h"
#include "sim/stores/postgres/engine/clock.h"
#include "sim/stores/postgres/engine/locks.h"
#include "sim/stores/postgres/engine/serializable.h"
#include "sim/stores/postgres/engine/transaction.h"

static const riffle_value *execute_logged(PgStep *step, Statement *statement,
                                          PgStatementBody *body) {
  const riffle_request *request = step->store_step->request;
  PgStatementKey key = {body, statement->batch->text, request->argument, statement->index,
                        request->op};
  return effect_log_execute(statement->batch->executor, step, &key, statement);
}

static const riffle_value *show(PgStep *step, const PgQuery__VariableShowStmt *statement) {
  const riffle_value *row = control_show(step, statement);
  if (row && request_is_from_wire(step->store_step->request))
    return text_rows_of_setting(step->pool, row);
  return row && step->store_step->request->op == RIFFLE_OP_QUERY ? RIFFLE_LIST_OF(step->pool, row)
                                                                 : NULL;
}

static const riffle_value *execute_with_snapshot(PgStep *step, Statement *statement) {
  if (step->store_step->role != STORE_SETUP &&
      !catalog_supports(step->pool, step->database.catalog, OMITTED_SETTING, NULL, 0,
                        &step->error)) {
    step->halt = HALT_ERROR;
    return NULL;
  }
  transaction_query(step);
  if (step->halt != HALT_NONE) return NULL;
  if (ddl_handles(statement->node)) return execute_logged(step, statement, utility_ddl);
  if (query_handles(statement->node)) return execute_logged(step, statement, query_perform);
  if (NODE_IS(statement->node, DO_STMT)) return execute_logged(step, statement, utility_do);
  if (NODE_IS(statement->node, VACUUM_STMT)) return execute_logged(step, statement, utility_vacuum);
  step->halt = HALT_ERROR;
  script_refuse(&statement->batch->script, statement->index, &step->error);
  return NULL;
}

static bool may_run(PgStep *step, const Node *node) {
  return step->self.transaction.status != TRANSACTION_FAILED || control_ends_failure(node) ||
         step_fail(step, "25P02",
                   "current transaction is aborted, commands ignored until end of transaction "
                   "block");
}

/* It only plans, so it needs no transaction and has no effects. */
static CallProgress describe(PgStep *step, Statement *statement) {
  if (!may_run(step, statement->node)) return (CallProgress){0};
  if (query_handles(statement->node))
    return (CallProgress){.result = execute_logged(step, statement, query_perform)};
  return (CallProgress){.result = riffle_map(step->pool, NULL, 0)};
}

/* The statement's result, or NULL if it has neither rows nor a count. */
static const riffle_value *dispatch(PgStep *step, Statement *statement) {
  const Node *node = statement->node;
  TransactionStatus status = step->self.transaction.status;
  if (!may_run(step, node)) return NULL;
  if (step->store_step->request->argument && !query_handles(node) && !ddl_handles(node))
    return step_fail(step, "42P02", "only SELECT, INSERT, UPDATE and DELETE take parameters");
  switch (node->node_case) {
  case NODE_KIND(TRANSACTION_STMT): control_transaction(step, node->transaction_stmt); return NULL;
  case NODE_KIND(VARIABLE_SET_STMT): control_set(step, node->variable_set_stmt); return NULL;
  case NODE_KIND(VARIABLE_SHOW_STMT): return show(step, node->variable_show_stmt);
  case NODE_KIND(DISCARD_STMT):
    control_discard(step, node->discard_stmt,
                    status == TRANSACTION_OPEN || statement->batch->script.count > 1);
    return NULL;
  case NODE_KIND(LISTEN_STMT): step->engine->reliance |= RELIES_ON_NO_NOTIFICATIONS; return NULL;
  case NODE_KIND(UNLISTEN_STMT):
  case NODE_KIND(NOTIFY_STMT): return NULL;
  /* Pools send CLOSE ALL. No cursor can have been declared. */
  case NODE_KIND(CLOSE_PORTAL_STMT):
    if (!*node->close_portal_stmt->portalname) return NULL;
    return step_fail(step, "34000", "cursor \"%s\" does not exist",
                     node->close_portal_stmt->portalname);
  case NODE_KIND(LOCK_STMT): return execute_logged(step, statement, utility_lock_table);
  case NODE_KIND(CONSTRAINTS_SET_STMT):
    return execute_logged(step, statement, utility_set_constraints);
  default: return execute_with_snapshot(step, statement);
  }
}

/* Committing --------------------------------------------------------------------------------- */

/* A lost reply is a lost connection, which takes its advisory locks with it. */
static void lose_reply(PgStep *step) {
  effect_unlock_advisory(step, &(Effect){0});
  step_fail(step, "08006", "the connection was lost before the commit's reply came");
}

static void commit(PgStep *step, const Node *last, CallProgress *progress) {
  Transaction ended = step->self.transaction;
  bool explicit = ended.status == TRANSACTION_ENDING;
  bool shows = ended.modifying || locks_can_be_met(step, NULL);
  if ((shows && step_pause(step)) || !serializable_check(step)) return;
  StoreFault fault = explicit || ended.modifying ? step->store_step->fault : STORE_NO_FAULT;
  progress->faulted = fault != STORE_NO_FAULT;
  if (fault == STORE_ABORT) {
    step_fail(step, "40001", "could not serialize access: the commit was aborted");
    return;
  }
  transaction_commit(step);
  progress->committed = ended.work.writes.added || ended.work.writes.removed;
  if (fault == STORE_LOST_REPLY)
    lose_reply(step);
  else if (explicit && last->transaction_stmt->chain)
    control_chain(step, &ended);
}

/* Stages ------------------------------------------------------------------------------------- */

static void advance_statement(PgStep *step, Statement *statement, bool is_last,
                              CallProgress *progress) {
  Call *call = &step->self.call;
  const Transaction *transaction = &step->self.transaction;
  if (transaction->status == TRANSACTION_NONE) transaction_begin(step);
  if (call->stage == STAGE_STATEMENT) {
    const riffle_value *result = dispatch(step, statement);
    if (step->halt != HALT_NONE) return;
    call->result = is_last ? result : NULL;
    bool ends = transaction->status == TRANSACTION_ENDING ||
                (transaction->status == TRANSACTION_IMPLICIT && is_last);
    if (!ends) return;
    call->stage = STAGE_DEFERRED;
  }
  if (call->stage == STAGE_DEFERRED) {
    if (call->log || transaction->work.deferred)
      effect_log_execute(statement->batch->executor, step,
                         &(PgStatementKey){.perform = utility_deferred}, NULL);
    if (step->halt != HALT_NONE) return;
    call->stage = STAGE_COMMIT;
  }
  commit(step, statement->node, progress);
}

CallProgress call_advance(PgStep *step, const Batch *batch) {
  if (step->store_step->request->op == RIFFLE_OP_DESCRIBE && batch->script.count)
    return describe(step, batch->statements);
  CallProgress progress = {0};
  Call *call = &step->self.call;
  size_t count = batch->script.count;
  if (call->stage == STAGE_NONE) {
    *call = (Call){.began = step->store_step->now, .stage = STAGE_STATEMENT};
    clock_begin_call(step);
  }
  if (count > 1 && step->store_step->request->argument)
    step_fail(step, "42601", "a call with parameters takes one statement, not %zu", count);
  while (step->halt == HALT_NONE && call->statement < count) {
    Statement *statement = &batch->statements[call->statement];
    advance_statement(step, statement, call->statement + 1 == count, &progress);
    if (step->halt != HALT_NONE) return progress;
    /* A setup may be a dump of any length, and runs once. */
    if (step->store_step->role == STORE_SETUP && count > 1)
      pg_executor_discard(batch->executor, g_steal_pointer(&statement->plan));
    call->stage = STAGE_STATEMENT;
    if (++call->statement < count && !step->alone) step->halt = HALT_SUSPENDED;
  }
  if (step->halt != HALT_NONE) return progress;
  progress.result = call->result;
  if (!progress.result && !request_is_from_wire(step->store_step->request))
    progress.result = step->store_step->request->op == RIFFLE_OP_QUERY
                          ? riffle_list(step->pool, NULL, 0)
                          : riffle_integer(step->pool, 0);
  *call = (Call){0};
  return progress;
}

bool call_may_commit(const Session *session, const Batch *batch) {
  return batch->script.count > 0 &&
         (!session || session->transaction.status != TRANSACTION_OPEN ||
          control_ends_failure(batch->statements[session->call.statement].node));
}

bool call_is_invisible(const Session *session, const Batch *batch) {
  const Node *node = batch->script.count == 1 ? batch->statements->node : NULL;
  if (!NODE_IS(node, TRANSACTION_STMT)) return false;
  if (!session || session->transaction.status == TRANSACTION_NONE) return true;
  /* The error has freed its locks already. */
  return session->transaction.status == TRANSACTION_FAILED && !session->transaction.savepoints;
}

#include "sim/stores/postgres/call/call.h"

#include "sim/stores/postgres/call/control.h"
#include "sim/stores/postgres/call/query.h"
#include "sim/stores/postgres/call/utility.h"
#include "sim/stores/postgres/ddl/ddl.h"
#include "sim/stores/postgres/engine/locks.h"
#include "sim/stores/postgres/engine/serializable.h"
#include "sim/stores/postgres/engine/transaction.h"

static const riffle_value *run_job(World *world, Statement *statement, JobBody *body) {
  const riffle_request *request = world->step->request;
  Job job = {body, statement->batch->text, request->argument, statement->index, request->op};
  return trace_run(statement->batch->runner, world, &job, statement);
}

static const riffle_value *show(World *world, const PgQuery__VariableShowStmt *statement) {
  const riffle_value *row = control_show(world, statement);
  return row && world->step->request->op == RIFFLE_OP_QUERY ? RIFFLE_LIST_OF(world->pool, row)
                                                            : NULL;
}

static const riffle_value *run_with_snapshot(World *world, Statement *statement) {
  transaction_query(world);
  if (world->halt != HALT_NONE) return NULL;
  if (ddl_handles(statement->node)) return run_job(world, statement, utility_ddl);
  if (query_handles(statement->node)) return run_job(world, statement, query_perform);
  if (NODE_IS(statement->node, VACUUM_STMT)) return run_job(world, statement, utility_vacuum);
  world->halt = HALT_ERROR;
  script_refuse(&statement->batch->script, statement->index, &world->error);
  return NULL;
}

/* The statement's result, or NULL if it has neither rows nor a count. */
static const riffle_value *dispatch(World *world, Statement *statement) {
  const Node *node = statement->node;
  TransactionStatus status = world->self.transaction.status;
  if (status == TRANSACTION_FAILED && !control_ends_failure(node))
    return world_fail(world, "25P02",
                      "current transaction is aborted, commands ignored until end of transaction "
                      "block");
  if (world->step->request->argument && !query_handles(node) && !ddl_handles(node))
    return world_fail(world, "42P02", "only SELECT, INSERT, UPDATE and DELETE take parameters");
  switch (node->node_case) {
  case NODE_KIND(TRANSACTION_STMT): control_transaction(world, node->transaction_stmt); return NULL;
  case NODE_KIND(VARIABLE_SET_STMT): control_set(world, node->variable_set_stmt); return NULL;
  case NODE_KIND(VARIABLE_SHOW_STMT): return show(world, node->variable_show_stmt);
  case NODE_KIND(DISCARD_STMT):
    control_discard(world, node->discard_stmt,
                    status == TRANSACTION_OPEN || statement->batch->script.count > 1);
    return NULL;
  /* LISTEN is refused, so nobody is listening. */
  case NODE_KIND(UNLISTEN_STMT):
  case NODE_KIND(NOTIFY_STMT): return NULL;
  case NODE_KIND(LOCK_STMT): return run_job(world, statement, utility_lock_table);
  case NODE_KIND(CONSTRAINTS_SET_STMT): return run_job(world, statement, utility_set_constraints);
  default: return run_with_snapshot(world, statement);
  }
}

/* Committing --------------------------------------------------------------------------------- */

/* A lost reply is a lost connection, which takes its advisory locks with it. */
static void lose_reply(World *world) {
  effect_unlock_advisory(world, &(Effect){0});
  world_fail(world, "08006", "the connection was lost before the commit's reply came");
}

static void commit(World *world, const Node *last, Progress *progress) {
  Transaction ended = world->self.transaction;
  bool explicit = ended.status == TRANSACTION_ENDING;
  bool holds_more_than_tables = ended.modifying || tree_size(ended.work.locks) > 1;
  if ((holds_more_than_tables && world_pause(world)) || !serializable_check(world)) return;
  StoreFault fault = explicit || ended.modifying ? world->step->fault : STORE_NO_FAULT;
  progress->faulted = fault != STORE_NO_FAULT;
  if (fault == STORE_ABORT) {
    world_fail(world, "40001", "could not serialize access: the commit was aborted");
    return;
  }
  transaction_commit(world);
  progress->committed = ended.work.writes.added || ended.work.writes.removed;
  if (fault == STORE_LOST_REPLY)
    lose_reply(world);
  else if (explicit && last->transaction_stmt->chain)
    control_chain(world, &ended);
}

/* Stages ------------------------------------------------------------------------------------- */

static void advance_statement(World *world, Statement *statement, bool is_last,
                              Progress *progress) {
  Call *call = &world->self.call;
  const Transaction *transaction = &world->self.transaction;
  if (transaction->status == TRANSACTION_NONE) transaction_begin(world);
  if (call->stage == STAGE_STATEMENT) {
    const riffle_value *result = dispatch(world, statement);
    if (world->halt != HALT_NONE) return;
    call->result = is_last ? result : NULL;
    bool ends = transaction->status == TRANSACTION_ENDING ||
                (transaction->status == TRANSACTION_IMPLICIT && is_last);
    if (!ends) return;
    call->stage = STAGE_DEFERRED;
  }
  if (call->stage == STAGE_DEFERRED) {
    if (call->trace || transaction->work.deferred)
      trace_run(statement->batch->runner, world, &(Job){.perform = utility_deferred}, NULL);
    if (world->halt != HALT_NONE) return;
    call->stage = STAGE_COMMIT;
  }
  commit(world, statement->node, progress);
}

Progress call_advance(World *world, const Batch *batch) {
  Progress progress = {0};
  Call *call = &world->self.call;
  size_t count = batch->script.count;
  if (call->stage == STAGE_NONE)
    *call = (Call){.began = world->step->now, .stage = STAGE_STATEMENT};
  if (count > 1 && world->step->request->argument)
    world_fail(world, "42601", "a call with parameters takes one statement, not %zu", count);
  while (world->halt == HALT_NONE && call->statement < count) {
    Statement *statement = &batch->statements[call->statement];
    advance_statement(world, statement, call->statement + 1 == count, &progress);
    if (world->halt != HALT_NONE) return progress;
    /* A setup may be a dump of any length, and runs once. */
    if (world->step->role == STORE_SETUP && count > 1)
      runner_discard(batch->runner, g_steal_pointer(&statement->plan));
    call->stage = STAGE_STATEMENT;
    if (++call->statement < count && !world->alone) world->halt = HALT_SUSPENDED;
  }
  if (world->halt != HALT_NONE) return progress;
  progress.result = call->result;
  if (!progress.result)
    progress.result = world->step->request->op == RIFFLE_OP_QUERY
                          ? riffle_list(world->pool, NULL, 0)
                          : riffle_integer(world->pool, 0);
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

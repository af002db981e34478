#include "sim/stores/postgres/call/control.h"

#include "sim/stores/postgres/engine/locks.h"
#include "sim/stores/postgres/engine/settings.h"
#include "sim/stores/postgres/engine/transaction.h"
#include "sim/stores/statement.h"

#define TRANSACTION_KIND(kind) PG_QUERY__TRANSACTION_STMT_KIND__TRANS_STMT_##kind
#define SET_KIND(kind) PG_QUERY__VARIABLE_SET_KIND__VAR_##kind

/* Settings ----------------------------------------------------------------------------------- */

/* ISOLATION LEVEL and READ ONLY, for this transaction or, with the prefix, for later ones. */
static void set_modes(PgStep *step, const char *prefix, Node *const *modes, size_t count,
                      bool local) {
  for (size_t i = 0; i < count && step->halt == HALT_NONE; i++) {
    const PgQuery__DefElem *mode = modes[i]->def_elem;
    g_autofree char *name = g_strconcat(prefix, mode->defname, NULL);
    settings_set_written(step, name, &mode->arg, 1, local);
  }
}

void control_set(PgStep *step, const PgQuery__VariableSetStmt *statement) {
  const char *name = statement->name;
  if (statement->kind == SET_KIND(RESET_ALL))
    settings_reset_all(step);
  else if (statement->kind == SET_KIND(SET_CURRENT))
    step_refuse(step, "SET FROM CURRENT");
  else if (statement->kind != SET_KIND(SET_MULTI))
    settings_set_written(step, name, statement->args, statement->n_args, statement->is_local);
  else if (g_str_equal(name, "TRANSACTION"))
    set_modes(step, "", statement->args, statement->n_args, true);
  else if (g_str_equal(name, "SESSION CHARACTERISTICS"))
    set_modes(step, "default_", statement->args, statement->n_args, statement->is_local);
  else
    step_refuse(step, "SET %s", name);
}

const riffle_value *control_show(PgStep *step, const PgQuery__VariableShowStmt *statement) {
  const riffle_value *value = effect_current_setting(
      step, &(Effect){.subject = riffle_string(step->pool, statement->name)});
  if (value) return RIFFLE_MAP_OF(step->pool, {statement_setting_title(statement->name), value});
  return step_fail(step, "42704", "unrecognized configuration parameter \"%s\"", statement->name);
}

void control_discard(PgStep *step, const PgQuery__DiscardStmt *statement, bool in_block) {
  bool all = statement->target == PG_QUERY__DISCARD_MODE__DISCARD_ALL;
  if (all && in_block) {
    step_fail(step, "25001", "DISCARD ALL cannot run inside a transaction block");
    return;
  }
  if (all || statement->target == PG_QUERY__DISCARD_MODE__DISCARD_SEQUENCES)
    step->self.drawn = NULL;
  if (!all) return;
  settings_set(step, "session_authorization", NULL, false);
  settings_reset_all(step);
  effect_unlock_advisory(step, &(Effect){0});
}

/* Transactions ------------------------------------------------------------------------------- */

bool control_ends_failure(const Node *statement) {
  if (!NODE_IS(statement, TRANSACTION_STMT)) return false;
  PgQuery__TransactionStmtKind kind = statement->transaction_stmt->kind;
  return kind == TRANSACTION_KIND(COMMIT) || kind == TRANSACTION_KIND(ROLLBACK) ||
         kind == TRANSACTION_KIND(ROLLBACK_TO);
}

void control_chain(PgStep *step, const Transaction *ended) {
  transaction_begin(step);
  Transaction *transaction = &step->self.transaction;
  transaction->status = TRANSACTION_OPEN;
  transaction->isolation = ended->isolation;
  transaction->work.read_only = ended->work.read_only;
}

static bool require_block(PgStep *step, const char *command) {
  return step->self.transaction.status != TRANSACTION_IMPLICIT ||
         step_fail(step, "25P01", "%s can only be used in transaction blocks", command);
}

static void end_block(PgStep *step, const PgQuery__TransactionStmt *statement) {
  if (statement->chain && !require_block(step, "AND CHAIN")) return;
  Transaction ended = step->self.transaction;
  if (statement->kind == TRANSACTION_KIND(COMMIT) && ended.status != TRANSACTION_FAILED) {
    step->self.transaction.status = TRANSACTION_ENDING;
    return;
  }
  transaction_rollback(step);
  if (statement->chain) control_chain(step, &ended);
}

void control_transaction(PgStep *step, const PgQuery__TransactionStmt *statement) {
  const char *name = statement->savepoint_name;
  switch (statement->kind) {
  case TRANSACTION_KIND(BEGIN):
  case TRANSACTION_KIND(START):
    step->self.transaction.status = TRANSACTION_OPEN;
    set_modes(step, "", statement->options, statement->n_options, true);
    break;
  case TRANSACTION_KIND(COMMIT):
  case TRANSACTION_KIND(ROLLBACK): end_block(step, statement); break;
  case TRANSACTION_KIND(SAVEPOINT):
    if (require_block(step, "SAVEPOINT")) transaction_save(step, name);
    break;
  case TRANSACTION_KIND(RELEASE):
    if (require_block(step, "RELEASE SAVEPOINT")) transaction_release(step, name);
    break;
  case TRANSACTION_KIND(ROLLBACK_TO):
    if (require_block(step, "ROLLBACK TO SAVEPOINT")) transaction_rollback_to(step, name);
    break;
  default: step_refuse(step, "two-phase commit");
  }
}

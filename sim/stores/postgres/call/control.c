#include "sim/stores/postgres/call/control.h"

#include "sim/stores/postgres/engine/locks.h"
#include "sim/stores/postgres/engine/settings.h"
#include "sim/stores/postgres/engine/transaction.h"

#define TRANSACTION_KIND(kind) PG_QUERY__TRANSACTION_STMT_KIND__TRANS_STMT_##kind
#define SET_KIND(kind) PG_QUERY__VARIABLE_SET_KIND__VAR_##kind

/* Settings ----------------------------------------------------------------------------------- */

static void append_value(GString *text, const Node *node, bool is_identifier) {
  if (NODE_IS(node, TYPE_CAST)) node = node->type_cast->arg;
  const PgQuery__AConst *value = node->a_const;
  if (value->val_case == PG_QUERY__A__CONST__VAL_IVAL)
    g_string_append_printf(text, "%d", value->ival->ival);
  else if (value->val_case == PG_QUERY__A__CONST__VAL_FVAL)
    g_string_append(text, value->fval->fval);
  else if (is_identifier)
    identifier_append(text, value->sval->sval);
  else
    g_string_append(text, value->sval->sval);
}

static void set_to(World *world, const char *name, Node *const *values, size_t count, bool local) {
  g_autoptr(GString) text = g_string_new(NULL);
  for (size_t i = 0; i < count; i++) {
    if (i) g_string_append(text, ", ");
    append_value(text, values[i], g_str_equal(name, "search_path"));
  }
  settings_set(world, name, count ? text->str : NULL, local);
}

/* ISOLATION LEVEL and READ ONLY, for this transaction or, with the prefix, for later ones. */
static void set_modes(World *world, const char *prefix, Node *const *modes, size_t count,
                      bool local) {
  for (size_t i = 0; i < count && world->halt == HALT_NONE; i++) {
    const PgQuery__DefElem *mode = modes[i]->def_elem;
    g_autofree char *name = g_strconcat(prefix, mode->defname, NULL);
    set_to(world, name, &mode->arg, 1, local);
  }
}

void control_set(World *world, const PgQuery__VariableSetStmt *statement) {
  const char *name = statement->name;
  if (statement->kind == SET_KIND(RESET_ALL))
    settings_reset_all(world);
  else if (statement->kind == SET_KIND(SET_CURRENT))
    world_refuse(world, "SET FROM CURRENT");
  else if (statement->kind != SET_KIND(SET_MULTI))
    set_to(world, name, statement->args, statement->n_args, statement->is_local);
  else if (g_str_equal(name, "TRANSACTION"))
    set_modes(world, "", statement->args, statement->n_args, true);
  else if (g_str_equal(name, "SESSION CHARACTERISTICS"))
    set_modes(world, "default_", statement->args, statement->n_args, statement->is_local);
  else
    world_refuse(world, "SET %s", name);
}

const riffle_value *control_show(World *world, const PgQuery__VariableShowStmt *statement) {
  const riffle_value *value = effect_current_setting(
      world, &(Effect){.subject = riffle_string(world->pool, statement->name)});
  if (value) return RIFFLE_MAP_OF(world->pool, {settings_title(statement->name), value});
  return world_fail(world, "42704", "unrecognized configuration parameter \"%s\"", statement->name);
}

void control_discard(World *world, const PgQuery__DiscardStmt *statement, bool in_block) {
  bool all = statement->target == PG_QUERY__DISCARD_MODE__DISCARD_ALL;
  if (all && in_block) {
    world_fail(world, "25001", "DISCARD ALL cannot run inside a transaction block");
    return;
  }
  if (all || statement->target == PG_QUERY__DISCARD_MODE__DISCARD_SEQUENCES)
    world->self.drawn = NULL;
  if (!all) return;
  settings_reset_all(world);
  effect_unlock_advisory(world, &(Effect){0});
}

/* Transactions ------------------------------------------------------------------------------- */

bool control_ends_failure(const Node *statement) {
  if (!NODE_IS(statement, TRANSACTION_STMT)) return false;
  PgQuery__TransactionStmtKind kind = statement->transaction_stmt->kind;
  return kind == TRANSACTION_KIND(COMMIT) || kind == TRANSACTION_KIND(ROLLBACK) ||
         kind == TRANSACTION_KIND(ROLLBACK_TO);
}

void control_chain(World *world, const Transaction *ended) {
  transaction_begin(world);
  Transaction *transaction = &world->self.transaction;
  transaction->status = TRANSACTION_OPEN;
  transaction->isolation = ended->isolation;
  transaction->work.read_only = ended->work.read_only;
}

static bool require_block(World *world, const char *command) {
  return world->self.transaction.status != TRANSACTION_IMPLICIT ||
         world_fail(world, "25P01", "%s can only be used in transaction blocks", command);
}

static void end_block(World *world, const PgQuery__TransactionStmt *statement) {
  if (statement->chain && !require_block(world, "AND CHAIN")) return;
  Transaction ended = world->self.transaction;
  if (statement->kind == TRANSACTION_KIND(COMMIT) && ended.status != TRANSACTION_FAILED) {
    world->self.transaction.status = TRANSACTION_ENDING;
    return;
  }
  transaction_rollback(world);
  if (statement->chain) control_chain(world, &ended);
}

void control_transaction(World *world, const PgQuery__TransactionStmt *statement) {
  const char *name = statement->savepoint_name;
  switch (statement->kind) {
  case TRANSACTION_KIND(BEGIN):
  case TRANSACTION_KIND(START):
    world->self.transaction.status = TRANSACTION_OPEN;
    set_modes(world, "", statement->options, statement->n_options, true);
    break;
  case TRANSACTION_KIND(COMMIT):
  case TRANSACTION_KIND(ROLLBACK): end_block(world, statement); break;
  case TRANSACTION_KIND(SAVEPOINT):
    if (require_block(world, "SAVEPOINT")) transaction_save(world, name);
    break;
  case TRANSACTION_KIND(RELEASE):
    if (require_block(world, "RELEASE SAVEPOINT")) transaction_release(world, name);
    break;
  case TRANSACTION_KIND(ROLLBACK_TO):
    if (require_block(world, "ROLLBACK TO SAVEPOINT")) transaction_rollback_to(world, name);
    break;
  default: world_refuse(world, "two-phase commit");
  }
}

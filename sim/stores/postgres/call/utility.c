#include "sim/stores/postgres/call/utility.h"

#include "sim/stores/postgres/call/control.h"
#include "sim/stores/postgres/call/statement.h"
#include "sim/stores/postgres/catalog/privileges.h"
#include "sim/stores/postgres/ddl/ddl.h"
#include "sim/stores/postgres/engine/locks.h"
#include "sim/stores/postgres/engine/transaction.h"
#include "sim/stores/postgres/exec/after_triggers.h"
#include "sim/stores/postgres/exec/language.h"

static bool in_block(PgExec *exec, const Statement *statement) {
  return exec->depth > 0 || (statement->batch && statement->batch->script.count > 1) ||
         EXEC_EFFECT(exec, effect_in_block) == riffle_boolean(true);
}

static void lock_named(PgExec *exec, const PgQuery__RangeVar *range, unsigned mode,
                       unsigned flags) {
  const Object *named = names_find(exec->pool, exec->names, OBJECT_TABLE, name_of_range(range));
  if (named && named->kind == OBJECT_VIEW) pgerror_refuse(&exec->error, "locking a view");
  const Table *table =
      names_require(exec->pool, exec->names, OBJECT_TABLE, name_of_range(range), &exec->error);
  unsigned privileges = PRIVILEGE_UPDATE | PRIVILEGE_DELETE | PRIVILEGE_TRUNCATE |
                        (mode == LOCK_ACCESS_SHARE ? PRIVILEGE_SELECT : 0U) |
                        (mode == LOCK_ROW_EXCLUSIVE ? PRIVILEGE_INSERT : 0U);
  if (table)
    role_require(exec->names.catalog, exec->names.role, privileges, &table->object, NO_SLOT,
                 &exec->error);
  EXEC_EFFECT(exec, effect_lock_table, .table = table, .mode = mode, .flags = flags);
}

const riffle_value *utility_lock_table(PgExec *exec, G_GNUC_UNUSED const PgStatementKey *key,
                                       void *subject) {
  const PgQuery__LockStmt *lock = ((const Statement *)subject)->node->lock_stmt;
  if (!in_block(exec, subject))
    return pgerror_raise(&exec->error, "25P01",
                         "LOCK TABLE can only be used in transaction blocks");
  for (size_t i = 0; i < lock->n_relations; i++)
    lock_named(exec, lock->relations[i]->range_var, 1U << (lock->mode - 1),
               lock->nowait ? EFFECT_NOWAIT : 0);
  return NULL;
}

const riffle_value *utility_vacuum(PgExec *exec, G_GNUC_UNUSED const PgStatementKey *key,
                                   void *subject) {
  const PgQuery__VacuumStmt *vacuum = ((const Statement *)subject)->node->vacuum_stmt;
  if (vacuum->is_vacuumcmd && in_block(exec, subject))
    return pgerror_raise(&exec->error, "25001", "VACUUM cannot run inside a transaction block");
  bool plain = !vacuum->is_vacuumcmd && vacuum->n_options == 0 && vacuum->n_rels == 1;
  if (!plain && !exec->step->alone)
    return pgerror_refuse(&exec->error, "in an actor, any VACUUM or ANALYZE but `ANALYZE table`");
  for (size_t i = 0; i < vacuum->n_rels; i++)
    lock_named(exec, vacuum->rels[i]->vacuum_relation->relation, LOCK_SHARE_UPDATE_EXCLUSIVE, 0);
  return NULL;
}

static bool check_deferrable(PgExec *exec, QualifiedName name, bool defers) {
  g_autoptr(GPtrArray) tables = catalog_list_new(exec->names.catalog, OBJECT_TABLE);
  bool found = false;
  for (guint i = 0; i < tables->len; i++) {
    const Table *table = tables->pdata[i];
    const Constraint *constraint = table_find_constraint(table, name.name);
    for (size_t j = 0; !constraint && j < table->trigger_count; j++) {
      const PgTrigger *trigger = &table->triggers[j];
      if (trigger->is_constraint && g_str_equal(trigger->constraint.name, name.name))
        constraint = &trigger->constraint;
    }
    if (!constraint || (name.schema && !g_str_equal(name.schema, table->object.schema))) continue;
    if (defers && !constraint->deferrable)
      return pgerror_raise(&exec->error, "42809", "constraint \"%s\" is not deferrable", name.name);
    found = true;
  }
  return found ||
         pgerror_raise(&exec->error, "42704", "constraint \"%s\" does not exist", name.name);
}

const riffle_value *utility_set_constraints(PgExec *exec, G_GNUC_UNUSED const PgStatementKey *key,
                                            void *subject) {
  const PgQuery__ConstraintsSetStmt *set = ((const Statement *)subject)->node->constraints_set_stmt;
  bool defers = set->deferred;
  if (set->n_constraints == 0)
    EXEC_EFFECT(exec, effect_set_timing, .value = riffle_null(), .mode = defers);
  for (size_t i = 0; i < set->n_constraints; i++) {
    QualifiedName name = name_of_range(set->constraints[i]->range_var);
    if (check_deferrable(exec, name, defers))
      EXEC_EFFECT(exec, effect_set_timing, .value = riffle_string(exec->pool, name.name),
                  .mode = defers);
  }
  if (defers) return NULL;
  after_triggers_requeue_deferred(exec);
  after_triggers_fire(exec);
  return NULL;
}

const riffle_value *utility_deferred(PgExec *exec, G_GNUC_UNUSED const PgStatementKey *key,
                                     G_GNUC_UNUSED void *subject) {
  /* A trigger that fires now may defer more. */
  do after_triggers_requeue_deferred(exec);
  while (exec->command->after_triggers->len && after_triggers_fire(exec));
  return NULL;
}

const riffle_value *utility_do(PgExec *exec, G_GNUC_UNUSED const PgStatementKey *key,
                               void *subject) {
  exec->executor->language->run_block(exec, ((const Statement *)subject)->node->do_stmt);
  return NULL;
}

const riffle_value *utility_ddl(PgExec *exec, const PgStatementKey *key, void *subject) {
  int64_t count = ddl_execute(exec, ((const Statement *)subject)->node);
  return key->op == RIFFLE_OP_EXEC ? riffle_integer(exec->pool, count) : NULL;
}

static const void *effect_set(PgStep *step, const Effect *effect) {
  control_set(step, effect->subject);
  return NULL;
}

bool utility_suits_function(const Node *statement) {
  static const PgQuery__Node__NodeCase KINDS[] = {
      NODE_KIND(VARIABLE_SET_STMT), NODE_KIND(LISTEN_STMT), NODE_KIND(UNLISTEN_STMT),
      NODE_KIND(NOTIFY_STMT),       NODE_KIND(LOCK_STMT),   NODE_KIND(CONSTRAINTS_SET_STMT),
      NODE_KIND(VACUUM_STMT),       NODE_KIND(DO_STMT)};
  for (size_t i = 0; i < G_N_ELEMENTS(KINDS); i++) {
    if (statement->node_case == KINDS[i]) return true;
  }
  return ddl_handles(statement);
}

int64_t utility_in_function(PgExec *exec, const Node *statement) {
  g_assert(utility_suits_function(statement));
  Statement subject = {.node = statement};
  switch (statement->node_case) {
  case NODE_KIND(VARIABLE_SET_STMT):
    EXEC_EFFECT(exec, effect_set, .subject = statement->variable_set_stmt);
    exec_refresh_names(exec);
    break;
  case NODE_KIND(LISTEN_STMT): exec->step->engine->reliance |= RELIES_ON_NO_NOTIFICATIONS; break;
  case NODE_KIND(UNLISTEN_STMT):
  case NODE_KIND(NOTIFY_STMT): break;
  case NODE_KIND(LOCK_STMT): utility_lock_table(exec, NULL, &subject); break;
  case NODE_KIND(CONSTRAINTS_SET_STMT): utility_set_constraints(exec, NULL, &subject); break;
  case NODE_KIND(VACUUM_STMT): utility_vacuum(exec, NULL, &subject); break;
  case NODE_KIND(DO_STMT): utility_do(exec, NULL, &subject); break;
  default: return ddl_execute(exec, statement);
  }
  return 0;
}

/* CREATE and ALTER POLICY. */
#include "sim/stores/postgres/ddl/code.h"

int policy_position(const Table *table, const char *name) {
  for (size_t i = 0; i < table->policy_count; i++) {
    if (g_str_equal(table->policies[i].name, name)) return (int)i;
  }
  return NO_SLOT;
}

static const Stored *condition_of(Ddl *ddl, const Table *table, const Node *node) {
  if (!node || ddl_failed(ddl)) return NULL;
  Stored *stored = stored_new(ddl, table, node);
  g_auto(Trial) trial = {0};
  trial_open(&trial, ddl, table);
  Scope *scope = schema_scope(trial.scope, trial.row, stored);
  scope->forbids_subqueries = false;
  pgexpr_condition(scope_clause(scope, "POLICY"), stored->node);
  stored_add_uses(ddl, stored, scope->planner->plan->uses);
  stored_defer_refusal(ddl, stored);
  return stored;
}

static const riffle_value *role_list(Ddl *ddl, Node *const *specs, size_t count) {
  const riffle_value **names = ARENA_NEW(ddl->scratch, const riffle_value *, count);
  for (size_t i = 0; i < count; i++) names[i] = role_mention(ddl, specs[i]->role_spec);
  return riffle_list(ddl->pool, names, count);
}

static void check_clauses(Ddl *ddl, const Policy *policy) {
  if (policy->allowed && !(policy->commands & (PRIVILEGE_INSERT | PRIVILEGE_UPDATE)))
    DDL_RAISE(ddl, "42601", "WITH CHECK cannot be applied to SELECT or DELETE");
  if (policy->visible && policy->commands == PRIVILEGE_INSERT)
    DDL_RAISE(ddl, "42601", "only WITH CHECK expression allowed for INSERT");
}

static unsigned commands_of(const char *word) {
  switch (*word) {
  case 's': return PRIVILEGE_SELECT;
  case 'i': return PRIVILEGE_INSERT;
  case 'u': return PRIVILEGE_UPDATE;
  case 'd': return PRIVILEGE_DELETE;
  default: return PRIVILEGE_ALL;
  }
}

void policy_create(Ddl *ddl, const Node *statement) {
  const PgQuery__CreatePolicyStmt *create = statement->create_policy_stmt;
  const Table *found = object_find(ddl, OBJECT_TABLE, name_of_range(create->table), false);
  if (!found) return;
  Policy policy = {.name = ddl_keep(ddl, create->policy_name),
                   .commands = commands_of(create->cmd_name),
                   .is_restrictive = !create->permissive,
                   .roles = role_list(ddl, create->roles, create->n_roles),
                   .visible = condition_of(ddl, found, create->qual),
                   .allowed = condition_of(ddl, found, create->with_check)};
  check_clauses(ddl, &policy);
  if (policy_position(found, policy.name) != NO_SLOT)
    DDL_RAISE(ddl, "42710", "policy \"%s\" for table \"%s\" already exists", policy.name,
              found->object.name);
  Table *table = draft_open(ddl, found->object.oid)->table;
  DRAFT_APPEND(ddl, table->policies, table->policy_count, policy);
}

void policy_alter(Ddl *ddl, const Node *statement) {
  const PgQuery__AlterPolicyStmt *alter = statement->alter_policy_stmt;
  const Table *found = object_find(ddl, OBJECT_TABLE, name_of_range(alter->table), false);
  int position = found ? policy_position(found, alter->policy_name) : NO_SLOT;
  if (position == NO_SLOT) {
    DDL_RAISE(ddl, "42704", "policy \"%s\" for table \"%s\" does not exist", alter->policy_name,
              alter->table->relname);
    return;
  }
  Policy policy = found->policies[position];
  if (alter->n_roles) policy.roles = role_list(ddl, alter->roles, alter->n_roles);
  if (alter->qual) policy.visible = condition_of(ddl, found, alter->qual);
  if (alter->with_check) policy.allowed = condition_of(ddl, found, alter->with_check);
  check_clauses(ddl, &policy);
  draft_open(ddl, found->object.oid)->table->policies[position] = policy;
}

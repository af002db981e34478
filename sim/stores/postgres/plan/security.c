#include "sim/stores/postgres/plan/security.h"

#include "sim/stores/postgres/catalog/privileges.h"
#include "sim/stores/postgres/engine/locks.h"
#include "sim/stores/postgres/plan/schema.h"

/* The tables whose policies are being planned, from the innermost. */
typedef struct Enclosing {
  const struct Enclosing *outer;
  const Table *table;
} Enclosing;

/* A table as one entry of a statement uses it. */
typedef struct TableUse {
  Scope *scope;
  const Catalog *catalog;
  Source *source;
  const PlanQuery *writer; /* the INSERT, UPDATE or DELETE whose target it is, or NULL */
} TableUse;

/* Privileges ----------------------------------------------------------------------------------- */

bool security_require(Scope *scope, Role user, unsigned privilege, const Object *object, int slot) {
  const Names now = scope->planner->context->names;
  return !role_is_checked(now, user) ||
         role_require(now.catalog, user, privilege, object, slot, SCOPE_ERROR(scope));
}

static bool require(const TableUse *use, unsigned privilege, int slot) {
  const Source *source = use->source;
  return security_require(use->scope, source->user, privilege,
                          source->view ? &source->view->object : &source->table->object, slot);
}

static bool require_select(void *use, const riffle_value *slot, G_GNUC_UNUSED const void *entry) {
  return require(use, PRIVILEGE_SELECT, (int)slot->integer);
}

static void check_privileges(TableUse *use) {
  const Change *change = use->writer ? use->writer->change : NULL;
  tree_each(use->source->slots_read, NULL, require_select, use);
  if (use->source->view) return;
  if (!change) {
    require(use, PRIVILEGE_SELECT, ANY_SLOT);
    if (use->source->table_lock == LOCK_ROW_SHARE) require(use, PRIVILEGE_UPDATE, ANY_SLOT);
    return;
  }
  if (use->writer->kind == QUERY_DELETE) require(use, PRIVILEGE_DELETE, NO_SLOT);
  if (use->writer->kind == QUERY_INSERT) require(use, PRIVILEGE_INSERT, ANY_SLOT);
  for (size_t i = 0; i < change->given_count; i++) require(use, PRIVILEGE_INSERT, change->given[i]);
  for (size_t i = 0; i < change->slot_count; i++) require(use, PRIVILEGE_UPDATE, change->slots[i]);
  const Source *excluded = change->upsert ? change->upsert->leaves->pdata[1] : NULL;
  if (excluded) tree_each(excluded->slots_read, NULL, require_select, use);
}

/* The current user must be allowed to call a function, even if no row comes to need it. */
static bool require_execute(void *context, Oid oid, G_GNUC_UNUSED const void *slots) {
  Scope *scope = context;
  const Names now = scope->planner->context->names;
  const Object *used = catalog_get(now.catalog, oid);
  return !used || used->kind != OBJECT_FUNCTION ||
         security_require(scope, now.role, PRIVILEGE_EXECUTE, used, NO_SLOT);
}

/* Policies ------------------------------------------------------------------------------------- */

/* Appends what the policies of one command ask: all that are restrictive, and one that is not. */
static void append_policies(const TableUse *use, Scope *scope, unsigned command, bool is_new,
                            GString *sql) {
  const Table *table = use->source->table;
  g_autoptr(GString) any = g_string_new("0");
  for (size_t i = 0; i < table->policy_count; i++) {
    const Policy *policy = &table->policies[i];
    const Stored *stored = is_new && policy->allowed ? policy->allowed : policy->visible;
    if (!(policy->commands & command) || !stored ||
        !policy_applies_to(use->catalog, policy, use->source->user))
      continue;
    Scope *apart = schema_scope(scope, scope->leaves->pdata[0], stored);
    apart->forbids_subqueries = false;
    const PgExpr *holds = pgexpr_condition(scope_clause(apart, "POLICY"), stored->node);
    if (!holds) return;
    if (policy->is_restrictive)
      g_string_append_printf(sql, "ifnull(%s, 0) AND ", holds->sql);
    else
      g_string_append_printf(any, " OR ifnull(%s, 0)", holds->sql);
  }
  g_string_append_printf(sql, "(%s)", any->str);
}

/* A row passes those of `command` (by WITH CHECK if `is_new`) and, if `selects`, those of SELECT.
 */
static PlanQuery *plan_policies(const TableUse *use, unsigned command, bool is_new, bool selects) {
  Scope *scope = scope_inner(use->scope);
  scope->user = use->source->user;
  g_ptr_array_add(scope->leaves, scope_table_source(scope, use->source->table, 0));
  g_autoptr(GString) sql = g_string_new(NULL);
  append_policies(use, scope, command, is_new, sql);
  if (selects) append_policies(use, scope, PRIVILEGE_SELECT, false, g_string_append(sql, " AND "));
  use->source->frame->is_volatile |= scope->frame->is_volatile;
  const PgExpr *condition = pgexpr_sql(&scope->base, pgtype(PG_BOOL), sql->str);
  return condition ? scope_select_pinned(scope, scope_array(scope), scope->leaves, condition)
                   : NULL;
}

static void apply_policies(const TableUse *use) {
  Source *source = use->source;
  Change *change = use->writer ? use->writer->change : NULL;
  bool reads = source->slots_read;
  if (!change) {
    bool locks = source->table_lock == LOCK_ROW_SHARE;
    source->policy = plan_policies(use, locks ? PRIVILEGE_UPDATE : PRIVILEGE_SELECT, false, locks);
    return;
  }
  QueryKind kind = use->writer->kind;
  if (kind == QUERY_INSERT)
    change->insert_policy = plan_policies(use, PRIVILEGE_INSERT, true, reads);
  else
    source->policy = plan_policies(use, kind == QUERY_UPDATE ? PRIVILEGE_UPDATE : PRIVILEGE_DELETE,
                                   false, reads);
  if (change->upsert) change->conflict_policy = plan_policies(use, PRIVILEGE_UPDATE, false, reads);
  if (change->upsert || kind == QUERY_UPDATE)
    change->update_policy = plan_policies(use, PRIVILEGE_UPDATE, true, reads);
}

static const PlanQuery *writer_of(const Source *source) {
  const GPtrArray *queries = source->plan->queries;
  for (guint i = 0; source->table_lock == LOCK_ROW_EXCLUSIVE && i < queries->len; i++) {
    const PlanQuery *query = queries->pdata[i];
    if (query->change && query->change->target == source) return query;
  }
  return NULL;
}

static bool has_subquery(const Plan *plan, guint first) {
  for (guint i = first; i < plan->sources->len; i++) {
    if (((const Source *)plan->sources->pdata[i])->query) return true;
  }
  return false;
}

/* The Sources from `first` on, and then those that their policies bring. */
static void secure_sources(Scope *scope, guint first, const Enclosing *enclosing) {
  const Plan *plan = scope->planner->plan;
  for (guint i = first, end = plan->sources->len; i < end && !SCOPE_ERROR(scope)->code; i++) {
    Source *source = plan->sources->pdata[i];
    if (!(source->table_lock || source->view) || !source->user) continue;
    TableUse use = {scope, scope->planner->context->names.catalog, source, writer_of(source)};
    check_privileges(&use);
    if (source->view || !policies_bind(use.catalog, source->user, source->table)) continue;
    if (scope->planner->context->names.forbids_policies)
      pgerror_raise(SCOPE_ERROR(scope), "42501",
                    "query would be affected by row-level security policy for table \"%s\"",
                    source->table->object.name);
    guint added = plan->sources->len;
    apply_policies(&use);
    if (!has_subquery(plan, added)) continue;
    for (const Enclosing *at = enclosing; at; at = at->outer) {
      if (at->table == source->table)
        pgerror_raise(SCOPE_ERROR(scope), "42P17",
                      "infinite recursion detected in policy for relation \"%s\"",
                      source->table->object.name);
    }
    secure_sources(scope, added, &(Enclosing){enclosing, source->table});
  }
}

void security_plan(Scope *scope) {
  secure_sources(scope, 0, NULL);
  if (scope->planner->context->names.role)
    tree_each(scope->planner->plan->uses, NULL, require_execute, scope);
}

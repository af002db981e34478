/* Plans as wholes, and what expressions may ask of the planner. */
#include "sim/stores/postgres/expr/flow.h"
#include "sim/stores/postgres/plan/change.h"
#include "sim/stores/postgres/plan/function_call.h"
#include "sim/stores/postgres/plan/open_order.h"
#include "sim/stores/postgres/plan/security.h"
#include "sim/stores/postgres/plan/select.h"
#include "sim/stores/postgres/plan/variables.h"
#include "sim/stores/postgres/types/type_oid.h"

/* A subquery that is translated twice still runs once. */
static Source *subquery_source(Scope *scope, const PgQuery__SelectStmt *select) {
  Source *source = scope_find_subquery(scope, select);
  PlanQuery *query = source ? NULL : select_plan(scope, select, SELECT_TYPED);
  if (!query) return source;
  source = scope_query_source(scope, query);
  source->written = select;
  g_ptr_array_add(scope->subqueries, source);
  return source;
}

static bool plan_subquery(PgScope *base, const PgQuery__SelectStmt *select, PgSubquery *subquery) {
  Scope *scope = (Scope *)base;
  if (scope->forbids_subqueries)
    return pgerror_raise(SCOPE_ERROR(scope), "0A000", "cannot use subquery in %s", base->clause);
  const Source *source = subquery_source(scope, select);
  if (!source) return false;
  source->query->order.shows |= subquery->in_order;
  size_t count = source->width;
  g_autoptr(GString) columns = g_string_new(count ? NULL : "1");
  for (size_t i = 0; i < count; i++)
    g_string_append_printf(columns, "%s%s.c%zu AS c%zu", i ? ", " : "", source->name, i + 1, i + 1);
  FlowUse **uses = SCOPE_NEW(scope, FlowUse *, count);
  for (size_t i = 0; i < count; i++) {
    const PgExpr *column = scope_source_column(scope, source, i);
    uses[i] = column ? column->use : NULL;
  }
  *subquery = (PgSubquery){
      SCOPE_FORMAT(scope, "SELECT %s FROM %s", columns->str, scope_source_sql(scope, source)),
      count,
      source->types,
      source->query->names,
      subquery->in_order,
      uses};
  return true;
}

static const PgType *view_row_type(const PlanContext *given, const PgView *view) {
  PlanContext context = *given;
  context.names.role = NULL;
  Scope *scope = planner_start(&context, 0);
  g_autoptr(Plan) plan = scope->planner->plan;
  scope->names = view->query.names;
  scope->is_stored = true;
  const PlanQuery *query = select_plan(scope, view->query.node->select_stmt, SELECT_TYPED);
  if (!query) return NULL;
  const riffle_value **names = SCOPE_NEW(scope, const riffle_value *, query->count);
  for (size_t i = 0; i < query->count; i++)
    names[i] = riffle_string(context.pool,
                             i < view->alias_count ? node_text(view->aliases[i]) : query->names[i]);
  return pgtype_defined(
      context.pool,
      pgtype_record(context.pool, riffle_list(context.pool, names, query->count), query->types),
      object_type_name(context.pool, &view->object), view->object.oid);
}

static const PgType *find_type(PgScope *base, const char *schema, const char *name) {
  Scope *scope = (Scope *)base;
  QualifiedName wanted = {schema, name};
  const Object *named = names_find(SCOPE_POOL(scope), scope->names, OBJECT_ENUM, wanted);
  if (!named) named = names_find(SCOPE_POOL(scope), scope->names, OBJECT_TABLE, wanted);
  const void *now = named ? catalog_get(scope->planner->context->names.catalog, named->oid) : NULL;
  const PgType *type = now && object_is_supported(now, SCOPE_ERROR(scope))
                           ? object_type(SCOPE_POOL(scope), now)
                           : NULL;
  if (now && named->kind == OBJECT_VIEW) type = view_row_type(scope->planner->context, now);
  if (type) scope_note_use(scope, named->oid, NO_SLOT);
  return type;
}

static bool supports(PgScope *base, const char *name, const PgType *const *types, size_t count) {
  const PlanContext *context = ((Scope *)base)->planner->context;
  return catalog_supports(context->pool, context->names.catalog, name ? name : OMITTED_CAST, types,
                          count, context->error);
}

static bool note_call(PgScope *base, const PgRoutine *routine,
                      G_GNUC_UNUSED const PgExpr *const *args, G_GNUC_UNUSED size_t count) {
  Scope *scope = (Scope *)base;
  if (routine->flags & ROUTINE_VOLATILE) {
    scope->frame->is_volatile = true;
    scope->planner->volatile_calls++;
  } else {
    scope->planner->plan->reads_clock = true;
  }
  return true;
}

Scope *planner_start(const PlanContext *context, size_t parameter_count) {
  static const PgHooks HOOKS = {variables_column, plan_subquery,      find_type,          supports,
                                note_call,        function_call_plan, variables_parameter};
  if (context->variables) parameter_count = context->variables->count;
  Arena *arena = arena_new();
  Plan *plan = ARENA_NEW(arena, Plan, 1);
  Planner *planner = ARENA_NEW(arena, Planner, 1);
  *plan = (Plan){.arena = arena,
                 .arrays = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
                 .parameter_count = parameter_count};
  *planner = (Planner){{context->pool, arena, context->bridge, &HOOKS, .error = context->error},
                       .context = context,
                       .plan = plan};
  Scope *ground = ARENA_NEW(arena, Scope, 1);
  *ground = (Scope){.planner = planner, .names = context->names, .user = context->names.role};
  if (context->variables)
    plan->parameter_types = planner->variable_types =
        ARENA_NEW(arena, const PgType *, parameter_count);
  plan->sources = scope_array(ground);
  plan->queries = scope_array(ground);
  plan->writing_ctes = scope_array(ground);
  Scope *scope = scope_inner(ground);
  scope->outer = NULL;
  return scope;
}

Plan *planner_finish(Scope *scope) {
  PgStatement *statement = &scope->planner->statement;
  Plan *plan = scope->planner->plan;
  const PlanContext *context = scope->planner->context;
  if (!context->variables && statement->parameter_count != plan->parameter_count)
    pgerror_raise(statement->error, "42P02",
                  "the statement takes %zu parameters, but was given %zu",
                  statement->parameter_count, plan->parameter_count);
  if (!statement->error->code && !context->variables)
    plan->parameter_types = pgexpr_parameter_types(statement);
  if (!statement->error->code) open_order_mark(plan, !context->ignores_order);
  plan->flow.latest_use = statement->latest_use;
  if (!statement->error->code) return plan;
  plan_free(plan);
  return NULL;
}

Plan *plan_new(const PlanContext *context, const Node *statement, size_t parameter_count) {
  Scope *scope = planner_start(context, parameter_count);
  scope->planner->plan->statement = statement;
  for (size_t i = 0; context->declared && i < parameter_count; i++) {
    const PgType *type =
        pgtype_of_builtin_oid(context->pool, (uint32_t)context->declared->items[i]->integer);
    if (type)
      pgexpr_coerce(&scope->base, pgexpr_parameter(&scope->base, (int)i + 1), type, CAST_IMPLICIT);
  }
  Plan *plan = scope->planner->plan;
  if (NODE_IS(statement, SELECT_STMT))
    plan->root = select_plan(scope, statement->select_stmt, SELECT_TYPED);
  else if (NODE_IS(statement, CALL_STMT))
    plan->root = procedure_call_plan(scope, statement->call_stmt->funccall);
  else
    plan->root = change_plan(scope, statement);
  if (!context->error->code) security_plan(scope);
  return planner_finish(scope);
}

Plan *plan_new_assignment(const PlanContext *context, const Node *container,
                          const PgQuery__ResTarget *part) {
  Scope *scope = planner_start(context, 0);
  PgScope *base = scope_clause(scope, "an assignment");
  const PgExpr *whole = pgexpr_translate(base, container);
  GPtrArray *exprs = scope_array(scope);
  g_ptr_array_add(exprs,
                  (void *)pgexpr_assign_part(base, whole, part->indirection, part->n_indirection,
                                             pgexpr_translate(base, part->val)));
  scope->planner->plan->statement = part->val;
  scope->planner->plan->root = scope_select(scope, exprs, "");
  if (!context->error->code) security_plan(scope);
  return planner_finish(scope);
}

void plan_free(Plan *plan) {
  if (!plan) return;
  g_ptr_array_unref(plan->arrays);
  arena_free(plan->arena);
}

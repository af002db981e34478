/* Runs the SQL statements of a function, each as a command inside the one that called it. */
#include "sim/stores/postgres/function/private.h"

#include "sim/stores/postgres/call/query.h"
#include "sim/stores/postgres/call/utility.h"
#include "sim/stores/postgres/ddl/ddl.h"

/* Plans ---------------------------------------------------------------------------------------- */

static void cached_plan_free(PgExecutor *executor, CachedPlan *cached) {
  pg_executor_discard(executor, cached->plan);
  g_free(cached);
}

void fragment_forget_plans(PgExecutor *executor, Fragment *fragment) {
  for (GSList *at = fragment->plans; at; at = at->next) cached_plan_free(executor, at->data);
  g_slist_free(g_steal_pointer(&fragment->plans));
}

static bool serves(const CachedPlan *cached, const Activation *call, Names names,
                   const Variables *variables) {
  const Plan *plan = cached->plan;
  if (cached->is_busy || memcmp(&cached->names, &names, sizeof names) != 0 ||
      cached->variant != call->variant || plan->parameter_count != variables->count)
    return false;
  for (size_t i = 0; i < variables->count; i++) {
    if (plan->parameter_types[i] && plan->parameter_types[i] != variables->items[i].type)
      return false;
  }
  return true;
}

static void drop_outdated(PgExec *exec, Fragment *fragment) {
  for (GSList **link = &fragment->plans; *link;) {
    CachedPlan *cached = (*link)->data;
    if (cached->is_busy || cached->names.catalog == exec->names.catalog) {
      link = &(*link)->next;
    } else {
      cached_plan_free(exec->executor, cached);
      *link = g_slist_delete_link(*link, *link);
    }
  }
}

static const PgType *row_type_of(riffle_pool *pool, const PlanQuery *query) {
  if (query->change && !query->change->returning) return NULL;
  g_autofree const riffle_value **names = g_new(const riffle_value *, query->count + 1);
  for (size_t i = 0; i < query->count; i++)
    names[i] = riffle_string(pool, query->names ? query->names[i] : "?column?");
  return pgtype_record(pool, riffle_list(pool, names, query->count), query->types);
}

CachedPlan *fragment_plan(Activation *call, Fragment *fragment, const Variables *variables) {
  PgExec *exec = call->exec;
  PlanContext context = exec_plan_context(exec);
  if (fragment->written) context.names.path = fragment->written->names.path;
  for (GSList *at = fragment->plans; at; at = at->next) {
    if (serves(at->data, call, context.names, variables)) return at->data;
  }
  if (!activation_spend(call, WORK_OF_PLANNING)) return NULL;
  drop_outdated(exec, fragment);
  context.variables = variables;
  context.ignores_order = fragment->ignores_order;
  Plan *plan = fragment->part ? plan_new_assignment(&context, fragment->container, fragment->part)
                              : plan_new(&context, fragment->node, 0);
  if (!pg_executor_attach(exec->executor, plan)) return NULL;
  CachedPlan cached = {plan, row_type_of(exec->pool, plan->root), context.names, call->variant,
                       false};
  fragment->plans = g_slist_prepend(fragment->plans, g_memdup2(&cached, sizeof cached));
  return fragment->plans->data;
}

/* Portals -------------------------------------------------------------------------------------- */

static bool reads_tables(const Plan *plan) {
  for (guint i = 0; i < plan->sources->len; i++) {
    if (((const Source *)plan->sources->pdata[i])->table) return true;
  }
  return plan->lends_snapshot;
}

static bool may_run(Activation *call, const char *writing_command) {
  return !call->is_read_only || !writing_command ||
         CALL_RAISE(call, "0A000", "%s is not allowed in a non-volatile function", writing_command);
}

static void provide_snapshot(Activation *call) {
  const PgCommand *lender = call->is_read_only ? command_with_snapshot(call->exec) : NULL;
  bool is_trigger = call->function && call->function->result.pseudo == PSEUDO_TRIGGER;
  /* PostgreSQL's would miss the latest writes, by a snapshot that the model has not kept. */
  if (call->is_read_only && is_trigger && (!lender || lender->snapshots > 1))
    CALL_REFUSE(
        call,
        "a query in a trigger that is not VOLATILE, and is deferred or follows a foreign key,");
  if (!lender) exec_command(call->exec, 0);
}

static void start_query(CursorPortal *portal, Fragment *fragment, const Variables *variables) {
  Activation *call = portal->call;
  PgExec *exec = call->exec;
  CachedPlan *cached = fragment_plan(call, fragment, variables);
  if (!cached || !may_run(call, cached->plan->write_command)) return;
  const Plan *plan = cached->plan;
  cached->is_busy = true;
  portal->cached = cached;
  portal->row_type = cached->row_type;
  portal->command.parameters = portal->parameters = g_new(Datum, variables->count);
  for (size_t i = 0; i < variables->count; i++) portal->parameters[i] = variables->items[i].value;
  command_begin_plan(exec, plan);
  if (reads_tables(plan)) provide_snapshot(call);
  portal->stream = stream_new(exec, plan->root, NULL);
}

void portal_open_one(CursorPortal *portal, Activation *call, Piece *piece, size_t index,
                     const Variables *variables) {
  PgExec *exec = call->exec;
  *portal = (CursorPortal){.call = call};
  command_open(exec, &portal->command);
  if (call_failed(call) || index >= piece->count) return;
  Fragment *fragment = &piece->fragments[index];
  Variables own = variables_of(call);
  if (query_handles(fragment->node) && !ddl_handles(fragment->node))
    start_query(portal, fragment, variables ? variables : &own);
  else if (!utility_suits_function(fragment->node))
    script_refuse(&piece->script, index, &exec->error);
  else if (may_run(call, "a statement other than SELECT"))
    portal->count = utility_in_function(exec, fragment->node);
}

void portal_open(CursorPortal *portal, Activation *call, Piece *piece, const Variables *variables) {
  g_assert(piece || call_failed(call));
  size_t last = piece && piece->count ? piece->count - 1 : 0;
  for (size_t i = 0; i < last; i++) {
    portal_open_one(portal, call, piece, i, variables);
    portal_drain(portal);
    portal_close(portal);
  }
  portal_open_one(portal, call, piece, last, variables);
}

Datum portal_next(CursorPortal *portal) {
  Datum row = portal->stream ? stream_next(portal->stream) : NULL;
  portal->count += row != NULL;
  return row;
}

void portal_drain(CursorPortal *portal) {
  while (portal_next(portal)) {
  }
}

bool portal_writes(const CursorPortal *portal) {
  return portal->cached && portal->cached->plan->root->change;
}

void portal_close(CursorPortal *portal) {
  PgExec *exec = portal->call->exec;
  g_assert(exec->command == &portal->command);
  if (portal_writes(portal)) portal_drain(portal);
  stream_free(g_steal_pointer(&portal->stream));
  if (portal->cached) command_finish_plan(exec);
  command_close(exec);
  g_free(portal->parameters);
  if (portal->cached) g_steal_pointer(&portal->cached)->is_busy = false;
}

/* Expressions ---------------------------------------------------------------------------------- */

Typed piece_evaluate(Activation *call, Piece *piece) {
  CursorPortal portal;
  portal_open(&portal, call, piece, NULL);
  const PgType *type = portal.row_type;
  if (!type || type->labels->length != 1)
    CALL_RAISE(call, "42601", "an expression must give one column");
  Datum row = portal_next(&portal);
  if (row && portal_next(&portal)) CALL_RAISE(call, "21000", "query returned more than one row");
  /* PostgreSQL runs an expression with a subquery as a statement, which sets ROW_COUNT. */
  if (portal.cached && portal.cached->plan->sources->len) call->row_count = portal.count;
  portal_close(&portal);
  return !type || call_failed(call) ? (Typed){0} : (Typed){type->fields[0], datum_item(row, 0)};
}

Typed expression_evaluate(Activation *call, const PlSql *expression) {
  return piece_evaluate(call, piece_of_text(call, expression, expression->text));
}

Datum expression_as(Activation *call, const PlSql *expression, PgKind kind) {
  return value_convert(call, expression_evaluate(call, expression), pgtype(kind));
}

bool expression_holds(Activation *call, const PlSql *condition) {
  return expression_as(call, condition, PG_BOOL) == riffle_boolean(true);
}

/*
 * In `WHERE state = 'ready' AND pg_try_advisory_lock(id)`, the order of the terms decides which
 * locks are taken. PostgreSQL tries first those that an index answers, and then the cheapest.
 */
#include "sim/stores/postgres/plan/where.h"

#include "sim/stores/postgres/plan/locking.h"

enum { SUBQUERY_COST = 100 };

/* A term, with what decides its place. */
typedef struct Filter {
  const PgExpr *expr;
  bool is_volatile, scatters;
  size_t rank;
} Filter;

static size_t count_within(const Node *node, PgQuery__Node__NodeCase kind) {
  g_autoptr(GPtrArray) found = nodes_within_new(node, kind);
  return found->len;
}

static bool leads_an_index(Scope *scope, const Node *node) {
  const Table *table = ((const Source *)scope->leaves->pdata[0])->table;
  const Field *field = scope_field_of(scope, node);
  for (size_t i = 0; table && field && i < table->index_count; i++) {
    if (table->indexes[i].columns.slots[0] == field->slot) return true;
  }
  return false;
}

/* Whether SQLite might read rows in the order of the arms of an OR, as PostgreSQL never does. */
static bool scatters(Scope *scope, const Node *node) {
  const PgQuery__BoolExpr *logic = NODE_IS(node, BOOL_EXPR) ? node->bool_expr : NULL;
  if (!logic || logic->boolop != PG_QUERY__BOOL_EXPR_TYPE__OR_EXPR) return false;
  /* Values of one column become an IN, which is sorted. */
  const Field *first = NULL;
  for (size_t i = 0; i < logic->n_args; i++) {
    const PgQuery__AExpr *arm = node_equality(logic->args[i]);
    const Field *field = arm ? scope_field_of(scope, arm->lexpr) : NULL;
    if (!field || (first && field != first)) return true;
    first = field;
  }
  return false;
}

static Filter filter_of(Scope *scope, const Node *node) {
  const PgStatement before = scope->planner->statement;
  const PgStatement *after = &scope->planner->statement;
  Filter term = {.expr = pgexpr_condition(&scope->base, node), .scatters = scatters(scope, node)};
  term.is_volatile = after->volatile_calls > before.volatile_calls;
  const PgQuery__AExpr *test = NODE_IS(node, A_EXPR) && !term.is_volatile ? node->a_expr : NULL;
  if (test && leads_an_index(scope, test->lexpr)) return term;
  size_t cost = count_within(node, NODE_KIND(A_EXPR)) + count_within(node, NODE_KIND(FUNC_CALL)) +
                SUBQUERY_COST * count_within(node, NODE_KIND(SUB_LINK)) +
                (after->widened_arguments - before.widened_arguments);
  /* The planner takes equalities out of the list, and puts them back at its end. */
  term.rank = 1 + 2 * cost + (test && node_equality(node));
  return term;
}

static int order_filters(const void *a, const void *b) {
  size_t first = ((const Filter *)a)->rank;
  size_t second = ((const Filter *)b)->rank;
  return (first > second) - (first < second);
}

/* Those from the first volatile one on are hidden from SQLite, which would go by them. */
static const char *ordered_terms(Scope *scope) {
  g_autoptr(GArray) terms = g_array_new(false, false, sizeof(Filter));
  for (guint i = 0; i < scope->terms->len; i++) {
    Filter term = filter_of(scope, ((const PlanTerm *)scope->terms->pdata[i])->node);
    if (!term.expr) return NULL;
    g_array_append_val(terms, term);
  }
  g_array_sort(terms, order_filters);
  g_autoptr(GString) sql = g_string_new(" WHERE ");
  bool hidden = false;
  for (guint i = 0; i < terms->len; i++) {
    const Filter *term = &g_array_index(terms, Filter, i);
    hidden |= term->is_volatile;
    g_string_append_printf(sql, hidden || term->scatters ? "%sifnull(%s, 0)" : "%s%s",
                           i ? " AND " : "", term->expr->sql);
  }
  return SCOPE_FORMAT(scope, "%s", sql->str);
}

const char *where_plan(Scope *scope, const Node *condition) {
  if (!condition) return locking_push_down(scope) ? "" : NULL;
  Planner *planner = scope->planner;
  guint sources = planner->plan->sources->len;
  size_t volatile_calls = planner->volatile_calls;
  const PgExpr *expr = pgexpr_condition(scope_clause(scope, "WHERE"), condition);
  if (!expr) return NULL;
  /* PostgreSQL turns many a subquery into a join. */
  planner->plan->joins |= planner->plan->sources->len > sources && scope->leaves->len > 0;
  scope_add_terms(scope, condition);
  if (!locking_push_down(scope)) return NULL;
  bool order_shows = planner->volatile_calls > volatile_calls;
  for (guint i = 0; scope->leaves->len == 1 && i < scope->terms->len; i++)
    order_shows |= scatters(scope, ((const PlanTerm *)scope->terms->pdata[i])->node);
  return order_shows && scope->leaves->len == 1 ? ordered_terms(scope)
                                                : SCOPE_FORMAT(scope, " WHERE %s", expr->sql);
}

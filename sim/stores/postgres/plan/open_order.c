#include "sim/stores/postgres/plan/open_order.h"

static void mark(PlanQuery *query, bool shows);

static bool mentions(const char *sql, const Source *source) {
  const size_t length = strlen(source->name);
  for (const char *at = sql; (at = strstr(at, " FROM ")); at++) {
    const char *name = at + strlen(" FROM ");
    if (strncmp(name, source->name, length) == 0 && !g_ascii_isdigit(name[length])) return true;
  }
  return false;
}

static void mark_wrapped(const PlanQuery *query) {
  const GPtrArray *sources = query->plan->sources;
  for (guint i = 0; i < sources->len; i++) {
    const Source *source = sources->pdata[i];
    if (source->query && !source->written && mentions(query->sql, source))
      mark(source->query, true);
  }
}

static void mark_inputs(const GPtrArray *inputs) {
  for (guint i = 0; i < inputs->len; i++) {
    Source *source = inputs->pdata[i];
    source->scans_in_open_order = source->table != NULL;
    if (source->query) mark(source->query, true);
  }
}

static bool has_effects(const PlanQuery *query) {
  if (query->change || query->marks || query->frame->is_volatile) return true;
  for (guint i = 0; query->order.inputs && i < query->order.inputs->len; i++) {
    const Source *source = query->order.inputs->pdata[i];
    if (source->query && has_effects(source->query)) return true;
  }
  return false;
}

/* Whether reading all of its rows before the first is used would do more than PostgreSQL does. */
static bool must_stay_lazy(const PlanQuery *query) {
  if (query->frame->is_volatile && !query->projection) return true;
  for (guint i = 0; query->limits && !query->order.sorted && i < query->order.inputs->len; i++) {
    const Source *source = query->order.inputs->pdata[i];
    if (source->query && has_effects(source->query)) return true;
  }
  return false;
}

static bool gives_hash_order(const Source *source) {
  const PlanQuery *query = source->query;
  return query && query->left && query->kind != QUERY_RECURSION &&
         (query->kind != QUERY_UNION || query->deduplicates);
}

static bool passes_order_on(const RowOrder *order) {
  if (order->sorted || order->hashed || order->inputs->len > 1) return false;
  const Source *only = order->inputs->len ? order->inputs->pdata[0] : NULL;
  return !only || !(only->table || gives_hash_order(only));
}

static void mark_select(PlanQuery *query) {
  RowOrder *order = &query->order;
  const bool locks = query->marks && !query->locks_later;
  const bool lazy = must_stay_lazy(query);
  if (order->folds || lazy) mark_inputs(order->inputs);
  if (lazy || !(order->shows || locks || query->limits || order->picks)) return;
  if (passes_order_on(order))
    mark_inputs(order->inputs);
  else
    order->is_choice = true;
}

static void mark(PlanQuery *query, bool shows) {
  if (shows && query->order.shows) return;
  query->order.shows |= shows;
  if (query->order.inputs) {
    mark_select(query);
  } else if (query->change) {
    mark(query->change->rows, true);
  } else if (query->left && shows) {
    mark(query->left, true);
    mark(query->right, true);
  } else if (query->sql && shows) {
    mark_wrapped(query);
  }
}

void open_order_mark(Plan *plan) {
  for (guint i = 0; i < plan->queries->len; i++) {
    PlanQuery *query = plan->queries->pdata[i];
    const bool shows = query->order.shows;
    query->order.shows = false;
    mark(query, shows || query == plan->root);
  }
}

/* The term's `x IN (subquery)`, as a test that reads the subquery anew for each row. */
static const char *rerun_term(Scope *scope, const PlanTerm *term, const Source *source) {
  const PgQuery__SubLink *link = term->node->sub_link;
  PgScope *base = &term->scope->base;
  const PgQuery__RowExpr *row = NODE_IS(link->testexpr, ROW_EXPR) ? link->testexpr->row_expr : NULL;
  g_autoptr(GString) sql = g_string_new(NULL);
  g_string_printf(sql, "EXISTS (SELECT 1 FROM %s WHERE 1", source->name);
  for (size_t i = 0; i < source->width; i++) {
    const PgExpr *tested = pgexpr_translate(base, row ? row->args[i] : link->testexpr);
    const PgExpr *equal = pgexpr_operator(base, "=", tested, scope_source_column(scope, source, i));
    if (!equal) return NULL;
    g_string_append_printf(sql, " AND ifnull(%s, 0)", equal->sql);
  }
  return SCOPE_FORMAT(scope, "%s)", sql->str);
}

void open_order_plan_rerun(Scope *scope, PlanQuery *query) {
  for (guint i = 0; i < scope->terms->len && !SCOPE_ERROR(scope)->code; i++) {
    const PlanTerm *term = scope->terms->pdata[i];
    const PgQuery__SubLink *link = NODE_IS(term->node, SUB_LINK) ? term->node->sub_link : NULL;
    if (!link || link->sub_link_type != PG_QUERY__SUB_LINK_TYPE__ANY_SUBLINK) continue;
    if (link->n_oper_name && !g_str_equal(node_text(link->oper_name[link->n_oper_name - 1]), "="))
      continue;
    const Source *source = scope_find_subquery(scope, link->subselect->select_stmt);
    PlanQuery *inner = source ? source->query : NULL;
    if (!inner || !inner->marks || !inner->limits || inner->frame->captures->len) continue;
    const PgExpr *once = term_condition(term);
    const char *again = once ? rerun_term(scope, term, source) : NULL;
    g_autoptr(GString) sql = g_string_new(query->sql);
    if (!again) return;
    if (!g_string_replace(sql, once->sql, again, 0)) {
      pgerror_refuse(SCOPE_ERROR(scope), "a locking LIMIT subquery under this form of IN");
      return;
    }
    query->order.rerun_sql = SCOPE_FORMAT(scope, "%s", sql->str);
    query->order.rerun = inner;
    return;
  }
}

#include "sim/stores/postgres/plan/values.h"

#include "sim/stores/postgres/expr/flow.h"

PlanQuery *values_query(Scope *scope, const GPtrArray *rows) {
  PlanQuery *query = scope_select(scope, rows->pdata[0], "");
  if (!query) return NULL;
  g_autoptr(GString) sql = g_string_new("VALUES ");
  for (guint i = 0; i < rows->len; i++) {
    const GPtrArray *row = rows->pdata[i];
    g_string_append(sql, i ? ", (" : "(");
    for (guint j = 0; j < row->len; j++)
      g_string_append(g_string_append(sql, ((const PgExpr *)row->pdata[j])->sql), ", ");
    for (guint j = 0; i && j < row->len; j++) {
      flow_link(query->outputs[j], flow_use_of(&scope->base, row->pdata[j]));
    }
    g_string_append(sql, "1)");
  }
  query->sql = arena_copy(query->plan->arena, sql->str, sql->len);
  return query;
}

PlanQuery *values_plan(Scope *outer, const PgQuery__SelectStmt *node) {
  Scope *scope = scope_inner(outer);
  PgScope *base = scope_clause(scope, "VALUES");
  size_t height = node->n_values_lists;
  size_t width = node->values_lists[0]->list->n_items;
  GPtrArray *rows = scope_array(scope);
  for (size_t i = 0; i < height; i++) {
    if (node->values_lists[i]->list->n_items != width)
      return pgerror_raise(SCOPE_ERROR(scope), "42601", "VALUES lists must all be the same length");
    g_ptr_array_add(rows, scope_array(scope));
  }
  const PgExpr **column = SCOPE_NEW(scope, const PgExpr *, height);
  const char **names = SCOPE_NEW(scope, const char *, width);
  for (size_t j = 0; j < width; j++) {
    for (size_t i = 0; i < height; i++)
      column[i] = pgexpr_translate(base, node->values_lists[i]->list->items[j]);
    if (SCOPE_ERROR(scope)->code || !pgexpr_unify(base, "VALUES", column, height)) return NULL;
    for (size_t i = 0; i < height; i++) g_ptr_array_add(rows->pdata[i], (void *)column[i]);
    names[j] = SCOPE_FORMAT(scope, "column%zu", j + 1);
  }
  PlanQuery *query = values_query(scope, rows);
  if (query) query->names = names;
  return query;
}

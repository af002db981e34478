/* Subqueries inside expressions. */
#include "sim/stores/postgres/expr/flow.h"
#include "sim/stores/postgres/expr/private.h"
#include "sim/stores/postgres/types/list_text.h"

#include <string.h>

static Datum take_only_row(const RoutineCall *call) {
  if (call->args[0]->length == 1) return datum_item(call->args[0], 0);
  return pgerror_raise(call->error, "21000",
                       "more than one row returned by a subquery used as an expression");
}

static Datum take_all_rows(const RoutineCall *call) {
  return riffle_list(call->pool, call->args[0]->items, call->args[0]->length);
}

/* Translates the subquery, and gives its columns as the SQL around it sees them. */
static const PgExpr **open_subquery(PgScope *scope, const PgQuery__SubLink *link,
                                    PgSubquery *query) {
  query->in_order = link->sub_link_type == PG_QUERY__SUB_LINK_TYPE__ARRAY_SUBLINK;
  if (!scope->statement->hooks->subquery(scope, link->subselect->select_stmt, query)) return NULL;
  const PgExpr **columns = SCOPE_NEW(scope, const PgExpr *, query->count);
  for (size_t i = 0; i < query->count; i++)
    columns[i] =
        flow_passing(scope, pgexpr_format(scope, query->types[i], "c%zu", i + 1), query->uses[i]);
  return scope->statement->error->code ? NULL : columns;
}

static const PgExpr *only_value(PgScope *scope, const PgSubquery *query, const PgExpr *value) {
  static const PgRoutine ONLY_ROW = {.body = take_only_row};
  if (!value) return NULL;
  const char *only = pgexpr_fold(scope, &ONLY_ROW, value->type, (Aggregation){0}, &value, 1);
  return flow_passing(scope,
                      pgexpr_format(scope, value->type, "(SELECT %s FROM (%s))", only, query->sql),
                      value->use);
}

static const PgExpr *all_values(PgScope *scope, const PgSubquery *query, const PgExpr *value) {
  static const PgRoutine ALL_ROWS = {.body = take_all_rows};
  riffle_pool *pool = scope->statement->pool;
  const PgType *type = pgtype_array(pool, value->type);
  const PgExpr *empty = pgexpr_constant(scope, type, riffle_list(pool, NULL, 0));
  return pgexpr_format(scope, type, "(SELECT ifnull(%s, %s) FROM (%s))",
                       pgexpr_fold(scope, &ALL_ROWS, type, (Aggregation){0}, &value, 1), empty->sql,
                       query->sql);
}

static bool has_width(PgScope *scope, const PgSubquery *query, size_t count) {
  return query->count == count || SCOPE_RAISE(scope, "42601", "subquery has too %s columns",
                                              query->count > count ? "many" : "few");
}

static const PgExpr *quantified(PgScope *scope, const PgQuery__SubLink *link,
                                const PgSubquery *query, const PgExpr **columns) {
  const char *name =
      link->n_oper_name ? pgexpr_builtin_name(scope, link->oper_name, link->n_oper_name) : "=";
  const PgQuery__RowExpr *row = NODE_IS(link->testexpr, ROW_EXPR) ? link->testexpr->row_expr : NULL;
  size_t count = row ? row->n_args : 1;
  const PgExpr **tested = pgexpr_translate_all(scope, row ? row->args : &link->testexpr, count);
  if (!tested || !has_width(scope, query, count)) return NULL;
  bool is_any = link->sub_link_type == PG_QUERY__SUB_LINK_TYPE__ANY_SUBLINK;
  if (strcmp(name, is_any ? "=" : "<>") != 0) {
    if (count != 1) return SCOPE_REFUSE(scope, "%s %s on rows", name, is_any ? "ANY" : "ALL");
    return pgexpr_quantified(scope, name, is_any ? QUANTIFIER_ANY : QUANTIFIER_ALL, tested[0],
                             all_values(scope, query, columns[0]));
  }
  for (size_t i = 0; i < count; i++) {
    Overload overload;
    if (!pgexpr_bind_operator(scope, name, &tested[i], &columns[i], &overload)) return NULL;
    flow_among(scope, tested[i], columns[i]);
  }
  return pgexpr_format(scope, pgtype(PG_BOOL), "((%s) %s (SELECT %s FROM (%s)))",
                       pgexpr_join_keys(scope, tested, count), is_any ? "IN" : "NOT IN",
                       pgexpr_join_keys(scope, columns, count), query->sql);
}

static bool selects_a_call(const PgQuery__SelectStmt *select) {
  for (size_t i = 0; i < select->n_target_list; i++) {
    if (NODE_IS(select->target_list[i]->res_target->val, FUNC_CALL)) return true;
  }
  return false;
}

const PgExpr *pgexpr_sublink(PgScope *scope, const PgQuery__SubLink *node) {
  int volatile_calls = scope->statement->volatile_calls;
  PgSubquery query;
  const PgExpr **columns = open_subquery(scope, node, &query);
  if (!columns) return NULL;
  if (node->testexpr) return quantified(scope, node, &query, columns);
  if (node->sub_link_type == PG_QUERY__SUB_LINK_TYPE__EXISTS_SUBLINK) {
    /* PostgreSQL usually leaves that call out, and so takes no lock. */
    if (scope->statement->volatile_calls > volatile_calls &&
        selects_a_call(node->subselect->select_stmt))
      return SCOPE_REFUSE(scope, "a volatile function in the select list of EXISTS");
    for (size_t i = 0; i < query.count; i++) flow_ignore(columns[i]);
    return pgexpr_format(scope, pgtype(PG_BOOL), "EXISTS (%s)", query.sql);
  }
  if (query.count != 1) return SCOPE_RAISE(scope, "42601", "subquery must return only one column");
  if (node->sub_link_type != PG_QUERY__SUB_LINK_TYPE__ARRAY_SUBLINK)
    return only_value(scope, &query, columns[0]);
  if (query.types[0]->kind == PG_ARRAY) return array_refuse_dimensions(scope->statement->error);
  return all_values(scope, &query, columns[0]);
}

const PgExpr *pgexpr_compare_with_row_query(PgScope *scope, const char *name,
                                            const PgQuery__RowExpr *row,
                                            const PgQuery__SubLink *link) {
  if (link->sub_link_type != PG_QUERY__SUB_LINK_TYPE__EXPR_SUBLINK)
    return SCOPE_REFUSE(scope, "comparing a row with this kind of subquery");
  PgSubquery query;
  const PgExpr **fields = pgexpr_translate_all(scope, row->args, row->n_args);
  const PgExpr **columns = fields ? open_subquery(scope, link, &query) : NULL;
  if (!columns || !has_width(scope, &query, row->n_args)) return NULL;
  for (size_t i = 0; i < query.count; i++) columns[i] = only_value(scope, &query, columns[i]);
  return pgexpr_compare_fields(scope, name, fields, columns, query.count);
}

const PgExpr *pgexpr_multiple_assignment(PgScope *scope, const PgQuery__MultiAssignRef *node) {
  const Node *source = node->source;
  bool is_row = NODE_IS(source, ROW_EXPR);
  if (!is_row && !(NODE_IS(source, SUB_LINK) &&
                   source->sub_link->sub_link_type == PG_QUERY__SUB_LINK_TYPE__EXPR_SUBLINK))
    return SCOPE_RAISE(
        scope, "0A000",
        "source for a multiple-column UPDATE item must be a sub-SELECT or ROW() expression");
  PgSubquery query = {0};
  const PgExpr **columns = is_row ? pgexpr_row_fields(scope, source->row_expr, &query.count)
                                  : open_subquery(scope, source->sub_link, &query);
  if (!columns) return NULL;
  if (query.count != (size_t)node->ncolumns)
    return SCOPE_RAISE(scope, "42601", "number of columns does not match number of values");
  if (is_row) return columns[node->colno - 1];
  return only_value(scope, &query, columns[node->colno - 1]);
}

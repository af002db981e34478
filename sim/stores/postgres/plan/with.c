#include "sim/stores/postgres/plan/with.h"

#include "sim/stores/postgres/plan/change.h"
#include "sim/stores/postgres/plan/select.h"

static bool translate(Cte *cte, bool recursive);

Cte *with_find(const Scope *scope, const char *name) {
  for (; scope; scope = scope->outer) {
    for (guint i = 0; i < scope->ctes->len; i++) {
      Cte *cte = scope->ctes->pdata[i];
      if (g_str_equal(cte->node->ctename, name)) return cte;
    }
  }
  return NULL;
}

PlanRelation *with_add(Scope *scope, Cte *cte, const char *alias) {
  if (!translate(cte, true)) return NULL;
  PlanQuery *query = cte->query;
  if (!query || (cte->in_recursion && cte->recurs))
    return pgerror_raise(SCOPE_ERROR(scope), "42P19",
                         "recursive reference to query \"%s\" must appear once, on the right of a "
                         "UNION",
                         cte->node->ctename);
  if (query->change && !query->change->returning)
    return pgerror_raise(SCOPE_ERROR(scope), "0A000",
                         "WITH query \"%s\" does not have a RETURNING clause", cte->node->ctename);
  const char **columns = SCOPE_NEW(scope, const char *, query->count);
  for (size_t i = 0; i < query->count; i++)
    columns[i] =
        i < cte->node->n_aliascolnames ? node_text(cte->node->aliascolnames[i]) : query->names[i];
  if (!cte->in_recursion) return scope_add(scope, scope_query_source(scope, query), alias, columns);
  Source *round = scope_source(scope, query->count, query->types);
  scope->frame->recursion = round->recursion = query;
  cte->recurs = true;
  return scope_add(scope, round, alias, columns);
}

static bool is_bare_union(const PgQuery__SelectStmt *select) {
  return select->op == PG_QUERY__SET_OPERATION__SETOP_UNION && !select->with_clause &&
         !select->n_sort_clause && !select->limit_count && !select->limit_offset &&
         !select->n_locking_clause;
}

static PlanQuery *cte_plan(Scope *scope, const Node *body, Cte *recursive) {
  if (NODE_IS(body, SELECT_STMT))
    return recursive && is_bare_union(body->select_stmt)
               ? set_operation_plan(scope, body->select_stmt, recursive)
               : select_plan(scope, body->select_stmt, SELECT_TYPED);
  if (NODE_IS(body, MERGE_STMT)) return pgerror_refuse(SCOPE_ERROR(scope), "MERGE");
  if (scope->planner->depth > 1)
    return pgerror_raise(SCOPE_ERROR(scope), "0A000",
                         "WITH clause containing a data-modifying statement must be at the top "
                         "level");
  PlanQuery *query = change_plan(scope, body);
  if (query) g_ptr_array_add(query->plan->writing_ctes, query);
  return query;
}

static bool translate(Cte *cte, bool recursive) {
  const PgQuery__CommonTableExpr *node = cte->node;
  PgError *error = SCOPE_ERROR(cte->scope);
  if (cte->started) return true;
  cte->started = true;
  if (node->search_clause || node->cycle_clause)
    return pgerror_refuse(error, "SEARCH or CYCLE in a WITH query");
  cte->query = cte_plan(cte->scope, node->ctequery, recursive ? cte : NULL);
  if (!cte->query) return false;
  cte->query->is_cte = true;
  return node->n_aliascolnames <= cte->query->count ||
         pgerror_raise(error, "42P10", "WITH query \"%s\" has only %zu columns", node->ctename,
                       cte->query->count);
}

bool with_plan(Scope *scope, const PgQuery__WithClause *clause) {
  for (size_t i = 0; clause && i < clause->n_ctes; i++) {
    Cte *cte = SCOPE_NEW(scope, Cte, 1);
    *cte = (Cte){clause->ctes[i]->common_table_expr, .scope = scope};
    if (g_ptr_array_find(scope->ctes, with_find(scope, cte->node->ctename), NULL))
      return pgerror_raise(SCOPE_ERROR(scope), "42712",
                           "WITH query name \"%s\" specified more than once", cte->node->ctename);
    if (!clause->recursive && !translate(cte, false)) return false;
    g_ptr_array_add(scope->ctes, cte);
  }
  /* Under RECURSIVE, each is in sight of all. */
  for (guint i = 0; i < scope->ctes->len; i++) {
    if (!translate(scope->ctes->pdata[i], true)) return false;
  }
  return true;
}

/* Set operations ----------------------------------------------------------------------------- */

/* One side, with its columns in the form in which they can be given the other side's types. */
typedef struct Side {
  const Source *source;
  GPtrArray *columns;
} Side;

static bool side_plan(Scope *scope, const PgQuery__SelectStmt *select, Typing typing, Side *side) {
  if (select->n_locking_clause) {
    pgerror_raise(SCOPE_ERROR(scope), "0A000",
                  "FOR UPDATE is not allowed with UNION/INTERSECT/EXCEPT");
    return false;
  }
  PlanQuery *query = select_plan(scope, select, typing);
  if (!query) return false;
  side->source = scope_query_source(scope, query);
  side->columns = select_columns(scope, side->source);
  return true;
}

static PlanQuery *side_finish(Scope *scope, const Side *side) {
  return scope_select(scope, side->columns,
                      SCOPE_FORMAT(scope, "1 FROM %s", scope_source_sql(scope, side->source)));
}

static bool unify_sides(Scope *scope, const char *construct, Side *left, Side *right) {
  if (left->columns->len != right->columns->len)
    return pgerror_raise(SCOPE_ERROR(scope), "42601",
                         "each %s query must have the same number of columns", construct);
  for (guint i = 0; i < left->columns->len; i++) {
    const PgExpr *pair[] = {left->columns->pdata[i], right->columns->pdata[i]};
    if (!pgexpr_unify(&scope->base, construct, pair, 2)) return false;
    left->columns->pdata[i] = (void *)pair[0];
    right->columns->pdata[i] = (void *)pair[1];
  }
  return true;
}

static bool keeps_types(Scope *scope, const PlanQuery *query, const Cte *cte) {
  riffle_pool *pool = SCOPE_POOL(scope);
  for (size_t i = 0; i < query->count; i++) {
    if (pgtype_base(pool, query->types[i]) != pgtype_base(pool, query->left->types[i]))
      return pgerror_raise(SCOPE_ERROR(scope), "42804",
                           "recursive query \"%s\" column %zu has type %s in non-recursive term "
                           "but type %s overall",
                           cte->node->ctename, i + 1, pgtype_name(pool, query->types[i]),
                           pgtype_name(pool, query->left->types[i]));
  }
  return true;
}

PlanQuery *set_operation_plan(Scope *outer, const PgQuery__SelectStmt *select, Cte *cte) {
  static const char *const CONSTRUCTS[] = {"UNION", "INTERSECT", "EXCEPT"};
  unsigned which = select->op - PG_QUERY__SET_OPERATION__SETOP_UNION;
  Scope *scope = scope_inner(outer);
  PlanQuery *query = scope_query(scope, QUERY_UNION + which);
  Side left = {0};
  Side right = {0};
  if (!side_plan(scope, select->larg, cte ? SELECT_TYPED : SELECT_UNTYPED, &left)) return NULL;
  query->count = query->width = left.source->width;
  query->names = left.source->query->names;
  query->types = left.source->query->types;
  if (cte) {
    cte->query = query;
    cte->in_recursion = true;
  }
  if (!side_plan(scope, select->rarg, SELECT_UNTYPED, &right) ||
      !unify_sides(scope, CONSTRUCTS[which], &left, &right))
    return NULL;
  query->left = side_finish(scope, &left);
  query->right = side_finish(scope, &right);
  if (!query->left || !query->right) return NULL;
  if (cte) cte->in_recursion = false;
  if (cte && cte->recurs) {
    if (!keeps_types(scope, query, cte)) return NULL;
    query->kind = QUERY_RECURSION;
    if (scope->frame->recursion == query) scope->frame->recursion = NULL;
  }
  query->types = query->left->types;
  query->deduplicates = !select->all;
  query->distinct = (ColumnSpan){0, query->count};
  bool compares = query->deduplicates || which > 0;
  return !compares || select_can_compare(scope, query, query->distinct) ? query : NULL;
}

/* SELECT. */
#ifndef SIM_STORES_POSTGRES_PLAN_SELECT_H
#define SIM_STORES_POSTGRES_PLAN_SELECT_H

#include "sim/stores/postgres/plan/scope.h"

/* Deeper queries are refused, since each level runs on the stack of the one around it. */
enum { MAX_QUERY_DEPTH = 150 };

typedef enum Typing {
  SELECT_TYPED,
  SELECT_UNTYPED /* bare literals and parameters are left for select_columns to hand on */
} Typing;

PlanQuery *select_plan(Scope *outer, const PgQuery__SelectStmt *select, Typing typing);

/* The same for an entry of FROM, under these locking clauses of the query around it. */
PlanQuery *select_plan_locked(Scope *outer, const PgQuery__SelectStmt *select, GPtrArray *locking);

/* The columns of a query's Source, where those still without a type are the literals themselves. */
GPtrArray *select_columns(Scope *scope, const Source *source);

/* RETURNING, over the scope's leaves. */
PlanQuery *select_returning(Scope *scope, Node *const *targets, size_t count);

/* Whether these columns have equality. If not, that is an error. */
bool select_can_compare(Scope *scope, const PlanQuery *query, ColumnSpan columns);

#endif

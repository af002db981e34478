/* WITH, and the set operations on which its recursion is built. */
#ifndef SIM_STORES_POSTGRES_PLAN_WITH_H
#define SIM_STORES_POSTGRES_PLAN_WITH_H

#include "sim/stores/postgres/plan/scope.h"

/* Translates the CTEs of a clause, which may be NULL, and brings their names into sight. */
bool with_plan(Scope *scope, const PgQuery__WithClause *clause);
/* The CTE that a name means, or NULL. */
Cte *with_find(const Scope *scope, const char *name);
/* Makes it an entry of FROM. */
PlanRelation *with_add(Scope *scope, Cte *cte, const char *alias);

/*
 * UNION, INTERSECT or EXCEPT, without the statement's other clauses. `cte`, if not NULL, is the
 * name by which the right side may recur.
 */
PlanQuery *set_operation_plan(Scope *outer, const PgQuery__SelectStmt *select, Cte *cte);

#endif

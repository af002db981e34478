/* VALUES. */
#ifndef SIM_STORES_POSTGRES_PLAN_VALUES_H
#define SIM_STORES_POSTGRES_PLAN_VALUES_H

#include "sim/stores/postgres/plan/scope.h"

/* `rows` is an array of arrays of expressions, which have the same types in each. */
PlanQuery *values_query(Scope *scope, const GPtrArray *rows);

/* The lists of a VALUES statement, without its other clauses. */
PlanQuery *values_plan(Scope *outer, const PgQuery__SelectStmt *node);

#endif

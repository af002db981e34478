/* Calls of the functions and procedures that the schema defines. */
#ifndef SIM_STORES_POSTGRES_PLAN_FUNCTION_CALL_H
#define SIM_STORES_POSTGRES_PLAN_FUNCTION_CALL_H

#include "sim/stores/postgres/plan/scope.h"

/* For PgHooks. The routine gets one argument for each input of the function, in their order. */
void function_call_plan(PgScope *base, const PgQuery__FuncCall *node, PgDefinedCall *call);

/* CALL, as a query of one row, with a column for each output of the procedure. */
PlanQuery *procedure_call_plan(Scope *scope, const PgQuery__FuncCall *node);

#endif

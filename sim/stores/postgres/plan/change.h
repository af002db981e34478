/* INSERT, UPDATE and DELETE. */
#ifndef SIM_STORES_POSTGRES_PLAN_CHANGE_H
#define SIM_STORES_POSTGRES_PLAN_CHANGE_H

#include "sim/stores/postgres/plan/scope.h"

PlanQuery *change_plan(Scope *outer, const Node *statement);

/* Whether SET names a column that a foreign key could refer to. */
bool change_sets_key(const Change *change);

#endif

/* WHERE. */
#ifndef SIM_STORES_POSTGRES_PLAN_WHERE_H
#define SIM_STORES_POSTGRES_PLAN_WHERE_H

#include "sim/stores/postgres/plan/scope.h"

/* " WHERE ...", or "" for no condition. Adds the condition's terms to the scope's. */
const char *where_plan(Scope *scope, const Node *condition);

#endif

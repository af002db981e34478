/* WHERE. */
#ifndef SIM_POSTGRES_PLAN_WHERE_H
#define SIM_POSTGRES_PLAN_WHERE_H

#include "sim/postgres/plan/scope.h"

/* " WHERE ...", or "" for no condition. Adds the condition's terms to the scope's. */
const char *where_plan(Scope *scope, const Node *condition);

#endif

/* FROM and WHERE. */
#ifndef SIM_POSTGRES_PLAN_FROM_H
#define SIM_POSTGRES_PLAN_FROM_H

#include "sim/postgres/plan/scope.h"

/* Brings the entries into sight, and appends them to `sql`, which lists any that come before. */
bool from_plan(Scope *scope, Node *const *entries, size_t count, GString *sql);

/* " WHERE ...", or "" for no condition. */
const char *from_where(Scope *scope, const Node *condition);

#endif

/* FROM. */
#ifndef SIM_STORES_POSTGRES_PLAN_FROM_H
#define SIM_STORES_POSTGRES_PLAN_FROM_H

#include "sim/stores/postgres/plan/scope.h"

/* Brings the entries into sight, and appends them to `sql`, which lists any that come before. */
bool from_plan(Scope *scope, Node *const *entries, size_t count, GString *sql);

#endif

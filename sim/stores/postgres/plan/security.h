/*
 * Privileges and row-level security.
 *
 * A policy is not folded into its statement. It is a query of its own over one row, which a scan
 * asks before it gives the row to SQLite. So it comes before every condition of the statement, and
 * holds on either side of an outer join, as PostgreSQL's security barrier does.
 */
#ifndef SIM_STORES_POSTGRES_PLAN_SECURITY_H
#define SIM_STORES_POSTGRES_PLAN_SECURITY_H

#include "sim/stores/postgres/plan/scope.h"

/* For a statement that has been translated: checks its privileges, and plans its policies. */
void security_plan(Scope *scope);

/* It is an error if `user`, the current one or a view's owner, lacks the privilege: see role_may.
 */
bool security_require(Scope *scope, Role user, unsigned privilege, const Object *object, int slot);

#endif

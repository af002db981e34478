/* One row of an INSERT, UPDATE or DELETE, with its ON CONFLICT and RETURNING. */
#ifndef SIM_STORES_POSTGRES_EXEC_CHANGE_H
#define SIM_STORES_POSTGRES_EXEC_CHANGE_H

#include "sim/stores/postgres/exec/executor.h"

/* Before the first row and after the last, for the triggers of the statement. */
void change_begin(PgExec *exec, const PlanQuery *query);
void change_end(PgExec *exec, const PlanQuery *query);

/*
 * Takes a row of the change's `rows` and the handles that came with it, which it may overwrite.
 * Returns the row of RETURNING, or NULL if nothing was changed.
 */
Datum change_apply(PgExec *exec, const PlanQuery *query, Datum values, const void **handles);

#endif

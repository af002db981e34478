/* What a statement does when a row that it locks has changed since its snapshot. */
#ifndef SIM_STORES_POSTGRES_EXEC_RECHECK_H
#define SIM_STORES_POSTGRES_EXEC_RECHECK_H

#include "sim/stores/postgres/exec/executor.h"

/*
 * The row that the query gives for the `latest` handles, or NULL if they no longer pass. All else
 * stays as it was for the handles that were `seen`, as in PostgreSQL's EvalPlanQual.
 */
Datum recheck_row(PgExec *exec, PlanQuery *query, Datum arguments, const void *const *seen,
                  const void *const *latest);

/*
 * Locks what a row came from, and brings `handles` up to date. Returns the row, which is computed
 * again if any of that has changed, or NULL if it is dropped.
 */
Datum recheck_locking(PgExec *exec, PlanQuery *query, Datum arguments, Datum row,
                      const void **handles);

/* The row with its handles after its columns, for a query that leaves its locks to the outer one.
 */
Datum recheck_later(PgExec *exec, const PlanQuery *query, Datum row, const void *const *handles);

#endif

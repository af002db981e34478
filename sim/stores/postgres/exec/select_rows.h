/* The rows that SQLite gives for one level of a query, in an order that PostgreSQL may give them.
 */
#ifndef SIM_STORES_POSTGRES_EXEC_SELECT_ROWS_H
#define SIM_STORES_POSTGRES_EXEC_SELECT_ROWS_H

#include "sim/stores/postgres/exec/executor.h"

typedef struct SelectRows SelectRows;

/* `bound` is the sum of OFFSET and LIMIT, or 0 if there is no LIMIT. */
SelectRows *select_rows_new(PgExec *exec, PlanQuery *query, Datum arguments, uint64_t bound);
/* Does nothing if it is NULL. */
void select_rows_free(SelectRows *rows);

/* The next row, with the handle of each leaf in `handles`. NULL at the end, and on an error. */
Datum select_rows_next(SelectRows *rows, const void **handles);

/* The first row in SQLite's own order, or NULL. */
Datum select_rows_first(PgExec *exec, PlanQuery *query, Datum arguments);

#endif

/* Puts rows whose order SQL leaves open in the order that this branch of the search has chosen. */
#ifndef SIM_STORES_POSTGRES_EXEC_ROW_ORDER_H
#define SIM_STORES_POSTGRES_EXEC_ROW_ORDER_H

#include "sim/stores/postgres/engine/scan_order.h"
#include "sim/stores/postgres/exec/executor.h"

/* The choices of one reading of a query or a table. After two, the rest go the way of the last. */
typedef struct OrderChoices {
  size_t made;
  bool backward;
  uint64_t bound; /* how many rows the reader can want; 0 for all */
} OrderChoices;

/* A row of a SELECT that has been read and not yet used. */
typedef struct PendingRow {
  Datum values; /* NULL for a row whose evaluation failed */
  const void **handles;
} PendingRow;

bool row_order_is_open(const PgExec *exec);

/* The name under which the state keeps the choices of one query or source of a statement. */
const riffle_value *row_order_name(PgExec *exec, Plan *plan, const void *part);

/* Reorders PendingRows of the query that tie in its sort. */
void row_order_ties(PgExec *exec, PlanQuery *query, OrderChoices *choices, GArray *rows);

/* Reorders the Rows that a scan of the source has found. */
void row_order_scan(PgExec *exec, const Source *source, OrderChoices *choices, GPtrArray *rows);

/* Reorders the Rows that a foreign key's action will lock. */
void row_order_children(PgExec *exec, const Table *table, const ForeignKey *key, GPtrArray *rows);

/* Chooses whether a UNION ALL gives the rows of its right side first, as a parallel plan may. */
bool row_order_swaps_sides(PgExec *exec, PlanQuery *query);

#endif

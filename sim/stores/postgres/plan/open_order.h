/*
 * Finds the places in a plan where SQL leaves the order of rows open and the order can be told.
 *
 * A SELECT's order can be told if its reader can tell it, or if it locks, limits or calls a
 * volatile function. Usually its own rows are then the choice, since they are few. Where rows have
 * effects before they come out, or are folded together, the choice is made in its scans instead. A
 * SELECT that only passes on the rows of a subquery, a function or VALUES keeps their order.
 */
#ifndef SIM_STORES_POSTGRES_PLAN_OPEN_ORDER_H
#define SIM_STORES_POSTGRES_PLAN_OPEN_ORDER_H

#include "sim/stores/postgres/plan/scope.h"

/* Marks the queries and sources of a finished plan. `root_shows` if its caller can tell the order.
 */
void open_order_mark(Plan *plan, bool root_shows);

/* Whether reading the query writes, locks or calls a volatile function. */
bool open_order_has_effects(const PlanQuery *query);

/* Whether each of its branches scans a table, and calls no volatile function. */
bool open_order_may_be_parallel(const PlanQuery *query);

/* Whether it calls a volatile function as it reads each row, and not after a sort. */
bool open_order_acts_on_each_row(const PlanQuery *query);

#endif

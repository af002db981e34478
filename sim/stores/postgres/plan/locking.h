/* Locking clauses, and what a condition means for the rows that are locked and re-checked. */
#ifndef SIM_STORES_POSTGRES_PLAN_LOCKING_H
#define SIM_STORES_POSTGRES_PLAN_LOCKING_H

#include "sim/stores/postgres/plan/scope.h"

/* The scope's locking clauses that reach into its subquery or view of this name. */
GPtrArray *locking_inherited(Scope *scope, const char *name);

/* The RowMarks of the scope's locking clauses. */
GPtrArray *locking_marks(Scope *scope);

/*
 * PostgreSQL moves the terms of WHERE and ON that concern one subquery into it, so that it locks
 * fewer rows. To lock them all would hide races.
 */
bool locking_push_down(Scope *scope);

/* The Partners among the terms of the scope, which have been translated. */
GPtrArray *locking_partners(Scope *scope);

/*
 * EFFECT_MAY_COME_LATER if the whole statement, whose every part has been translated, concerns
 * one row that its condition names by id. Otherwise 0.
 */
unsigned locking_single_row_flags(Scope *scope);

/* Whether the query reads a column of the query that has this frame. */
bool locking_is_correlated(const PlanQuery *query, const Frame *frame);

#endif

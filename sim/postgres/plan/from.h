/* FROM, and the clauses that go with its entries: WHERE and FOR UPDATE. */
#ifndef SIM_POSTGRES_PLAN_FROM_H
#define SIM_POSTGRES_PLAN_FROM_H

#include "sim/postgres/plan/scope.h"

/* Brings the entries into sight, and appends them to `sql`, which lists any that come before. */
bool from_plan(Scope *scope, Node *const *entries, size_t count, GString *sql);

/* " WHERE ...", or "" for no condition. */
const char *from_where(Scope *scope, const Node *condition);

/* The RowMarks of a SELECT's locking clauses. */
GPtrArray *from_marks(Scope *scope, const PgQuery__SelectStmt *select);

/*
 * EFFECT_MAY_COME_LATER if the whole statement, whose every part has been translated, concerns
 * one row that its condition names by id. Otherwise 0.
 */
unsigned from_single_row_flags(Scope *scope, const Node *condition);

#endif

/*
 * The variables of a function, as its statements see them. Each is a parameter of the plan, in the
 * order of the array, so a plan serves for as long as those that it uses keep their types.
 */
#ifndef SIM_STORES_POSTGRES_PLAN_VARIABLES_H
#define SIM_STORES_POSTGRES_PLAN_VARIABLES_H

#include "sim/stores/postgres/plan/scope.h"
#include "sim/stores/postgres/sql/plpgsql.h"

typedef struct Variable {
  const char *name;   /* NULL for an argument that has only its number */
  const char *label;  /* of its block or function, or NULL */
  const PgType *type; /* NULL for a record that has not been given a row */
  Datum value;
  size_t position; /* its own or, for an alias, that of the variable which it stands for */
  bool is_table;   /* a transition table, whose value is an array of its rows */
  bool is_record;  /* it takes the type of each row that it is given */
  bool is_constant, not_null;
  const PlDeclaration *cursor; /* if it was declared with a query */
} Variable;

typedef struct Variables {
  Variable *items; /* the innermost last */
  size_t count;
  size_t numbered; /* so many of the first are also $1, $2 and so on */
  NameConflict conflict;
} Variables;

/* The variable that the first one or two of the names mean, or NULL. `*used` says how many. */
Variable *variables_find(const Variables *variables, const char *const *names, size_t count,
                         size_t *used);

/* These two are hooks, and fall back on columns and on the statement's own parameters. */
const PgExpr *variables_column(PgScope *base, const PgQuery__ColumnRef *reference);
const PgExpr *variables_parameter(PgScope *base, int number);

/* Whether the node is a reference that can mean a variable. */
bool variables_name(const Scope *scope, const Node *node);
/* It is an error if a column that must be named bare, as in ON CONFLICT, is also a variable. */
bool variables_spare_column(Scope *scope, const char *name);

/* The Fields of `variable.*`, or NULL if there is no such variable. */
const GPtrArray *variables_star(Scope *scope, const PgQuery__ColumnRef *star);
/* The rows of the transition table of this name, or NULL. */
const PgExpr *variables_table(Scope *scope, const char *name);

#endif

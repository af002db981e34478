/*
 * Expressions of PostgreSQL's parse tree, typed as PostgreSQL types them, as SQLite SQL.
 *
 * A function that fails returns NULL or false, with the cause in the statement's error. One that
 * is given a NULL expression fails too, so calls can be nested and checked once. Results live in
 * the statement's arena. Their SQL stays valid as long as the bridge, and $n is ?n in it.
 */
#ifndef SIM_STORES_POSTGRES_EXPR_EXPR_H
#define SIM_STORES_POSTGRES_EXPR_EXPR_H

#include "sim/base/arena.h"
#include "sim/stores/postgres/types/bridge.h"
#include "sim/stores/postgres/types/cast.h"

#include <pg_query/pg_query.pb-c.h>

typedef struct FlowUse FlowUse;

typedef struct PgExpr {
  const PgType *type;
  const char *sql; /* needs no parentheses; the same expression always has the same text */
  bool constant;
  Datum datum;                        /* of a constant */
  int parameter;                      /* n for a bare $n, else 0 */
  const struct PgExprCall *call;      /* private: lets nested calls become one call from SQLite */
  const struct PgExpr *const *fields; /* private: those of ROW(...), before they were given types */
  FlowUse *use;                       /* if it only passes a value on; see flow.h */
} PgExpr;

/* A SELECT that can stand in parentheses, whose columns are named c1, c2 and so on. */
typedef struct PgSubquery {
  const char *sql;
  size_t count;
  const PgType *const *types;
  const char *const *names; /* as PostgreSQL names them */
  bool in_order;            /* set by the caller: it will use the order of the rows */
  FlowUse **uses;           /* by column; each may be NULL */
} PgSubquery;

/* An entry for SQLite's FROM, alias included. It may refer to the entries on its left. */
typedef struct PgRowSource {
  const char *sql;
  const char *name; /* of the function, which is the relation's name if it has no alias */
  bool scalar;      /* the relation's name, used as a value, means its one column and not a row */
  size_t count;
  const PgExpr *const *columns;
  const char *const *names;
} PgRowSource;

typedef struct PgScope PgScope;

/* A call of a function that the schema defines. */
typedef struct PgDefinedCall {
  const PgType *columns; /* set by the caller: those that the query lists for a record, or NULL */
  const PgExpr *result;  /* for a set, the list of its rows */
  bool is_set;
  const char *column; /* the name that the function gives its one result column, or NULL */
} PgDefinedCall;

/* What only the store knows. Each sets the statement's error when it fails. */
typedef struct PgHooks {
  /* A column, or pgexpr_row for `t` and `t.*`. */
  const PgExpr *(*column)(PgScope *scope, const PgQuery__ColumnRef *reference);
  /* Columns of unknown type must have become text: see pgexpr_settle. */
  bool (*subquery)(PgScope *scope, const PgQuery__SelectStmt *select, PgSubquery *subquery);
  /* A type that is not built in, or NULL with no error. `schema` may be NULL. */
  const PgType *(*type)(PgScope *scope, const char *schema, const char *name);
  /* False if the schema gives an operator, an aggregate or (for NULL) a cast a meaning of its own.
   */
  bool (*supports)(PgScope *scope, const char *name, const PgType *const *types, size_t count);
  /* Told of each call to one of the store's routines, with its arguments already converted. */
  bool (*called)(PgScope *scope, const PgRoutine *routine, const PgExpr *const *args, size_t count);
  /* Translates a call, if it is to a function of the schema. If not, it leaves `result` NULL. */
  void (*defined)(PgScope *scope, const PgQuery__FuncCall *node, PgDefinedCall *call);
  /* `$n`: an argument of the function that the statement is in, or else pgexpr_parameter. */
  const PgExpr *(*parameter)(PgScope *scope, int number);
} PgHooks;

/* One for each statement. Set the first five members and zero the rest. */
typedef struct PgStatement {
  riffle_pool *pool;
  Arena *arena;
  Bridge *bridge;
  const PgHooks *hooks;
  PgError *error;
  /* The highest $n so far, and the type that the context has given each, from index 0. */
  size_t parameter_count;
  struct PgParameter *parameters;
  int depth;     /* of the expression in hand */
  int unreached; /* above 0 inside a branch that a constant has ruled out */
  int volatile_calls;
  size_t widened_arguments; /* integers whose conversion costs PostgreSQL a call */
  int aliases;              /* how many have been made up */
  FlowUse *latest_use;
} PgStatement;

/* One for each level of a query. Embed it as the first member of the store's own scope. */
struct PgScope {
  PgStatement *statement;
  const char *clause; /* for messages such as "aggregate functions are not allowed in WHERE" */
  bool allows_aggregates, allows_windows, allows_sets;
  bool has_aggregates, has_windows; /* set once one has been translated */
  bool folds_in_order;              /* one of those depends on the order of its rows */
  PgQuery__Node *const *windows;    /* the WINDOW clause */
  size_t window_count;
  /*
   * For the check of GROUP BY. The column hook sets `ungrouped`, if it is NULL, to the name of a
   * column of this level. That is undone inside an aggregate or an expression among `groups`.
   */
  const PgExpr *const *groups;
  size_t group_count;
  const char *ungrouped;
  /* The column hook counts the uses of this level's columns, and those here of an outer level's. */
  size_t own_columns, outer_columns;
  /* Set by set-returning functions in a select list: pgexpr_sets gives what to add to FROM. */
  struct PgSets *sets;
  int set_calls;
};

/* Translation. A literal or parameter keeps PG_UNKNOWN until it is coerced or settled. */
const PgExpr *pgexpr_translate(PgScope *scope, const PgQuery__Node *node);
/* For WHERE, ON, HAVING and CHECK: a boolean, in the form that SQLite plans best. */
const PgExpr *pgexpr_condition(PgScope *scope, const PgQuery__Node *node);
/* The name of a result column that has no alias. */
const char *pgexpr_column_name(const PgQuery__Node *node);
/* The store deals with serial and its like before it calls this. */
const PgType *pgexpr_type(PgScope *scope, const PgQuery__TypeName *name);

/* Building blocks. `sql` is a column, a parameter of the store's own, or in parentheses. */
const PgExpr *pgexpr_sql(PgScope *scope, const PgType *type, const char *sql);
const PgExpr *pgexpr_parameter(PgScope *scope, int number);
const PgExpr *pgexpr_constant(PgScope *scope, const PgType *type, Datum datum);
const PgExpr *pgexpr_row(PgScope *scope, const char *const *names, const PgExpr *const *fields,
                         size_t count);
const PgExpr *pgexpr_operator(PgScope *scope, const char *name, const PgExpr *left,
                              const PgExpr *right);
const PgExpr *pgexpr_function(PgScope *scope, const char *name, const PgExpr *const *args,
                              size_t count);

/* A call on arguments of the right types. One on constants is worked out at once. */
const PgExpr *pgexpr_apply(PgScope *scope, const PgRoutine *routine, const PgType *type,
                           const PgExpr *const *args, size_t count);
const PgExpr *pgexpr_parameter(PgScope *scope, int number);
/* The type that all convert to implicitly, or NULL with no error. */
const PgType *pgexpr_common_type(PgScope *scope, const PgExpr *const *exprs, size_t count);
/* An array or a record of any length, from members of the right types. */
const PgExpr *pgexpr_list(PgScope *scope, const PgType *type, const PgExpr *const *members,
                          size_t count);
/* A member, from 0, of anything that is held as a list. */
const PgExpr *pgexpr_member(PgScope *scope, const PgExpr *list, size_t index, const PgType *type);

/* Coercion. */
const PgExpr *pgexpr_coerce(PgScope *scope, const PgExpr *expr, const PgType *type,
                            CastContext context);
/* For INSERT, UPDATE and DEFAULT: an assignment cast, with an error that names the column. */
const PgExpr *pgexpr_assign(PgScope *scope, const PgExpr *expr, const PgType *type,
                            const char *column);
/* For `SET column[i].field = value`: `container` with the part that the subscripts name replaced.
 */
const PgExpr *pgexpr_assign_part(PgScope *scope, const PgExpr *container,
                                 PgQuery__Node *const *subscripts, size_t count,
                                 const PgExpr *value);
/* Makes text of an expression whose type is still unknown. */
const PgExpr *pgexpr_settle(PgScope *scope, const PgExpr *expr);
/* Coerces all, in place, to the type that `construct` ("UNION", "VALUES") gives them. */
const PgType *pgexpr_unify(PgScope *scope, const char *construct, const PgExpr **exprs,
                           size_t count);

/* The SQL to write wherever SQLite compares: GROUP BY, and the columns of DISTINCT and UNION. */
const char *pgexpr_key(PgScope *scope, const PgExpr *expr);
/* A term of ORDER BY, with the direction and the place of NULLs that `order` asks for. */
const char *pgexpr_sort_key(PgScope *scope, const PgExpr *expr, const PgQuery__SortBy *order);

/* A function in FROM, with WITH ORDINALITY, ROWS FROM and the alias's column names applied. */
bool pgexpr_from_function(PgScope *scope, const PgQuery__RangeFunction *range, PgRowSource *source);
/* An array of records, as an entry of FROM. */
bool pgexpr_from_records(PgScope *scope, const PgExpr *records, PgRowSource *source);
/* The entry to join last in FROM for a select list that has set scope->sets. */
const char *pgexpr_sets(PgScope *scope);
/* How many different ones it has. */
size_t pgexpr_set_count(const PgScope *scope);

/* What a condition says. With no condition that is nothing. */
typedef struct PgPredicate PgPredicate;
const PgPredicate *pgexpr_predicate(PgScope *scope, const PgQuery__Node *condition);
/* Whether `goal` can be seen to hold wherever `given` does. */
bool pgexpr_implies(const PgPredicate *given, const PgPredicate *goal);

/* After the whole statement: the types of $1 to $parameter_count. NULL if one has none. */
const PgType *const *pgexpr_parameter_types(PgStatement *statement);

#endif

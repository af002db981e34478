/* What the files of the expression translator share. The conventions of expr.h hold here too. */
#ifndef SIM_STORES_POSTGRES_EXPR_PRIVATE_H
#define SIM_STORES_POSTGRES_EXPR_PRIVATE_H

#include "sim/stores/postgres/expr/expr.h"
#include "sim/stores/postgres/sql/node.h"
#include "sim/stores/postgres/types/bridge_sql.h"
#include "sim/stores/postgres/types/overload.h"

#define SCOPE_RAISE(scope, ...) pgerror_raise((scope)->statement->error, __VA_ARGS__)
#define SCOPE_REFUSE(scope, ...) pgerror_refuse((scope)->statement->error, __VA_ARGS__)
#define SCOPE_NEW(scope, type, count) ARENA_NEW((scope)->statement->arena, type, count)
#define PGEXPR_ARGS(...) RIFFLE_ARRAY_OF(const PgExpr *, __VA_ARGS__)

typedef struct PgExprCall {
  const Formula *formula;
  const char *const *inputs; /* the SQL of each */
} PgExprCall;

typedef struct PgParameter {
  const PgType *type; /* or NULL */
  bool used_untyped;
} PgParameter;

/* expr.c */
const PgExpr **pgexpr_translate_all(PgScope *scope, Node *const *nodes, size_t count);
/* Translates a branch, in which a constant's error is put off until run time if it is `unreached`.
 */
const PgExpr *pgexpr_translate_branch(PgScope *scope, const Node *node, bool unreached);
/* The name without its schema, which must be one that holds built-in things. */
const char *pgexpr_builtin_name(PgScope *scope, Node *const *names, size_t count);

/* build.c */
const PgExpr *pgexpr_format(PgScope *scope, const PgType *type, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
const PgExpr *pgexpr_boolean(PgScope *scope, bool boolean);
const PgExpr *pgexpr_integer(PgScope *scope, int64_t integer);
bool pgexpr_is_null(const PgExpr *expr);
/* Their SQL, or their keys, with a separator between. */
const char *pgexpr_join(PgScope *scope, const PgExpr *const *exprs, size_t count,
                        const char *separator);
const char *pgexpr_join_keys(PgScope *scope, const PgExpr *const *exprs, size_t count);
const PgExpr *pgexpr_apply_quantified(PgScope *scope, const PgRoutine *routine,
                                      Quantifier quantifier, const PgExpr *left,
                                      const PgExpr *array);
bool pgexpr_sort_order(PgScope *scope, const PgExpr *expr, const PgQuery__SortBy *order,
                       SortKey *key);

/* coerce.c */
/* A value of its type, held to the domains that are in it. */
const PgExpr *pgexpr_check_domains(PgScope *scope, const PgExpr *expr);
/* Like pgexpr_settle, for a place that gives a parameter no type. */
const PgExpr *pgexpr_settle_untyped(PgScope *scope, const PgExpr *expr);
/* An assignment cast, with an error that names `construct`. */
const PgExpr *pgexpr_require(PgScope *scope, const PgExpr *expr, PgKind kind,
                             const char *construct);
const char *pgexpr_type_name(PgScope *scope, const PgType *type);

/* compare.c */
/* The variant of a comparison's routine is the set of these for which it holds. */
enum { ORDER_BELOW = 1, ORDER_EQUAL = 2, ORDER_ABOVE = 4 };
/* Comparisons alone are not in the tables of routines, and so declare no parameters. */
static inline bool overload_is_comparison(const Overload *overload) {
  return !overload->routine->parameters;
}
/* Whether `name` is a comparison. If so, overload->routine is NULL where the types have none. */
bool pgexpr_find_comparison(PgScope *scope, const char *name, const PgType *left,
                            const PgType *right, Overload *overload);
/* A comparison, in SQLite's own words, of operands that have one type. */
const PgExpr *pgexpr_compare(PgScope *scope, const PgRoutine *comparison, const PgExpr *left,
                             const PgExpr *right);
const PgExpr *pgexpr_extreme(PgScope *scope, const PgQuery__MinMaxExpr *node);

/* operator.c */
const PgExpr *pgexpr_operation(PgScope *scope, const PgQuery__AExpr *node);
/* Converts both operands, in place, for the operator. */
bool pgexpr_bind_operator(PgScope *scope, const char *name, const PgExpr **left,
                          const PgExpr **right, Overload *overload);
const PgExpr *pgexpr_quantified(PgScope *scope, const char *name, Quantifier quantifier,
                                const PgExpr *left, const PgExpr *array);
const PgExpr *pgexpr_compare_fields(PgScope *scope, const char *name, const PgExpr **left,
                                    const PgExpr **right, size_t count);

/* logic.c */
typedef enum Junction { JUNCTION_AND, JUNCTION_OR } Junction;
const PgExpr *pgexpr_junction(PgScope *scope, Junction junction, const PgExpr *const *terms,
                              size_t count);
const PgExpr *pgexpr_not(PgScope *scope, const PgExpr *expr);
const PgExpr *pgexpr_logic(PgScope *scope, const PgQuery__BoolExpr *node);
const PgExpr *pgexpr_null_test(PgScope *scope, const PgQuery__NullTest *node);
const PgExpr *pgexpr_boolean_test(PgScope *scope, const PgQuery__BooleanTest *node);
const PgExpr *pgexpr_case(PgScope *scope, const PgQuery__CaseExpr *node);
const PgExpr *pgexpr_coalesce(PgScope *scope, const PgQuery__CoalesceExpr *node);

/* container.c */
/* `type` is that of a cast around it, or NULL. */
const PgExpr *pgexpr_array(PgScope *scope, const PgQuery__AArrayExpr *node, const PgType *type);
const PgExpr *pgexpr_row_constructor(PgScope *scope, const PgQuery__RowExpr *node);
/* The range that a function named after its type makes. NULL, with no error, for any other call. */
const PgExpr *pgexpr_range_constructor(PgScope *scope, const PgQuery__FuncCall *node);
/* What ROW lists, with each `t.*` spread out. */
const PgExpr **pgexpr_row_fields(PgScope *scope, const PgQuery__RowExpr *node, size_t *count);
const PgExpr *pgexpr_indirection(PgScope *scope, const PgQuery__AIndirection *node);

/* sublink.c */
const PgExpr *pgexpr_sublink(PgScope *scope, const PgQuery__SubLink *node);
const PgExpr *pgexpr_compare_with_row_query(PgScope *scope, const char *name,
                                            const PgQuery__RowExpr *row,
                                            const PgQuery__SubLink *link);
/* One column of `SET (a, b) = ...`. */
const PgExpr *pgexpr_multiple_assignment(PgScope *scope, const PgQuery__MultiAssignRef *node);

/* function.c */
const PgExpr *pgexpr_call(PgScope *scope, const PgQuery__FuncCall *node);
const PgExpr *pgexpr_keyword_function(PgScope *scope, const PgQuery__SQLValueFunction *node);
/* Chooses the overload, and converts the arguments in place. */
bool pgexpr_bind_function(PgScope *scope, const char *name, const PgExpr **args, size_t count,
                          Overload *overload);
bool pgexpr_bind_arguments(PgScope *scope, const Overload *overload, const PgExpr **args,
                           size_t count);
/* A call of an ordinary function, or the list of a set-returning one's results. */
const PgExpr *pgexpr_invoke(PgScope *scope, const Overload *overload, const PgExpr *const *args,
                            size_t count);

/* aggregate.c */
/*
 * An aggregate or a window call. The scope's has_aggregates, has_windows and set_calls must tell of
 * the arguments alone, and `ungrouped` is what the scope held before them.
 */
const PgExpr *pgexpr_aggregate(PgScope *scope, const PgQuery__FuncCall *node,
                               const Overload *overload, const PgExpr *const *args, size_t count,
                               const char *ungrouped);
/* The SQL of an aggregate over `args`, and then the values of `keys`. */
const char *pgexpr_fold(PgScope *scope, const PgRoutine *routine, const PgType *type,
                        Aggregation aggregation, const PgExpr *const *args, size_t count);

/* window.c */
const char *pgexpr_window(PgScope *scope, const PgQuery__WindowDef *window);

/* set.c */
/* The item of a list in the row in hand, for a set-returning function in a select list. */
const PgExpr *pgexpr_select_from_set(PgScope *scope, const PgExpr *list);
/* A subquery of an array's items. A NULL array gives one NULL, so that IN answers as ANY does. */
const char *pgexpr_items_query(PgScope *scope, const PgExpr *array);

#endif

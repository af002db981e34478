/* Proving that one condition implies another, as far as PostgreSQL does for a partial index. */
#include "sim/stores/postgres/expr/private.h"

#include <string.h>

enum { ANY_ORDER = ORDER_BELOW | ORDER_EQUAL | ORDER_ABOVE };

/* A junction of other predicates or, if it has a subject, how that compares with a constant. */
struct PgPredicate {
  Junction junction;
  const PgPredicate **parts;
  size_t count;
  const PgExpr *subject;
  Datum bound;
  int orders; /* with ANY_ORDER it only says that the subject is not NULL */
};

static PgPredicate *new_junction(PgScope *scope, bool is_or, size_t count) {
  PgPredicate *predicate = SCOPE_NEW(scope, PgPredicate, 1);
  *predicate = (PgPredicate){is_or ? JUNCTION_OR : JUNCTION_AND,
                             SCOPE_NEW(scope, const PgPredicate *, count), .count = count};
  return predicate;
}

static const PgPredicate *new_test(PgScope *scope, const PgExpr *subject, int orders, Datum bound) {
  PgPredicate *predicate = SCOPE_NEW(scope, PgPredicate, 1);
  *predicate = (PgPredicate){.subject = subject, .bound = bound, .orders = orders};
  return predicate;
}

static const PgPredicate *truth_of(PgScope *scope, const PgExpr *condition, bool negated) {
  return new_test(scope, condition, ORDER_EQUAL, riffle_boolean(!negated));
}

static int mirrored(int orders) {
  return (orders & ORDER_EQUAL) | (orders & ORDER_BELOW ? ORDER_ABOVE : 0) |
         (orders & ORDER_ABOVE ? ORDER_BELOW : 0);
}

static const PgPredicate *comparison(PgScope *scope, const char *name, const PgExpr *left,
                                     const PgExpr *right, bool negated) {
  Overload overload;
  if (!pgexpr_bind_operator(scope, name, &left, &right, &overload)) return NULL;
  Datum bound = left->constant ? left->datum : right->datum;
  if (!overload_is_comparison(&overload) || !bound)
    return truth_of(scope, pgexpr_operator(scope, name, left, right), negated);
  int orders = overload.routine->variant ^ (negated ? ANY_ORDER : 0);
  const PgExpr *subject = left->constant ? right : left;
  if (subject->type->kind == PG_BOOL && orders == (ORDER_BELOW | ORDER_ABOVE))
    return truth_of(scope, subject, bound->boolean);
  return new_test(scope, subject, left->constant ? mirrored(orders) : orders, bound);
}

/* IN, ANY and ALL. NULL if the items are not known. */
static const PgPredicate *for_items(PgScope *scope, const char *name, const PgQuery__AExpr *test,
                                    bool negated) {
  const PgQuery__List *list = NODE_IS(test->rexpr, LIST) ? test->rexpr->list : NULL;
  const PgExpr *left = pgexpr_translate(scope, test->lexpr);
  const PgExpr *array = list ? NULL : pgexpr_translate(scope, test->rexpr);
  if (array && array->type->kind == PG_UNKNOWN)
    array = pgexpr_coerce(scope, array, pgtype_array(scope->statement->pool, left->type),
                          CAST_IMPLICIT);
  if (!list && !(array && array->datum)) return NULL;
  bool any = list ? *name == '=' : test->kind == PG_QUERY__A__EXPR__KIND__AEXPR_OP_ANY;
  PgPredicate *predicate =
      new_junction(scope, any != negated, list ? list->n_items : array->datum->length);
  for (size_t i = 0; i < predicate->count; i++) {
    const PgExpr *item =
        list ? pgexpr_translate(scope, list->items[i])
             : pgexpr_constant(scope, array->type->element, datum_item(array->datum, i));
    predicate->parts[i] = comparison(scope, name, left, item, negated);
  }
  return predicate;
}

static const PgPredicate *between(PgScope *scope, const PgQuery__AExpr *test, bool negated) {
  PgPredicate *predicate = new_junction(scope, negated, 2);
  for (size_t i = 0; i < predicate->count; i++)
    predicate->parts[i] = comparison(scope, i ? "<=" : ">=", pgexpr_translate(scope, test->lexpr),
                                     pgexpr_translate(scope, test->rexpr->list->items[i]), negated);
  return predicate;
}

/* NULL for an operation that is not taken apart. */
static const PgPredicate *of_operation(PgScope *scope, const PgQuery__AExpr *test, bool negated) {
  if (!test->lexpr || NODE_IS(test->lexpr, ROW_EXPR)) return NULL;
  const char *name = pgexpr_builtin_name(scope, test->name, test->n_name);
  switch (test->kind) {
  case PG_QUERY__A__EXPR__KIND__AEXPR_OP:
    return comparison(scope, name, pgexpr_translate(scope, test->lexpr),
                      pgexpr_translate(scope, test->rexpr), negated);
  case PG_QUERY__A__EXPR__KIND__AEXPR_IN:
  case PG_QUERY__A__EXPR__KIND__AEXPR_OP_ANY:
  case PG_QUERY__A__EXPR__KIND__AEXPR_OP_ALL: return for_items(scope, name, test, negated);
  case PG_QUERY__A__EXPR__KIND__AEXPR_BETWEEN: return between(scope, test, negated);
  default: return NULL;
  }
}

static const PgPredicate *of_null_test(PgScope *scope, const PgQuery__NullTest *test,
                                       bool negated) {
  const PgExpr *subject = pgexpr_translate(scope, test->arg);
  if (!subject || subject->type->kind == PG_RECORD) return NULL;
  if ((test->nulltesttype == PG_QUERY__NULL_TEST_TYPE__IS_NULL) == negated)
    return new_test(scope, subject, ANY_ORDER, NULL);
  return truth_of(scope, pgexpr_format(scope, pgtype(PG_BOOL), "(%s IS NULL)", subject->sql),
                  false);
}

static const PgPredicate *predicate_of(PgScope *scope, const Node *node, bool negated) {
  if (NODE_IS(node, BOOL_EXPR)) {
    const PgQuery__BoolExpr *logic = node->bool_expr;
    if (logic->boolop == PG_QUERY__BOOL_EXPR_TYPE__NOT_EXPR)
      return predicate_of(scope, logic->args[0], !negated);
    bool is_or = logic->boolop == PG_QUERY__BOOL_EXPR_TYPE__OR_EXPR;
    PgPredicate *predicate = new_junction(scope, is_or != negated, logic->n_args);
    for (size_t i = 0; i < predicate->count; i++)
      predicate->parts[i] = predicate_of(scope, logic->args[i], negated);
    return predicate;
  }
  const PgPredicate *predicate = NODE_IS(node, A_EXPR) ? of_operation(scope, node->a_expr, negated)
                                 : NODE_IS(node, NULL_TEST)
                                     ? of_null_test(scope, node->null_test, negated)
                                     : NULL;
  return predicate ? predicate : truth_of(scope, pgexpr_condition(scope, node), negated);
}

const PgPredicate *pgexpr_predicate(PgScope *scope, const Node *condition) {
  if (!condition) return new_junction(scope, false, 0);
  const PgPredicate *predicate =
      pgexpr_condition(scope, condition) ? predicate_of(scope, condition, false) : NULL;
  return scope->statement->error->code ? NULL : predicate;
}

static bool test_implies(const PgPredicate *given, const PgPredicate *goal) {
  if (strcmp(given->subject->sql, goal->subject->sql) != 0) return false;
  if (!given->bound || !goal->bound) return !goal->bound;
  int order = datum_compare(given->subject->type, given->bound, goal->bound);
  if (order == 0) return !(given->orders & ~goal->orders);
  /* What is given must keep the subject on its own side of the goal's bound. */
  int side = order < 0 ? ORDER_BELOW : ORDER_ABOVE;
  return (goal->orders & side) && !(given->orders & mirrored(side));
}

static bool is_junction(const PgPredicate *predicate, Junction junction) {
  return !predicate->subject && predicate->junction == junction;
}

/* How many parts of one side hold up with the whole of the other. */
static size_t count_parts(const PgPredicate *given, const PgPredicate *goal, bool of_goal) {
  size_t count = 0;
  for (size_t i = 0; i < (of_goal ? goal : given)->count; i++)
    count +=
        of_goal ? pgexpr_implies(given, goal->parts[i]) : pgexpr_implies(given->parts[i], goal);
  return count;
}

bool pgexpr_implies(const PgPredicate *given, const PgPredicate *goal) {
  if (!given || !goal) return false;
  if (is_junction(goal, JUNCTION_AND)) return count_parts(given, goal, true) == goal->count;
  if (is_junction(given, JUNCTION_OR)) return count_parts(given, goal, false) == given->count;
  if (given->subject && goal->subject) return test_implies(given, goal);
  return count_parts(given, goal, true) || count_parts(given, goal, false);
}

/* Three-valued logic and the conditional expressions. As in PostgreSQL, constants prune them. */
#include "sim/stores/postgres/expr/flow.h"
#include "sim/stores/postgres/expr/private.h"

static bool is_constant(const PgExpr *expr, bool boolean) {
  return expr && expr->constant && expr->datum == riffle_boolean(boolean);
}

/* To SQLite a chain is as deep as it is long, and depth is limited. So a long one is halved. */
static const PgExpr *chain(PgScope *scope, const PgExpr *const *terms, size_t count,
                           const char *word) {
  enum { LONGEST = 16 };
  if (count <= LONGEST)
    return pgexpr_format(scope, pgtype(PG_BOOL), "(%s)", pgexpr_join(scope, terms, count, word));
  size_t half = count / 2;
  return chain(
      scope,
      PGEXPR_ARGS(chain(scope, terms, half, word), chain(scope, terms + half, count - half, word)),
      word);
}

/*
 * Outside a condition SQLite evaluates both sides of AND and OR, so `x <> 0 AND 1 / x > 0` would
 * fail. Its IN has the same truth table, and stops at the first match.
 */
static const PgExpr *join_terms(PgScope *scope, Junction junction, const PgExpr *const *terms,
                                size_t count, bool is_condition) {
  if (scope->statement->error->code) return NULL;
  bool decisive = junction == JUNCTION_OR;
  const PgExpr **kept = SCOPE_NEW(scope, const PgExpr *, count);
  size_t kept_count = 0;
  bool has_null = false;
  for (size_t i = 0; i < count; i++) {
    if (is_constant(terms[i], decisive)) return terms[i];
    if (!terms[i]->constant || (!terms[i]->datum && !has_null)) kept[kept_count++] = terms[i];
    has_null |= pgexpr_is_null(terms[i]);
  }
  if (kept_count <= 1) return kept_count ? kept[0] : pgexpr_boolean(scope, !decisive);
  if (is_condition) return chain(scope, kept, kept_count, decisive ? " OR " : " AND ");
  return pgexpr_format(scope, pgtype(PG_BOOL), "(%s (%s))", decisive ? "1 IN" : "0 NOT IN",
                       pgexpr_join(scope, kept, kept_count, ", "));
}

const PgExpr *pgexpr_junction(PgScope *scope, Junction junction, const PgExpr *const *terms,
                              size_t count) {
  return join_terms(scope, junction, terms, count, false);
}

const PgExpr *pgexpr_not(PgScope *scope, const PgExpr *expr) {
  if (!expr || pgexpr_is_null(expr)) return expr;
  if (expr->constant) return pgexpr_boolean(scope, !expr->datum->boolean);
  return pgexpr_format(scope, expr->type, "(NOT %s)", expr->sql);
}

static bool is_junction(const Node *node) {
  return NODE_IS(node, BOOL_EXPR) && node->bool_expr->boolop != PG_QUERY__BOOL_EXPR_TYPE__NOT_EXPR;
}

/* `levels` is how many more may be written as SQLite's own AND and OR, which its planner reads. */
static const PgExpr *translate_junction(PgScope *scope, const PgQuery__BoolExpr *node, int levels) {
  bool is_or = node->boolop == PG_QUERY__BOOL_EXPR_TYPE__OR_EXPR;
  const PgExpr **terms = SCOPE_NEW(scope, const PgExpr *, node->n_args);
  bool decided = false;
  for (size_t i = 0; i < node->n_args; i++) {
    const Node *arg = node->args[i];
    const PgExpr *term = levels > 1 && is_junction(arg) && !decided && !scope->group_count
                             ? translate_junction(scope, arg->bool_expr, levels - 1)
                             : pgexpr_translate_branch(scope, arg, decided);
    terms[i] = pgexpr_require(scope, term, PG_BOOL, is_or ? "OR" : "AND");
    decided |= is_constant(terms[i], is_or);
  }
  return join_terms(scope, is_or ? JUNCTION_OR : JUNCTION_AND, terms, node->n_args, levels > 0);
}

const PgExpr *pgexpr_logic(PgScope *scope, const PgQuery__BoolExpr *node) {
  if (node->boolop != PG_QUERY__BOOL_EXPR_TYPE__NOT_EXPR) return translate_junction(scope, node, 0);
  return pgexpr_not(scope,
                    pgexpr_require(scope, pgexpr_translate(scope, node->args[0]), PG_BOOL, "NOT"));
}

const PgExpr *pgexpr_condition(PgScope *scope, const Node *node) {
  enum { PLANNED_LEVELS = 50 };
  if (is_junction(node) && !scope->group_count)
    return translate_junction(scope, node->bool_expr, PLANNED_LEVELS);
  return pgexpr_require(scope, pgexpr_translate(scope, node), PG_BOOL,
                        scope->clause ? scope->clause : "WHERE");
}

/* A row is NULL if all its fields are, and NOT NULL if none is. */
static Datum test_row(const RoutineCall *call) {
  Datum row = call->args[0];
  bool wants_null = call->args[1]->boolean;
  for (size_t i = 0; row && i < row->length; i++)
    if (!datum_item(row, i) != wants_null) return riffle_boolean(false);
  return riffle_boolean(row || wants_null);
}

const PgExpr *pgexpr_null_test(PgScope *scope, const PgQuery__NullTest *node) {
  static const PgRoutine ROW_TEST = {.body = test_row, .flags = ROUTINE_LAX};
  bool wants_null = node->nulltesttype == PG_QUERY__NULL_TEST_TYPE__IS_NULL;
  const PgExpr *expr =
      flow_ignore(pgexpr_settle_untyped(scope, pgexpr_translate(scope, node->arg)));
  if (!expr) return NULL;
  if (expr->type->kind == PG_RECORD)
    return pgexpr_apply(scope, &ROW_TEST, pgtype(PG_BOOL),
                        PGEXPR_ARGS(expr, pgexpr_boolean(scope, wants_null)));
  if (expr->constant) return pgexpr_boolean(scope, !expr->datum == wants_null);
  return pgexpr_format(scope, pgtype(PG_BOOL), "(%s IS %s)", expr->sql,
                       wants_null ? "NULL" : "NOT NULL");
}

const PgExpr *pgexpr_boolean_test(PgScope *scope, const PgQuery__BooleanTest *node) {
  static const char *const NAMES[] = {"IS TRUE",      "IS NOT TRUE", "IS FALSE",
                                      "IS NOT FALSE", "IS UNKNOWN",  "IS NOT UNKNOWN"};
  size_t test = node->booltesttype - PG_QUERY__BOOL_TEST_TYPE__IS_TRUE;
  Datum wanted[] = {riffle_boolean(true), riffle_boolean(false), NULL};
  const PgExpr *expr =
      pgexpr_require(scope, pgexpr_translate(scope, node->arg), PG_BOOL, NAMES[test]);
  return pgexpr_operator(scope, test % 2 ? "IS NOT" : "IS", expr,
                         pgexpr_constant(scope, pgtype(PG_BOOL), wanted[test / 2]));
}

/* results[0] is the ELSE, and results[i + 1] goes with tests[i]. */
static const PgExpr *write_case(PgScope *scope, const PgExpr **tests, const PgExpr **results,
                                size_t count) {
  const PgType *type = pgexpr_unify(scope, "CASE", results, count + 1);
  if (!type) return NULL;
  const PgExpr *otherwise = results[0];
  const PgExpr **arms = SCOPE_NEW(scope, const PgExpr *, count);
  size_t arm_count = 0;
  for (size_t i = 0; i < count; i++) {
    if (is_constant(tests[i], true)) {
      otherwise = results[i + 1];
      break;
    }
    if (!tests[i]->constant)
      arms[arm_count++] =
          pgexpr_format(scope, type, "WHEN %s THEN %s", tests[i]->sql, results[i + 1]->sql);
  }
  if (!arm_count) return otherwise;
  return pgexpr_format(scope, type, "CASE %s ELSE %s END", pgexpr_join(scope, arms, arm_count, " "),
                       otherwise->sql);
}

const PgExpr *pgexpr_case(PgScope *scope, const PgQuery__CaseExpr *node) {
  size_t count = node->n_args;
  int volatile_calls = scope->statement->volatile_calls;
  const PgExpr *subject =
      node->arg ? pgexpr_settle(scope, pgexpr_translate(scope, node->arg)) : NULL;
  if (count > 1 && scope->statement->volatile_calls > volatile_calls)
    return SCOPE_REFUSE(scope, "a volatile function between CASE and several WHENs");
  const PgExpr **tests = SCOPE_NEW(scope, const PgExpr *, count);
  const PgExpr **results = SCOPE_NEW(scope, const PgExpr *, count + 1);
  bool decided = false;
  for (size_t i = 0; i < count; i++) {
    const PgQuery__CaseWhen *arm = node->args[i]->case_when;
    const PgExpr *test = pgexpr_translate_branch(scope, arm->expr, decided);
    if (node->arg) test = pgexpr_operator(scope, "=", subject, test);
    tests[i] = pgexpr_require(scope, test, PG_BOOL, "CASE/WHEN");
    if (!tests[i]) return NULL;
    bool certain = is_constant(tests[i], true);
    results[i + 1] =
        pgexpr_translate_branch(scope, arm->result, decided || (tests[i]->constant && !certain));
    decided |= certain;
  }
  results[0] = node->defresult ? pgexpr_translate_branch(scope, node->defresult, decided)
                               : pgexpr_constant(scope, pgtype(PG_UNKNOWN), NULL);
  return write_case(scope, tests, results, count);
}

const PgExpr *pgexpr_coalesce(PgScope *scope, const PgQuery__CoalesceExpr *node) {
  const PgExpr **args = SCOPE_NEW(scope, const PgExpr *, node->n_args);
  bool decided = false;
  for (size_t i = 0; i < node->n_args; i++) {
    args[i] = pgexpr_translate_branch(scope, node->args[i], decided);
    decided |= args[i] && args[i]->datum;
  }
  const PgType *type = pgexpr_unify(scope, "COALESCE", args, node->n_args);
  if (!type) return NULL;
  size_t kept = 0;
  for (size_t i = 0; i < node->n_args && !(kept && args[kept - 1]->constant); i++)
    if (!pgexpr_is_null(args[i])) args[kept++] = args[i];
  if (kept <= 1) return args[0];
  return pgexpr_format(scope, type, "coalesce(%s)", pgexpr_join(scope, args, kept, ", "));
}

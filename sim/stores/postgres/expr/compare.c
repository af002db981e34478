/* Comparisons, which every ordered type has, and which SQLite makes itself so that it can plan. */
#include "sim/stores/postgres/expr/flow.h"
#include "sim/stores/postgres/expr/private.h"

#include <string.h>

static Datum exec_comparison(const RoutineCall *call) {
  int order = datum_compare(call->types[0], call->args[0], call->args[1]);
  return riffle_boolean(call->routine->variant & (order < 0   ? ORDER_BELOW
                                                  : order > 0 ? ORDER_ABOVE
                                                              : ORDER_EQUAL));
}

/* Named as SQLite spells them. IS and IS NOT stand for IS [NOT] DISTINCT FROM. */
static const PgRoutine COMPARISONS[] = {
    {.name = "=", .body = exec_comparison, .variant = ORDER_EQUAL},
    {.name = "<>", .body = exec_comparison, .variant = ORDER_BELOW | ORDER_ABOVE},
    {.name = "<", .body = exec_comparison, .variant = ORDER_BELOW},
    {.name = "<=", .body = exec_comparison, .variant = ORDER_BELOW | ORDER_EQUAL},
    {.name = ">", .body = exec_comparison, .variant = ORDER_ABOVE},
    {.name = ">=", .body = exec_comparison, .variant = ORDER_ABOVE | ORDER_EQUAL},
    {.name = "IS", .body = exec_comparison, .flags = ROUTINE_LAX, .variant = ORDER_EQUAL},
    {.name = "IS NOT",
     .body = exec_comparison,
     .flags = ROUTINE_LAX,
     .variant = ORDER_BELOW | ORDER_ABOVE},
};

static bool is_either(const PgType *left, const PgType *right, PgKind kind) {
  return left->kind == kind || right->kind == kind;
}

/* The type in which two others are compared, or NULL. */
static const PgType *comparison_type(const PgType *left, const PgType *right) {
  if (is_either(left, right, PG_CITEXT) && pgtype_is_string(left) && pgtype_is_string(right))
    return left == right ? left : pgtype(PG_TEXT);
  if (pgtype_is_string(left) && pgtype_is_string(right))
    return pgtype(is_either(left, right, PG_BPCHAR) && !is_either(left, right, PG_TEXT) ? PG_BPCHAR
                                                                                        : PG_TEXT);
  if (left == right) return left->kind == PG_UNKNOWN ? pgtype(PG_TEXT) : left;
  if (left->kind == PG_UNKNOWN) return comparison_type(right, right);
  if (right->kind == PG_UNKNOWN) return comparison_type(left, left);
  if (left->kind == PG_ARRAY) return NULL;
  const PgType *type = cast_exists(right, left, CAST_IMPLICIT)   ? left
                       : cast_exists(left, right, CAST_IMPLICIT) ? right
                                                                 : NULL;
  return type == pgtype(PG_FLOAT4) ? pgtype(PG_FLOAT8) : type;
}

bool pgexpr_find_comparison(PgScope *scope, const char *name, const PgType *left,
                            const PgType *right, Overload *overload) {
  for (size_t i = 0; i < G_N_ELEMENTS(COMPARISONS); i++) {
    if (strcmp(COMPARISONS[i].name, name) != 0) continue;
    riffle_pool *pool = scope->statement->pool;
    const PgType *type = comparison_type(pgtype_base(pool, left), pgtype_base(pool, right));
    bool by_oid = pgtype_is_reference(left) || pgtype_is_reference(right);
    if (by_oid && type) type = pgtype(PG_INT8);
    if ((by_oid && is_either(left, right, PG_UNKNOWN)) ||
        (!type && left->kind == PG_RECORD && right->kind == PG_RECORD))
      SCOPE_REFUSE(scope, "comparing %s with %s", pgtype_name(pool, left),
                   pgtype_name(pool, right));
    overload->routine = type && pgtype_is_ordered(type) ? &COMPARISONS[i] : NULL;
    overload->result = pgtype(PG_BOOL);
    overload->parameters[0] = overload->parameters[1] = type;
    return true;
  }
  return false;
}

const PgExpr *pgexpr_compare(PgScope *scope, const PgRoutine *comparison, const PgExpr *left,
                             const PgExpr *right) {
  bool is_strict = !(comparison->flags & ROUTINE_LAX);
  if ((left->constant && right->constant) ||
      (is_strict && (pgexpr_is_null(left) || pgexpr_is_null(right))))
    return pgexpr_apply(scope, comparison, pgtype(PG_BOOL), PGEXPR_ARGS(left, right));
  if (!(comparison->variant & ORDER_BELOW) == !(comparison->variant & ORDER_ABOVE))
    flow_equate(scope, left, right);
  return pgexpr_format(scope, pgtype(PG_BOOL), "(%s %s %s)", pgexpr_key(scope, left),
                       comparison->name, right->sql);
}

static Datum exec_extreme(const RoutineCall *call) {
  Datum best = NULL;
  for (size_t i = 0; i < call->count; i++) {
    Datum next = call->args[i];
    if (next && (!best || datum_compare(call->type, next, best) * call->routine->variant > 0))
      best = next;
  }
  return best;
}

const PgExpr *pgexpr_extreme(PgScope *scope, const PgQuery__MinMaxExpr *node) {
  static const PgRoutine LEAST = {"LEAST", .body = exec_extreme, .flags = ROUTINE_LAX,
                                  .variant = -1};
  static const PgRoutine GREATEST = {"GREATEST", .body = exec_extreme, .flags = ROUTINE_LAX,
                                     .variant = 1};
  const PgRoutine *routine = node->op == PG_QUERY__MIN_MAX_OP__IS_LEAST ? &LEAST : &GREATEST;
  const PgExpr **args = pgexpr_translate_all(scope, node->args, node->n_args);
  const PgType *type = pgexpr_unify(scope, routine->name, args, node->n_args);
  if (type && !pgtype_is_ordered(type))
    return SCOPE_RAISE(scope, "42883", "could not identify a comparison function for type %s",
                       pgexpr_type_name(scope, type));
  return pgexpr_apply(scope, routine, type, args, node->n_args);
}

#include "rules/eval/operators.h"

#include "rules/eval/compare.h"
#include "rules/eval/constraint.h"
#include "rules/syntax/utf16.h"

#include <math.h>
#include <string.h>

static const RuleValue *unsupported(Arena *arena, ExprKind kind, const RuleValue *a,
                                    const RuleValue *b) {
  static const char *const SYMBOLS[] = {
      [EXPR_IN] = "in",      [EXPR_LESS] = "<",           [EXPR_LESS_EQUAL] = "<=",
      [EXPR_GREATER] = ">",  [EXPR_GREATER_EQUAL] = ">=", [EXPR_ADD] = "+",
      [EXPR_SUBTRACT] = "-", [EXPR_MULTIPLY] = "*",       [EXPR_DIVIDE] = "/",
      [EXPR_REMAINDER] = "%"};
  return rule_error(arena, "there is no %s %s %s", rule_type_name(a->type), SYMBOLS[kind],
                    rule_type_name(b->type));
}

static const RuleValue *implied(Arena *arena, const RuleValue *field, FilterOp op,
                                const RuleValue *value) {
  if (constraint_implies(field->constraint, op, value)) return rule_bool(true);
  return rule_error(arena, "the query's filters do not guarantee this");
}

const FilterOp COMPARISON_FILTERS[][2] = {
    [EXPR_EQUAL] = {FILTER_EQUAL, FILTER_EQUAL},
    [EXPR_NOT_EQUAL] = {FILTER_NOT_EQUAL, FILTER_NOT_EQUAL},
    [EXPR_LESS] = {FILTER_LESS, FILTER_GREATER},
    [EXPR_LESS_EQUAL] = {FILTER_LESS_EQUAL, FILTER_GREATER_EQUAL},
    [EXPR_GREATER] = {FILTER_GREATER, FILTER_LESS},
    [EXPR_GREATER_EQUAL] = {FILTER_GREATER_EQUAL, FILTER_LESS_EQUAL}};

static const RuleValue *compare(Arena *arena, ExprKind kind, const RuleValue *a,
                                const RuleValue *b) {
  if (a->type == RULE_CONSTRAINT) return implied(arena, a, COMPARISON_FILTERS[kind][0], b);
  if (b->type == RULE_CONSTRAINT) return implied(arena, b, COMPARISON_FILTERS[kind][1], a);
  if (kind == EXPR_EQUAL || kind == EXPR_NOT_EQUAL)
    return rule_bool(rule_equal(a, b) == (kind == EXPR_EQUAL));
  Relation relation = RELATION_NONE;
  if (!rule_relate(a, b, &relation)) return unsupported(arena, kind, a, b);
  return rule_bool(relation & filter_op_relations(COMPARISON_FILTERS[kind][0]));
}

static const RuleValue *member_of(Arena *arena, const RuleValue *item, const RuleValue *whole) {
  if (whole->type == RULE_CONSTRAINT) return implied(arena, whole, FILTER_ARRAY_CONTAINS, item);
  if (whole->type == RULE_LIST || (whole->type == RULE_SET && !item->constrained))
    return rule_bool(rule_contains(whole, item));
  if (whole->type == RULE_MAP && item->type == RULE_STRING)
    return rule_bool(rule_find(whole, item->text, item->length) != NULL);
  return unsupported(arena, EXPR_IN, item, whole);
}

static const RuleValue *integer_arithmetic(Arena *arena, ExprKind kind, int64_t a, int64_t b) {
  int64_t result = 0;
  bool overflows = false;
  if (kind == EXPR_ADD) {
    overflows = __builtin_add_overflow(a, b, &result);
  } else if (kind == EXPR_SUBTRACT) {
    overflows = __builtin_sub_overflow(a, b, &result);
  } else if (kind == EXPR_MULTIPLY) {
    overflows = __builtin_mul_overflow(a, b, &result);
  } else if (b == 0) {
    return rule_error(arena, "division by zero");
  } else {
    if (a == INT64_MIN && b == -1) b = 1; /* This quotient wraps. */
    result = kind == EXPR_DIVIDE ? a / b : a % b;
  }
  return overflows ? rule_error(arena, "the integer overflows") : rule_int(arena, result);
}

static double float_arithmetic(ExprKind kind, double a, double b) {
  switch (kind) {
  case EXPR_ADD: return a + b;
  case EXPR_SUBTRACT: return a - b;
  case EXPR_MULTIPLY: return a * b;
  case EXPR_DIVIDE: return a / b;
  default: return fmod(a, b);
  }
}

static bool is_time(const RuleValue *value) {
  return value->type == RULE_TIMESTAMP || value->type == RULE_DURATION;
}

static const RuleValue *arithmetic(Arena *arena, ExprKind kind, const RuleValue *a,
                                   const RuleValue *b) {
  if (a->type == RULE_INT && b->type == RULE_INT)
    return integer_arithmetic(arena, kind, a->integer, b->integer);
  if (rule_is_number(a) && rule_is_number(b))
    return rule_float(arena, float_arithmetic(kind, rule_as_float(a), rule_as_float(b)));
  if (kind == EXPR_ADD && a->type == RULE_STRING && b->type == RULE_STRING) {
    g_autoptr(GString) text = g_string_new_len(a->text, (gssize)a->length);
    utf16_append(text, b->text, b->length);
    return rule_text(arena, RULE_STRING, text->str, text->len);
  }
  if (is_time(a) && is_time(b) && (kind == EXPR_ADD || kind == EXPR_SUBTRACT)) {
    int sign = kind == EXPR_ADD ? 1 : -1;
    /* Timestamps may cancel out, or leave one. */
    int instants = (a->type == RULE_TIMESTAMP) + sign * (b->type == RULE_TIMESTAMP);
    if (instants == 0 || instants == 1)
      return rule_time(arena, instants ? RULE_TIMESTAMP : RULE_DURATION,
                       rule_nanos(a) + sign * rule_nanos(b));
  }
  return unsupported(arena, kind, a, b);
}

static const RuleValue *negate(Arena *arena, const RuleValue *value) {
  switch (value->type) {
  case RULE_INT: return integer_arithmetic(arena, EXPR_SUBTRACT, 0, value->integer);
  case RULE_FLOAT: return rule_float(arena, -value->number);
  case RULE_DURATION: return rule_time(arena, RULE_DURATION, -rule_nanos(value));
  default: return rule_error(arena, "the %s cannot be negated", rule_type_name(value->type));
  }
}

/* Nothing `is set`, not even a set. */
static bool has_type(const RuleValue *value, const char *type) {
  if (strcmp(type, "number") == 0) return rule_is_number(value);
  return value->type != RULE_SET && strcmp(type, rule_type_name(value->type)) == 0;
}

const RuleValue *operator_apply(Arena *arena, const Expr *expr, const RuleValue *const *operands) {
  const RuleValue *first = operands[0];
  switch (expr->kind) {
  case EXPR_IS: return rule_bool(has_type(first, expr->name));
  case EXPR_NEGATE: return negate(arena, first);
  case EXPR_NOT:
    if (first->type == RULE_BOOL) return rule_bool(!first->boolean);
    return rule_error(arena, "'!' needs a bool, not %s", rule_type_name(first->type));
  case EXPR_IN: return member_of(arena, first, operands[1]);
  default:
    return expr->kind < EXPR_ADD ? compare(arena, expr->kind, first, operands[1])
                                 : arithmetic(arena, expr->kind, first, operands[1]);
  }
}

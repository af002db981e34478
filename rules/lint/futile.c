/* Evaluates a condition abstractly, knowing only the method and which documents it lacks. */
#include "rules/lint/futile.h"

/* Calls are followed, so the work on one condition needs a bound. */
enum { MAX_STEPS = 4000, MAX_LOCALS = RULES_MAX_PARAMETERS + RULES_MAX_LETS };

/* What an expression may give, besides an error. */
enum { MAY_TRUE = 1, MAY_FALSE = 2, MAY_NULL = 4, MAY_OTHER = 8, MAY_ANYTHING = 15 };

typedef struct Outcome {
  unsigned may;
  const Expr *cause; /* the lacking document that narrows `may`, or NULL */
  bool is_request;
} Outcome;

typedef struct Analysis {
  Method method;
  size_t steps;
} Analysis;

static Outcome analyse(Analysis *analysis, const Expr *expr, const Outcome *locals);

static Outcome analyse_literal(const riffle_value *literal) {
  if (literal->type == RIFFLE_BOOLEAN)
    return (Outcome){.may = literal->boolean ? MAY_TRUE : MAY_FALSE};
  return (Outcome){.may = literal->type == RIFFLE_NULL ? MAY_NULL : MAY_OTHER};
}

static Outcome analyse_logic(ExprKind kind, Outcome left, Outcome right) {
  unsigned decisive = kind == EXPR_OR ? MAY_TRUE : MAY_FALSE;
  unsigned other = (MAY_TRUE | MAY_FALSE) ^ decisive;
  bool left_at_fault = !(left.may & MAY_TRUE) && (left.cause || kind == EXPR_AND);
  return (Outcome){((left.may | right.may) & decisive) | (left.may & right.may & other),
                   .cause = left_at_fault ? left.cause : right.cause};
}

static Outcome analyse_choice(const Outcome *operands) {
  Outcome result = {.cause = operands[0].cause};
  for (int branch = 1; branch <= 2; branch++) {
    if (!(operands[0].may & (branch == 1 ? MAY_TRUE : MAY_FALSE))) continue;
    result.may |= operands[branch].may;
    if (!result.cause) result.cause = operands[branch].cause;
  }
  return result;
}

static Outcome analyse_call(Analysis *analysis, const Expr *call, const Outcome *arguments) {
  const Function *function = call->function;
  if (call->count != function->parameter_count) return (Outcome){.may = MAY_ANYTHING};
  Outcome locals[MAX_LOCALS];
  for (size_t i = 0; i < function->local_count; i++) {
    const Expr *let = function->locals[i].value;
    locals[i] = let ? analyse(analysis, let, locals) : arguments[i];
  }
  return analyse(analysis, function->result, locals);
}

/* For the operations that fail if an operand does. */
static Outcome analyse_strict(Method method, const Expr *expr, const Outcome *operands) {
  for (size_t i = 0; i < expr->count; i++) {
    if (!operands[i].may) return operands[i];
  }
  if (expr->count == 0) return (Outcome){.may = MAY_ANYTHING};
  Outcome first = operands[0];
  bool selects = expr->kind == EXPR_FIELD || expr->kind == EXPR_INDEX || expr->kind == EXPR_METHOD;
  if (selects && first.may == MAY_NULL) return (Outcome){.cause = first.cause};
  if (expr->kind == EXPR_FIELD && first.is_request && g_str_equal(expr->name, "resource")) {
    if (method == METHOD_DELETE) return (Outcome){MAY_NULL, .cause = expr};
    if (method <= METHOD_LIST) return (Outcome){.cause = expr};
  }
  if (expr->kind == EXPR_NOT)
    return (Outcome){(first.may & MAY_TRUE ? MAY_FALSE : 0U) |
                         (first.may & MAY_FALSE ? MAY_TRUE : 0U),
                     .cause = first.cause};
  bool compares = expr->kind == EXPR_EQUAL || expr->kind == EXPR_NOT_EQUAL;
  if (compares && first.may == MAY_NULL && operands[1].may == MAY_NULL)
    return (Outcome){expr->kind == EXPR_EQUAL ? MAY_TRUE : MAY_FALSE,
                     .cause = first.cause ? first.cause : operands[1].cause};
  return (Outcome){.may = MAY_ANYTHING};
}

static Outcome analyse(Analysis *analysis, const Expr *expr, const Outcome *locals) {
  if (!expr || ++analysis->steps > MAX_STEPS) return (Outcome){.may = MAY_ANYTHING};
  if (expr->kind == EXPR_LITERAL) return analyse_literal(expr->literal);
  if (expr->kind == EXPR_LOCAL) return locals[expr->slot];
  if (expr->kind == EXPR_REQUEST) return (Outcome){MAY_OTHER, .is_request = true};
  if (expr->kind == EXPR_RESOURCE && analysis->method == METHOD_CREATE)
    return (Outcome){MAY_NULL, .cause = expr};
  g_autofree Outcome *operands = g_new0(Outcome, expr->count + 2);
  for (size_t i = 0; i < expr->count; i++)
    operands[i] = analyse(analysis, expr->operands[i], locals);
  switch (expr->kind) {
  case EXPR_AND:
  case EXPR_OR: return analyse_logic(expr->kind, operands[0], operands[1]);
  case EXPR_CONDITIONAL: return analyse_choice(operands);
  case EXPR_CALL: return analyse_call(analysis, expr, operands);
  default: return analyse_strict(analysis->method, expr, operands);
  }
}

const Expr *futile_cause(const Allow *allow, Method method) {
  static const Outcome NO_LOCALS[1];
  Outcome outcome = analyse(&(Analysis){method, 0}, allow->condition, NO_LOCALS);
  return outcome.may & MAY_TRUE ? NULL : outcome.cause;
}

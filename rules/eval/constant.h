/* Evaluation without a request, for tools that reason about rules. */
#ifndef RULES_EVAL_CONSTANT_H
#define RULES_EVAL_CONSTANT_H

#include "rules/eval/rule_value.h"
#include "rules/syntax/ruleset.h"

/*
 * Applies the operation of `expr` to values of its operands, which are NULL where the operand is.
 * This serves every kind but names, EXPR_CALL, EXPR_AND, EXPR_OR and EXPR_CONDITIONAL, so a caller
 * folds constants by applying it bottom up. The result is in `arena`, and may be a RULE_ERROR. It
 * is NULL for a lookup such as get(), and where riffle reaches a limit of its own.
 */
const RuleValue *rules_apply(Arena *arena, const Expr *expr, const RuleValue *const *operands);

#endif

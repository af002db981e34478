/* The operators and literals that evaluate all their operands. None of those is an error. */
#ifndef RULES_EVAL_OPERATORS_H
#define RULES_EVAL_OPERATORS_H

#include "rules/documents/query.h"
#include "rules/eval/rule_value.h"
#include "rules/syntax/ruleset.h"

/* Comparisons, arithmetic, `!`, `is` and `in`. */
const RuleValue *operator_apply(Arena *arena, const Expr *expr, const RuleValue *const *operands);

/* `.`, `[]` and `[:]`. A bound of a slice may be NULL. */
const RuleValue *access_field(Arena *arena, const RuleValue *object, const char *name,
                              size_t length);
const RuleValue *access_index(Arena *arena, const RuleValue *object, const RuleValue *index);
const RuleValue *access_slice(Arena *arena, const RuleValue *object, const RuleValue *from,
                              const RuleValue *to);

/* By ExprKind: each comparison as a filter on its left side, and on its right. */
extern const FilterOp COMPARISON_FILTERS[][2];

#endif

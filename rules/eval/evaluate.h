/*
 * Evaluates conditions for one operation: a get, one document of a batch, or one alternative of a
 * query.
 *
 * An error is a value, and every operand is evaluated even after one. Only `&&`, `||` and `?:` skip
 * any. An operation may spend RULES_MAX_EXPRESSIONS over all its allows:
 *
 *   each node, each bound left out of a slice, and an allow with no condition   1
 *   an `&&` or `||` that goes on to its right side, each `let`, and each `is`   1 more
 *   a `?:`                                   1 more, or 3 more if its condition is false
 */
#ifndef RULES_EVAL_EVALUATE_H
#define RULES_EVAL_EVALUATE_H

#include "rules/eval/lookup.h"

enum { RULES_MAX_EXPRESSIONS = 1000 };

/* Why an operation ended before its allows did. */
typedef enum Halt { HALT_NONE, HALT_TOO_MANY_EXPRESSIONS, HALT_OWN_LIMIT } Halt;

/* One evaluated expression. A call's operands are followed by its lets, then by its result. */
typedef struct Step {
  const Expr *expr;
  const RuleValue *value;
  struct Step *first, *last; /* of the steps directly inside it */
  struct Step *next;
} Step;

typedef struct Operation {
  Lookups *lookups;
  Method method;
  const RuleValue *path; /* with placeholders for what a query leaves open */
  const RuleValue *request;
  const RuleValue *resource;  /* or NULL, until it is first needed, for the document at `stored` */
  const riffle_value *stored; /* the path of the document; NULL for most queries */
  const RuleValue *wildcards[RULES_MAX_WILDCARDS];
  const RulesTally *tally; /* or NULL */
  Step *step;              /* the one under way, if steps are being recorded */
  size_t spent, built_bytes;
  Halt halt;
} Operation;

/* The value of the allow's condition. It means nothing if the operation has halted. */
const RuleValue *evaluate_allow(Operation *operation, const Allow *allow);

#endif

/*
 * What a query's filters say about one field, unless they give it a single value with `==`.
 *
 * A comparison with a constraint is true if one of its facts, taken alone, implies it. Otherwise it
 * is an error, never false. The reasoning is the emulator's, which is not complete: a fact about a
 * float implies next to nothing about an integer, and integers are not known to be discrete.
 */
#ifndef RULES_EVAL_CONSTRAINT_H
#define RULES_EVAL_CONSTRAINT_H

#include "rules/documents/query.h"
#include "rules/eval/rule_value.h"

/* A list of facts of the form `field op value`. */
typedef struct QueryConstraint {
  FilterOp op; /* up to FILTER_ARRAY_CONTAINS */
  const RuleValue *value;
  const struct QueryConstraint *next;
} QueryConstraint;

const RuleValue *rule_constraint(Arena *arena, const QueryConstraint *facts);

/* Whether `field op value` follows. */
bool constraint_implies(const QueryConstraint *facts, FilterOp op, const RuleValue *value);

/* The relations (see compare.h) of a field to a value under which `field op value` holds. */
unsigned filter_op_relations(FilterOp op);

#endif

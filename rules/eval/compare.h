/*
 * The language compares values in several ways, which differ over numbers:
 *
 *                                    1, 1.0   0.0, -0.0   NaN, NaN
 *   rule_equal       `==`            equal    equal       differ
 *   rule_same_item   `in` a list     differ   equal       differ
 *   (inside a list or a map)         differ   differ      differ
 *   rule_order       sets, diff()    equal    equal       equal      at any depth
 */
#ifndef RULES_EVAL_COMPARE_H
#define RULES_EVAL_COMPARE_H

#include "rules/eval/rule_value.h"

bool rule_equal(const RuleValue *a, const RuleValue *b);
bool rule_same_item(const RuleValue *a, const RuleValue *b);

/* A total order. Strings go by their UTF-8 bytes, as a map's keys do. */
int rule_order(const RuleValue *a, const RuleValue *b);
void rule_sort(const RuleValue **values, size_t count);

/* The index of the first of `count` sorted values that is not below `wanted`. */
size_t rule_lower_bound(const RuleValue *const *sorted, size_t count, const RuleValue *wanted);

/* `in` for a list or a set. */
bool rule_contains(const RuleValue *collection, const RuleValue *item);

/* Bits, so that an operator is the set of relations that make it true. */
typedef enum Relation {
  RELATION_NONE = 0, /* a NaN is involved */
  RELATION_LESS = 1,
  RELATION_EQUAL = 2,
  RELATION_GREATER = 4
} Relation;

/* How `<` and its kin see two values. False if they do not apply to these types. */
bool rule_relate(const RuleValue *a, const RuleValue *b, Relation *relation);

#endif

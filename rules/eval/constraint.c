#include "rules/eval/constraint.h"

#include "rules/eval/compare.h"

const RuleValue *rule_constraint(Arena *arena, const QueryConstraint *facts) {
  RuleValue *value = ARENA_NEW(arena, RuleValue, 1);
  *value = (RuleValue){
      .type = RULE_CONSTRAINT, .constrained = true, .weight = sizeof *value, .constraint = facts};
  return value;
}

unsigned filter_op_relations(FilterOp op) {
  static const unsigned RELATIONS[] = {[FILTER_EQUAL] = RELATION_EQUAL,
                                       [FILTER_NOT_EQUAL] = RELATION_LESS | RELATION_GREATER,
                                       [FILTER_LESS] = RELATION_LESS,
                                       [FILTER_LESS_EQUAL] = RELATION_LESS | RELATION_EQUAL,
                                       [FILTER_GREATER] = RELATION_GREATER,
                                       [FILTER_GREATER_EQUAL] = RELATION_GREATER | RELATION_EQUAL};
  return RELATIONS[op];
}

static bool is_range(FilterOp op) {
  return op >= FILTER_LESS && op <= FILTER_GREATER_EQUAL;
}

/* For a fact with a range or `==`, whose value stands in `relation` to the rule's. */
static bool bound_implies(FilterOp known, Relation relation, FilterOp wanted) {
  unsigned possible = filter_op_relations(known);
  if (relation != RELATION_EQUAL) {
    if (relation == RELATION_NONE || (possible & ~(relation | RELATION_EQUAL))) return false;
    possible = relation;
  }
  return (possible & ~filter_op_relations(wanted)) == 0;
}

/* No filter that the emulator understands lets a null through. */
static bool fact_excludes_null(const QueryConstraint *fact) {
  Relation relation = RELATION_NONE;
  if (fact->value->type == RULE_NULL) return fact->op != FILTER_EQUAL;
  return !is_range(fact->op) || rule_relate(fact->value, fact->value, &relation);
}

static bool fact_implies(const QueryConstraint *fact, FilterOp op, const RuleValue *value) {
  const RuleValue *known = fact->value;
  if (value->type == RULE_NULL) {
    if (op == FILTER_NOT_EQUAL) return fact_excludes_null(fact);
    return op == FILTER_EQUAL && fact->op == op && known->type == RULE_NULL;
  }
  /* An accident of the emulator: a range on null equals, and differs from, either bool. */
  if (known->type == RULE_NULL && is_range(fact->op))
    return value->type == RULE_BOOL && op <= FILTER_NOT_EQUAL;
  bool unequal_from_equal = op == FILTER_NOT_EQUAL && fact->op == FILTER_EQUAL;
  if (known->type == RULE_FLOAT && value->type == RULE_INT) return unequal_from_equal;
  if (known->type != value->type && !(rule_is_number(known) && rule_is_number(value))) return false;
  if (unequal_from_equal) return !rule_equal(known, value);
  if (!is_range(op) && !is_range(fact->op)) return op == fact->op && rule_equal(known, value);
  Relation relation = RELATION_NONE;
  return op != FILTER_ARRAY_CONTAINS && fact->op != FILTER_ARRAY_CONTAINS &&
         rule_relate(known, value, &relation) && bound_implies(fact->op, relation, op);
}

bool constraint_implies(const QueryConstraint *facts, FilterOp op, const RuleValue *value) {
  for (const QueryConstraint *fact = facts; fact; fact = fact->next) {
    if (fact_implies(fact, op, value)) return true;
  }
  return false;
}

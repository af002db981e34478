/*
 * What requests have exercised in any number of rules files, as an lcov tracefile.
 *
 * A line is an allow, hit when it was evaluated. Each condition, and each operand of `&&`, `||` and
 * `?:`, has two branches: seen true, and seen false or in error. Files are told apart by real path.
 */
#ifndef RULES_EVAL_COVERAGE_H
#define RULES_EVAL_COVERAGE_H

#include "rules/syntax/ruleset.h"

typedef struct RulesCoverage RulesCoverage;

RulesCoverage *rules_coverage_new(void);
void rules_coverage_free(RulesCoverage *coverage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RulesCoverage, rules_coverage_free)

/* Where an evaluation counts. Each pointer is NULL for what is not measured. */
typedef struct RulesTally {
  uint64_t **allows;    /* by Allow.id */
  uint64_t **functions; /* by Function.id */
  uint64_t **branches;  /* by 2 * Expr.id for true, and one more for the rest */
} RulesTally;

/* Adds the file if it is new, as judging a request does. The ruleset need not outlive the call. */
const RulesTally *rules_coverage_include(RulesCoverage *coverage, const Ruleset *ruleset);

/* The tracefile, which the caller frees. */
char *rules_coverage_to_new_lcov(const RulesCoverage *coverage);

/* Adds the counts of a tracefile that the function above wrote, perhaps in another process. */
void rules_coverage_merge_lcov(RulesCoverage *coverage, const char *lcov);

#endif

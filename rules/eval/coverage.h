/*
 * What requests have exercised in any number of rules files, as an lcov tracefile.
 *
 * Each operand of `&&` and `||`, and each other condition of an allow or of `?:`, has two branches:
 * seen true and seen false. A line is one that starts an allow or such an operand, and is hit when
 * that is evaluated. Files are told apart by absolute path.
 */
#ifndef RULES_EVAL_COVERAGE_H
#define RULES_EVAL_COVERAGE_H

#include "rules/syntax/ruleset.h"

typedef struct RulesCoverage RulesCoverage;

RulesCoverage *rules_coverage_new(void);
void rules_coverage_free(RulesCoverage *coverage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RulesCoverage, rules_coverage_free)

/* The counters of one expression. Each is NULL if it is not measured. */
typedef struct ExprTally {
  uint64_t *line;
  uint64_t *seen[2]; /* false, true */
} ExprTally;

typedef struct RulesTally {
  uint64_t **allows; /* by Allow.id */
  ExprTally *exprs;  /* by Expr.id */
} RulesTally;

/* Adds the file if it is new, as judging a request does. The ruleset need not outlive the call. */
const RulesTally *rules_coverage_include(RulesCoverage *coverage, const Ruleset *ruleset);

/* The absolute paths of the files, in order. The caller frees them. */
GStrv rules_coverage_files_new(const RulesCoverage *coverage);

/* The tracefile, which the caller frees. */
char *rules_coverage_to_new_lcov(const RulesCoverage *coverage);
/* Whether `text` has just the lines of such a tracefile, in their order. Other tools' differ. */
bool rules_coverage_recognises_lcov(const char *text);

/* Adds the counts of a tracefile that the function above wrote, perhaps in another process. */
void rules_coverage_merge_lcov(RulesCoverage *coverage, const char *lcov);

#endif

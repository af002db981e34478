/* Runs suite files, and keeps what every report needs as plain data. */
#ifndef RULES_SUITE_SUITE_RUN_H
#define RULES_SUITE_SUITE_RUN_H

#include "rules/eval/judge.h"

typedef struct CaseResult {
  const char *name;
  int line; /* in the suite */
  RulesVerdict expect, actual;
  const char *explanation; /* lines; NULL for a case that passed, unless all are explained */
} CaseResult;

typedef struct SuiteResult {
  const char *file;
  const Ruleset *ruleset; /* NULL if there is a problem */
  CaseResult *cases;
  size_t case_count;
  Problem problem;     /* why the suite or its rules could not be used */
  const char *excerpt; /* the line of the rules that the problem is on, with a caret; or NULL */
  Arena *arena;
} SuiteResult;

typedef struct SuiteOptions {
  const char *rules_file; /* in place of each suite's own; or NULL */
  bool explain_all;
  RulesCoverage *coverage; /* or NULL */
} SuiteOptions;

typedef struct SuiteRun {
  SuiteResult *suites;
  size_t suite_count;
  GHashTable *rulesets; /* by file */
} SuiteRun;

/*
 * Runs each file, and each suite under each folder in order of name. A folder's other JSON files
 * are skipped, as are hidden folders and node_modules; a folder with no suite is a result with a
 * problem. Suites run side by side unless coverage is wanted.
 */
SuiteRun *suite_run_new(const char *const *paths, const SuiteOptions *options);
void suite_run_free(SuiteRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SuiteRun, suite_run_free)

Status case_result_status(const CaseResult *result);
Status suite_run_status(const SuiteRun *run);

#endif

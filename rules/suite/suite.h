/* A suite: stored documents, and requests with the verdicts expected. See docs/rules.md. */
#ifndef RULES_SUITE_SUITE_H
#define RULES_SUITE_SUITE_H

#include "rules/eval/judge.h"
#include "rules/syntax/source.h"

enum { SUITE_MAX_BYTES = 32 * 1024 * 1024 };

typedef enum CaseKind { CASE_GET, CASE_VERIFY, CASE_LIST, CASE_WRITES } CaseKind;

typedef struct SuiteCase {
  const char *name;
  int line;
  RulesVerdict expect;
  const riffle_value *auth; /* NULL when signed out */
  riffle_time time;
  const char *database; /* NULL for (default) */
  CaseKind kind;
  const riffle_value *path; /* of a get or a verify */
  Query query;
  Write *writes;
  size_t write_count;
} SuiteCase;

typedef struct Suite {
  const char *file;
  const char *rules_file;        /* from the working folder; NULL if the suite names none */
  Position rules_position;       /* where it names them */
  const riffle_value *documents; /* a map from path to fields */
  SuiteCase *cases;
  size_t case_count; /* at least 1 */
  riffle_pool *pool;
} Suite;

/* NULL, with the position and cause, if it is malformed. A NUL follows `text`. */
Suite *suite_parse(const char *file, const char *text, size_t length, Problem *problem);
void suite_free(Suite *suite);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Suite, suite_free)

/* Whether the text is JSON of some other kind, with none of a suite's keys. */
bool suite_is_other_json(const char *text, size_t length);

/* Judges a case with the ruleset and the options of `asked`, and fills in the rest of that. */
RulesVerdict suite_judge_with(const Suite *suite, const SuiteCase *request, RulesRequest asked);

/* `coverage` and `explanation` are as in RulesRequest. */
RulesVerdict suite_judge(const Suite *suite, const SuiteCase *request, const Ruleset *ruleset,
                         RulesCoverage *coverage, GString *explanation);

#endif

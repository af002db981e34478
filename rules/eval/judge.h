/*
 * Judges a client's request under a ruleset, as Google's Firestore emulator does.
 *
 * Requests must have passed the checks of rules/documents/. A call keeps no state, and a verdict
 * depends only on the request and on the documents that `fetch` was asked for.
 */
#ifndef RULES_EVAL_JUDGE_H
#define RULES_EVAL_JUDGE_H

#include "rules/documents/query.h"
#include "rules/documents/write.h"
#include "rules/eval/coverage.h"
#include "rules/syntax/ruleset.h"

typedef enum RulesVerdict {
  RULES_DENY,
  RULES_ALLOW,
  RULES_INCONCLUSIVE /* riffle reached a limit of its own, which Firestore does not have */
} RulesVerdict;

/* "deny", "allow" or "inconclusive". */
const char *rules_verdict_name(RulesVerdict verdict);

/* The fields of the stored document at `path` (a string such as "users/bob"), or NULL. */
typedef const riffle_value *RulesFetch(void *context, const riffle_value *path);

typedef struct RulesRequest {
  const Ruleset *ruleset;
  riffle_pool *pool;        /* of the paths, documents and writes */
  const riffle_value *auth; /* {uid, token}, where token is optional; else signed out */
  riffle_time time;
  RulesFetch *fetch;
  void *context;
  RulesCoverage *coverage; /* or NULL */
  /* Or NULL. Gains lines that give each allow that matched, what decided it and the values seen. */
  GString *explanation;
  const char *database; /* NULL for (default) */
  /* get() of a missing document is null, unless this asks for the error of the emulator 1.19. */
  bool missing_is_error;
  bool *held;       /* or NULL. By Expr.id, and then by Allow.id: set for each that is found true */
  GString *lookups; /* or NULL. Gains a line for each lookup that counts against the limit */
} RulesRequest;

RulesVerdict rules_judge_get(const RulesRequest *request, const riffle_value *path);
/* A commit's check of a document that its transaction read and does not write. It needs `get`. */
RulesVerdict rules_judge_verify(const RulesRequest *request, const riffle_value *path);
RulesVerdict rules_judge_list(const RulesRequest *request, const Query *query);
/* One write or a batch. Whether a document must exist, or must not, is for the store to check. */
RulesVerdict rules_judge_writes(const RulesRequest *request, const Write *writes, size_t count);

#endif

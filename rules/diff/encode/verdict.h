/*
 * When a file allows a request. This is rules/eval/evaluate.c on symbols: functions are inlined,
 * and both sides of a branch are taken, each under the condition of reaching it. Those conditions
 * make the limits on expressions and on lookups exact.
 */
#ifndef RULES_DIFF_ENCODE_VERDICT_H
#define RULES_DIFF_ENCODE_VERDICT_H

#include "rules/diff/encode/request.h"

typedef struct Verdict {
  Term allowed;
  const Term *grants; /* by Allow.id: it matches and its condition is true */
} Verdict;

Verdict verdict_of(Encoder *encoder, const Request *request, const Ruleset *file);

/* States that `file` allows the other writes that the latest model has in the batch. */
void verdict_refine_batch(Encoder *encoder, const Request *request, const Ruleset *file);

#endif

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
  bool may_overflow;  /* it has more places that look up than one operation may use */
} Verdict;

/* A `helped` write finds the lookups past its own limit made by an earlier write of its batch. */
Verdict verdict_of(Encoder *encoder, const Request *request, const Ruleset *file, bool helped);

/* States that `file` allows the other writes that the latest model has in the batch. */
void verdict_refine_batch(Encoder *encoder, const Request *request, const Ruleset *file);

#endif

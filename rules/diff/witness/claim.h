/*
 * A witness is a request suite of one case, without its "rules" key, that bears out a claim. Only
 * the evaluator can say that a candidate is one.
 */
#ifndef RULES_DIFF_WITNESS_CLAIM_H
#define RULES_DIFF_WITNESS_CLAIM_H

#include "rules/diff/demand.h"
#include "sim/base/value_json.h"

typedef enum ClaimKind {
  CLAIM_VERDICTS, /* one file allows the request, and the other, if there is one, denies it */
  CLAIM_LOOKUPS,  /* both allow it, with different lookups; or a lone file does, with some */
  CLAIM_PROMOTION /* it has a second case, which the file allows only after the first, a write */
} ClaimKind;

/* What get() of a missing document gives. Google documents null; the emulator 1.19 has an error. */
typedef enum Missing { MISSING_IS_NULL, MISSING_IS_ERROR, MISSING_IS_EITHER } Missing;

typedef struct Claim {
  const Ruleset *granting;
  const Ruleset *denying; /* or NULL */
  Demand demand;
  ClaimKind kind;
  Missing missing;
} Claim;

json_t *witness_case(const json_t *witness);

/* Reads the candidate as `rules test` would, and judges it. */
bool witness_confirm(Claim claim, const json_t *candidate);

/* The least privilege that the caller of a witness has, under the files of the claim. */
CallerRank witness_privilege(Claim claim, const json_t *witness);

/* Whether the request concerns a stored document. A query is taken to. */
bool witness_meets_document(const json_t *witness);

/* For a promotion: its second case as a witness of its own, on the data after the first. */
json_t *witness_sequel_new(const json_t *witness);

#endif

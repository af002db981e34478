/* Copies of a witness that concern other documents. */
#ifndef RULES_DIFF_WITNESS_RENAMING_H
#define RULES_DIFF_WITNESS_RENAMING_H

#include "rules/diff/witness/claim.h"

/*
 * A copy in which each id that the claim leaves free ends with `number`. The caller's uid and the
 * parents of a queried collection are among them only with `caller_too`.
 */
json_t *witness_renamed_new(Claim claim, const json_t *witness, size_t number, bool caller_too);

#endif

/* Makes a witness as short and plain as it can be. */
#ifndef RULES_DIFF_WITNESS_WITNESS_H
#define RULES_DIFF_WITNESS_WITNESS_H

#include "rules/diff/witness/claim.h"

/*
 * Takes out of a witness what it does not need, its "time" included if it holds whatever the clock
 * says. Past `deadline`, on the monotonic clock, it is left as it has become.
 */
void witness_shrink(Claim claim, json_t *witness, int64_t deadline);

/*
 * 0 for a short witness that changes something, and needs no particular time and no odd number.
 * Else the less, the better.
 */
size_t witness_clumsiness(const json_t *witness);

#endif

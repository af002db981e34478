/*
 * A witness is a request suite of one case, without its "rules" key, that one file allows and the
 * other denies. Only the evaluator can say that a candidate is one.
 */
#ifndef RULES_DIFF_WITNESS_WITNESS_H
#define RULES_DIFF_WITNESS_WITNESS_H

#include "rules/syntax/ruleset.h"
#include "sim/base/value_json.h"

typedef struct Contrast {
  const Ruleset *granting;
  const Ruleset *denying;
} Contrast;

json_t *witness_case(const json_t *witness);

/* Reads the candidate as `rules test` would, and judges it under both files. */
bool witness_confirm(Contrast contrast, const json_t *candidate);

/*
 * Takes out of a witness what it does not need, its "time" included if it holds whatever the clock
 * says. Past `deadline`, on the monotonic clock, it is left as it has become.
 */
void witness_shrink(Contrast contrast, json_t *witness, int64_t deadline);

/*
 * 0 for a short witness that changes something, and needs no particular time and no odd number.
 * Else the less, the better.
 */
size_t witness_clumsiness(const json_t *witness);

#endif

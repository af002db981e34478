/* Puts the requests of several witnesses together, as one batch or as one query with an `in`. */
#ifndef RULES_DIFF_BATCH_ASSEMBLY_H
#define RULES_DIFF_BATCH_ASSEMBLY_H

#include "rules/diff/witness/claim.h"

/*
 * The shortest request that bears out the claim, made of `single` and the first few `copies`; or
 * NULL. Either may be NULL. All are witnesses of writes, or all of queries.
 */
json_t *assembly_new(Claim claim, const json_t *single, const json_t *copies);

#endif

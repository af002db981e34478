/* The request that a model describes, in the form of a witness. It may not be one. */
#ifndef RULES_DIFF_WITNESS_CANDIDATE_H
#define RULES_DIFF_WITNESS_CANDIDATE_H

#include "rules/diff/encode/request.h"
#include "rules/diff/witness/reading.h"

#include <jansson.h>

/* Ids are named after the wildcards of `match`. A write comes as a batch, its own write first. */
json_t *candidate_new(Reading *reading, const Request *request, const Match *match);

#endif

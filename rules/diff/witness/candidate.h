/* The requests that a model describes, in the form of a witness. It may not be one. */
#ifndef RULES_DIFF_WITNESS_CANDIDATE_H
#define RULES_DIFF_WITNESS_CANDIDATE_H

#include "rules/diff/encode/request.h"
#include "rules/diff/witness/reading.h"

#include <jansson.h>

/* A request, and the match after whose wildcards its ids are named. */
typedef struct Subject {
  const Request *request;
  const Match *match;
} Subject;

/* One case for each subject. A write comes as a batch, its own write first. */
json_t *candidate_new(Reading *reading, const Subject *subjects, size_t count);

#endif

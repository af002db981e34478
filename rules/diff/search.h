/*
 * The search for a request of which the solver has been told.
 *
 *   solve - no model: proved
 *    ^  \
 *    |   model - build a request - the evaluator confirms it: a witness
 *    |                        \
 *    '-- state the facts that the model breaks, or else rule it out
 *
 * Ruling a model out is not justified by any fact, so once that is done nothing can be proved.
 */
#ifndef RULES_DIFF_SEARCH_H
#define RULES_DIFF_SEARCH_H

#include "rules/diff/witness/candidate.h"
#include "rules/diff/witness/claim.h"

/* With neither a witness nor a doubt, it is proved that there is no such request. */
typedef struct DiffFinding {
  json_t *witness;
  char *doubt;
  bool limited; /* the doubt is that time or memory ran out */
} DiffFinding;

void finding_clear(DiffFinding *finding);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DiffFinding, finding_clear)

bool finding_is_proof(const DiffFinding *finding);

/* Takes `next` into `best`: a witness goes before a doubt. Returns whether there is a witness. */
bool finding_merge(DiffFinding *best, DiffFinding next);

typedef struct Goal {
  Claim claim;
  Term formula;        /* that the request must meet */
  Subject subjects[2]; /* the second is for a promotion */
  int64_t deadline;
  bool rough; /* any witness will do, since nobody will read it */
} Goal;

DiffFinding search_run(Encoder *encoder, Goal goal);

/* The doubt of a question that had no time left, or a proof if `deadline` is still to come. */
DiffFinding search_check_time(int64_t deadline);

#endif

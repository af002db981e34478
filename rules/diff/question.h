/*
 * One question to the solver: does a match of one file allow a request, by one method, that the
 * other file denies?
 *
 *   encode both files - solve - no model: proved
 *                         ^  \
 *                         |   model - build a request - the evaluator confirms it: a witness
 *                         |                        \
 *                         '-- state the facts that the model breaks, or else rule it out
 *
 * Ruling a model out is not justified by any fact, so once that is done nothing can be proved.
 */
#ifndef RULES_DIFF_QUESTION_H
#define RULES_DIFF_QUESTION_H

#include "rules/diff/edits.h"
#include "rules/diff/logic/solver.h"
#include "rules/diff/witness/witness.h"

typedef struct Question {
  const Cell *cell;
  Side granting;
  SolverLimits limits;
} Question;

/* With neither a witness nor a doubt, it is proved that there is no such request. */
typedef struct DiffFinding {
  json_t *witness;
  char *doubt;
} DiffFinding;

void finding_clear(DiffFinding *finding);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DiffFinding, finding_clear)

DiffFinding question_ask(Logic *logic, Question question);

/*
 * An unedited allow of the new file that seems to grant what the cell's edited allows refuse, and
 * granted before if there were any; or NULL. This is advice, and no witness backs it.
 */
const Allow *question_find_override(Logic *logic, const Cell *cell, SolverLimits limits);

#endif

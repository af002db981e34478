/*
 * One question to the solver: does a match of one file allow a request, by one method, that the
 * other file denies?
 */
#ifndef RULES_DIFF_QUESTION_H
#define RULES_DIFF_QUESTION_H

#include "rules/diff/edits.h"
#include "rules/diff/search.h"

typedef struct Question {
  const Cell *cell;
  Side granting;
  SolverLimits limits;
  Demand demand;
  const GPtrArray *grants; /* one of which must hold; NULL for the cell's own */
  bool plain;              /* a commit's verify does not count as a get */
  bool rough;              /* as in a Goal */
} Question;

Claim question_claim(Question question);

DiffFinding question_ask(Logic *logic, Question question);

/*
 * An unedited allow of the new file that seems to grant what the cell's edited allows refuse, and
 * granted before if there were any; or NULL. This is advice, and no witness backs it.
 */
const Allow *question_find_override(Logic *logic, const Cell *cell, SolverLimits limits);

#endif

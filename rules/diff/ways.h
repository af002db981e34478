/*
 * A witness for each way in that a change closes, and for each that it opens one by the least
 * privileged caller.
 *
 * The ways of an allow are the alternatives of its `||` and `?:`, followed into functions. Those
 * that only validate the written data are no ways of their own.
 */
#ifndef RULES_DIFF_WAYS_H
#define RULES_DIFF_WAYS_H

#include "rules/diff/question.h"
#include "rules/diff/workers.h"

typedef struct WayFinding {
  json_t *witness;
  const Expr *alternative; /* the innermost of its way, or NULL */
} WayFinding;

/*
 * The WayFindings of a question that has the witness `first`. There is at least one. The array owns
 * their witnesses.
 */
GArray *ways_find_new(Worker *worker, Question question, json_t *first);

#endif

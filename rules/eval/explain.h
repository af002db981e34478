/*
 * Says why an operation was allowed or denied:
 *
 *   update /notes/a: denied
 *     notes.rules:7: allow update in match /notes/{id} is false
 *       line 4: request.auth.uid == owner is false, in isOwner() called on line 7
 *         request.auth.uid = 'ann'
 *         owner = 'bob'
 */
#ifndef RULES_EVAL_EXPLAIN_H
#define RULES_EVAL_EXPLAIN_H

#include "rules/eval/evaluate.h"

/* Appends the lines for one allow. `condition` is the step of its condition, if it has one. */
void explain_allow(GString *text, const Operation *operation, const Allow *allow,
                   const Step *condition);

/* Inserts the heading before the allows' lines, which start at `start`. */
void explain_operation(GString *text, size_t start, const Operation *operation,
                       RulesVerdict verdict);

#endif

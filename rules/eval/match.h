/*
 * Finds the allows for a path, in the order in which Firestore tries them: a match's own allows,
 * then the matches inside it, each in source order.
 *
 * A query's path ends with a placeholder for the id, which only a wildcard matches. A group's also
 * has MATCH_ANY_DEPTH before the collection, which only a recursive wildcard matches.
 */
#ifndef RULES_EVAL_MATCH_H
#define RULES_EVAL_MATCH_H

#include "rules/eval/evaluate.h"

#define MATCH_ANY_DEPTH "ancestors=**"

/* Returns true to end the search. */
typedef bool AllowVisitor(Operation *operation, const Allow *allow);

/* Visits each allow for the operation's method and path, having set its wildcards. */
bool match_each_allow(Operation *operation, AllowVisitor *visit);

#endif

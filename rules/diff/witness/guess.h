/*
 * What to do about operations that are not encoded exactly: run the evaluator on the operands of
 * the model, give the solver the real result as a fact, and ask it to keep those operands.
 */
#ifndef RULES_DIFF_WITNESS_GUESS_H
#define RULES_DIFF_WITNESS_GUESS_H

#include "rules/diff/witness/reading.h"

/* Returns the NOTE_OPAQUE of an operation that the model has wrong, or NULL. */
const Note *guess_operations(Reading *reading, unsigned round);

#endif

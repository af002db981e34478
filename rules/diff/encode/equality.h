/* The two equalities of values, apart from `==` on numbers. Errors are the caller's to check. */
#ifndef RULES_DIFF_ENCODE_EQUALITY_H
#define RULES_DIFF_ENCODE_EQUALITY_H

#include "rules/diff/encode/symbol.h"

/* The very same value, so that 1 is not 1.0. */
Term are_identical(Encoder *encoder, const Symbol *a, const Symbol *b);

/* False for NaN, for a list or a map that holds one, for a diff and for a path left open. */
Term equals_itself(Encoder *encoder, const Symbol *symbol);

/* As in sets and in diff(), where 1 is 1.0 at any depth. */
Term are_alike(Encoder *encoder, const Symbol *a, const Symbol *b);

/* A term that is the same for two values exactly when they are alike. */
Term likeness_of(Encoder *encoder, const Symbol *symbol);

#endif

/* The comparison operators and `in`. */
#ifndef RULES_DIFF_ENCODE_COMPARISON_H
#define RULES_DIFF_ENCODE_COMPARISON_H

#include "rules/diff/encode/opaque.h"

/* `==`, and `<` and its kin, on values that are not constraints. Only the second can fail. */
Term values_equal(Encoder *encoder, const Symbol *a, const Symbol *b);
const Symbol *values_order(Encoder *encoder, ExprKind kind, const Symbol *a, const Symbol *b);

/* Any of the six operators, on any values. */
const Symbol *comparison_of(Encoder *encoder, OpaqueCall call);

/* `in` and `hasAny` on a constraint. */
const Symbol *constraint_holds(Encoder *encoder, OpaqueCall call);
const Symbol *constraint_holds_any(Encoder *encoder, OpaqueCall call);

#endif

/* The operators, methods and built-in functions that need no request: rules_apply, on symbols. */
#ifndef RULES_DIFF_ENCODE_OPERATIONS_H
#define RULES_DIFF_ENCODE_OPERATIONS_H

#include "rules/diff/encode/opaque.h"

/* An operand that is left out is NULL. */
const Symbol *operate(Encoder *encoder, const Expr *expr, const Symbol *const *operands);

#endif

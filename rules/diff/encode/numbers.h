/*
 * Ints and floats. An int is an integer. A float is a real, and an operation on floats gives
 * `nearest` of its exact result: an unknown function, whose facts are stated as they are needed.
 */
#ifndef RULES_DIFF_ENCODE_NUMBERS_H
#define RULES_DIFF_ENCODE_NUMBERS_H

#include "rules/diff/encode/opaque.h"

/* Whether Encoder.plain_numbers speaks of these two: both are read from documents or filters. */
bool numbers_are_plain(const Encoder *encoder, const Symbol *a, const Symbol *b);

/* `a` and `b` under an ordering operator or EXPR_EQUAL, given that they are numbers. */
Term numbers_compare(Encoder *encoder, ExprKind kind, const Symbol *a, const Symbol *b);

/* The same for two integers or two reals. */
Term terms_compare(Logic *logic, ExprKind kind, Term a, Term b);

/* + - * / %, given that both operands are numbers. */
const Symbol *numbers_calculate(Encoder *encoder, OpaqueCall call);

const Symbol *number_negate(Encoder *encoder, OpaqueCall call);
const Symbol *number_magnitude(Encoder *encoder, OpaqueCall call);
const Symbol *number_is_nan(Encoder *encoder, OpaqueCall call);
const Symbol *number_is_infinity(Encoder *encoder, OpaqueCall call);
/* Of an int. */
const Symbol *number_to_float(Encoder *encoder, OpaqueCall call);

/* math.floor, math.ceil, math.round and int, by the variant. */
typedef enum Wholeness { WHOLE_BELOW, WHOLE_ABOVE, WHOLE_NEAREST, WHOLE_TOWARDS_ZERO } Wholeness;
const Symbol *number_to_whole(Encoder *encoder, OpaqueCall call);

/* latitude() and longitude(). The variant is the most degrees that there can be. */
const Symbol *number_coordinate(Encoder *encoder, OpaqueCall call);

const Symbol *number_distance(Encoder *encoder, OpaqueCall call);

/* Division that drops the fraction. `divisor` is not zero. */
Term divide_towards_zero(Logic *logic, Term dividend, Nanoseconds divisor);

/* States the facts of rounding that the latest model breaks. Later rounds also try odd floats. */
void numbers_refine(Encoder *encoder, unsigned round);

#endif

/* Operations that are not encoded exactly. */
#ifndef RULES_DIFF_ENCODE_OPAQUE_H
#define RULES_DIFF_ENCODE_OPAQUE_H

#include "rules/diff/encode/symbol.h"

/* An operation and its operands, none of which is a SHAPE_CHOICE. One left out is NULL. */
typedef struct OpaqueCall {
  const Expr *expr;
  const Symbol *const *operands;
  unsigned variant; /* tells apart the operations that share a function */
  Term applies;     /* where this is the case of the operation that counts; NULL if everywhere */
} OpaqueCall;

/*
 * The result as an unknown function of the operands: all that is known is that it has one of
 * `types`, and that equal operands give equal results.
 */
const Symbol *opaque_result(Encoder *encoder, OpaqueCall call, Types types);

/* The same for an operation that may be an error, which is as unknown. */
const Symbol *opaque_attempt(Encoder *encoder, OpaqueCall call, Types types);

/* Has `result` checked against the evaluator whenever a model turns out not to be real. */
const Symbol *opaque_watch(Encoder *encoder, OpaqueCall call, const Symbol *result);

#endif

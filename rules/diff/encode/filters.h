/*
 * Fields that a query constrains without giving them a value, as rules/eval/constraint.h has them.
 *
 * Whether the filters imply a comparison is an unknown. If they do, one filter is the reason, and
 * that filter must agree with every other comparison of the field.
 */
#ifndef RULES_DIFF_ENCODE_FILTERS_H
#define RULES_DIFF_ENCODE_FILTERS_H

#include "rules/diff/encode/symbol.h"
#include "rules/documents/query.h"

Term filters_imply(Encoder *encoder, const Symbol *field, FilterOp op, const Symbol *value);

typedef struct SymbolicFilter {
  Term op; /* an integer: a FilterOp up to FILTER_ARRAY_CONTAINS */
  const Symbol *value;
  Term present;
} SymbolicFilter;

/*
 * The SymbolicFilters on a field in the latest model: one that makes it a constraint, then the
 * reason for each implication. The caller frees the array.
 */
GArray *filters_on_new(Encoder *encoder, Term field);

/* States what the filters of the latest model imply. */
void filters_refine(Encoder *encoder);

#endif

/*
 * Reads concrete values out of a model. A map gets the keys that were asked about and found, a list
 * the items, and either is padded to its size.
 */
#ifndef RULES_DIFF_WITNESS_READING_H
#define RULES_DIFF_WITNESS_READING_H

#include "rules/diff/witness/spelling.h"

typedef struct Reading {
  Encoder *encoder;
  Spelling *spelling;
  size_t budget; /* how many more values may be read */
} Reading;

enum { READING_MAX_VALUES = 200000 };

/* The value of `term`, named after `hint` where it is free. Null stands for what cannot be stored.
 */
const riffle_value *read_value(Reading *reading, Term term, const char *hint);

/* A Path term as "users/bob", or NULL if it does not lie among the database's documents. */
const riffle_value *read_document_path(Reading *reading, Term path);

/* The value of a symbol as the evaluator takes it, or NULL if it cannot be read. */
const RuleValue *read_operand(Reading *reading, const Symbol *symbol);

/* The NOTE_ENTRY notes that hold of the map `term`, one for each key. The caller frees the array.
 */
GPtrArray *read_entries_new(Reading *reading, Term map);

#endif

/*
 * Chooses letters for the strings of a model, which gives each only a size, a rank and an answer
 * for some patterns. Strings that the model tells apart are spelled apart.
 *
 * Where no string has what the model asks, the solver is told why, as a fact.
 */
#ifndef RULES_DIFF_WITNESS_SPELLING_H
#define RULES_DIFF_WITNESS_SPELLING_H

#include "rules/diff/encode/symbol.h"

/* Past a document's size, no string can be part of a request. */
enum { SPELLING_MAX_LENGTH = 1024 * 1024 };

typedef struct Spelling Spelling;

/* For the encoder's latest model. Each `variant` makes other choices where there are any. */
Spelling *spelling_new(Encoder *encoder, unsigned variant);
void spelling_free(Spelling *spelling);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Spelling, spelling_free)

/* The string that `term` is in the model: `hint`, or that and a number, if it may be anything. */
const riffle_value *spelling_of(Spelling *spelling, Term term, const char *hint);

/* The constant string, bytes or point that `term` is in the model, or NULL. */
const Symbol *spelling_constant(Spelling *spelling, Term term);

/* Spells every string that has requirements, for the sake of the facts that this brings out. */
void spelling_refine(Spelling *spelling);

#endif

/*
 * Strings. To the solver a string is a name with a size, a rank in the order of strings, and an
 * answer for each pattern. Its letters are chosen afterwards, by witness/spelling.h.
 *
 * Each function is given that its operands are strings.
 */
#ifndef RULES_DIFF_ENCODE_STRINGS_H
#define RULES_DIFF_ENCODE_STRINGS_H

#include "rules/diff/encode/opaque.h"

/* `pattern` is a constant and valid. */
Term string_matches(Encoder *encoder, const Symbol *string, const Symbol *pattern);
Term string_matches_text(Encoder *encoder, const Symbol *string, const char *pattern);

/* Appends a pattern that matches this text alone. */
void pattern_append_literal(GString *pattern, const char *text, size_t length);

/* Whether all that a joined pattern matches has each of its unknown parts in it, if they are words.
 */
bool string_pattern_needs_parts(Encoder *encoder, const Symbol *pattern);

/* A real that orders strings, and bytes, as `<` does. */
Term string_rank(Encoder *encoder, const Symbol *string);

const Symbol *string_join(Encoder *encoder, const Symbol *a, const Symbol *b);
/* The units from one integer position up to another, given that they are in range. */
const Symbol *string_piece(Encoder *encoder, const Symbol *string, Term from, Term to);

/* string(), of any value. */
const Symbol *string_of_value(Encoder *encoder, OpaqueCall call);

/* The methods. */
const Symbol *string_method_matches(Encoder *encoder, OpaqueCall call);
const Symbol *string_method_split(Encoder *encoder, OpaqueCall call);
const Symbol *string_method_lower(Encoder *encoder, OpaqueCall call);
const Symbol *string_method_upper(Encoder *encoder, OpaqueCall call);
const Symbol *string_method_trim(Encoder *encoder, OpaqueCall call);
const Symbol *string_method_to_utf8(Encoder *encoder, OpaqueCall call);

/* States how the strings that the latest model cuts or splits are made of their parts. */
void strings_refine(Encoder *encoder);

#endif

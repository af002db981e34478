/*
 * The language's strings are UTF-16, and riffle keeps them as UTF-8. Half of a surrogate pair, on
 * its own, takes three bytes as if it were a character; two halves that meet become one character.
 * So equal strings have equal bytes.
 */
#ifndef RULES_SYNTAX_UTF16_H
#define RULES_SYNTAX_UTF16_H

#include <glib.h>

void utf16_append_unit(GString *text, gunichar unit);
void utf16_append(GString *text, const char *more, size_t length);

size_t utf16_count(const char *text, size_t length);

/* Appends the units from `from` up to `to`, which must not pass the count. */
void utf16_append_slice(GString *slice, const char *text, size_t from, size_t to);

/* Orders two strings by their units. */
int utf16_compare(const char *a, size_t a_length, const char *b, size_t b_length);

/* Appends the text with `substitute` in the place of each lone surrogate. */
void utf16_append_whole(GString *whole, const char *text, size_t length, const char *substitute);

#endif

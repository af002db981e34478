/* Checks a pattern against RE2's syntax, and rewrites it so that PCRE2 reads it the same way. */
#ifndef RULES_SYNTAX_PATTERN_SYNTAX_H
#define RULES_SYNTAX_PATTERN_SYNTAX_H

#include "sim/base/problem.h"

typedef struct Translation {
  GString *text;
  size_t group_count;
  GHashTable *group_numbers; /* by name */
} Translation;

/* A NUL follows `text`. The caller clears the translation whether or not this succeeds. */
bool pattern_translate(const char *text, size_t length, Translation *translation, Problem *problem);
void translation_clear(Translation *translation);

#endif

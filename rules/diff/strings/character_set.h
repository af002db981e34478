/* The characters that a class takes. The evaluator's matcher is asked, so the two always agree. */
#ifndef RULES_DIFF_STRINGS_CHARACTER_SET_H
#define RULES_DIFF_STRINGS_CHARACTER_SET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { CODE_POINT_MAX = 0x10FFFF, SURROGATE_FIRST = 0xD800, SURROGATE_LAST = 0xDFFF };

typedef struct CharacterRange {
  uint32_t first;
  uint32_t last;
} CharacterRange;

typedef struct CharacterSet {
  const CharacterRange *ranges; /* ascending, and apart */
  size_t count;
} CharacterSet;

bool character_set_has(const CharacterSet *set, uint32_t code_point);

/*
 * What an item of a translated pattern takes, such as (?i)[\p{L}a-z], or NULL if PCRE2 refuses it.
 * Finding out can take a pass over all of Unicode, so the answer is kept until the program ends.
 */
const CharacterSet *character_set_of(const char *item);

#endif

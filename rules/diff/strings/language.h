/*
 * The strings that match some patterns and fail others: whether there are any, how long they can
 * be, and a readable one of a given length. Lengths count UTF-16 units, as `size()` does.
 *
 * It is the product of the patterns' automata, made deterministic. Building one takes time in
 * proportion to that product, which is capped.
 */
#ifndef RULES_DIFF_STRINGS_LANGUAGE_H
#define RULES_DIFF_STRINGS_LANGUAGE_H

#include "rules/diff/strings/automaton.h"

typedef struct Requirement {
  const Automaton *automaton;
  bool matches;
} Requirement;

typedef struct Language Language;

/* NULL if the product is too large. */
Language *language_new(const Requirement *requirements, size_t count);
void language_free(Language *language);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Language, language_free)

#define LANGUAGE_NO_LENGTH INT64_C(-1)

/* The first length that a member has, going from `length` up (step 1) or down (step -1). */
int64_t language_nearest_length(const Language *language, int64_t length, int step);

/*
 * A member of this length, which one must have. Each `variant` favours other letters. The caller
 * frees it.
 */
GString *language_sample_new(const Language *language, int64_t length, unsigned variant);

#endif

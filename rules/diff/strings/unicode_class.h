/* What \p{L} and its kin hold. The evaluator's own matcher is asked, so the two cannot disagree. */
#ifndef RULES_DIFF_STRINGS_UNICODE_CLASS_H
#define RULES_DIFF_STRINGS_UNICODE_CLASS_H

#include <glib.h>
#include <stdbool.h>

/* Appends the CharacterRanges of the class, after a pass over all of Unicode. False if unknown. */
bool unicode_class_append(GArray *ranges, const char *name, size_t length);

#endif

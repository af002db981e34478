/*
 * Regular expressions in RE2's syntax, run on PCRE2.
 *
 * RE2 takes linear time and PCRE2 does not, so a match has a limit on its work. A whole match that
 * reaches it is tried again without backtracking; what still has no answer is PATTERN_GAVE_UP.
 */
#ifndef RULES_SYNTAX_PATTERN_H
#define RULES_SYNTAX_PATTERN_H

#include "sim/base/problem.h"

typedef struct Pattern Pattern;

/* NULL, with a problem that has no position, for what RE2 rejects. */
Pattern *pattern_compile(const char *text, size_t length, Problem *problem);
void pattern_free(Pattern *pattern);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pattern, pattern_free)

typedef enum PatternResult { PATTERN_NO_MATCH, PATTERN_MATCH, PATTERN_GAVE_UP } PatternResult;

/* Whether all of the subject, a string as in utf16.h, matches. */
PatternResult pattern_match_whole(const Pattern *pattern, const char *subject, size_t length);

/* `groups` holds the start and end of the match, then of each group; both are equal if unset. */
typedef void PatternVisitor(void *context, const size_t *groups);

/* Visits the matches from left to right. Returns false if it gave up. */
bool pattern_each_match(const Pattern *pattern, const char *subject, size_t length,
                        PatternVisitor *visit, void *context);

size_t pattern_group_count(const Pattern *pattern);
/* The number of a named group, or 0. */
size_t pattern_group_named(const Pattern *pattern, const char *name);

#endif

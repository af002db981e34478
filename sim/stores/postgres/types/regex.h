/*
 * PostgreSQL's regular expressions, on PCRE. The two agree on whether a text matches. Where several
 * matches start at one place PostgreSQL takes the longest (the shortest, after a lazy quantifier)
 * and PCRE the first, so a search that reports its match checks that they agree, or refuses.
 */
#ifndef SIM_STORES_POSTGRES_TYPES_REGEX_H
#define SIM_STORES_POSTGRES_TYPES_REGEX_H

#include "sim/stores/postgres/types/error.h"

typedef struct Regex {
  GRegex *compiled; /* NULL after an error */
  bool shortest;
  bool global; /* the flag g */
} Regex;

Regex regex_compile(const char *pattern, const char *flags, PgError *error);
void regex_clear(Regex *regex);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Regex, regex_clear)

bool regex_test(const Regex *regex, const char *text, PgError *error);

/* The first match or, if the regex is global, each in turn. */
typedef void RegexVisitor(void *context, const GMatchInfo *match, int start, int end);
void regex_each(const Regex *regex, const char *text, RegexVisitor *visit, void *context,
                PgError *error);

#endif

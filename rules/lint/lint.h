/* Finds what Firebase compiles, but is almost surely not what its author meant. */
#ifndef RULES_LINT_LINT_H
#define RULES_LINT_LINT_H

#include "rules/syntax/ruleset.h"

enum { LINT_MAX_WARNINGS = 200 };

typedef struct Warning {
  Span span;
  char *message;
} Warning;

/* An array of Warnings in source order, which owns their messages. */
GArray *lint_new_warnings(const Ruleset *ruleset);

#endif

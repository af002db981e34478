/* How the documents of two matches relate. Neither has more than one recursive wildcard. */
#ifndef RULES_LINT_OVERLAP_H
#define RULES_LINT_OVERLAP_H

#include "rules/syntax/ruleset.h"

typedef struct Overlap {
  bool shared;                  /* some document is in both */
  bool first_only, second_only; /* some document is in just that one; known only if `shared` */
} Overlap;

Overlap overlap_of(const Match *first, const Match *second, int version);

#endif

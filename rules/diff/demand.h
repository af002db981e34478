/* What a question may ask of a request, besides the verdicts on it. */
#ifndef RULES_DIFF_DEMAND_H
#define RULES_DIFF_DEMAND_H

#include "rules/syntax/ruleset.h"

/* From the least to the most. */
typedef enum CallerRank {
  PRIVILEGE_SIGNED_OUT,
  PRIVILEGE_STRANGER, /* has no custom claim, and is named by no path, stored document or rule */
  PRIVILEGE_MEMBER,   /* has no custom claim */
  PRIVILEGE_CLAIMS
} CallerRank;

/* One of the alternatives by which an allow can hold. */
typedef struct Way {
  const Allow *allow;
  const Expr *const *steps; /* from the outside in; each must be evaluated and true */
  size_t length;
} Way;

typedef struct Demand {
  CallerRank privilege; /* the most that the caller may have */
  bool existing;        /* the document is stored */
  bool upcoming;        /* the clock does not stand before its default */
  const Way *way;       /* or NULL */
} Demand;

#define DEMAND_NOTHING ((Demand){.privilege = PRIVILEGE_CLAIMS})

#endif

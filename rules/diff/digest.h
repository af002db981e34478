/*
 * Conditions as digests. Two conditions have one digest if they are the same tree, with each call
 * followed into its function. Names, layout and comments play no part.
 *
 * Users check in fingerprints that are made of digests, so a change here voids their entries.
 */
#ifndef RULES_DIFF_DIGEST_H
#define RULES_DIFF_DIGEST_H

#include "rules/syntax/ruleset.h"

/* What a condition reads, of the things that few do and that take extra work to compare. */
typedef enum Trait {
  TRAIT_LOOKUP = 1,
  TRAIT_AUTH = 2,
  TRAIT_WRITTEN = 4,    /* request.resource */
  TRAIT_COMMIT = 8,     /* anything that tells a commit's verify from a get */
  TRAIT_MASK = 16,      /* request.writeFields or request.transforms */
  TRAIT_SELECTION = 32, /* request.fields */
  TRAIT_REST_ONLY = 64, /* request.readFields or request.autoId, which no SDK varies */
  TRAIT_DATABASE = 128, /* anything that can tell one database from another */
  TRAIT_BINDING = 256   /* bind() */
} Trait;

typedef struct Digest {
  const char *text; /* interned */
  unsigned traits;
} Digest;

typedef struct Digester Digester;

/* It lasts as long as the pool, in which it interns. */
Digester *digester_of(riffle_pool *pool, const Ruleset *ruleset);

/* Of an expression that stands in `match`; `expr` may be NULL. Linear in its own size. */
Digest digest_of_expr(Digester *digester, const Match *match, const Expr *expr);

/* Of the form of a match's path, such as /notes/{anything}. */
Digest digest_of_match(Digester *digester, const Match *match);

/* The first digits of the text's SHA-256, too many to be matched on purpose. */
char *digest_new_short(const char *text);

#endif

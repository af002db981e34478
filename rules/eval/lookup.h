/*
 * get(), value(), exists(), getAfter() and existsAfter(), and Firestore's limits on them.
 *
 * A request remembers what it has looked up, and only a new lookup counts. Reading a document is
 * new even after asking whether it exists, and reading a missing one is new each time. The
 * operation's own document costs nothing, and neither does what a batch leaves in any that it
 * writes. Going over a limit is an ordinary error.
 */
#ifndef RULES_EVAL_LOOKUP_H
#define RULES_EVAL_LOOKUP_H

#include "rules/eval/judge.h"
#include "rules/eval/rule_value.h"

enum {
  RULES_MAX_LOOKUPS = 10,            /* for a get, or for one document of a batch */
  RULES_MAX_LOOKUPS_PER_REQUEST = 20 /* for a whole batch or query */
};

/* A document that a request names, with the net effect of any writes to it. */
typedef struct Target {
  const riffle_value *path;
  const riffle_value *after; /* the fields, or NULL */
  const Write *write;        /* the last one; NULL for a read */
  bool verified;             /* a commit checks it, and leaves it as it is */
} Target;

typedef struct Lookup {
  const riffle_value *path;
  bool reads_fields;
  const RuleValue *document; /* the resource, or null */
} Lookup;

typedef struct Lookups {
  const RulesRequest *request;
  Arena *arena;
  const Target *targets; /* those written, sorted by path */
  size_t target_count;
  Lookup made[RULES_MAX_LOOKUPS_PER_REQUEST];
  size_t count;
  const riffle_value *own; /* the path of the current operation's document, or NULL */
  size_t allowed;          /* what `count` may reach in the current operation */
} Lookups;

/* The names of the functions, then NULL. */
extern const char *const LOOKUP_NAMES[];
bool lookup_is_called(const Expr *expr);
/* Whether the function of this name gives the document, and not just whether it exists. */
bool lookup_reads_fields(const char *name);

/* Lets the next operation make `limit` new lookups, as far as the request has any left. */
void lookups_start_operation(Lookups *lookups, const riffle_value *own, size_t limit);

/* Runs one of the functions on a path. */
const RuleValue *lookup_call(Lookups *lookups, const char *name, const RuleValue *path);

/* A document as rules see it, with `data`, `id` and `__name__`; null if `fields` is NULL. */
const RuleValue *lookup_resource(const Lookups *lookups, const riffle_value *path,
                                 const riffle_value *fields);

/* A path such as "users/bob" in full, in the request's database. */
const RuleValue *lookup_full_path(const Lookups *lookups, const char *path);

#endif

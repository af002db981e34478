/*
 * The built-in functions and methods, but for the lookups, as tables of overloads.
 *
 * A signature has a letter for each operand, starting with a method's object:
 *
 *   i int   n number   s string   b bytes   h string or bytes   t timestamp   d duration   g latlng
 *   p path   l list   S set   L list or set   m map   D map_diff   c constraint   * anything
 */
#ifndef RULES_EVAL_LIBRARY_H
#define RULES_EVAL_LIBRARY_H

#include "rules/eval/rule_value.h"
#include "rules/syntax/ruleset.h"

/* riffle's own limit on the weight of the values that one operation builds. */
enum { RULES_MAX_BUILT_BYTES = 64 * 1024 * 1024 };

/* That of the sphere on which distance() measures. */
#define EARTH_RADIUS_METRES 6371009.0

typedef struct Invocation {
  Arena *arena;
  const Expr *expr;
  const RuleValue *const *operands; /* they fit the signature */
  int variant;
} Invocation;

typedef struct Builtin {
  const char *name; /* a method's starts with a dot */
  const char *signature;
  /* Returns NULL if riffle reaches a limit of its own. */
  const RuleValue *(*run)(const Invocation *call);
  int variant; /* tells apart the rows that share `run` */
} Builtin;

/* Each ends with a row that has no name. */
extern const Builtin LIBRARY_COLLECTIONS[], LIBRARY_NUMBERS[], LIBRARY_PATHS[], LIBRARY_STRINGS[],
    LIBRARY_TIME[];

/* The string without the spaces and control characters at its ends. */
const RuleValue *library_trim(Arena *arena, const RuleValue *string);

/* Runs an EXPR_BUILTIN or EXPR_METHOD on operands that are not errors. */
const RuleValue *library_call(Arena *arena, const Expr *expr, const RuleValue *const *operands);

/* Whether the name of this call exists, and whether it takes that many operands. */
bool library_knows(const Expr *call, bool *count_fits);

/* Adds the name of each method, or of each function. */
void library_list_names(GPtrArray *names, bool methods);

#endif

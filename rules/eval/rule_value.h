/*
 * The values of the rules language. They are immutable, and live in an arena or in static memory.
 *
 * Strings are UTF-8, but the language counts them in UTF-16 units and can cut a pair in two: such
 * a lone surrogate takes three bytes, as if it were a character.
 */
#ifndef RULES_EVAL_RULE_VALUE_H
#define RULES_EVAL_RULE_VALUE_H

#include "riffle.h"
#include "sim/base/arena.h"

typedef enum RuleType {
  RULE_NULL,
  RULE_BOOL,
  RULE_INT,
  RULE_FLOAT,
  RULE_STRING,
  RULE_BYTES,
  RULE_TIMESTAMP,
  RULE_DURATION,
  RULE_LATLNG,
  RULE_PATH,
  RULE_LIST,
  RULE_SET,
  RULE_MAP,
  RULE_MAP_DIFF,
  RULE_CONSTRAINT, /* a field of which a query's filters tell something, but not the value */
  RULE_ERROR
} RuleType;

/* Since 1970 for a timestamp. */
__extension__ typedef __int128 Nanoseconds;

typedef struct RuleValue RuleValue;

typedef struct RuleEntry {
  const RuleValue *key, *value;
} RuleEntry;

struct RuleValue {
  RuleType type;
  size_t length; /* of text, items or entries */
  union {
    bool boolean;
    int64_t integer;
    double number;
    const char *text; /* string, bytes, and the message of an error; a NUL follows */
    struct {
      int64_t seconds;
      int32_t nanos; /* a duration's have the sign of its seconds, a timestamp's have none */
    };
    double point[2];               /* latitude, longitude */
    const RuleValue *const *items; /* list, set, a path's strings, a diff's two maps */
    struct {
      const RuleEntry *entries;       /* in order of their keys */
      const RuleValue *const *values; /* in the order written */
    };
    const struct Constraint *constraint;
  };
};

/* A stored value as rules see it. It shares the text of `value`. */
const RuleValue *rule_from_stored(Arena *arena, const riffle_value *value);

#endif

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
  RULE_VECTOR,
  RULE_PATH,
  RULE_LIST,
  RULE_SET,
  RULE_MAP,
  RULE_MAP_DIFF,
  RULE_CONSTRAINT,  /* a field of which a query's filters tell something, but not the value */
  RULE_PLACEHOLDER, /* only in a path: a segment that is not known, such as a query's id */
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
  bool constrained; /* it is or holds a constraint, so sets and diffs cannot compare it */
  size_t length;    /* of text, items or entries */
  size_t weight;    /* roughly its bytes, with a shared part counted each time it occurs */
  /* For a segment of a path, the placeholder that bind() filled with it; else NULL. */
  const char *binding;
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
    const RuleValue *const *items; /* list, set, vector, a path's strings, a diff's two maps */
    struct {
      const RuleEntry *entries;       /* in order of their keys */
      const RuleValue *const *values; /* in the order written */
    };
    const struct QueryConstraint *constraint;
  };
};

const RuleValue *rule_null(void);
const RuleValue *rule_bool(bool boolean);
const RuleValue *rule_int(Arena *arena, int64_t integer);
const RuleValue *rule_float(Arena *arena, double number);
/* A string, bytes or a placeholder, with a copy of the text. */
const RuleValue *rule_text(Arena *arena, RuleType type, const char *text, size_t length);
/* A string that shares `text`. */
const RuleValue *rule_string(Arena *arena, const char *text);
const RuleValue *rule_error(Arena *arena, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* A timestamp or a duration, or an error if it is out of range. */
const RuleValue *rule_time(Arena *arena, RuleType type, Nanoseconds nanos);
const RuleValue *rule_latlng(Arena *arena, double latitude, double longitude);
/* A list, a path or a diff, with a copy of the array. For a set, sorted and without repeats. */
const RuleValue *rule_items(Arena *arena, RuleType type, const RuleValue *const *items,
                            size_t count);
const RuleValue *rule_items_of(Arena *arena, RuleType type, const GPtrArray *items);
/* The keys are strings. Of two entries with one key the later wins. */
const RuleValue *rule_map(Arena *arena, const RuleEntry *entries, size_t count);

#define RULE_DEFAULT_DATABASE "(default)"
/* The path /databases/DATABASE/documents/ followed by a path such as "users/bob". */
const RuleValue *rule_document_path(Arena *arena, const char *database, const char *path);
enum { RULE_DOCUMENTS_ROOT_SEGMENTS = 3 };

#define RULE_SECOND INT64_C(1000000000)
Nanoseconds rule_nanos(const RuleValue *time);
bool rule_is_number(const RuleValue *value);
double rule_as_float(const RuleValue *number);
bool rule_is_true(const RuleValue *value);
/* The value under a key, or NULL. O(log n). */
const RuleValue *rule_find(const RuleValue *map, const char *key, size_t length);
/* The first placeholder in a path, or NULL. */
const RuleValue *rule_placeholder_in(const RuleValue *path);
/* As written after `is`. */
const char *rule_type_name(RuleType type);

/* A stored value as rules see it. It shares the text of `value`. */
const RuleValue *rule_from_stored(Arena *arena, const riffle_value *value);
/* The same with its references in this database, and not in (default). */
const RuleValue *rule_from_database(Arena *arena, const char *database, const riffle_value *value);

#endif

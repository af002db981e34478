/*
 * A placeholder stands for a value that an actor has drawn from a sequence, for as long as SQL only
 * copies it or tests it for equality. It depends on the actor and not on the schedule, so two
 * actors' draws commute. It is an integer from a range that real data is unlikely to use, and
 * negative so that a loop up to it ends at once.
 */
#ifndef SIM_STORES_PLACEHOLDER_H
#define SIM_STORES_PLACEHOLDER_H

#include "riffle.h"

enum { FIRST_PLACEHOLDER = -2140000000, MAX_PLACEHOLDERS = 100000 };

/* Whether the value is in the range of placeholders. It may be NULL. */
static inline bool value_is_placeholder(const riffle_value *value) {
  return value && value->type == RIFFLE_INTEGER && value->integer >= FIRST_PLACEHOLDER &&
         value->integer < FIRST_PLACEHOLDER + MAX_PLACEHOLDERS;
}

/* The real values that a placeholder may stand for. No two of one sequence stand for the same. */
typedef struct IdRange {
  const void *sequence;
  int64_t first, increment;
  size_t count;
} IdRange;

#endif

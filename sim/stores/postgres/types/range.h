/*
 * Ranges. A datum is the empty list for the empty range, and otherwise the list [lower, upper,
 * whether lower is included, whether upper is], with NULL for a bound that is infinite.
 */
#ifndef TYPES_RANGE_H
#define TYPES_RANGE_H

#include "sim/stores/postgres/types/datum.h"

typedef struct RangeBound {
  Datum value; /* NULL if it is infinite */
  bool inclusive;
  bool is_lower;
} RangeBound;

static inline bool range_is_empty(Datum range) {
  return range->length == 0;
}

/* For a range that is not empty. */
RangeBound range_lower(Datum range);
RangeBound range_upper(Datum range);
/* Orders two bounds, of either side, by the point at which each cuts the subtype. */
int range_compare_bounds(const PgType *type, RangeBound a, RangeBound b);

Datum range_empty(riffle_pool *pool);
/* The range in its canonical form. NULL on an error. */
Datum range_make(riffle_pool *pool, const PgType *type, RangeBound lower, RangeBound upper,
                 PgError *error);

int range_compare(const PgType *type, Datum a, Datum b);
Datum range_key(riffle_pool *pool, const PgType *type, Datum range);
bool range_overlaps(const PgType *type, Datum a, Datum b);
bool range_is_adjacent(const PgType *type, Datum a, Datum b);

Datum range_parse(riffle_pool *pool, const PgType *type, const char *text, PgError *error);
void range_print(GString *text, const PgType *type, Datum range);

#endif

/* Intervals, whose months, days and microseconds are kept apart. What fails returns NULL. */
#ifndef SIM_STORES_POSTGRES_TYPES_INTERVAL_H
#define SIM_STORES_POSTGRES_TYPES_INTERVAL_H

#include "sim/stores/postgres/types/calendar.h"

enum { DAYS_PER_MONTH = 30 };

/* Wider than a datum, so that sums need no check until they become one. */
typedef struct Interval {
  Wide months, days, micros;
} Interval;

/* The units of intervals, of EXTRACT and of date_trunc. */
typedef enum TimeUnit {
  UNIT_NONE,
  UNIT_MICROSECOND,
  UNIT_MILLISECOND,
  UNIT_SECOND,
  UNIT_MINUTE,
  UNIT_HOUR,
  UNIT_DAY,
  UNIT_WEEK,
  UNIT_MONTH,
  UNIT_QUARTER,
  UNIT_YEAR,
  UNIT_DECADE,
  UNIT_CENTURY,
  UNIT_MILLENNIUM
} TimeUnit;

/* Takes any case, and PostgreSQL's abbreviations. */
TimeUnit unit_find(const char *name);
Interval unit_length(TimeUnit unit);

Interval interval_of(Datum datum);
Datum interval_checked(riffle_pool *pool, Interval interval, PgError *error);
/* a + b * times */
Interval interval_add(Interval a, Interval b, int64_t times);
/* In microseconds, with 30 days to a month: what comparisons use. */
Wide interval_span(Interval interval);
/* Multiplies or divides. Fractions of months become days, and those of days become time. */
Datum interval_scale(riffle_pool *pool, Interval interval, char operation, double factor,
                     PgError *error);
/* Drops what is smaller than the unit. */
Interval interval_truncate(Interval interval, TimeUnit unit);

Datum timestamp_add(riffle_pool *pool, Datum timestamp, Interval interval, PgError *error);

/* A number with no unit is in `bare_unit`. */
Datum interval_parse(riffle_pool *pool, const char *text, TimeUnit bare_unit, PgError *error);
void interval_print(GString *text, Interval interval);

#endif

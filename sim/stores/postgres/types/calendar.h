/*
 * Dates, times and timestamps on the proleptic Gregorian calendar, where the year 0 is 1 BC. The
 * session's zone is UTC, so a timestamp and a timestamptz differ only in their text.
 */
#ifndef SIM_STORES_POSTGRES_TYPES_CALENDAR_H
#define SIM_STORES_POSTGRES_TYPES_CALENDAR_H

#include "sim/stores/postgres/types/number.h"

#define MICROS_PER_MINUTE INT64_C(60000000)
#define MICROS_PER_HOUR INT64_C(3600000000)
#define MICROS_PER_DAY INT64_C(86400000000)

enum { MONTHS_PER_YEAR = 12, DAYS_PER_WEEK = 7, SECOND_DECIMALS = 6 };

typedef struct Civil {
  int64_t year;
  int month, day; /* from 1 */
  int64_t micros; /* since midnight */
} Civil;

Civil civil_of_time(riffle_time time);
int64_t civil_days(Civil civil);
Wide civil_time(Civil civil);
int civil_month_length(int64_t year, int month);
/* Monday is 1 and Sunday 7. */
int civil_weekday(Civil civil);
int civil_day_of_year(Civil civil);
/* The Thursday of the same week, whose year and day fix the ISO year and week. */
Civil civil_thursday(Civil civil);

/* 1 for infinity, -1 for -infinity and otherwise 0, for a date or a timestamp. */
int instant_infinity(Datum instant);
Datum instant_infinite(riffle_pool *pool, const PgType *type, int sign);
/* For a finite date or timestamp. */
Civil instant_civil(Datum instant);

/* NULL, with an error, outside the type's range. */
Datum date_checked(riffle_pool *pool, int64_t days, PgError *error);
Datum timestamp_checked(riffle_pool *pool, Wide time, PgError *error);

/* Rounds to a number of decimals of a second, with halves going away from zero. */
Wide micros_round(Wide micros, int decimals);

/*
 * Converts between UTC and the wall clock of a zone, which is UTC or an Area/Place of the system's
 * zone database.
 */
bool zone_offset(const char *zone, riffle_time time, bool time_is_local, int64_t *offset,
                 PgError *error);

/* Text, for a date, a time or either timestamp. Forms other than ISO 8601 are refused. */
Datum calendar_parse(riffle_pool *pool, const PgType *type, const char *text, PgError *error);
/* In JSON, a timestamp has a T and a zone with minutes. */
void calendar_print(GString *text, const PgType *type, Datum datum, bool for_json);
/* HH:MM:SS and the decimals that are not zero. The hours may pass 24. */
void calendar_print_clock(GString *text, uint64_t micros);

#endif

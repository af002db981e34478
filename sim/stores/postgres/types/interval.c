#include "sim/stores/postgres/types/interval.h"

#include <math.h>
#include <string.h>

/* PostgreSQL looks at the first ten letters of a unit. */
enum { UNIT_NAME_LETTERS = 10 };

static const struct {
  const char *names;
  Interval length;
} UNITS[] = {
    [UNIT_MICROSECOND] = {" microsecon us usec usecs usecond useconds ", {.micros = 1}},
    [UNIT_MILLISECOND] = {" millisecon ms msec msecs msecond mseconds ", {.micros = 1000}},
    [UNIT_SECOND] = {" second seconds s sec secs ", {.micros = RIFFLE_SECOND}},
    [UNIT_MINUTE] = {" minute minutes m min mins ", {.micros = MICROS_PER_MINUTE}},
    [UNIT_HOUR] = {" hour hours h hr hrs ", {.micros = MICROS_PER_HOUR}},
    [UNIT_DAY] = {" day days d ", {.days = 1}},
    [UNIT_WEEK] = {" week weeks w ", {.days = DAYS_PER_WEEK}},
    [UNIT_MONTH] = {" month months mon mons ", {.months = 1}},
    [UNIT_QUARTER] = {" quarter qtr ", {.months = 3}},
    [UNIT_YEAR] = {" year years y yr yrs ", {.months = 12}},
    [UNIT_DECADE] = {" decade decades dec decs ", {.months = 120}},
    [UNIT_CENTURY] = {" century centuries c cent ", {.months = 1200}},
    [UNIT_MILLENNIUM] = {" millennium millennia mil mils ", {.months = 12000}},
};

TimeUnit unit_find(const char *name) {
  char spaced[UNIT_NAME_LETTERS + 3];
  g_snprintf(spaced, sizeof spaced, " %.*s ", UNIT_NAME_LETTERS, name);
  for (TimeUnit unit = UNIT_MICROSECOND; unit <= UNIT_MILLENNIUM && !strchr(name, ' '); unit++)
    if (strcasestr(UNITS[unit].names, spaced)) return unit;
  return UNIT_NONE;
}

Interval unit_length(TimeUnit unit) {
  return UNITS[unit].length;
}

Interval interval_of(Datum datum) {
  return (Interval){datum->items[0]->integer, datum->items[1]->integer, datum->items[2]->integer};
}

static Datum out_of_range(PgError *error) {
  return pgerror_raise(error, "22008", "interval out of range");
}

Datum interval_checked(riffle_pool *pool, Interval interval, PgError *error) {
  if (interval.months != (int32_t)interval.months || interval.days != (int32_t)interval.days ||
      interval.micros != (int64_t)interval.micros)
    return out_of_range(error);
  return RIFFLE_LIST_OF(pool, riffle_integer(pool, (int64_t)interval.months),
                        riffle_integer(pool, (int64_t)interval.days),
                        riffle_integer(pool, (int64_t)interval.micros));
}

Interval interval_add(Interval a, Interval b, int64_t times) {
  return (Interval){a.months + b.months * times, a.days + b.days * times,
                    a.micros + b.micros * times};
}

Wide interval_span(Interval interval) {
  return (interval.months * DAYS_PER_MONTH + interval.days) * MICROS_PER_DAY + interval.micros;
}

static double to_six_places(double number) {
  return rint(number * 1e6) / 1e6;
}

static double scaled(Wide part, char operation, double factor) {
  return operation == '*' ? (double)part * factor : (double)part / factor;
}

Datum interval_scale(riffle_pool *pool, Interval interval, char operation, double factor,
                     PgError *error) {
  const double day = 86400;
  if (operation == '/' && factor == 0) return number_divided_by_zero(error);
  double months = scaled(interval.months, operation, factor);
  double days = scaled(interval.days, operation, factor);
  double micros = scaled(interval.micros, operation, factor);
  if (!(fabs(months) + fabs(days) + fabs(micros) < 0x1p64)) return out_of_range(error);
  double spare_days = to_six_places((months - trunc(months)) * DAYS_PER_MONTH);
  double seconds = to_six_places((days - trunc(days) + spare_days - trunc(spare_days)) * day);
  double carried = trunc(seconds / day);
  Interval result = {(Wide)months, (Wide)days + (Wide)carried + (Wide)spare_days,
                     (Wide)rint(micros + (seconds - carried * day) * 1e6)};
  return interval_checked(pool, result, error);
}

Interval interval_truncate(Interval interval, TimeUnit unit) {
  Interval length = unit_length(unit);
  if (length.months) return (Interval){.months = interval.months / length.months * length.months};
  interval.micros = length.micros ? interval.micros / length.micros * length.micros : 0;
  return interval;
}

Datum timestamp_add(riffle_pool *pool, Datum timestamp, Interval interval, PgError *error) {
  if (instant_infinity(timestamp)) return timestamp;
  Civil civil = civil_of_time(timestamp->time);
  int64_t months = civil.year * MONTHS_PER_YEAR + civil.month - 1 + (int64_t)interval.months;
  civil.year = floor_divide(months, MONTHS_PER_YEAR);
  civil.month = (int)(months - civil.year * MONTHS_PER_YEAR) + 1;
  civil.day = MIN(civil.day, civil_month_length(civil.year, civil.month));
  return timestamp_checked(
      pool, civil_time(civil) + interval.days * MICROS_PER_DAY + interval.micros, error);
}

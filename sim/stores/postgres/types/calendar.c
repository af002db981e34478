#include "sim/stores/postgres/types/calendar.h"

#include <string.h>

/* The calendar repeats every era of 400 years. Years are counted from March, to put leap days last.
 */
enum { ERA_YEARS = 400, ERA_DAYS = 146097, DAYS_FROM_ERA_TO_1970 = 719468 };
enum { FIRST_DAY = -2440588, LAST_DAY = 2145042905 };

static Civil civil_of_days(int64_t days) {
  days += DAYS_FROM_ERA_TO_1970;
  int64_t era = floor_divide(days, ERA_DAYS);
  int day = (int)(days - era * ERA_DAYS);
  int year = (day - day / 1460 + day / 36524 - day / 146096) / 365;
  day -= 365 * year + year / 4 - year / 100;
  int month = (5 * day + 2) / 153;
  return (Civil){.year = era * ERA_YEARS + year + (month >= 10),
                 .month = (month + 2) % MONTHS_PER_YEAR + 1,
                 .day = day - (153 * month + 2) / 5 + 1};
}

int64_t civil_days(Civil civil) {
  int64_t year = civil.year - (civil.month <= 2);
  int64_t era = floor_divide(year, ERA_YEARS);
  year -= era * ERA_YEARS;
  int day = (153 * ((civil.month + 9) % MONTHS_PER_YEAR) + 2) / 5 + civil.day - 1;
  return era * ERA_DAYS + year * 365 + year / 4 - year / 100 + day - DAYS_FROM_ERA_TO_1970;
}

Civil civil_of_time(riffle_time time) {
  int64_t days = floor_divide(time, MICROS_PER_DAY);
  Civil civil = civil_of_days(days);
  civil.micros = time - days * MICROS_PER_DAY;
  return civil;
}

Wide civil_time(Civil civil) {
  return (Wide)civil_days(civil) * MICROS_PER_DAY + civil.micros;
}

int civil_month_length(int64_t year, int month) {
  Civil next = {year + (month == MONTHS_PER_YEAR), month % MONTHS_PER_YEAR + 1, 1, 0};
  return (int)(civil_days(next) - civil_days((Civil){year, month, 1, 0}));
}

int civil_weekday(Civil civil) {
  int64_t since_monday = civil_days(civil) + 3;
  return (int)(since_monday - floor_divide(since_monday, DAYS_PER_WEEK) * DAYS_PER_WEEK) + 1;
}

int civil_day_of_year(Civil civil) {
  return (int)(civil_days(civil) - civil_days((Civil){civil.year, 1, 1, 0})) + 1;
}

Civil civil_thursday(Civil civil) {
  return civil_of_days(civil_days(civil) + 4 - civil_weekday(civil));
}

int instant_infinity(Datum instant) {
  int64_t value = instant->type == RIFFLE_TIMESTAMP ? instant->time : instant->integer;
  return (value == INT64_MAX) - (value == INT64_MIN);
}

Datum instant_infinite(riffle_pool *pool, const PgType *type, int sign) {
  int64_t value = sign > 0 ? INT64_MAX : INT64_MIN;
  return type->kind == PG_DATE ? riffle_integer(pool, value) : riffle_timestamp(pool, value);
}

Civil instant_civil(Datum instant) {
  return instant->type == RIFFLE_TIMESTAMP ? civil_of_time(instant->time)
                                           : civil_of_days(instant->integer);
}

Datum date_checked(riffle_pool *pool, int64_t days, PgError *error) {
  if (days < FIRST_DAY || days > LAST_DAY)
    return pgerror_raise(error, "22008", "date out of range");
  return riffle_integer(pool, days);
}

Datum timestamp_checked(riffle_pool *pool, Wide time, PgError *error) {
  if (time < (Wide)FIRST_DAY * MICROS_PER_DAY || time >= INT64_MAX)
    return pgerror_raise(error, "22008", "timestamp out of range");
  return riffle_timestamp(pool, (riffle_time)time);
}

Wide micros_round(Wide micros, int decimals) {
  Wide unit = 1;
  for (int i = decimals; i < SECOND_DECIMALS; i++) unit *= 10;
  return (micros + (micros < 0 ? -unit : unit) / 2) / unit * unit;
}

static int64_t offset_at(GTimeZone *zone, int64_t seconds) {
  return g_time_zone_get_offset(zone,
                                g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, seconds));
}

bool zone_offset(const char *zone, riffle_time time, bool time_is_local, int64_t *offset,
                 PgError *error) {
  enum { DAY = 86400 };
  *offset = 0;
  g_autofree char *lower = g_ascii_strdown(zone, -1);
  if (g_strv_contains((const char *[]){"utc", "gmt", "z", "zulu", "etc/utc", NULL}, lower))
    return true;
  bool is_place = g_ascii_isalpha(*zone) && strchr(zone, '/') && !strchr(zone, '.');
  g_autoptr(GTimeZone) rules = is_place ? g_time_zone_new_identifier(zone) : NULL;
  if (!rules) return pgerror_refuse(error, "the time zone \"%s\"", zone);
  int64_t seconds = floor_divide(time, RIFFLE_SECOND);
  *offset = offset_at(rules, time_is_local ? seconds + DAY : seconds);
  /* A repeated hour is read with the offset after the change, a skipped one with that before. */
  if (time_is_local && offset_at(rules, seconds - *offset) != *offset)
    *offset = offset_at(rules, seconds - DAY);
  *offset *= RIFFLE_SECOND;
  return true;
}

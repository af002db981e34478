/* EXTRACT, date_part and date_trunc. */
#include "sim/stores/postgres/types/builtin.h"
#include "sim/stores/postgres/types/interval.h"

#include <string.h>

/* The fields that are not units, numbered after them in the order of OTHER_FIELDS. */
enum {
  EPOCH = UNIT_MILLENNIUM + 1,
  DOW,
  ISODOW,
  DOY,
  ISOYEAR,
  ZONE,
  ZONE_HOUR,
  ZONE_MINUTE,
  JULIAN
};

static const char *const OTHER_FIELDS[] = {
    "epoch",    "dow",           "isodow",          "doy",   "isoyear",
    "timezone", "timezone_hour", "timezone_minute", "julian"};

static int field_of(const RoutineCall *call) {
  const char *name = call->args[0]->text;
  for (size_t i = 0; i < G_N_ELEMENTS(OTHER_FIELDS); i++)
    if (g_ascii_strcasecmp(name, OTHER_FIELDS[i]) == 0) return EPOCH + (int)i;
  return (int)unit_find(name);
}

static Datum bad_field(const RoutineCall *call, bool recognized) {
  return pgerror_raise(call->error, recognized ? "0A000" : "22023",
                       "unit \"%s\" not %s for type %s", call->args[0]->text,
                       recognized ? "supported" : "recognized",
                       pgtype_name(call->pool, call->types[1]));
}

/* The number `scaled` / 10^decimals, as a numeric or a float. */
static Datum result_fixed(const RoutineCall *call, Wide scaled, int decimals) {
  const int64_t million = RIFFLE_SECOND;
  Wide size = ABS(scaled);
  g_autofree char *text =
      g_strdup_printf("%s%" G_GINT64_FORMAT "%06de-%d", scaled < 0 ? "-" : "",
                      (int64_t)(size / million), (int)(size % million), decimals);
  return datum_parse(call->pool, call->type, text, call->error);
}

static Datum clock_field(const RoutineCall *call, int field, Wide micros) {
  switch (field) {
  case UNIT_HOUR: return result_fixed(call, micros / MICROS_PER_HOUR, 0);
  case UNIT_MINUTE: return result_fixed(call, micros / MICROS_PER_MINUTE % 60, 0);
  default: return result_fixed(call, micros % MICROS_PER_MINUTE, 3 * (field - UNIT_MICROSECOND));
  }
}

/* Counts in eras with no number zero, as years and centuries are. */
static int64_t ordinal_of(int64_t year, int64_t length) {
  int64_t ordinal = floor_divide(year + length - 1, length);
  return ordinal > 0 ? ordinal : ordinal - 1;
}

static int64_t calendar_field(int field, Civil civil) {
  switch (field) {
  case UNIT_DAY: return civil.day;
  case UNIT_WEEK: return (civil_day_of_year(civil_thursday(civil)) - 1) / DAYS_PER_WEEK + 1;
  case UNIT_MONTH: return civil.month;
  case UNIT_QUARTER: return (civil.month + 2) / 3;
  case UNIT_YEAR: return ordinal_of(civil.year, 1);
  case UNIT_DECADE: return floor_divide(civil.year, 10);
  case UNIT_CENTURY: return ordinal_of(civil.year, 100);
  case UNIT_MILLENNIUM: return ordinal_of(civil.year, 1000);
  case DOW: return civil_weekday(civil) % DAYS_PER_WEEK;
  case ISODOW: return civil_weekday(civil);
  case DOY: return civil_day_of_year(civil);
  case ISOYEAR: return ordinal_of(civil_thursday(civil).year, 1);
  default: return 0;
  }
}

static Datum instant_field(const RoutineCall *call, int field) {
  PgKind kind = call->types[1]->kind;
  if (field == JULIAN) return pgerror_refuse(call->error, "the Julian day");
  if ((field >= ZONE && kind != PG_TIMESTAMPTZ) || (field < UNIT_DAY && kind == PG_DATE))
    return bad_field(call, true);
  if (instant_infinity(call->args[1]))
    return pgerror_refuse(call->error, "a field of an infinite time");
  Civil civil = instant_civil(call->args[1]);
  if (field < UNIT_DAY) return clock_field(call, field, civil.micros);
  if (field != EPOCH) return result_fixed(call, calendar_field(field, civil), 0);
  return kind == PG_DATE ? result_fixed(call, civil_time(civil) / RIFFLE_SECOND, 0)
                         : result_fixed(call, civil_time(civil), SECOND_DECIMALS);
}

static Datum interval_field(const RoutineCall *call, int field, Interval interval) {
  /* In an epoch, a whole year has 365.25 days. */
  const Wide year_excess = 21 * MICROS_PER_DAY / 4;
  if (field == EPOCH)
    return result_fixed(call,
                        interval_span(interval) + interval.months / MONTHS_PER_YEAR * year_excess,
                        SECOND_DECIMALS);
  if (field < UNIT_DAY) return clock_field(call, field, interval.micros);
  if (field > EPOCH || field == UNIT_WEEK || call->types[1]->kind == PG_TIME)
    return bad_field(call, true);
  switch (field) {
  case UNIT_DAY: return result_fixed(call, interval.days, 0);
  case UNIT_MONTH: return result_fixed(call, interval.months % MONTHS_PER_YEAR, 0);
  case UNIT_QUARTER: return result_fixed(call, interval.months % MONTHS_PER_YEAR / 3 + 1, 0);
  default: return result_fixed(call, interval.months / unit_length((TimeUnit)field).months, 0);
  }
}

static Datum extract(const RoutineCall *call) {
  int field = field_of(call);
  if (field == UNIT_NONE) return bad_field(call, false);
  switch (call->types[1]->kind) {
  case PG_INTERVAL: return interval_field(call, field, interval_of(call->args[1]));
  case PG_TIME: return interval_field(call, field, (Interval){.micros = call->args[1]->integer});
  default: return instant_field(call, field);
  }
}

static Wide truncate_time(riffle_time time, TimeUnit unit) {
  Civil civil = civil_of_time(time);
  Interval length = unit_length(unit);
  civil.micros = (int64_t)interval_truncate((Interval){.micros = civil.micros}, unit).micros;
  if (unit == UNIT_WEEK)
    return civil_time(civil) - (Wide)(civil_weekday(civil) - 1) * MICROS_PER_DAY;
  if (!length.months) return civil_time(civil);
  civil.day = 1;
  civil.month -= (civil.month - 1) % (int)length.months;
  int64_t years = (int64_t)length.months / MONTHS_PER_YEAR;
  int64_t first_year = unit > UNIT_DECADE;
  if (years) civil.year = floor_divide(civil.year - first_year, years) * years + first_year;
  return civil_time(civil);
}

static Datum truncate_to_unit(const RoutineCall *call) {
  TimeUnit unit = unit_find(call->args[0]->text);
  Datum value = call->args[1];
  bool is_interval = call->type->kind == PG_INTERVAL;
  if (!is_interval && instant_infinity(value)) return value;
  if (unit == UNIT_NONE || (is_interval && unit == UNIT_WEEK))
    return bad_field(call, unit != UNIT_NONE);
  if (is_interval)
    return interval_checked(call->pool, interval_truncate(interval_of(value), unit), call->error);
  const char *zone = riffle_as_string(optional_arg(call, 2), "UTC");
  int64_t offset = 0;
  if (!zone_offset(zone, value->time, false, &offset, call->error)) return NULL;
  Wide local = truncate_time((riffle_time)((Wide)value->time + offset), unit);
  if (unit >= UNIT_DAY) zone_offset(zone, (riffle_time)local, true, &offset, call->error);
  return timestamp_checked(call->pool, local - offset, call->error);
}

#define FIELDS(type)                                                                               \
  {"extract", "text " type, "numeric", extract, 0, 0}, {                                           \
    "date_part", "text " type, "float8", extract, 0, 0                                             \
  }

const PgRoutine TIME_FIELD_ROUTINES[] = {
    FIELDS("timestamp"),
    FIELDS("timestamptz"),
    FIELDS("time"),
    FIELDS("interval"),
    {"extract", "text date", "numeric", extract, 0, 0},
    {"date_trunc", "text timestamp", "timestamp", truncate_to_unit, 0, 0},
    {"date_trunc", "text timestamptz", "timestamptz", truncate_to_unit, 0, 0},
    {"date_trunc", "text timestamptz text", "timestamptz", truncate_to_unit, 0, 0},
    {"date_trunc", "text interval", "interval", truncate_to_unit, 0, 0},
    {0},
};

/* Making dates, times and intervals, and their arithmetic. A variant of 1 or -1 is a sign. */
#include "sim/stores/postgres/types/builtin.h"
#include "sim/stores/postgres/types/cast.h"
#include "sim/stores/postgres/types/interval.h"

#include <math.h>

static Datum result_interval(const RoutineCall *call, Interval interval) {
  return interval_checked(call->pool, interval, call->error);
}

static Datum converted(const RoutineCall *call, size_t index, PgKind kind) {
  return cast_datum(call->pool, call->args[index], call->types[index], pgtype(kind), CAST_EXPLICIT,
                    call->error);
}

/* The signed length of an interval or a time. */
static Interval step_of(const RoutineCall *call, size_t index) {
  return interval_add((Interval){0}, interval_of(converted(call, index, PG_INTERVAL)),
                      call->routine->variant);
}

static Datum add_days(const RoutineCall *call) {
  bool swapped = call->types[0]->kind != PG_DATE;
  Datum date = call->args[swapped];
  if (instant_infinity(date)) return date;
  return date_checked(call->pool,
                      date->integer + call->routine->variant * call->args[!swapped]->integer,
                      call->error);
}

static Datum add_to_instant(const RoutineCall *call) {
  bool swapped = !pgtype_is_instant(call->types[0]);
  Datum timestamp = converted(call, swapped, PG_TIMESTAMP);
  return timestamp ? timestamp_add(call->pool, timestamp, step_of(call, !swapped), call->error)
                   : NULL;
}

static Datum add_to_time(const RoutineCall *call) {
  bool swapped = call->types[0]->kind != PG_TIME;
  Wide micros = (call->args[swapped]->integer + step_of(call, !swapped).micros) % MICROS_PER_DAY;
  return riffle_integer(call->pool, (int64_t)(micros < 0 ? micros + MICROS_PER_DAY : micros));
}

static Datum add_intervals(const RoutineCall *call) {
  Interval first = call->count > 1 ? interval_of(converted(call, 0, PG_INTERVAL)) : (Interval){0};
  return result_interval(call, interval_add(first, step_of(call, call->count - 1), 1));
}

static Datum scale_interval(const RoutineCall *call) {
  bool swapped = call->types[0]->kind != PG_INTERVAL;
  return interval_scale(call->pool, interval_of(call->args[swapped]), *call->routine->name,
                        call->args[!swapped]->number, call->error);
}

static bool are_finite(const RoutineCall *call) {
  if (!instant_infinity(call->args[0]) && !instant_infinity(call->args[1])) return true;
  return pgerror_raise(call->error, "22008", "cannot subtract infinite %s",
                       call->types[0]->kind == PG_DATE ? "dates" : "timestamps");
}

static Datum subtract_instants(const RoutineCall *call) {
  if (!are_finite(call)) return NULL;
  if (call->type->kind == PG_INT4)
    return result_integer(call, call->args[0]->integer - call->args[1]->integer);
  Wide micros = (Wide)call->args[0]->time - call->args[1]->time;
  return result_interval(call, (Interval){0, micros / MICROS_PER_DAY, micros % MICROS_PER_DAY});
}

static Datum age(const RoutineCall *call) {
  if (!are_finite(call)) return NULL;
  bool backwards = call->args[0]->time < call->args[1]->time;
  Civil later = civil_of_time(call->args[backwards]->time);
  Civil earlier = civil_of_time(call->args[!backwards]->time);
  Interval gap = {(later.year - earlier.year) * MONTHS_PER_YEAR + later.month - earlier.month,
                  later.day - earlier.day, later.micros - earlier.micros};
  if (gap.micros < 0) gap = interval_add(gap, (Interval){0, -1, MICROS_PER_DAY}, 1);
  if (gap.days < 0)
    gap = interval_add(gap, (Interval){-1, civil_month_length(earlier.year, earlier.month), 0}, 1);
  return result_interval(call, interval_add((Interval){0}, gap, backwards ? -1 : 1));
}

enum { HOURS_TO_DAYS = 1, DAYS_TO_MONTHS = 2 };

/* Carries whole units of `small` into `large`, and gives the two one sign. */
static void carry(Wide *large, Wide *small, Wide unit) {
  Wide total = *large * unit + *small;
  *large = total / unit;
  *small = total % unit;
}

static Datum justify(const RoutineCall *call) {
  Interval interval = interval_of(call->args[0]);
  int variant = call->routine->variant;
  if (variant == (HOURS_TO_DAYS | DAYS_TO_MONTHS))
    interval = (Interval){.micros = interval_span(interval)};
  if (variant & HOURS_TO_DAYS) carry(&interval.days, &interval.micros, MICROS_PER_DAY);
  if (variant & DAYS_TO_MONTHS) carry(&interval.months, &interval.days, DAYS_PER_MONTH);
  return result_interval(call, interval);
}

/* Far enough out of every range, for a float that is too large or not a number. */
static Wide to_micros(double seconds) {
  return (Wide)(fabs(seconds) < 0x1p60 ? rint(seconds * RIFFLE_SECOND) : 0x1p80);
}

static Datum make_interval(const RoutineCall *call) {
  static const TimeUnit UNITS[] = {UNIT_YEAR, UNIT_MONTH, UNIT_WEEK,
                                   UNIT_DAY,  UNIT_HOUR,  UNIT_MINUTE};
  Interval sum = {.micros = to_micros(call->args[G_N_ELEMENTS(UNITS)]->number)};
  for (size_t i = 0; i < G_N_ELEMENTS(UNITS); i++)
    sum = interval_add(sum, unit_length(UNITS[i]), call->args[i]->integer);
  return result_interval(call, sum);
}

static bool read_date(const Datum *args, Civil *civil) {
  int64_t year = args[0]->integer;
  *civil = (Civil){year < 0 ? year + 1 : year, (int)args[1]->integer, (int)args[2]->integer, 0};
  return year && civil->month >= 1 && civil->month <= MONTHS_PER_YEAR && civil->day >= 1 &&
         civil->day <= civil_month_length(civil->year, civil->month);
}

static bool read_clock(const Datum *args, Civil *civil) {
  int64_t minute = args[1]->integer;
  Wide seconds = to_micros(args[2]->number);
  Wide micros =
      (Wide)args[0]->integer * MICROS_PER_HOUR + (Wide)minute * MICROS_PER_MINUTE + seconds;
  civil->micros = (int64_t)micros;
  return args[0]->integer >= 0 && minute >= 0 && minute < 60 && seconds >= 0 &&
         seconds <= MICROS_PER_MINUTE && micros <= MICROS_PER_DAY;
}

static Datum make_instant(const RoutineCall *call) {
  PgKind kind = call->type->kind;
  Civil civil = {0};
  if ((kind != PG_TIME && !read_date(call->args, &civil)) ||
      (kind != PG_DATE && !read_clock(call->args + call->count - 3, &civil)))
    return pgerror_raise(call->error, "22008", "date/time field value out of range");
  if (kind == PG_TIME) return riffle_integer(call->pool, civil.micros);
  if (kind == PG_DATE) return date_checked(call->pool, civil_days(civil), call->error);
  return timestamp_checked(call->pool, civil_time(civil), call->error);
}

static Datum from_epoch(const RoutineCall *call) {
  const int64_t year_2000 = 946684800;
  double seconds = call->args[0]->number;
  if (isinf(seconds)) return instant_infinite(call->pool, call->type, seconds > 0 ? 1 : -1);
  /* PostgreSQL rounds after moving to its own epoch. */
  return timestamp_checked(call->pool,
                           to_micros(seconds - (double)year_2000) + (Wide)year_2000 * RIFFLE_SECOND,
                           call->error);
}

static Datum change_zone(const RoutineCall *call) {
  Datum timestamp = call->args[1];
  if (instant_infinity(timestamp)) return timestamp;
  bool is_local = call->types[1]->kind == PG_TIMESTAMP;
  int64_t offset = 0;
  if (!zone_offset(call->args[0]->text, timestamp->time, is_local, &offset, call->error))
    return NULL;
  return timestamp_checked(call->pool, (Wide)timestamp->time + (is_local ? -offset : offset),
                           call->error);
}

static Datum bin(const RoutineCall *call) {
  Interval stride = interval_of(call->args[0]);
  if (instant_infinity(call->args[1])) return call->args[1];
  if (instant_infinity(call->args[2]))
    return pgerror_raise(call->error, "22008", "origin out of range");
  if (stride.months)
    return pgerror_raise(call->error, "0A000",
                         "timestamps cannot be binned into intervals containing months or years");
  Wide width = interval_span(stride);
  if (width <= 0) return pgerror_raise(call->error, "22008", "stride must be greater than zero");
  Wide into = ((Wide)call->args[1]->time - call->args[2]->time) % width;
  return timestamp_checked(call->pool, call->args[1]->time - (into < 0 ? into + width : into),
                           call->error);
}

static Datum series(const RoutineCall *call) {
  Interval step = interval_of(call->args[2]);
  int direction = DATUM_ORDER(interval_span(step), 0);
  if (!direction) return pgerror_raise(call->error, "22023", "step size cannot equal zero");
  g_autoptr(GPtrArray) items = g_ptr_array_new();
  Datum next = call->args[0];
  while (next && DATUM_ORDER(next->time, call->args[1]->time) != direction &&
         items->len <= DATUM_MAX_ITEMS) {
    datum_append(items, next);
    next = timestamp_add(call->pool, next, step, call->error);
  }
  return result_list(call, items);
}

static Datum is_finite(const RoutineCall *call) {
  return riffle_boolean(call->types[0]->kind == PG_INTERVAL || !instant_infinity(call->args[0]));
}

static Datum sleep_no_time(const RoutineCall *call) {
  return riffle_string(call->pool, "");
}

/* Periods are half open, but one of no length is an instant. */
static Datum overlaps(const RoutineCall *call) {
  Datum ends[4];
  for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
    ends[i] = call->args[i];
    if (!ends[i]) return pgerror_refuse(call->error, "OVERLAPS with a NULL");
    if (i % 2 && call->types[i]->kind == PG_INTERVAL)
      ends[i] = timestamp_add(call->pool, ends[i - 1], interval_of(ends[i]), call->error);
    if (!ends[i]) return NULL;
  }
  riffle_time first = MIN(ends[0]->time, ends[1]->time);
  riffle_time second = MIN(ends[2]->time, ends[3]->time);
  return riffle_boolean(first == second || (first < MAX(ends[2]->time, ends[3]->time) &&
                                            second < MAX(ends[0]->time, ends[1]->time)));
}

#define SUM(a, b, result, body)                                                                    \
  {"+", a " " b, result, body, 0, 1}, {                                                            \
    "+", b " " a, result, body, 0, 1                                                               \
  }
#define SUM_AND_DIFFERENCE(a, b, result, body)                                                     \
  SUM(a, b, result, body), {                                                                       \
    "-", a " " b, result, body, 0, -1                                                              \
  }
#define ON_TIMESTAMP(type)                                                                         \
  SUM_AND_DIFFERENCE(type, "interval", type, add_to_instant),                                      \
      {"-", type " " type, "interval", subtract_instants, 0, 0},                                   \
      {"age", type " " type, "interval", age, 0, 0},                                               \
      {"date_bin", "interval " type " " type, type, bin, 0, 0},                                    \
      {"generate_series", type " " type " interval", type, series, ROUTINE_SET, 0},                \
      {"isfinite", type, "bool", is_finite, 0, 0},                                                 \
      {"overlaps", type " " type " " type " " type, "bool", overlaps, ROUTINE_LAX, 0},             \
      {"overlaps", type " interval " type " interval", "bool", overlaps, ROUTINE_LAX, 0},          \
      {"overlaps", type " interval " type " " type, "bool", overlaps, ROUTINE_LAX, 0},             \
      {"overlaps", type " " type " " type " interval", "bool", overlaps, ROUTINE_LAX, 0}, {        \
    "timezone", "interval " type, type, NULL, 0, 0                                                 \
  }

const PgRoutine TIME_ROUTINES[] = {
    ON_TIMESTAMP("timestamp"),
    ON_TIMESTAMP("timestamptz"),
    SUM_AND_DIFFERENCE("date", "int4", "date", add_days),
    SUM_AND_DIFFERENCE("date", "interval", "timestamp", add_to_instant),
    SUM_AND_DIFFERENCE("time", "interval", "time", add_to_time),
    SUM("date", "time", "timestamp", add_to_instant),
    {"-", "date date", "int4", subtract_instants, 0, 0},
    {"-", "time time", "interval", add_intervals, 0, -1},
    {"+", "interval interval", "interval", add_intervals, 0, 1},
    {"-", "interval interval", "interval", add_intervals, 0, -1},
    {"-", "interval", "interval", add_intervals, 0, -1},
    {"*", "interval float8", "interval", scale_interval, 0, 0},
    {"*", "float8 interval", "interval", scale_interval, 0, 0},
    {"/", "interval float8", "interval", scale_interval, 0, 0},
    {"justify_hours", "interval", "interval", justify, 0, HOURS_TO_DAYS},
    {"justify_days", "interval", "interval", justify, 0, DAYS_TO_MONTHS},
    {"justify_interval", "interval", "interval", justify, 0, HOURS_TO_DAYS | DAYS_TO_MONTHS},
    {"make_interval", "int4 int4 int4 int4 int4 int4 float8", "interval", make_interval, 0, 0},
    {"make_date", "int4 int4 int4", "date", make_instant, 0, 0},
    {"make_time", "int4 int4 float8", "time", make_instant, 0, 0},
    {"make_timestamp", "int4 int4 int4 int4 int4 float8", "timestamp", make_instant, 0, 0},
    {"make_timestamptz", "int4 int4 int4 int4 int4 float8", "timestamptz", make_instant, 0, 0},
    {"make_timestamptz", "int4 int4 int4 int4 int4 float8 text", "timestamptz", NULL, 0, 0},
    {"to_timestamp", "float8", "timestamptz", from_epoch, 0, 0},
    {"timezone", "text timestamp", "timestamptz", change_zone, 0, 0},
    {"timezone", "text timestamptz", "timestamp", change_zone, 0, 0},
    {"timezone", "text time", "time", NULL, 0, 0},
    {"timezone", "interval time", "time", NULL, 0, 0},
    {"overlaps", "time any time any", "bool", NULL, 0, 0},
    {"isfinite", "date", "bool", is_finite, 0, 0},
    {"isfinite", "interval", "bool", is_finite, 0, 0},
    /* Time passes only when a scenario advances its clock. */
    {"pg_sleep", "float8", "void", sleep_no_time, 0, 0},
    {0},
};

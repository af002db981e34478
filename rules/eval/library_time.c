/* Timestamps and durations. */
#include "rules/eval/library.h"

#include <string.h>
#include <time.h>

#define MILLISECOND (RULE_SECOND / 1000)
#define MINUTE (60 * RULE_SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

enum { YEAR, MONTH, DAY_OF_MONTH, HOURS, MINUTES, SECONDS, DAY_OF_WEEK, DAY_OF_YEAR };

static const RuleValue *calendar_field(const Invocation *call) {
  time_t seconds = call->operands[0]->seconds;
  struct tm civil;
  gmtime_r(&seconds, &civil);
  const int fields[] = {[YEAR] = civil.tm_year + 1900,
                        [MONTH] = civil.tm_mon + 1,
                        [DAY_OF_MONTH] = civil.tm_mday,
                        [HOURS] = civil.tm_hour,
                        [MINUTES] = civil.tm_min,
                        [SECONDS] = civil.tm_sec,
                        [DAY_OF_WEEK] = civil.tm_wday ? civil.tm_wday : 7,
                        [DAY_OF_YEAR] = civil.tm_yday + 1};
  return rule_int(call->arena, fields[call->variant]);
}

static const RuleValue *whole_seconds(const Invocation *call) {
  return rule_int(call->arena, call->operands[0]->seconds);
}

static const RuleValue *nanos(const Invocation *call) {
  return rule_int(call->arena, call->operands[0]->nanos);
}

static const RuleValue *to_millis(const Invocation *call) {
  const RuleValue *self = call->operands[0];
  return rule_int(call->arena, self->seconds * 1000 + self->nanos / MILLISECOND);
}

/* The variant is the type of the result: the date, or the time since its midnight. */
static const RuleValue *split_at_midnight(const Invocation *call) {
  Nanoseconds instant = rule_nanos(call->operands[0]);
  const int64_t day = DAY;
  Nanoseconds of_day = (instant % day + day) % day;
  RuleType type = (RuleType)call->variant;
  return rule_time(call->arena, type, type == RULE_DURATION ? of_day : instant - of_day);
}

static const RuleValue *timestamp_of_millis(const Invocation *call) {
  return rule_time(call->arena, RULE_TIMESTAMP,
                   (Nanoseconds)call->operands[0]->integer * MILLISECOND);
}

static const RuleValue *timestamp_of_date(const Invocation *call) {
  int parts[3];
  for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
    parts[i] = (int)CLAMP(call->operands[i]->integer, 0, INT_MAX);
  g_autoptr(GDateTime) date = g_date_time_new_utc(parts[0], parts[1], parts[2], 0, 0, 0);
  if (!date) return rule_error(call->arena, "there is no such date");
  return rule_time(call->arena, RULE_TIMESTAMP,
                   (Nanoseconds)g_date_time_to_unix(date) * RULE_SECOND);
}

static const RuleValue *duration_of_units(const Invocation *call) {
  static const struct {
    const char *name;
    int64_t nanos;
  } UNITS[] = {{"w", 7 * DAY},     {"d", DAY},          {"h", HOUR}, {"m", MINUTE},
               {"s", RULE_SECOND}, {"ms", MILLISECOND}, {"ns", 1}};
  const RuleValue *unit = call->operands[1];
  for (size_t i = 0; i < G_N_ELEMENTS(UNITS); i++) {
    if (unit->length == strlen(UNITS[i].name) && strcmp(unit->text, UNITS[i].name) == 0)
      return rule_time(call->arena, RULE_DURATION,
                       (Nanoseconds)call->operands[0]->integer * UNITS[i].nanos);
  }
  return rule_error(call->arena, "the unit must be w, d, h, m, s, ms or ns");
}

static const RuleValue *duration_of_time(const Invocation *call) {
  static const int64_t UNITS[] = {HOUR, MINUTE, RULE_SECOND, 1};
  Nanoseconds total = 0;
  for (size_t i = 0; i < G_N_ELEMENTS(UNITS); i++)
    total += (Nanoseconds)call->operands[i]->integer * UNITS[i];
  return rule_time(call->arena, RULE_DURATION, total);
}

static const RuleValue *duration_absolute(const Invocation *call) {
  Nanoseconds length = rule_nanos(call->operands[0]);
  return rule_time(call->arena, RULE_DURATION, ABS(length));
}

const Builtin LIBRARY_TIME[] = {
    {".year", "t", calendar_field, YEAR},
    {".month", "t", calendar_field, MONTH},
    {".day", "t", calendar_field, DAY_OF_MONTH},
    {".hours", "t", calendar_field, HOURS},
    {".minutes", "t", calendar_field, MINUTES},
    {".seconds", "t", calendar_field, SECONDS},
    {".dayOfWeek", "t", calendar_field, DAY_OF_WEEK},
    {".dayOfYear", "t", calendar_field, DAY_OF_YEAR},
    {".seconds", "d", whole_seconds, 0},
    {".nanos", "t", nanos, 0},
    {".nanos", "d", nanos, 0},
    {".toMillis", "t", to_millis, 0},
    {".date", "t", split_at_midnight, RULE_TIMESTAMP},
    {".time", "t", split_at_midnight, RULE_DURATION},
    {"timestamp.value", "i", timestamp_of_millis, 0},
    {"timestamp.date", "iii", timestamp_of_date, 0},
    {"duration.value", "is", duration_of_units, 0},
    {"duration.time", "iiii", duration_of_time, 0},
    {"duration.abs", "d", duration_absolute, 0},
    {0},
};

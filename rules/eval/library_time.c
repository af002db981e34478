/* Timestamps and durations. */
#include "rules/eval/library.h"

#include <string.h>
#include <time.h>

#define MILLISECOND (RULE_SECOND / 1000)
#define MINUTE ((Nanoseconds)60 * RULE_SECOND)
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

enum { TEXT_YEAR = 1, TEXT_FRACTION = 7, TEXT_SIGN, TEXT_ZONE_HOURS, TEXT_ZONE_MINUTES };

static int read_part(const GMatchInfo *parts, int group) {
  g_autofree char *digits = g_match_info_fetch(parts, group);
  return digits ? (int)g_ascii_strtoll(digits, NULL, 10) : 0;
}

static Nanoseconds instant_of_parts(const GMatchInfo *parts) {
  enum { FRACTION_DIGITS = 9 };
  struct tm civil = {0};
  int *fields[] = {&civil.tm_year, &civil.tm_mon, &civil.tm_mday,
                   &civil.tm_hour, &civil.tm_min, &civil.tm_sec};
  for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
    *fields[i] = read_part(parts, TEXT_YEAR + (int)i);
  civil.tm_year -= 1900;
  civil.tm_mon -= 1;
  g_autofree char *fraction = g_match_info_fetch(parts, TEXT_FRACTION);
  Nanoseconds nanos = 0;
  const char *digit = fraction ? fraction : "";
  for (int i = 0; i < FRACTION_DIGITS; i++) nanos = nanos * 10 + (*digit ? *digit++ - '0' : 0);
  g_autofree char *sign = g_match_info_fetch(parts, TEXT_SIGN);
  Nanoseconds zone = (Nanoseconds)read_part(parts, TEXT_ZONE_HOURS) * HOUR +
                     (Nanoseconds)read_part(parts, TEXT_ZONE_MINUTES) * MINUTE;
  return (Nanoseconds)timegm(&civil) * RULE_SECOND + nanos +
         (g_strcmp0(sign, "-") == 0 ? zone : -zone);
}

/*
 * RFC 3339, where a field that is too large carries into the next. The emulator also takes some
 * odd text near that form, on which riffle gives no answer.
 */
static const RuleValue *timestamp_of_text(const Invocation *call) {
  static const char PLAIN[] = "^ *(\\d{1,6})-(\\d{1,6})-(\\d{1,6})T(\\d{1,6}):(\\d{1,6}):(\\d{1,6})"
                              "(?:\\.(\\d*))?(?:Z|([+-])(\\d{1,6}):(\\d{1,6}))\\z";
  static const char NEAR[] = "^[^+T][^T]*-[^T]*T[^Z]*:[^Z]*:[^Z]*(?:Z|[+-][^Z]*:[^Z]*)\\z";
  enum { LONGEST_TEXT = 200 };
  const RuleValue *text = call->operands[0];
  if (text->length > LONGEST_TEXT || strlen(text->text) != text->length)
    return memchr(text->text, 'T', text->length) ? NULL : rule_error(call->arena, "not a time");
  g_autoptr(GRegex) plain = g_regex_new(PLAIN, G_REGEX_RAW, 0, NULL);
  g_autoptr(GMatchInfo) parts = NULL;
  if (g_regex_match(plain, text->text, 0, &parts))
    return rule_time(call->arena, RULE_TIMESTAMP, instant_of_parts(parts));
  if (g_regex_match_simple(NEAR, text->text, G_REGEX_RAW, 0)) return NULL;
  return rule_error(call->arena, "the string is not a time such as 2026-01-01T00:00:00Z");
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
    {"timestamp.value", "s", timestamp_of_text, 0},
    {"timestamp.date", "iii", timestamp_of_date, 0},
    {"duration.value", "is", duration_of_units, 0},
    {"duration.time", "iiii", duration_of_time, 0},
    {"duration.abs", "d", duration_absolute, 0},
    {0},
};

/* The text of dates, times and timestamps. */
#include "sim/stores/postgres/types/calendar.h"

#include <math.h>
#include <string.h>

enum { MAX_YEAR_DIGITS = 7, MAX_ZONE_HOURS = 15 };

typedef struct Reading {
  const char *at;
  bool has_date, has_clock;
  bool out_of_range, zone_out_of_range;
  Civil civil;
  int64_t offset;
  char zone[64];
} Reading;

static bool accept(Reading *reading, char character) {
  if (g_ascii_toupper(*reading->at) != character) return false;
  reading->at++;
  return true;
}

static size_t count_digits(const char *text) {
  return strspn(text, "0123456789");
}

/* Reads at most that many digits; -1 if there are none. */
static int read_number(Reading *reading, int most) {
  if (!g_ascii_isdigit(*reading->at)) return -1;
  int number = 0;
  for (; most && g_ascii_isdigit(*reading->at); most--) number = number * 10 + *reading->at++ - '0';
  return number;
}

static bool read_date(Reading *reading) {
  size_t digits = count_digits(reading->at);
  char separator = reading->at[digits];
  bool packed = digits == strlen("YYYYMMDD");
  if (!packed && (digits < 4 || (separator != '-' && separator != '/'))) return true;
  Civil *civil = &reading->civil;
  civil->year = read_number(reading, packed ? 4 : MAX_YEAR_DIGITS);
  if (!packed && !accept(reading, separator)) return false;
  civil->month = read_number(reading, 2);
  if (!packed && !accept(reading, separator)) return false;
  civil->day = read_number(reading, 2);
  reading->has_date = true;
  if (g_ascii_isdigit(*reading->at)) return false;
  if (!accept(reading, 'T')) reading->at = skip_spaces(reading->at);
  return civil->month >= 0 && civil->day >= 0;
}

static bool read_clock(Reading *reading) {
  if (!g_ascii_isdigit(*reading->at)) return true;
  int hour = read_number(reading, 2);
  int minute = accept(reading, ':') ? read_number(reading, 2) : -1;
  bool has_seconds = accept(reading, ':');
  int second = has_seconds ? read_number(reading, 2) : 0;
  int64_t fraction = 0;
  if (has_seconds && *reading->at == '.') {
    g_autofree char *digits = g_strndup(reading->at, count_digits(reading->at + 1) + 1);
    fraction = (int64_t)rint(g_ascii_strtod(digits, NULL) * RIFFLE_SECOND);
    reading->at += strlen(digits);
  }
  reading->at = skip_spaces(reading->at);
  bool afternoon = g_ascii_strncasecmp(reading->at, "pm", 2) == 0;
  if (afternoon || g_ascii_strncasecmp(reading->at, "am", 2) == 0) {
    if (!g_ascii_isalpha(reading->at[2])) {
      reading->out_of_range = hour > 12;
      hour = hour % 12 + (afternoon ? 12 : 0);
      reading->at = skip_spaces(reading->at + 2);
    }
  }
  reading->civil.micros =
      hour * MICROS_PER_HOUR + minute * MICROS_PER_MINUTE + second * RIFFLE_SECOND + fraction;
  reading->out_of_range |= minute > 59 || second > 60 || reading->civil.micros > MICROS_PER_DAY;
  reading->has_clock = true;
  return minute >= 0 && second >= 0;
}

static bool is_era(const char *text) {
  return g_ascii_strncasecmp(text, "bc", 2) == 0 && !*skip_spaces(text + 2);
}

static bool read_zone(Reading *reading) {
  bool west = accept(reading, '-');
  if (west || accept(reading, '+')) {
    size_t digits = count_digits(reading->at);
    if (digits > 2 && reading->at[digits] == ':') return false;
    int hours = read_number(reading, digits == 3 ? 1 : 2);
    accept(reading, ':');
    int minutes = read_number(reading, 2);
    minutes = MAX(minutes, 0);
    int seconds = accept(reading, ':') ? read_number(reading, 2) : 0;
    reading->zone_out_of_range = hours > MAX_ZONE_HOURS || minutes > 59 || seconds > 59;
    reading->offset = (west ? -1 : 1) * RIFFLE_SECOND * ((hours * 60 + minutes) * 60 + seconds);
    return hours >= 0 && seconds >= 0;
  }
  size_t length = is_era(reading->at) ? 0 : strcspn(reading->at, " ");
  if (length >= sizeof reading->zone) return false;
  memcpy(reading->zone, reading->at, length);
  reading->at += length;
  return length == 0 || g_ascii_isalpha(*reading->zone);
}

static bool read_all(Reading *reading) {
  if (!read_date(reading) || !read_clock(reading) || !read_zone(reading)) return false;
  Civil *civil = &reading->civil;
  reading->at = skip_spaces(reading->at);
  bool before_christ = is_era(reading->at);
  reading->out_of_range |= reading->has_date && civil->year == 0;
  if (before_christ) civil->year = 1 - civil->year;
  reading->out_of_range |=
      reading->has_date && (civil->month < 1 || civil->month > MONTHS_PER_YEAR || civil->day < 1 ||
                            civil->day > civil_month_length(civil->year, civil->month));
  return before_christ || !*reading->at;
}

static Datum malformed(riffle_pool *pool, const PgType *type, const char *text, PgError *error) {
  const char *name = type->kind == PG_TIMESTAMP ? "timestamp"
                     : type->kind == PG_TIME    ? "time"
                                                : pgtype_name(pool, type);
  return pgerror_raise(error, "22007", "invalid input syntax for type %s: \"%s\"", name, text);
}

static Datum parse_word(riffle_pool *pool, const PgType *type, const char *text, PgError *error) {
  static const char *const RELATIVE[] = {"now", "today", "tomorrow", "yesterday", "allballs", NULL};
  g_autofree char *word = g_strstrip(g_ascii_strdown(text, -1));
  if (g_strv_contains(RELATIVE, word)) return pgerror_refuse(error, "\"%s\" as a time here", text);
  if (type->kind == PG_TIME) return malformed(pool, type, text, error);
  if (strcmp(word + (*word == '-'), "infinity") == 0)
    return instant_infinite(pool, type, *word == '-' ? -1 : 1);
  if (strcmp(word, "epoch") != 0) return malformed(pool, type, text, error);
  return type->kind == PG_DATE ? riffle_integer(pool, 0) : riffle_timestamp(pool, 0);
}

Datum calendar_parse(riffle_pool *pool, const PgType *type, const char *text, PgError *error) {
  if (!strpbrk(text, "0123456789")) return parse_word(pool, type, text, error);
  Reading reading = {.at = skip_spaces(text)};
  if (!read_all(&reading) || !(reading.has_date || reading.has_clock))
    return pgerror_refuse(error, "the date or time \"%s\", which is not in ISO 8601 form,", text);
  if (reading.out_of_range)
    return pgerror_raise(error, "22008", "date/time field value out of range: \"%s\"", text);
  if (reading.zone_out_of_range)
    return pgerror_raise(error, "22009", "time zone displacement out of range: \"%s\"", text);
  if (type->kind == PG_TIME ? !reading.has_clock : !reading.has_date)
    return malformed(pool, type, text, error);
  Wide time = reading.has_date ? civil_time(reading.civil) : 0;
  if (*reading.zone && !zone_offset(reading.zone, (riffle_time)time, true, &reading.offset, error))
    return NULL;
  if (type->kind == PG_TIME) return riffle_integer(pool, reading.civil.micros);
  if (type->kind == PG_DATE) return date_checked(pool, civil_days(reading.civil), error);
  return timestamp_checked(pool, time - (type->kind == PG_TIMESTAMPTZ ? reading.offset : 0), error);
}

void calendar_print_clock(GString *text, uint64_t micros) {
  uint64_t seconds = micros / RIFFLE_SECOND;
  g_string_append_printf(text, "%02" G_GUINT64_FORMAT ":%02d:%02d", seconds / 3600,
                         (int)(seconds / 60 % 60), (int)(seconds % 60));
  if (micros % RIFFLE_SECOND == 0) return;
  g_string_append_printf(text, ".%06d", (int)(micros % RIFFLE_SECOND));
  while (text->str[text->len - 1] == '0') g_string_truncate(text, text->len - 1);
}

void calendar_print(GString *text, const PgType *type, Datum datum, bool for_json) {
  if (type->kind == PG_TIME) {
    calendar_print_clock(text, (uint64_t)datum->integer);
    return;
  }
  if (instant_infinity(datum)) {
    g_string_append(text, instant_infinity(datum) > 0 ? "infinity" : "-infinity");
    return;
  }
  Civil civil = instant_civil(datum);
  g_string_append_printf(text, "%04d-%02d-%02d",
                         (int)(civil.year > 0 ? civil.year : 1 - civil.year), civil.month,
                         civil.day);
  if (type->kind != PG_DATE) {
    g_string_append_c(text, for_json ? 'T' : ' ');
    calendar_print_clock(text, (uint64_t)civil.micros);
  }
  if (type->kind == PG_TIMESTAMPTZ) g_string_append(text, for_json ? "+00:00" : "+00");
  if (civil.year <= 0) g_string_append(text, " BC");
}

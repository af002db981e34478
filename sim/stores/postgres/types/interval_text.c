/* The text of intervals: "1 day 02:00:00", "1.5 hours ago", "1-6" and ISO 8601's "P1DT2H". */
#include "sim/stores/postgres/types/interval.h"

#include <errno.h>
#include <math.h>
#include <string.h>

typedef struct Reading {
  const char *at;
  Interval sum;
  unsigned seen; /* a bit for each unit, since none may come twice */
  bool overflow;
} Reading;

typedef struct Amount {
  int sign;
  int64_t whole;
  double fraction;
  bool has_point;
} Amount;

static bool read_amount(Reading *reading, Amount *amount) {
  const char *at = reading->at;
  *amount = (Amount){.sign = *at == '-' ? -1 : 1};
  if (*at == '-' || *at == '+') at = skip_spaces(at + 1);
  if (!g_ascii_isdigit(at[*at == '.'])) return false;
  errno = 0;
  amount->whole = g_ascii_strtoll(at, NULL, 10);
  reading->overflow |= errno == ERANGE;
  at += strspn(at, "0123456789");
  amount->has_point = *at == '.';
  if (amount->has_point) {
    g_autofree char *digits = g_strndup(at, strspn(at + 1, "0123456789") + 1);
    amount->fraction = g_ascii_strtod(digits, NULL);
    at += strlen(digits);
  }
  reading->at = at;
  return true;
}

/* A fraction of a year gives whole months; one of a month or a day is carried down. */
static Interval fraction_of(TimeUnit unit, double fraction) {
  Interval length = unit_length(unit);
  if (unit >= UNIT_YEAR) return (Interval){.months = (Wide)rint(fraction * (double)length.months)};
  double days = fraction * (double)(length.months * DAYS_PER_MONTH + length.days);
  double micros = (days - trunc(days)) * MICROS_PER_DAY + fraction * (double)length.micros;
  return (Interval){.days = (Wide)days, .micros = (Wide)ceil(micros - 0.5)};
}

static bool add(Reading *reading, Amount amount, TimeUnit unit) {
  if (unit == UNIT_NONE || unit == UNIT_QUARTER || reading->seen & 1U << unit) return false;
  reading->seen |= 1U << unit;
  Interval part = interval_add(fraction_of(unit, amount.fraction), unit_length(unit), amount.whole);
  reading->sum = interval_add(reading->sum, part, amount.sign);
  return true;
}

/* Reads the number after a separator, which shares the sign of the first. */
static bool read_next(Reading *reading, int sign, int most, Amount *amount) {
  if (!g_ascii_isdigit(*++reading->at) || !read_amount(reading, amount)) return false;
  amount->sign = sign;
  reading->overflow |= amount->whole > most;
  return true;
}

static bool read_clock(Reading *reading, Amount hours) {
  Amount minutes;
  Amount seconds = {0};
  if (hours.has_point || !read_next(reading, hours.sign, 59, &minutes)) return false;
  if (minutes.has_point) {
    seconds = minutes;
    minutes = hours;
    hours = (Amount){0};
  } else if (*reading->at == ':' && !read_next(reading, hours.sign, 60, &seconds)) {
    return false;
  }
  return add(reading, hours, UNIT_HOUR) && add(reading, minutes, UNIT_MINUTE) &&
         add(reading, seconds, UNIT_SECOND);
}

static bool read_part(Reading *reading, TimeUnit bare_unit) {
  Amount amount;
  if (!read_amount(reading, &amount)) return false;
  if (*reading->at == ':') return read_clock(reading, amount);
  if (*reading->at == '-') {
    Amount months;
    return !amount.has_point && read_next(reading, amount.sign, MONTHS_PER_YEAR - 1, &months) &&
           !months.has_point && *reading->at != '-' && add(reading, amount, UNIT_YEAR) &&
           add(reading, months, UNIT_MONTH);
  }
  const char *word = reading->at = skip_spaces(reading->at);
  while (g_ascii_isalpha(*reading->at)) reading->at++;
  if (reading->at == word) {
    bool before_clock = word[strspn(word, "+-0123456789")] == ':';
    return (before_clock || !*word) && add(reading, amount, before_clock ? UNIT_DAY : bare_unit);
  }
  /* Only the shortest units may run into the next number, as in "1d12h". */
  bool is_short = reading->at == word + 1 && strchr("ydhms", *word);
  if (!strchr(" \t\r\n,", *reading->at) && !(is_short && g_ascii_isdigit(*reading->at)))
    return false;
  g_autofree char *name = g_strndup(word, (size_t)(reading->at - word));
  return add(reading, amount, unit_find(name));
}

static bool read_words(Reading *reading, TimeUnit bare_unit) {
  for (;;) {
    reading->at += strspn(reading->at, " \t\r\n,@");
    if (g_ascii_strncasecmp(reading->at, "ago", 3) == 0) {
      reading->sum = interval_add((Interval){0}, reading->sum, -1);
      return reading->seen && !*skip_spaces(reading->at + 3);
    }
    if (!*reading->at) return reading->seen;
    if (!read_part(reading, bare_unit)) return false;
  }
}

static bool read_iso(Reading *reading) {
  bool in_time = false;
  for (reading->at++; *reading->at; reading->at++) {
    Amount amount;
    if (*reading->at == 'T') {
      in_time = true;
      continue;
    }
    if (!read_amount(reading, &amount)) return false;
    char letter[] = {*reading->at, '\0'};
    if (!*letter || !strchr(in_time ? "HMS" : "YMWD", *letter)) return false;
    if (!add(reading, amount, *letter == 'M' && !in_time ? UNIT_MONTH : unit_find(letter)))
      return false;
  }
  return reading->seen;
}

/* Words and whole numbers, where riffle knows every form that PostgreSQL takes. */
static bool is_plain(const char *text) {
  return *text != 'P' && !strcasestr(text, "ago") &&
         g_regex_match_simple("^(\\s*+(\\d++\\s++)?[A-Za-z]++(?!\\S))*+\\s*$", text, 0, 0);
}

Datum interval_parse(riffle_pool *pool, const char *text, TimeUnit bare_unit, PgError *error) {
  Reading reading = {.at = text};
  if (*text == 'P' ? !read_iso(&reading) : !read_words(&reading, bare_unit)) {
    if (!is_plain(text)) return pgerror_refuse(error, "this form of the interval \"%s\"", text);
    return pgerror_raise(error, "22007", "invalid input syntax for type interval: \"%s\"", text);
  }
  Datum datum = reading.overflow ? NULL : interval_checked(pool, reading.sum, &(PgError){0});
  if (datum) return datum;
  return pgerror_raise(error, "22015", "interval field value out of range: \"%s\"", text);
}

void interval_print(GString *text, Interval interval) {
  const struct {
    int amount;
    const char *unit;
  } parts[] = {{(int)(interval.months / MONTHS_PER_YEAR), "year"},
               {(int)(interval.months % MONTHS_PER_YEAR), "mon"},
               {(int)interval.days, "day"}};
  const char *space = "";
  const char *plus = "";
  for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
    int amount = parts[i].amount;
    if (!amount) continue;
    g_string_append_printf(text, "%s%s%d %s%s", space, amount > 0 ? plus : "", amount,
                           parts[i].unit, amount == 1 ? "" : "s");
    space = " ";
    plus = amount < 0 ? "+" : "";
  }
  if (!interval.micros && *space) return;
  g_string_append_printf(text, "%s%s", space, interval.micros < 0 ? "-" : plus);
  calendar_print_clock(text, (uint64_t)ABS(interval.micros));
}

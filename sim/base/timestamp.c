#include "sim/base/timestamp.h"

#include <glib.h>
#include <string.h>
#include <time.h>

bool timestamp_parse(const char *text, riffle_time *time) {
  g_autoptr(GDateTime) parsed = g_date_time_new_from_iso8601(text, NULL);
  if (!parsed) return false;
  /* GLib reads the fraction as a double, which can lose the last microsecond. */
  const char *digit = strpbrk(text, ".,");
  riffle_time micros = 0;
  for (riffle_time unit = RIFFLE_SECOND / 10; digit && unit && g_ascii_isdigit(*++digit);
       unit /= 10)
    micros += (*digit - '0') * unit;
  *time = g_date_time_to_unix(parsed) * RIFFLE_SECOND + micros;
  return *time >= TIMESTAMP_MIN && *time <= TIMESTAMP_MAX;
}

TimestampText timestamp_format(riffle_time time) {
  riffle_time micros = (time % RIFFLE_SECOND + RIFFLE_SECOND) % RIFFLE_SECOND;
  time_t seconds = time / RIFFLE_SECOND - (time % RIFFLE_SECOND < 0);
  struct tm civil;
  gmtime_r(&seconds, &civil);
  char fraction[8] = "";
  if (micros) g_snprintf(fraction, micros % 1000 ? 8 : 5, ".%06d", (int)micros);
  TimestampText result;
  g_snprintf(result.text, sizeof result.text, "%04d-%02d-%02dT%02d:%02d:%02d%sZ",
             civil.tm_year + 1900, civil.tm_mon + 1, civil.tm_mday, civil.tm_hour, civil.tm_min,
             civil.tm_sec, fraction);
  return result;
}

#include "sim/stores/postgres/types/error.h"

#include <string.h>

static void record(PgError *error, const char *code, const char *format, va_list arguments) {
  error->code = code;
  error->raised = false;
  error->place = error->fields = NULL;
  g_vsnprintf(error->message, sizeof error->message, format, arguments);
  /* A long message may have been cut inside a character. */
  const char *end = NULL;
  g_utf8_validate(error->message, -1, &end);
  error->message[end - error->message] = '\0';
}

void *pgerror_raise(PgError *error, const char *code, const char *format, ...) {
  if (error->code) return NULL;
  va_list arguments;
  va_start(arguments, format);
  record(error, code, format, arguments);
  va_end(arguments);
  return NULL;
}

void *pgerror_refuse(PgError *error, const char *format, ...) {
  if (error->code) return NULL;
  va_list arguments;
  va_start(arguments, format);
  record(error, "0A000", format, arguments);
  va_end(arguments);
  g_strlcat(error->message, " is not supported", sizeof error->message);
  error->refused = true;
  return NULL;
}

void *pgerror_refuse_again(PgError *error, const char *message, const char *format, ...) {
  if (error->code) return NULL;
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *subject = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  pgerror_raise(error, "0A000", "%s: %s", subject, message);
  error->refused = true;
  return NULL;
}

bool sqlstate_is_mistake(const char *code) {
  static const char *const EXPECTED[] = {"42501", "42P06", "42P07", "42710", NULL};
  return (g_str_has_prefix(code, "42") || g_str_has_prefix(code, "0A")) &&
         !g_strv_contains(EXPECTED, code);
}

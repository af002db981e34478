#include "sim/stores/postgres/types/bytes.h"

#include "sim/stores/postgres/types/number.h"

#include <string.h>

void bytes_print_hex(GString *text, const char *bytes, size_t length) {
  static const char DIGITS[] = "0123456789abcdef";
  for (size_t i = 0; i < length; i++) {
    g_string_append_c(text, DIGITS[(unsigned char)bytes[i] / 16]);
    g_string_append_c(text, DIGITS[(unsigned char)bytes[i] % 16]);
  }
}

Datum bytes_parse_hex(riffle_pool *pool, const char *text, PgError *error) {
  g_autoptr(GString) bytes = g_string_new(NULL);
  for (const char *at = skip_spaces(text); *at; at = skip_spaces(at + 2)) {
    const char *wrong = g_ascii_isxdigit(*at) ? at + 1 : at;
    if (!*wrong)
      return pgerror_raise(error, "22023", "invalid hexadecimal data: odd number of digits");
    if (!g_ascii_isxdigit(*wrong))
      return pgerror_raise(error, "22023", "invalid hexadecimal digit: \"%.*s\"",
                           (int)(g_utf8_next_char(wrong) - wrong), wrong);
    g_string_append_c(bytes,
                      (char)(g_ascii_xdigit_value(at[0]) * 16 + g_ascii_xdigit_value(at[1])));
  }
  return riffle_text(pool, RIFFLE_BYTES, bytes->str, bytes->len);
}

Datum bytes_parse_escaped(riffle_pool *pool, const char *text, PgError *error) {
  g_autoptr(GString) bytes = g_string_new(NULL);
  for (const char *at = text; *at; at++) {
    if (*at != '\\' || *++at == '\\') {
      g_string_append_c(bytes, *at);
    } else if (strspn(at, "01234567") >= 3 && *at <= '3') {
      g_string_append_c(bytes, (char)((at[0] - '0') * 64 + (at[1] - '0') * 8 + at[2] - '0'));
      at += 2;
    } else {
      return pgerror_raise(error, "22P02", "invalid input syntax for type bytea");
    }
  }
  return riffle_text(pool, RIFFLE_BYTES, bytes->str, bytes->len);
}

bool bytes_check_text(const char *bytes, size_t length, PgError *error) {
  const char *end = NULL;
  return g_utf8_validate_len(bytes, length, &end) ||
         pgerror_raise(error, "22021", "invalid byte sequence for encoding \"UTF8\": 0x%02x",
                       (unsigned char)*end);
}

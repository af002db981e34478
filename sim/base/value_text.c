#include "sim/base/value_text.h"

#include "sim/base/timestamp.h"

#include <float.h>
#include <math.h>
#include <string.h>

void float_append_text(GString *text, double number) {
  char digits[G_ASCII_DTOSTR_BUF_SIZE];
  for (int precision = DBL_DIG; precision <= DBL_DECIMAL_DIG; precision++) {
    g_snprintf(digits, sizeof digits, "%.*g", precision, number);
    if (g_ascii_strtod(digits, NULL) == number) break;
  }
  g_string_append(text, digits);
  if (isfinite(number) && !strpbrk(digits, ".e")) g_string_append(text, ".0");
}

/* These leave out the rest of a string, a list or a map once the text has reached `limit` bytes. */
static void append_value(GString *text, const riffle_value *value, size_t limit);

static void append_quoted(GString *text, const riffle_value *string, size_t limit) {
  g_string_append_c(text, '"');
  const char *end = string->text + string->length;
  for (const char *at = string->text; at < end && text->len < limit;) {
    gunichar character = g_utf8_get_char_validated(at, end - at);
    if (!g_unichar_validate(character) || g_unichar_iscntrl(character)) {
      g_string_append_printf(text, *at == '\n' ? "\\n" : "\\x%02x", (unsigned char)*at);
      at++;
      continue;
    }
    if (character == '"' || character == '\\') g_string_append_c(text, '\\');
    g_string_append_unichar(text, character);
    at = g_utf8_next_char(at);
  }
  g_string_append_c(text, '"');
}

static void append_key(GString *text, const riffle_value *key, size_t limit) {
  size_t plain = strspn(riffle_as_string(key, ""), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
  if (plain > 0 && plain == key->length)
    g_string_append(text, key->text);
  else
    append_value(text, key, limit);
  g_string_append(text, ": ");
}

static void append_members(GString *text, const riffle_value *value, size_t limit) {
  bool map = value->type == RIFFLE_MAP;
  g_string_append_c(text, map ? '{' : '[');
  for (size_t i = 0; i < value->length && text->len < limit; i++) {
    if (i) g_string_append(text, ", ");
    if (map) append_key(text, value->fields[i].key, limit);
    append_value(text, map ? value->fields[i].value : value->items[i], limit);
  }
  g_string_append_c(text, map ? '}' : ']');
}

static void append_value(GString *text, const riffle_value *value, size_t limit) {
  static const char *const WORDS[] = {[RIFFLE_NULL] = "null",
                                      [RIFFLE_BYTES] = "bytes ",
                                      [RIFFLE_REFERENCE] = "reference ",
                                      [RIFFLE_SERVER_TIMESTAMP] = "server_timestamp",
                                      [RIFFLE_DELETE_FIELD] = "delete_field",
                                      [RIFFLE_INCREMENT] = "increment ",
                                      [RIFFLE_ARRAY_UNION] = "array_union ",
                                      [RIFFLE_ARRAY_REMOVE] = "array_remove ",
                                      [RIFFLE_MAXIMUM] = "maximum ",
                                      [RIFFLE_MINIMUM] = "minimum "};
  if (!value) {
    g_string_append(text, "nil");
    return;
  }
  if (WORDS[value->type]) g_string_append(text, WORDS[value->type]);
  switch (value->type) {
  case RIFFLE_BOOLEAN: g_string_append(text, value->boolean ? "true" : "false"); break;
  case RIFFLE_INTEGER: g_string_append_printf(text, "%" G_GINT64_FORMAT, value->integer); break;
  case RIFFLE_FLOAT: float_append_text(text, value->number); break;
  case RIFFLE_TIMESTAMP: g_string_append(text, timestamp_format(value->time).text); break;
  case RIFFLE_STRING:
  case RIFFLE_BYTES:
  case RIFFLE_REFERENCE: append_quoted(text, value, limit); break;
  case RIFFLE_GEOPOINT:
    g_string_append_printf(text, "geopoint(%g, %g)", value->point[0], value->point[1]);
    break;
  case RIFFLE_LIST:
  case RIFFLE_MAP: append_members(text, value, limit); break;
  case RIFFLE_INCREMENT:
  case RIFFLE_MAXIMUM:
  case RIFFLE_MINIMUM:
  case RIFFLE_ARRAY_UNION:
  case RIFFLE_ARRAY_REMOVE: append_value(text, value->operand, limit); break;
  default: break;
  }
}

void value_append_text(GString *text, const riffle_value *value) {
  append_value(text, value, SIZE_MAX);
}

void value_append_cut_text(GString *text, const riffle_value *value, size_t bytes) {
  const size_t limit = text->len + bytes;
  append_value(text, value, limit);
  if (text->len <= limit) return;
  g_string_truncate(text, (gsize)(g_utf8_prev_char(text->str + limit) - text->str));
  g_string_append(text, " ...");
}

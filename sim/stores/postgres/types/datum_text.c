/* The input and output function of each type. */
#include "sim/stores/postgres/types/bits.h"
#include "sim/stores/postgres/types/bytes.h"
#include "sim/stores/postgres/types/cast.h"
#include "sim/stores/postgres/types/interval.h"
#include "sim/stores/postgres/types/json.h"
#include "sim/stores/postgres/types/list_text.h"
#include "sim/stores/postgres/types/network.h"
#include "sim/stores/postgres/types/numeric.h"
#include "sim/stores/postgres/types/range.h"

#include <string.h>

Datum datum_malformed(riffle_pool *pool, const PgType *type, const char *text, PgError *error) {
  return pgerror_raise(error, "22P02", "invalid input %s %s: \"%s\"",
                       type->kind == PG_ENUM ? "value for enum" : "syntax for type",
                       pgtype_name(pool, type), text);
}

/* Any start of one of the words will do, if it fits only that word. NULL for anything else. */
static Datum parse_boolean(const char *text) {
  static const char *const WORDS[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
  g_autofree char *word = g_strstrip(g_ascii_strdown(text, -1));
  if (!*word || strcmp(word, "o") == 0) return NULL;
  for (size_t i = 0; i < G_N_ELEMENTS(WORDS); i++)
    if (g_str_has_prefix(WORDS[i], word)) return riffle_boolean(i % 2);
  return NULL;
}

/* Braces are optional, and a hyphen may follow any four digits. NULL for anything else. */
static Datum parse_uuid(riffle_pool *pool, const char *text) {
  enum { DIGITS = 32 };
  char digits[DIGITS];
  const char *at = text + (*text == '{');
  for (int i = 0; i < DIGITS; i++) {
    if (i && i % 4 == 0 && *at == '-') at++;
    if (!g_ascii_isxdigit(*at)) return NULL;
    digits[i] = g_ascii_tolower(*at++);
  }
  if (strcmp(at, *text == '{' ? "}" : "") != 0) return NULL;
  return riffle_format(pool, "%.8s-%.4s-%.4s-%.4s-%.12s", digits, digits + 8, digits + 12,
                       digits + 16, digits + 20);
}

/* json keeps escapes that stand for no character, and fails only when they are looked at. */
static Datum parse_json(riffle_pool *pool, const char *text, PgError *error) {
  PgError fault = {0};
  if (jsonb_parse(pool, text, &fault)) return riffle_string(pool, text);
  if (strstr(text, "\\u0000") || strcasestr(text, "\\ud"))
    return pgerror_refuse(error, "json with \\u0000 or half of a surrogate pair");
  if (!error->code) *error = fault;
  return NULL;
}

/* May return NULL with no error, for text that is malformed in the ordinary way. */
static Datum parse_unlimited(riffle_pool *pool, const PgType *type, const char *text,
                             PgError *error) {
  if (pgtype_is_integer(type)) return integer_parse(pool, type, text, error);
  if (pgtype_is_instant(type) || type->kind == PG_TIME)
    return calendar_parse(pool, type, text, error);
  switch (type->kind) {
  case PG_BOOL: return parse_boolean(text);
  case PG_NUMERIC: return numeric_parse(pool, text, error);
  case PG_FLOAT4:
  case PG_FLOAT8: return float_parse(pool, type, text, error);
  case PG_BYTEA:
    return g_str_has_prefix(text, "\\x") ? bytes_parse_hex(pool, text + 2, error)
                                         : bytes_parse_escaped(pool, text, error);
  case PG_UUID: return parse_uuid(pool, text);
  case PG_INTERVAL:
    return interval_parse(pool, text, type->scale ? (TimeUnit)type->scale : UNIT_SECOND, error);
  case PG_JSON: return parse_json(pool, text, error);
  case PG_JSONB: return jsonb_parse(pool, text, error);
  case PG_VOID: return riffle_string(pool, "");
  case PG_ENUM: {
    Datum label = riffle_string(pool, text);
    return pgtype_label_index(type, label) < 0 ? NULL : label;
  }
  case PG_ARRAY: return array_parse(pool, type->element, text, error);
  case PG_OPAQUE: return pgerror_refuse(error, "a value of the type %s", type->name->text);
  case PG_BIT:
  case PG_VARBIT: return bits_parse(pool, text, error);
  case PG_CIDR:
  case PG_INET: return network_parse(pool, type, text, error);
  case PG_RANGE: return range_parse(pool, type, text, error);
  case PG_RECORD: return record_parse(pool, type, text, error);
  default: return riffle_string(pool, text);
  }
}

Datum datum_parse(riffle_pool *pool, const PgType *type, const char *text, PgError *error) {
  Datum datum = parse_unlimited(pool, type, text, error);
  if (!datum) return datum_malformed(pool, type, text, error);
  return cast_to_modifier(pool, datum, type, CAST_ASSIGNMENT, error);
}

void datum_print(GString *text, const PgType *type, Datum datum) {
  switch (type->kind) {
  case PG_BOOL: g_string_append_c(text, datum->boolean ? 't' : 'f'); break;
  case PG_INT2:
  case PG_INT4:
  case PG_INT8:
  case PG_NUMERIC: numeric_print(text, datum); break;
  case PG_FLOAT4:
  case PG_FLOAT8: float_print(text, type, datum->number); break;
  case PG_BYTEA: bytes_print_hex(g_string_append(text, "\\x"), datum->text, datum->length); break;
  case PG_DATE:
  case PG_TIME:
  case PG_TIMESTAMP:
  case PG_TIMESTAMPTZ: calendar_print(text, type, datum, false); break;
  case PG_INTERVAL: interval_print(text, interval_of(datum)); break;
  case PG_JSONB: jsonb_print(text, datum); break;
  case PG_CIDR:
  case PG_INET: network_print(text, datum, type->kind == PG_CIDR); break;
  case PG_RANGE: range_print(text, type, datum); break;
  case PG_ARRAY:
  case PG_RECORD:
    for (size_t i = 0; type == &PGTYPE_VECTOR && i < datum->length; i++)
      numeric_print(g_string_append(text, i ? " " : ""), datum->items[i]);
    if (type != &PGTYPE_VECTOR) list_print(text, type, datum);
    break;
  default: g_string_append(text, datum->text);
  }
}

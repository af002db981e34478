#include "sim/actors/postgres_wire/binary.h"

#include "sim/stores/postgres/types/bytes.h"
#include "sim/stores/postgres/types/interval.h"
#include "sim/stores/postgres/types/list_text.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <string.h>

/* Binary dates and times count from the year 2000. */
enum { EPOCH_DAYS = 10957, UUID_BYTES = 16, JSONB_VERSION = 1 };
enum { NUMERIC_BASE = 10000, BASE_DIGITS = 4, NUMERIC_NEGATIVE = 0x4000, NUMERIC_NAN = 0xC000 };
enum { FAMILY_V4 = 2, FAMILY_V6 = 3 };

bool binary_exists(const PgType *type) {
  if (type && type->kind == PG_ARRAY) type = type->element;
  return type && type->kind < PG_ENUM && type->kind != PG_REGCLASS && type->kind != PG_BIT &&
         type->kind != PG_VARBIT;
}

static size_t fixed_size(const PgType *type) {
  if (type == &PGTYPE_OID) return 4;
  switch (type->kind) {
  case PG_BOOL: return 1;
  case PG_INT2: return 2;
  case PG_INT4:
  case PG_FLOAT4:
  case PG_DATE: return 4;
  case PG_INT8:
  case PG_FLOAT8:
  case PG_TIME:
  case PG_TIMESTAMP:
  case PG_TIMESTAMPTZ: return 8;
  default: return 0;
  }
}

/* Reading ------------------------------------------------------------------------------------ */

/* NULL if the bits are outside the type's range. */
static Datum fixed_to_datum(riffle_pool *pool, const PgType *type, int64_t bits) {
  PgError error = {0};
  const union {
    int32_t bits;
    float number;
  } narrow = {(int32_t)bits};
  const union {
    int64_t bits;
    double number;
  } wide = {bits};
  switch (type->kind) {
  case PG_BOOL: return riffle_boolean(bits != 0);
  case PG_FLOAT4: return riffle_float(pool, narrow.number);
  case PG_FLOAT8: return riffle_float(pool, wide.number);
  case PG_TIME: return bits >= 0 && bits <= MICROS_PER_DAY ? riffle_integer(pool, bits) : NULL;
  case PG_DATE:
    if (bits == INT32_MAX || bits == INT32_MIN)
      return instant_infinite(pool, type, bits > 0 ? 1 : -1);
    return date_checked(pool, bits + EPOCH_DAYS, &error);
  case PG_TIMESTAMP:
  case PG_TIMESTAMPTZ:
    if (bits == INT64_MAX || bits == INT64_MIN)
      return instant_infinite(pool, type, bits > 0 ? 1 : -1);
    return timestamp_checked(pool, (Wide)bits + (Wide)EPOCH_DAYS * MICROS_PER_DAY, &error);
  default: return riffle_integer(pool, bits);
  }
}

static void read_numeric(Reader *value, GString *text) {
  const int64_t count = (int64_t)read_count(value);
  const int64_t weight = read_integer(value, 2);
  const size_t sign = read_count(value);
  const size_t scale = read_count(value);
  Reader digits = read_part(value, count * 2);
  if (value->failed) return;
  if (sign >= NUMERIC_NAN) {
    g_string_append(text, sign == NUMERIC_NAN ? "NaN" : "Infinity");
    return;
  }
  g_string_append(text, sign == NUMERIC_NEGATIVE ? "-0" : "0");
  size_t point = 0;
  for (int64_t place = MAX(weight, -1); place >= 0 || !point || text->len - point < scale;
       place--) {
    if (place == -1) point = g_string_append_c(text, '.')->len;
    const size_t digit = place <= weight && reader_left(&digits) ? read_count(&digits) : 0;
    value->failed |= digit >= NUMERIC_BASE;
    g_string_append_printf(text, "%04zu", digit);
  }
  g_string_truncate(text, scale ? point + scale : point - 1);
}

static void read_network(Reader *value, GString *text) {
  const int64_t family = read_integer(value, 1);
  const unsigned bits = (uint8_t)read_integer(value, 1);
  read_integer(value, 1);
  const Reader address = read_part(value, read_integer(value, 1));
  char printed[INET6_ADDRSTRLEN];
  value->failed |= reader_left(&address) != (family == FAMILY_V4 ? 4U : 16U);
  if (value->failed) return;
  inet_ntop(family == FAMILY_V4 ? AF_INET : AF_INET6, address.at, printed, sizeof printed);
  g_string_append_printf(text, "%s/%u", printed, bits);
}

static void read_array(riffle_pool *pool, const PgType *element, Reader *value, GString *text) {
  const int64_t dimensions = read_integer(value, 4);
  read_part(value, 8);
  const int64_t count = dimensions ? read_integer(value, 4) : 0;
  if (dimensions) read_integer(value, 4);
  /* The model refuses this text, which says why. */
  if (dimensions > 1) {
    g_string_append(text, "{{NULL}}");
    value->at = value->end;
    return;
  }
  g_autoptr(GString) item = g_string_new(NULL);
  g_string_append_c(text, '{');
  for (int64_t i = 0; i < count && !value->failed && text->len <= DATUM_MAX_BYTES; i++) {
    const int64_t length = read_integer(value, 4);
    if (i) g_string_append_c(text, ',');
    if (length == -1)
      g_string_append(text, "NULL");
    else if (binary_to_text(pool, element, read_part(value, length), g_string_truncate(item, 0)))
      array_print_element(text, item->str);
    else
      value->failed = true;
  }
  g_string_append_c(text, '}');
}

static Datum read_interval(riffle_pool *pool, Reader *value) {
  const int64_t micros = read_integer(value, 8);
  const int64_t days = read_integer(value, 4);
  return interval_checked(pool, (Interval){read_integer(value, 4), days, micros}, &(PgError){0});
}

static void read_bytes(const PgType *type, Reader *value, GString *text) {
  if (type->kind == PG_JSONB) value->failed |= read_integer(value, 1) != JSONB_VERSION;
  const size_t length = reader_left(value);
  const char *bytes = (const char *)read_part(value, (int64_t)length).at;
  if (type->kind == PG_UUID) value->failed |= length != UUID_BYTES;
  if (type->kind == PG_BYTEA) g_string_append(text, "\\x");
  if (type->kind == PG_BYTEA || type->kind == PG_UUID)
    bytes_print_hex(text, bytes, length);
  else
    g_string_append_len(text, bytes, (gssize)length);
  for (gssize at = 20; type->kind == PG_UUID && !value->failed && at >= 8; at -= 4)
    g_string_insert_c(text, at, '-');
}

bool binary_to_text(riffle_pool *pool, const PgType *type, Reader value, GString *text) {
  g_assert(binary_exists(type) && text->len == 0);
  if (fixed_size(type) || type->kind == PG_INTERVAL) {
    Datum datum = type->kind == PG_INTERVAL
                      ? read_interval(pool, &value)
                      : fixed_to_datum(pool, type, read_integer(&value, fixed_size(type)));
    if (!datum) return false;
    datum_print(text, type, datum);
  } else if (type->kind == PG_NUMERIC) {
    read_numeric(&value, text);
    const size_t start = *text->str == '-';
    size_t zeros = strspn(text->str + start, "0");
    if (zeros && !g_ascii_isdigit(text->str[start + zeros])) zeros--;
    g_string_erase(text, (gssize)start, (gssize)zeros);
  } else if (type->kind == PG_ARRAY) {
    read_array(pool, type->element, &value, text);
  } else if (type->kind == PG_INET || type->kind == PG_CIDR) {
    read_network(&value, text);
  } else {
    read_bytes(type, &value, text);
  }
  return reader_is_spent(&value);
}

/* Writing ------------------------------------------------------------------------------------ */

static int64_t fixed_of_datum(const PgType *type, Datum datum) {
  const int infinity = pgtype_is_instant(type) ? instant_infinity(datum) : 0;
  switch (type->kind) {
  case PG_BOOL: return datum->boolean;
  case PG_FLOAT4:
    return (union {
             float number;
             int32_t bits;
           }){(float)datum->number}
        .bits;
  case PG_FLOAT8:
    return (union {
             double number;
             int64_t bits;
           }){datum->number}
        .bits;
  case PG_DATE:
    return !infinity ? datum->integer - EPOCH_DAYS : infinity > 0 ? INT32_MAX : INT32_MIN;
  case PG_TIMESTAMP:
  case PG_TIMESTAMPTZ:
    if (infinity) return infinity > 0 ? INT64_MAX : INT64_MIN;
    return datum->time - EPOCH_DAYS * MICROS_PER_DAY;
  default: return datum->integer;
  }
}

static void write_numeric(const char *text, GByteArray *bytes) {
  const bool negative = *text == '-';
  const size_t whole = strcspn(text += negative, ".");
  const char *fraction = text + whole + (text[whole] == '.');
  g_autoptr(GString) digits = g_string_new(NULL);
  g_string_append_printf(digits, "%.*s%.*s%s000", (int)(-whole % BASE_DIGITS), "000", (int)whole,
                         text, fraction);
  size_t first = 0;
  size_t end = digits->len / BASE_DIGITS;
  while (end && strncmp(digits->str + (end - 1) * BASE_DIGITS, "0000", BASE_DIGITS) == 0) end--;
  while (first < end && strncmp(digits->str + first * BASE_DIGITS, "0000", BASE_DIGITS) == 0)
    first++;
  write_integer(bytes, (int64_t)(end - first), 2);
  write_integer(bytes, end ? (int64_t)((whole + 3) / BASE_DIGITS) - 1 - (int64_t)first : 0, 2);
  write_integer(bytes, negative ? NUMERIC_NEGATIVE : 0, 2);
  write_integer(bytes, (int64_t)strlen(fraction), 2);
  for (; first < end; first++) {
    int digit = 0;
    for (size_t i = 0; i < BASE_DIGITS; i++)
      digit = digit * 10 + digits->str[first * BASE_DIGITS + i] - '0';
    write_integer(bytes, digit, 2);
  }
}

static void write_network(const PgType *type, const char *text, GByteArray *bytes) {
  g_auto(GStrv) parts = g_strsplit(text, "/", 2);
  const bool is_v6 = strchr(text, ':');
  const size_t size = is_v6 ? 16 : 4;
  uint8_t address[16] = {0};
  inet_pton(is_v6 ? AF_INET6 : AF_INET, parts[0], address);
  write_integer(bytes, is_v6 ? FAMILY_V6 : FAMILY_V4, 1);
  write_integer(bytes, parts[1] ? g_ascii_strtoll(parts[1], NULL, 10) : (int64_t)size * 8, 1);
  write_integer(bytes, type->kind == PG_CIDR, 1);
  write_integer(bytes, (int64_t)size, 1);
  write_bytes(bytes, address, size);
}

static void write_datum(const PgType *type, Datum datum, GByteArray *bytes) {
  g_autoptr(GString) text = g_string_new(NULL);
  datum_print(text, type, datum);
  if (fixed_size(type)) {
    write_integer(bytes, fixed_of_datum(type, datum), fixed_size(type));
  } else if (type->kind == PG_NUMERIC) {
    write_numeric(text->str, bytes);
  } else if (type->kind == PG_INET || type->kind == PG_CIDR) {
    write_network(type, text->str, bytes);
  } else if (type->kind == PG_INTERVAL) {
    const Interval interval = interval_of(datum);
    write_integer(bytes, (int64_t)interval.micros, 8);
    write_integer(bytes, (int64_t)interval.days, 4);
    write_integer(bytes, (int64_t)interval.months, 4);
  } else if (type->kind == PG_UUID) {
    g_string_replace(text, "-", "", 0);
    for (const char *at = text->str; *at; at += 2)
      write_integer(bytes, g_ascii_xdigit_value(at[0]) * 16 + g_ascii_xdigit_value(at[1]), 1);
  } else if (type->kind == PG_BYTEA) {
    write_bytes(bytes, datum->text, datum->length);
  } else {
    if (type->kind == PG_JSONB) write_integer(bytes, JSONB_VERSION, 1);
    write_bytes(bytes, text->str, text->len);
  }
}

bool binary_from_text(riffle_pool *pool, const PgType *type, uint32_t element_oid, const char *text,
                      GByteArray *bytes) {
  g_assert(binary_exists(type));
  if (type->kind == PG_VOID) return true;
  Datum datum = datum_parse(pool, type, text, &(PgError){0});
  if (!datum) return false;
  if (type->kind != PG_ARRAY) {
    write_datum(type, datum, bytes);
    return true;
  }
  bool has_null = false;
  for (size_t i = 0; i < datum->length; i++) has_null |= !datum_item(datum, i);
  const int64_t header[] = {datum->length > 0, has_null, element_oid, (int64_t)datum->length, 1};
  for (size_t i = 0; i < (datum->length ? 5U : 3U); i++) write_integer(bytes, header[i], 4);
  for (size_t i = 0; i < datum->length; i++) {
    if (!datum_item(datum, i)) {
      write_integer(bytes, -1, 4);
      continue;
    }
    const size_t place = write_value(bytes);
    write_datum(type->element, datum->items[i], bytes);
    write_value_end(bytes, place);
  }
  return true;
}

void interval_print_iso(GString *text, Datum datum) {
  const Interval interval = interval_of(datum);
  const int64_t micros = (int64_t)interval.micros;
  const int64_t parts[] = {(int64_t)interval.months / MONTHS_PER_YEAR,
                           (int64_t)interval.months % MONTHS_PER_YEAR, (int64_t)interval.days,
                           micros / MICROS_PER_HOUR, micros % MICROS_PER_HOUR / MICROS_PER_MINUTE};
  const int64_t rest = micros % MICROS_PER_MINUTE;
  const bool is_zero = !interval.months && !interval.days && !micros;
  g_string_append_c(text, 'P');
  for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
    if (i == 3 && (micros || is_zero)) g_string_append_c(text, 'T');
    if (parts[i]) g_string_append_printf(text, "%" PRId64 "%c", parts[i], "YMDHM"[i]);
  }
  if (!rest && !is_zero) return;
  g_string_append_printf(text, "%s%" PRId64 ".%06" PRId64, rest < 0 ? "-" : "",
                         ABS(rest) / RIFFLE_SECOND, ABS(rest) % RIFFLE_SECOND);
  while (text->str[text->len - 1] == '0') g_string_truncate(text, text->len - 1);
  if (text->str[text->len - 1] == '.') g_string_truncate(text, text->len - 1);
  g_string_append_c(text, 'S');
}

#include "sim/stores/postgres/types/bits.h"

#include "sim/stores/postgres/types/builtin.h"

#include <inttypes.h>
#include <string.h>

enum { WORD_BITS = 64 };

Datum bits_parse(riffle_pool *pool, const char *text, PgError *error) {
  int digit_bits = g_ascii_tolower(*text) == 'x' ? 4 : 1;
  g_autoptr(GString) bits = g_string_new(NULL);
  for (const char *at = text + (digit_bits == 4 || g_ascii_tolower(*text) == 'b'); *at; at++) {
    int digit = g_ascii_xdigit_value(*at);
    if (digit < 0 || digit >> digit_bits)
      return pgerror_raise(error, "22P02", "\"%.*s\" is not a valid %s digit",
                           (int)(g_utf8_next_char(at) - at), at,
                           digit_bits == 4 ? "hexadecimal" : "binary");
    for (int place = digit_bits; place-- > 0;)
      g_string_append_c(bits, digit >> place & 1 ? '1' : '0');
  }
  return datum_text(pool, bits, error);
}

/* The `count` bits from position `first`, with zeros where the string has none. */
static Datum window(riffle_pool *pool, Datum bits, int64_t first, size_t count) {
  g_autofree char *digits = g_strnfill(count, '0');
  for (int64_t i = MAX(0, -first); i < (int64_t)count && first + i < (int64_t)bits->length; i++)
    digits[i] = bits->text[first + i];
  return riffle_string(pool, digits);
}

Datum bits_fit(riffle_pool *pool, Datum bits, const PgType *type, CastContext context,
               PgError *error) {
  size_t limit = (size_t)type->limit;
  if (bits->length == limit || (type->kind == PG_VARBIT && bits->length < limit)) return bits;
  if (context == CAST_EXPLICIT) return window(pool, bits, 0, limit);
  if (type->kind == PG_VARBIT)
    return pgerror_raise(error, "22001", "bit string too long for type bit varying(%zu)", limit);
  return pgerror_raise(error, "22026", "bit string length %zu does not match type bit(%zu)",
                       (size_t)bits->length, limit);
}

Datum bits_of_integer(riffle_pool *pool, int64_t integer, const PgType *type) {
  size_t count = (size_t)MAX(type->limit, 1);
  g_autofree char *digits = g_strnfill(count, integer < 0 ? '1' : '0');
  for (size_t i = 0; i < MIN(count, WORD_BITS); i++)
    digits[count - 1 - i] = (uint64_t)integer >> i & 1 ? '1' : '0';
  return riffle_string(pool, digits);
}

Datum bits_to_integer(riffle_pool *pool, Datum bits, const PgType *type, PgError *error) {
  bool is_wide = type->kind == PG_INT8;
  if (bits->length > (is_wide ? WORD_BITS : WORD_BITS / 2))
    return integer_checked(pool, type, UINT64_MAX, error);
  uint64_t word = g_ascii_strtoull(bits->text, NULL, 2);
  return riffle_integer(pool, is_wide ? (int64_t)word : (int32_t)word);
}

/* The variant is the truth table: its bit n is the result where n of the operands' bits are set. */
enum { NOT = 1, XOR = 2, AND = 4, OR = 6 };

static Datum combine(const RoutineCall *call) {
  Datum left = call->args[0];
  Datum right = optional_arg(call, 1);
  int table = call->routine->variant;
  if (right && right->length != left->length)
    return pgerror_raise(call->error, "22026", "cannot %s bit strings of different sizes",
                         table == AND  ? "AND"
                         : table == OR ? "OR"
                                       : "XOR");
  g_autoptr(GString) bits = g_string_new(NULL);
  for (size_t i = 0; i < left->length; i++) {
    int set = (left->text[i] == '1') + (right && right->text[i] == '1');
    g_string_append_c(bits, table >> set & 1 ? '1' : '0');
  }
  return result_text(call, bits);
}

static Datum shift(const RoutineCall *call) {
  return window(call->pool, call->args[0], call->args[1]->integer * call->routine->variant,
                call->args[0]->length);
}

static Datum concatenate(const RoutineCall *call) {
  g_autoptr(GString) bits = g_string_new(call->args[0]->text);
  return result_text(call, g_string_append(bits, call->args[1]->text));
}

/* In units of as many bits as the variant says. */
static Datum length(const RoutineCall *call) {
  size_t unit = (size_t)call->routine->variant;
  return result_integer(call, (call->args[0]->length + unit - 1) / unit);
}

static Datum count_ones(const RoutineCall *call) {
  size_t count = 0;
  for (const char *at = call->args[0]->text; *at; at++) count += *at == '1';
  return result_integer(call, count);
}

static Datum position(const RoutineCall *call) {
  const char *whole = call->args[0]->text;
  const char *found = *whole ? strstr(whole, call->args[1]->text) : NULL;
  return result_integer(call, found ? found - whole + 1 : 0);
}

static Datum substring(const RoutineCall *call) {
  int64_t count = riffle_as_integer(optional_arg(call, 2), INT64_C(1) << 40);
  if (count < 0)
    return pgerror_raise(call->error, "22011", "negative substring length not allowed");
  int64_t start = call->args[1]->integer - 1;
  int64_t end = MIN(start + count, (int64_t)call->args[0]->length);
  start = MAX(start, 0);
  return window(call->pool, call->args[0], start, (size_t)MAX(end - start, 0));
}

/* Reads one bit or, with a third argument, sets it. */
static Datum access_bit(const RoutineCall *call) {
  Datum bits = call->args[0];
  int64_t index = call->args[1]->integer;
  if (index < 0 || index >= (int64_t)bits->length)
    return pgerror_raise(call->error, "2202E", "bit index %" PRId64 " out of valid range (0..%d)",
                         index, (int)bits->length - 1);
  if (call->count == 2) return result_integer(call, bits->text[index] == '1');
  int64_t bit = call->args[2]->integer;
  if (bit != 0 && bit != 1) return pgerror_raise(call->error, "22023", "new bit must be 0 or 1");
  g_autoptr(GString) changed = g_string_new(bits->text);
  changed->str[index] = bit ? '1' : '0';
  return result_text(call, changed);
}

const PgRoutine BIT_ROUTINES[] = {
    {"&", "bit bit", "bit", combine, 0, AND},
    {"|", "bit bit", "bit", combine, 0, OR},
    {"#", "bit bit", "bit", combine, 0, XOR},
    {"~", "bit", "bit", combine, 0, NOT},
    {"<<", "bit int4", "bit", shift, 0, 1},
    {">>", "bit int4", "bit", shift, 0, -1},
    {"||", "varbit varbit", "varbit", concatenate, 0, 0},
    {"length", "bit", "int4", length, 0, 1},
    {"bit_length", "bit", "int4", length, 0, 1},
    {"octet_length", "bit", "int4", length, 0, 8},
    {"bit_count", "bit", "int8", count_ones, 0, 0},
    {"position", "bit bit", "int4", position, 0, 0},
    {"substring", "bit int4", "bit", substring, 0, 0},
    {"substring", "bit int4 int4", "bit", substring, 0, 0},
    {"get_bit", "bit int4", "int4", access_bit, 0, 0},
    {"set_bit", "bit int4 int4", "bit", access_bit, 0, 0},
    {"get_bit", "bytea int8", "int4", NULL, 0, 0},
    {"set_bit", "bytea int8 int4", "bytea", NULL, 0, 0},
    {"bit_count", "bytea", "int8", NULL, 0, 0},
    {"overlay", "bit bit int4", "bit", NULL, 0, 0},
    {"overlay", "bit bit int4 int4", "bit", NULL, 0, 0},
    {"bit_and", "bit", "bit", NULL, ROUTINE_AGGREGATE, 0},
    {"bit_or", "bit", "bit", NULL, ROUTINE_AGGREGATE, 0},
    {0},
};

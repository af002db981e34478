#include "sim/stores/postgres/types/number.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *skip_spaces(const char *text) {
  while (g_ascii_isspace(*text)) text++;
  return text;
}

int64_t floor_divide(int64_t dividend, int64_t divisor) {
  return dividend / divisor - (dividend % divisor < 0);
}

Datum number_divided_by_zero(PgError *error) {
  return pgerror_raise(error, "22012", "division by zero");
}

bool number_has_logarithm(double number, PgError *error) {
  if (number <= 0)
    return pgerror_raise(error, "2201E", "cannot take logarithm of %s",
                         number < 0 ? "a negative number" : "zero");
  return true;
}

bool number_has_power(double base, double exponent, bool fractional, PgError *error) {
  if (base == 0 && exponent < 0)
    return pgerror_raise(error, "2201F", "zero raised to a negative power is undefined");
  if (base < 0 && fractional)
    return pgerror_raise(error, "2201F",
                         "a negative number raised to a non-integer power yields a complex result");
  return true;
}

static bool fits(const PgType *type, Wide integer) {
  int64_t most = type->kind == PG_INT2 ? INT16_MAX : type->kind == PG_INT4 ? INT32_MAX : INT64_MAX;
  return integer <= most && integer >= -most - 1;
}

Datum integer_checked(riffle_pool *pool, const PgType *type, Wide integer, PgError *error) {
  if (fits(type, integer)) return riffle_integer(pool, (int64_t)integer);
  return pgerror_raise(error, "22003", "%s out of range", pgtype_name(pool, type));
}

Datum integer_parse(riffle_pool *pool, const PgType *type, const char *text, PgError *error) {
  char *end = NULL;
  errno = 0;
  int64_t integer = g_ascii_strtoll(text, &end, 10);
  if (errno == ERANGE || !fits(type, integer))
    return pgerror_raise(error, "22003", "value \"%s\" is out of range for type %s", text,
                         pgtype_name(pool, type));
  if (end == text || *skip_spaces(end)) return datum_malformed(pool, type, text, error);
  return riffle_integer(pool, integer);
}

Datum float_checked(riffle_pool *pool, const PgType *type, double number, bool may_be_infinite,
                    bool may_be_zero, PgError *error) {
  if (type->kind == PG_FLOAT4) number = (float)number;
  if (isinf(number) && !may_be_infinite)
    return pgerror_raise(error, "22003", "value out of range: overflow");
  if (number == 0 && !may_be_zero)
    return pgerror_raise(error, "22003", "value out of range: underflow");
  return riffle_float(pool, number);
}

static double read_float(const PgType *type, const char *text, char **end) {
  return type->kind == PG_FLOAT4 ? strtof(text, end) : strtod(text, end);
}

Datum float_parse(riffle_pool *pool, const PgType *type, const char *text, PgError *error) {
  char *end = NULL;
  errno = 0;
  double number = read_float(type, text, &end);
  if (errno == ERANGE && (number == 0 || isinf(number)))
    return pgerror_raise(error, "22003", "\"%s\" is out of range for type %s", text,
                         pgtype_name(pool, type));
  if (end == text || *skip_spaces(end)) return datum_malformed(pool, type, text, error);
  return riffle_float(pool, number);
}

/* PostgreSQL passes over digits that lie exactly halfway to the next float. */
static bool identifies(const PgType *type, const char *digits, double number) {
  if (read_float(type, digits, NULL) != number) return false;
  long double exact = strtold(digits, NULL);
  double away = exact > number ? INFINITY : -INFINITY;
  long double next =
      type->kind == PG_FLOAT4 ? nextafterf((float)number, (float)away) : nextafter(number, away);
  return exact != (next + number) / 2;
}

/* Floats are further apart above a power of two, so there the nearest digits may not be the best.
 */
static bool print_digits(char *digits, const PgType *type, double number, int decimals) {
  g_snprintf(digits, G_ASCII_DTOSTR_BUF_SIZE, "%.*e", decimals, number);
  if (decimals == DBL_DECIMAL_DIG - 1 || identifies(type, digits, number)) return true;
  char *last = strchr(digits, 'e') - 1;
  return (*last)++ != '9' && identifies(type, digits, number);
}

void float_print(GString *text, const PgType *type, double number) {
  if (!isfinite(number)) {
    g_string_append(text, isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity");
    return;
  }
  char digits[G_ASCII_DTOSTR_BUF_SIZE];
  int decimals = 0;
  while (!print_digits(digits, type, number, decimals)) decimals++;
  int exponent = (int)strtol(strchr(digits, 'e') + 1, NULL, 10);
  if (exponent < -4 || exponent >= (type->kind == PG_FLOAT4 ? FLT_DIG : DBL_DIG))
    g_string_append(text, digits);
  else
    g_string_append_printf(text, "%.*Lf", MAX(decimals - exponent, 0), strtold(digits, NULL));
}

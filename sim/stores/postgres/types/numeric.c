#include "sim/stores/postgres/types/numeric.h"

#include "sim/stores/postgres/types/number.h"

#include <gmp.h>
#include <stdlib.h>
#include <string.h>

enum {
  MAX_WHOLE_DIGITS = 131072,
  MAX_SCALE = 16383,
  MAX_ROUNDING_SCALE = 2000,
  MAX_INEXACT_SCALE = 1000,
  SIGNIFICANT_DIGITS = 16, /* the least that an inexact result gets */
  GROUP_DIGITS = 4         /* PostgreSQL works in base 10000, which shows in the scale of results */
};

/* digits / 10^scale */
typedef struct Decimal {
  mpz_t digits;
  int scale;
} Decimal;

static void decimal_clear(Decimal *decimal) {
  mpz_clear(decimal->digits);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Decimal, decimal_clear)

static Decimal decimal_of_integer(int64_t integer) {
  Decimal decimal = {0};
  mpz_init_set_si(decimal.digits, integer);
  return decimal;
}

/* Reads a minus sign, digits and a point. */
static Decimal decimal_of_text(const char *text, size_t length) {
  Decimal decimal = {0};
  g_autofree char *digits = g_strndup(text, length);
  char *point = strchr(digits, '.');
  if (point) {
    decimal.scale = (int)strlen(point + 1);
    memmove(point, point + 1, (size_t)decimal.scale + 1);
  }
  mpz_init_set_str(decimal.digits, digits, 10);
  return decimal;
}

static Decimal decimal_of(Datum number) {
  if (number->type == RIFFLE_INTEGER) return decimal_of_integer(number->integer);
  return decimal_of_text(number->text, number->length);
}

static Decimal power_of_ten(int exponent) {
  Decimal power = decimal_of_integer(0);
  mpz_ui_pow_ui(power.digits, 10, (unsigned long)exponent);
  return power;
}

static void divide_rounding(mpz_t number, const mpz_t divisor, Rounding rounding) {
  if (rounding == ROUND_DOWN) {
    mpz_fdiv_q(number, number, divisor);
  } else if (rounding == ROUND_UP) {
    mpz_cdiv_q(number, number, divisor);
  } else {
    g_auto(Decimal) rest = decimal_of_integer(0);
    bool negative = mpz_sgn(number) != mpz_sgn(divisor);
    mpz_tdiv_qr(number, rest.digits, number, divisor);
    mpz_mul_2exp(rest.digits, rest.digits, 1);
    if (rounding == ROUND_NEAREST && mpz_cmpabs(rest.digits, divisor) >= 0)
      (negative ? mpz_sub_ui : mpz_add_ui)(number, number, 1);
  }
}

static void rescale(Decimal *decimal, int scale, Rounding rounding) {
  if (scale == decimal->scale) return;
  g_auto(Decimal) power = power_of_ten(abs(scale - decimal->scale));
  if (scale > decimal->scale)
    mpz_mul(decimal->digits, decimal->digits, power.digits);
  else
    divide_rounding(decimal->digits, power.digits, rounding);
  decimal->scale = scale;
}

static void align(Decimal *a, Decimal *b) {
  rescale(a, MAX(a->scale, b->scale), ROUND_NEAREST);
  rescale(b, a->scale, ROUND_NEAREST);
}

static char *new_digits(const Decimal *decimal) {
  char *digits =
      mpz_get_str(g_malloc(mpz_sizeinbase(decimal->digits, 10) + 2), 10, decimal->digits);
  return *digits == '-' ? memmove(digits, digits + 1, strlen(digits)) : digits;
}

Datum numeric_overflow(PgError *error) {
  return pgerror_raise(error, "22003", "value overflows numeric format");
}

static Datum finish(riffle_pool *pool, Decimal *decimal, PgError *error) {
  if (decimal->scale < 0) rescale(decimal, 0, ROUND_NEAREST);
  if (decimal->scale == 0 && mpz_fits_slong_p(decimal->digits))
    return riffle_integer(pool, mpz_get_si(decimal->digits));
  g_autofree char *digits = new_digits(decimal);
  int whole = (int)strlen(digits) - decimal->scale;
  if (whole > MAX_WHOLE_DIGITS || decimal->scale > MAX_SCALE) return numeric_overflow(error);
  g_autoptr(GString) text = g_string_new(mpz_sgn(decimal->digits) < 0 ? "-" : "");
  for (int i = whole; i < 1; i++) g_string_append_c(text, '0');
  g_string_append(text, digits);
  if (decimal->scale) g_string_insert_c(text, (gssize)text->len - decimal->scale, '.');
  return datum_text(pool, text, error);
}

static bool is_special(const char *text) {
  g_autofree char *word = g_strchomp(g_ascii_strdown(text, -1));
  return g_strv_contains((const char *[]){"nan", "inf", "infinity", NULL}, word);
}

Datum numeric_parse(riffle_pool *pool, const char *text, PgError *error) {
  const char *start = skip_spaces(text);
  bool negative = *start == '-';
  start += negative || *start == '+';
  size_t whole = strspn(start, "0123456789");
  bool point = start[whole] == '.';
  size_t places = point ? strspn(start + whole + 1, "0123456789") : 0;
  const char *end = start + whole + point + places;
  int64_t exponent = 0;
  if (g_ascii_tolower(*end) == 'e') {
    char *after = NULL;
    exponent = g_ascii_strtoll(end + 1, &after, 10);
    if (after > end + 1) end = after;
  }
  if (whole + places == 0 && is_special(start))
    return pgerror_refuse(error, "the numeric value %s", text);
  if (whole + places == 0 || *skip_spaces(end))
    return datum_malformed(pool, pgtype(PG_NUMERIC), text, error);
  if (exponent > MAX_WHOLE_DIGITS + MAX_SCALE || exponent < -MAX_SCALE ||
      whole + places > MAX_WHOLE_DIGITS + MAX_SCALE)
    return numeric_overflow(error);
  g_auto(Decimal) decimal = decimal_of_text(start, whole + point + places);
  if (negative) mpz_neg(decimal.digits, decimal.digits);
  decimal.scale -= (int)exponent;
  return finish(pool, &decimal, error);
}

void numeric_print(GString *text, Datum number) {
  if (number->type == RIFFLE_INTEGER)
    g_string_append_printf(text, "%" G_GINT64_FORMAT, number->integer);
  else
    g_string_append(text, number->text);
}

double numeric_to_double(Datum number) {
  return number->type == RIFFLE_INTEGER ? (double)number->integer
                                        : g_ascii_strtod(number->text, NULL);
}

int numeric_compare(Datum a, Datum b) {
  if (a->type == RIFFLE_INTEGER && b->type == RIFFLE_INTEGER)
    return DATUM_ORDER(a->integer, b->integer);
  g_auto(Decimal) left = decimal_of(a);
  g_auto(Decimal) right = decimal_of(b);
  align(&left, &right);
  return mpz_cmp(left.digits, right.digits);
}

int numeric_sign(Datum number) {
  g_auto(Decimal) decimal = decimal_of(number);
  return mpz_sgn(decimal.digits);
}

int numeric_scale(Datum number) {
  const char *point = number->type == RIFFLE_INTEGER ? NULL : strchr(number->text, '.');
  return point ? (int)strlen(point + 1) : 0;
}

Datum numeric_trim(riffle_pool *pool, Datum number) {
  int scale = numeric_scale(number);
  for (size_t end = number->length; scale && number->text[end - 1] == '0'; end--) scale--;
  g_auto(Decimal) decimal = decimal_of(number);
  rescale(&decimal, scale, ROUND_TO_ZERO);
  return finish(pool, &decimal, &(PgError){0});
}

Datum numeric_round(riffle_pool *pool, Datum number, int64_t scale, Rounding rounding,
                    PgError *error) {
  g_auto(Decimal) decimal = decimal_of(number);
  rescale(&decimal, (int)CLAMP(scale, -MAX_ROUNDING_SCALE, MAX_ROUNDING_SCALE), rounding);
  return finish(pool, &decimal, error);
}

Datum numeric_fit(riffle_pool *pool, Datum number, const PgType *type, PgError *error) {
  g_auto(Decimal) decimal = decimal_of(number);
  g_auto(Decimal) bound = power_of_ten(type->limit);
  rescale(&decimal, (int)type->scale, ROUND_NEAREST);
  if (mpz_cmpabs(decimal.digits, bound.digits) >= 0)
    return pgerror_raise(error, "22003", "numeric field overflow");
  return finish(pool, &decimal, error);
}

/* The first group of digits that is not zero, and its place. */
typedef struct Leader {
  int weight;
  int group;
} Leader;

static Leader leader_of(const Decimal *decimal) {
  if (!mpz_sgn(decimal->digits)) return (Leader){0};
  g_autofree char *digits = new_digits(decimal);
  int length = (int)strlen(digits);
  int exponent = length - 1 - decimal->scale;
  Leader leader = {.weight = (int)floor_divide(exponent, GROUP_DIGITS)};
  for (int i = 0; i <= exponent - leader.weight * GROUP_DIGITS; i++)
    leader.group = leader.group * 10 + (i < length ? digits[i] - '0' : 0);
  return leader;
}

int numeric_inexact_scale(int weight, int least) {
  return MIN(MAX(SIGNIFICANT_DIGITS - weight, least), MAX_INEXACT_SCALE);
}

static int quotient_scale(const Decimal *a, const Decimal *b) {
  Leader above = leader_of(a);
  Leader below = leader_of(b);
  int weight = above.weight - below.weight - (above.group <= below.group);
  return numeric_inexact_scale(weight * GROUP_DIGITS, MAX(a->scale, b->scale));
}

static void divide(Decimal *a, Decimal *b, int scale, Rounding rounding) {
  align(a, b);
  rescale(a, a->scale + scale, rounding);
  divide_rounding(a->digits, b->digits, rounding);
  a->scale = scale;
}

static Datum whole_power(riffle_pool *pool, Decimal *base, int64_t exponent, PgError *error) {
  Wide times = ABS((Wide)exponent);
  if (times * ((Wide)mpz_sizeinbase(base->digits, 10) + base->scale) > DATUM_MAX_ITEMS)
    return pgerror_refuse(error, "a numeric power of more than %d digits", DATUM_MAX_ITEMS);
  int scale = numeric_inexact_scale(0, base->scale);
  mpz_pow_ui(base->digits, base->digits, (unsigned long)times);
  base->scale *= (int)times;
  g_auto(Decimal) one = decimal_of_integer(1);
  Decimal *result = exponent < 0 ? &one : base;
  divide(result, result == base ? &one : base, scale, ROUND_NEAREST);
  return finish(pool, result, error);
}

static Datum power(riffle_pool *pool, Datum base, Datum exponent, PgError *error) {
  Datum trimmed = numeric_trim(pool, exponent);
  int sign = numeric_sign(base);
  if (!number_has_power(sign, numeric_sign(exponent), numeric_scale(trimmed) > 0, error))
    return NULL;
  g_auto(Decimal) digits = decimal_of(base);
  if (trimmed->type == RIFFLE_INTEGER) return whole_power(pool, &digits, trimmed->integer, error);
  if (sign < 0) return pgerror_refuse(error, "a negative numeric raised to so large a power");
  if (sign > 0) return numeric_exponential(pool, base, exponent, error);
  return numeric_round(pool, base, SIGNIFICANT_DIGITS, ROUND_NEAREST, error);
}

Datum numeric_operate(riffle_pool *pool, Datum a, char operation, Datum b, PgError *error) {
  if (!a || !b) return NULL;
  g_auto(Decimal) left = decimal_of(a);
  g_auto(Decimal) right = decimal_of(b);
  if (strchr("/%q", operation) && !mpz_sgn(right.digits)) return number_divided_by_zero(error);
  switch (operation) {
  case '^': return power(pool, a, b, error);
  case '/': divide(&left, &right, quotient_scale(&left, &right), ROUND_NEAREST); break;
  case 'q': divide(&left, &right, 0, ROUND_TO_ZERO); break;
  case '*':
    mpz_mul(left.digits, left.digits, right.digits);
    left.scale += right.scale;
    rescale(&left, MIN(left.scale, MAX_SCALE), ROUND_NEAREST);
    break;
  default:
    align(&left, &right);
    (operation == '+'   ? mpz_add
     : operation == '-' ? mpz_sub
                        : mpz_tdiv_r)(left.digits, left.digits, right.digits);
  }
  return finish(pool, &left, error);
}

Datum numeric_sum(riffle_pool *pool, Datum numbers, PgError *error) {
  g_auto(Decimal) sum = decimal_of_integer(0);
  for (size_t i = 0; i < numbers->length; i++) {
    if (!datum_item(numbers, i)) continue;
    g_auto(Decimal) term = decimal_of(numbers->items[i]);
    align(&sum, &term);
    mpz_add(sum.digits, sum.digits, term.digits);
  }
  return finish(pool, &sum, error);
}

Datum numeric_root_to(riffle_pool *pool, Datum number, int scale, PgError *error) {
  g_auto(Decimal) decimal = decimal_of(number);
  if (mpz_sgn(decimal.digits) < 0)
    return pgerror_raise(error, "2201F", "cannot take square root of a negative number");
  rescale(&decimal, 2 * (scale + 1), ROUND_TO_ZERO);
  mpz_sqrt(decimal.digits, decimal.digits);
  decimal.scale = scale + 1;
  rescale(&decimal, scale, ROUND_NEAREST);
  return finish(pool, &decimal, error);
}

Datum numeric_root(riffle_pool *pool, Datum number, PgError *error) {
  g_auto(Decimal) decimal = decimal_of(number);
  int whole_digits = (leader_of(&decimal).weight + 1) * GROUP_DIGITS / 2 - 1;
  return numeric_root_to(pool, number, numeric_inexact_scale(whole_digits, decimal.scale), error);
}

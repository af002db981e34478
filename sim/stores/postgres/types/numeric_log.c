/*
 * Logarithms and exponentials of numerics. They are worked out with digits to spare, and rounded
 * to the decimal places that PostgreSQL's estimate of the result's size gives them.
 */
#include "sim/stores/postgres/types/numeric.h"

#include "sim/stores/postgres/types/number.h"

#include <gmp.h>
#include <math.h>

enum {
  MAX_OPERAND_BYTES = 1000,
  MAX_EXPONENT = 6000, /* of e; beyond it a result overflows, or is zero */
  SPARE_DIGITS = 40,
  BITS_PER_DIGIT = 4,
  REDUCTION_BITS = 16 /* a series starts from an argument below 2 to the minus this */
};

typedef struct Real {
  mpf_t value;
} Real;

static void real_clear(Real *real) {
  mpf_clear(real->value);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Real, real_clear)

static Real real_of(Datum number, int digits) {
  g_autoptr(GString) text = g_string_new(NULL);
  numeric_print(text, number);
  Real real;
  mpf_init2(real.value, ((size_t)digits + text->len + SPARE_DIGITS) * BITS_PER_DIGIT);
  mpf_set_str(real.value, text->str, 10);
  return real;
}

static Real real_copy(const Real *real) {
  Real copy;
  mpf_init2(copy.value, mpf_get_prec(real->value));
  mpf_set(copy.value, real->value);
  return copy;
}

static double decimal_weight(const Real *real) {
  long exponent = 0;
  double fraction = mpf_get_d_2exp(&exponent, real->value);
  return log10(fabs(fraction)) + (double)exponent * log10(2);
}

/* Takes square roots until x is near 1, and then sums the series of ln(1 - (1 - x)). */
static void take_logarithm(Real *x) {
  mp_bitcnt_t roots = 0;
  for (; fabs(mpf_get_d(x->value) - 1) > ldexp(1, -REDUCTION_BITS); roots++)
    mpf_sqrt(x->value, x->value);
  mpf_ui_sub(x->value, 1, x->value);
  g_auto(Real) gap = real_copy(x);
  g_auto(Real) power = real_copy(x);
  g_auto(Real) term = real_copy(x);
  for (unsigned long i = 2; i * REDUCTION_BITS < mpf_get_prec(x->value); i++) {
    mpf_mul(power.value, power.value, gap.value);
    mpf_div_ui(term.value, power.value, i);
    mpf_add(x->value, x->value, term.value);
  }
  mpf_neg(x->value, x->value);
  mpf_mul_2exp(x->value, x->value, roots);
}

/* Sums the series for a small fraction of x, and squares the sum back up. */
static void take_exponential(Real *x) {
  const mp_bitcnt_t halvings = REDUCTION_BITS + g_bit_storage(MAX_EXPONENT);
  mpf_div_2exp(x->value, x->value, halvings);
  g_auto(Real) small = real_copy(x);
  g_auto(Real) term = real_copy(x);
  for (unsigned long i = 2; i * REDUCTION_BITS < mpf_get_prec(x->value); i++) {
    mpf_mul(term.value, term.value, small.value);
    mpf_div_ui(term.value, term.value, i);
    mpf_add(x->value, x->value, term.value);
  }
  mpf_add_ui(x->value, x->value, 1);
  for (mp_bitcnt_t i = 0; i < halvings; i++) mpf_mul(x->value, x->value, x->value);
}

static Datum finish(riffle_pool *pool, const Real *real, int scale, PgError *error) {
  int places = scale + SPARE_DIGITS / 2;
  size_t size = (size_t)gmp_snprintf(NULL, 0, "%.*Ff", places, real->value) + 1;
  g_autofree char *text = g_malloc(size);
  gmp_snprintf(text, size, "%.*Ff", places, real->value);
  return numeric_round(pool, numeric_parse(pool, text, error), scale, ROUND_NEAREST, error);
}

static bool is_short(Datum number, PgError *error) {
  return number->type == RIFFLE_INTEGER || number->length <= MAX_OPERAND_BYTES ||
         pgerror_refuse(error, "a logarithm or exponential of more than %d digits",
                        MAX_OPERAND_BYTES);
}

static bool has_logarithm(Datum number, PgError *error) {
  return number_has_logarithm(numeric_sign(number), error) && is_short(number, error);
}

/* PostgreSQL's estimate of the decimal weight of ln(number). */
static int logarithm_weight(Datum number) {
  const double nudge = 1e-13; /* keeps an exact power of ten from falling short */
  g_auto(Real) x = real_of(number, 0);
  double rough = numeric_to_double(number);
  if (rough < 0.9 || rough > 1.1) return (int)log10(fabs(decimal_weight(&x) * G_LN10));
  mpf_sub_ui(x.value, x.value, 1);
  return mpf_sgn(x.value) ? (int)floor(decimal_weight(&x) + nudge) : 0;
}

Datum numeric_logarithm(riffle_pool *pool, Datum base, Datum number, PgError *error) {
  if ((base && !has_logarithm(base, error)) || !has_logarithm(number, error)) return NULL;
  int weight = logarithm_weight(number) - (base ? logarithm_weight(base) : 0);
  int scale =
      numeric_inexact_scale(weight, MAX(numeric_scale(number), base ? numeric_scale(base) : 0));
  g_auto(Real) result = real_of(number, scale + ABS(weight));
  take_logarithm(&result);
  if (!base) return finish(pool, &result, scale, error);
  g_auto(Real) divisor = real_of(base, scale + ABS(weight));
  take_logarithm(&divisor);
  if (!mpf_sgn(divisor.value)) return number_divided_by_zero(error);
  mpf_div(result.value, result.value, divisor.value);
  return finish(pool, &result, scale, error);
}

/* The exponent times the logarithm of the base. */
static Real logarithm_of_power(Datum base, Datum exponent, int digits) {
  Real product = real_of(exponent, digits);
  if (!base) return product;
  g_auto(Real) factor = real_of(base, digits);
  take_logarithm(&factor);
  mpf_mul(product.value, product.value, factor.value);
  return product;
}

Datum numeric_exponential(riffle_pool *pool, Datum base, Datum exponent, PgError *error) {
  if ((base && !is_short(base, error)) || !is_short(exponent, error)) return NULL;
  g_auto(Real) rough = logarithm_of_power(base, exponent, 0);
  double size = CLAMP(mpf_get_d(rough.value), -MAX_EXPONENT, MAX_EXPONENT);
  if (size >= MAX_EXPONENT) return numeric_overflow(error);
  /* PostgreSQL's constant is log10(e) rounded up. */
  int weight = (int)(size * 0.434294481903252);
  int scale =
      numeric_inexact_scale(weight, MAX(numeric_scale(exponent), base ? numeric_scale(base) : 0));
  g_auto(Real) result = logarithm_of_power(base, exponent, scale + MAX(weight, 0));
  if (size > -MAX_EXPONENT)
    take_exponential(&result);
  else
    mpf_set_ui(result.value, 0);
  return finish(pool, &result, scale, error);
}

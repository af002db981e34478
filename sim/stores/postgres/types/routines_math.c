/* Arithmetic and mathematical functions. */
#include "sim/stores/postgres/types/builtin.h"
#include "sim/stores/postgres/types/numeric.h"

#include <math.h>

static Wide greatest_divisor(Wide a, Wide b) {
  return b ? greatest_divisor(b, a % b) : ABS(a);
}

static Datum integer_operation(const RoutineCall *call) {
  Wide a = call->args[0]->integer;
  Wide b = call->args[1]->integer;
  switch (call->routine->variant) {
  case '+': return result_integer(call, a + b);
  case '-': return result_integer(call, a - b);
  case '*': return result_integer(call, a * b);
  case '&': return result_integer(call, a & b);
  case '|': return result_integer(call, a | b);
  case '#': return result_integer(call, a ^ b);
  case 'g': return result_integer(call, greatest_divisor(a, b));
  case 'l': return result_integer(call, a ? ABS(a * b) / greatest_divisor(a, b) : 0);
  default:
    if (!b) return number_divided_by_zero(call->error);
    return result_integer(call, call->routine->variant == '/' ? a / b : a % b);
  }
}

static Datum shift(const RoutineCall *call) {
  PgKind kind = call->type->kind;
  int64_t places = call->args[1]->integer & (kind == PG_INT8 ? 63 : 31);
  if (call->routine->variant == '>') return result_integer(call, call->args[0]->integer >> places);
  int64_t bits = (int64_t)((uint64_t)call->args[0]->integer << places);
  return result_integer(call, kind == PG_INT2   ? (int16_t)bits
                              : kind == PG_INT4 ? (int32_t)bits
                                                : bits);
}

static Datum complement(const RoutineCall *call) {
  return result_integer(call, ~call->args[0]->integer);
}

static Datum float_operation(const RoutineCall *call) {
  double a = call->args[0]->number;
  double b = call->args[1]->number;
  double result = 0;
  bool may_be_zero = true;
  switch (call->routine->variant) {
  case '+': result = a + b; break;
  case '-': result = a - b; break;
  case '*':
    result = a * b;
    may_be_zero = a == 0 || b == 0;
    break;
  case '/':
    if (b == 0 && !isnan(a)) return number_divided_by_zero(call->error);
    result = a / b;
    may_be_zero = a == 0 || isinf(b);
    break;
  default:
    if (!number_has_power(a, b, floor(b) < b, call->error)) return NULL;
    result = pow(a, b);
    may_be_zero = a == 0 || isinf(a) || isinf(b);
  }
  return float_checked(call->pool, call->type, result, isinf(a) || isinf(b), may_be_zero,
                       call->error);
}

static Datum numeric_operation(const RoutineCall *call) {
  return numeric_operate(call->pool, call->args[0], (char)call->routine->variant, call->args[1],
                         call->error);
}

static Datum identity(const RoutineCall *call) {
  return call->args[0];
}

static Datum negate(const RoutineCall *call) {
  Datum number = call->args[0];
  if (number->type == RIFFLE_FLOAT) return riffle_float(call->pool, -number->number);
  if (pgtype_is_integer(call->type)) return result_integer(call, -(Wide)number->integer);
  return numeric_operate(call->pool, riffle_integer(call->pool, 0), '-', number, call->error);
}

static Datum absolute(const RoutineCall *call) {
  Datum number = call->args[0];
  bool negative = number->type == RIFFLE_FLOAT ? signbit(number->number) : numeric_sign(number) < 0;
  return negative ? negate(call) : number;
}

static Datum sign(const RoutineCall *call) {
  Datum number = call->args[0];
  if (number->type == RIFFLE_FLOAT) return riffle_float(call->pool, DATUM_ORDER(number->number, 0));
  return riffle_integer(call->pool, numeric_sign(number));
}

static Datum round_number(const RoutineCall *call) {
  static double (*const FLOAT_ROUNDINGS[])(double) = {
      [ROUND_NEAREST] = rint, [ROUND_TO_ZERO] = trunc, [ROUND_DOWN] = floor, [ROUND_UP] = ceil};
  Rounding rounding = (Rounding)call->routine->variant;
  Datum number = call->args[0];
  if (number->type == RIFFLE_FLOAT)
    return riffle_float(call->pool, FLOAT_ROUNDINGS[rounding](number->number));
  return numeric_round(call->pool, number, riffle_as_integer(optional_arg(call, 1), 0), rounding,
                       call->error);
}

static Datum square_root(const RoutineCall *call) {
  Datum number = call->args[0];
  if (number->type != RIFFLE_FLOAT) return numeric_root(call->pool, number, call->error);
  if (number->number < 0)
    return pgerror_raise(call->error, "2201F", "cannot take square root of a negative number");
  return riffle_float(call->pool, sqrt(number->number));
}

/* The variant is the base, or 0 for e. */
static Datum logarithm(const RoutineCall *call) {
  int base = call->routine->variant;
  Datum number = call->args[call->count - 1];
  if (number->type != RIFFLE_FLOAT) {
    Datum implied = base ? riffle_integer(call->pool, base) : NULL;
    return numeric_logarithm(call->pool, call->count > 1 ? call->args[0] : implied, number,
                             call->error);
  }
  if (!number_has_logarithm(number->number, call->error)) return NULL;
  return riffle_float(call->pool, base ? log10(number->number) : log(number->number));
}

static Datum exponential(const RoutineCall *call) {
  if (call->type->kind == PG_NUMERIC)
    return numeric_exponential(call->pool, NULL, call->args[0], call->error);
  double number = call->args[0]->number;
  return float_checked(call->pool, call->type, exp(number), isinf(number), isinf(number),
                       call->error);
}

enum { SINE, COSINE, TANGENT, ARC_SINE, ARC_COSINE, ARC_TANGENT };

static Datum trigonometric(const RoutineCall *call) {
  static double (*const FUNCTIONS[])(double) = {sin, cos, tan, asin, acos, atan};
  double number = call->args[0]->number;
  double result = call->count == 2 ? atan2(number, call->args[1]->number)
                                   : FUNCTIONS[call->routine->variant](number);
  if (call->count == 1 && isnan(result) && !isnan(number))
    return pgerror_raise(call->error, "22003", "input is out of range");
  return riffle_float(call->pool, result);
}

static Datum convert_angle(const RoutineCall *call) {
  double angle = call->args[0]->number;
  double result = call->routine->variant == '*' ? angle * (G_PI / 180) : angle / (G_PI / 180);
  return float_checked(call->pool, call->type, result, isinf(angle), angle == 0, call->error);
}

static Datum pi(const RoutineCall *call) {
  return riffle_float(call->pool, G_PI);
}

static Datum scale(const RoutineCall *call) {
  return riffle_integer(call->pool, numeric_scale(call->args[0]));
}

static Datum trim_scale(const RoutineCall *call) {
  return numeric_trim(call->pool, call->args[0]);
}

#define UNARY(name, type, body, variant)                                                           \
  { name, type, type, body, 0, variant }
#define BINARY(name, type, body, variant)                                                          \
  { name, type " " type, type, body, 0, variant }
#define ON_INTEGERS(name, variant)                                                                 \
  BINARY(name, "int2", integer_operation, variant),                                                \
      BINARY(name, "int4", integer_operation, variant),                                            \
      BINARY(name, "int8", integer_operation, variant)
/* A real beside any other number is worked in double precision. */
#define ARITHMETIC(name, variant)                                                                  \
  ON_INTEGERS(name, variant), BINARY(name, "numeric", numeric_operation, variant),                 \
      BINARY(name, "float4", float_operation, variant),                                            \
      BINARY(name, "float8", float_operation, variant),                                            \
      {name, "float4 float8", "float8", float_operation, 0, variant}, {                            \
    name, "float8 float4", "float8", float_operation, 0, variant                                   \
  }
#define ON_FRACTIONS(name, body, variant)                                                          \
  UNARY(name, "numeric", body, variant), UNARY(name, "float8", body, variant)
#define ON_NUMBERS(name, body)                                                                     \
  UNARY(name, "int2", body, 0), UNARY(name, "int4", body, 0), UNARY(name, "int8", body, 0),        \
      UNARY(name, "float4", body, 0), ON_FRACTIONS(name, body, 0)
#define SHIFT(name, variant)                                                                       \
  {name, "int2 int4", "int2", shift, 0, variant}, {name, "int4 int4", "int4", shift, 0, variant},  \
  {                                                                                                \
    name, "int8 int4", "int8", shift, 0, variant                                                   \
  }
#define POWER(name)                                                                                \
  BINARY(name, "numeric", numeric_operation, '^'), BINARY(name, "float8", float_operation, '^')

const PgRoutine MATH_ROUTINES[] = {
    ARITHMETIC("+", '+'),
    ARITHMETIC("-", '-'),
    ARITHMETIC("*", '*'),
    ARITHMETIC("/", '/'),
    ON_INTEGERS("%", '%'),
    BINARY("%", "numeric", numeric_operation, '%'),
    ON_INTEGERS("mod", '%'),
    BINARY("mod", "numeric", numeric_operation, '%'),
    BINARY("div", "numeric", numeric_operation, 'q'),
    POWER("^"),
    POWER("power"),
    POWER("pow"),
    ON_INTEGERS("&", '&'),
    ON_INTEGERS("|", '|'),
    ON_INTEGERS("#", '#'),
    SHIFT("<<", '<'),
    SHIFT(">>", '>'),
    UNARY("~", "int2", complement, 0),
    UNARY("~", "int4", complement, 0),
    UNARY("~", "int8", complement, 0),
    BINARY("gcd", "int4", integer_operation, 'g'),
    BINARY("gcd", "int8", integer_operation, 'g'),
    BINARY("gcd", "numeric", NULL, 0),
    BINARY("lcm", "int4", integer_operation, 'l'),
    BINARY("lcm", "int8", integer_operation, 'l'),
    BINARY("lcm", "numeric", NULL, 0),
    ON_NUMBERS("+", identity),
    ON_NUMBERS("-", negate),
    ON_NUMBERS("@", absolute),
    ON_NUMBERS("abs", absolute),
    ON_FRACTIONS("sign", sign, 0),
    ON_FRACTIONS("round", round_number, ROUND_NEAREST),
    ON_FRACTIONS("trunc", round_number, ROUND_TO_ZERO),
    ON_FRACTIONS("floor", round_number, ROUND_DOWN),
    ON_FRACTIONS("ceil", round_number, ROUND_UP),
    ON_FRACTIONS("ceiling", round_number, ROUND_UP),
    {"round", "numeric int4", "numeric", round_number, 0, ROUND_NEAREST},
    {"trunc", "numeric int4", "numeric", round_number, 0, ROUND_TO_ZERO},
    ON_FRACTIONS("sqrt", square_root, 0),
    ON_FRACTIONS("exp", exponential, 0),
    ON_FRACTIONS("ln", logarithm, 0),
    ON_FRACTIONS("log", logarithm, 10),
    ON_FRACTIONS("log10", logarithm, 10),
    BINARY("log", "numeric", logarithm, 0),
    UNARY("sin", "float8", trigonometric, SINE),
    UNARY("cos", "float8", trigonometric, COSINE),
    UNARY("tan", "float8", trigonometric, TANGENT),
    UNARY("asin", "float8", trigonometric, ARC_SINE),
    UNARY("acos", "float8", trigonometric, ARC_COSINE),
    UNARY("atan", "float8", trigonometric, ARC_TANGENT),
    BINARY("atan2", "float8", trigonometric, ARC_TANGENT),
    UNARY("radians", "float8", convert_angle, '*'),
    UNARY("degrees", "float8", convert_angle, '/'),
    {"pi", "", "float8", pi, 0, 0},
    {"scale", "numeric", "int4", scale, 0, 0},
    UNARY("trim_scale", "numeric", trim_scale, 0),
    {0},
};

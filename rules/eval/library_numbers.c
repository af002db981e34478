/* int(), float(), vector(), and the math and latlng packages. The corners are Java's. */
#include "rules/eval/library.h"

#include <math.h>
#include <string.h>

/* Toward zero, and to the nearest integer that there is. NaN gives 0. */
static int64_t truncated(double number) {
  if (isnan(number)) return 0;
  if (number >= -(double)INT64_MIN) return INT64_MAX;
  return number <= (double)INT64_MIN ? INT64_MIN : (int64_t)number;
}

static const RuleValue *int_of_number(const Invocation *call) {
  const RuleValue *number = call->operands[0];
  return number->type == RULE_INT ? number : rule_int(call->arena, truncated(number->number));
}

/* The digits may be those of any script. */
static const RuleValue *int_of_string(const Invocation *call) {
  const char *at = call->operands[0]->text;
  const char *end = at + call->operands[0]->length;
  int sign = *at == '-' ? -1 : 1;
  at += *at == '-' || *at == '+';
  bool valid = at < end;
  int64_t integer = 0;
  for (; valid && at < end; at = g_utf8_next_char(at)) {
    int digit = g_unichar_digit_value(g_utf8_get_char(at));
    valid = digit >= 0 && !__builtin_mul_overflow(integer, 10, &integer) &&
            !__builtin_add_overflow(integer, sign * digit, &integer);
  }
  if (valid) return rule_int(call->arena, integer);
  return rule_error(call->arena, "the string is not an integer");
}

static const RuleValue *float_of_number(const Invocation *call) {
  return rule_float(call->arena, rule_as_float(call->operands[0]));
}

static const RuleValue *float_of_string(const Invocation *call) {
  const RuleValue *trimmed = library_trim(call->arena, call->operands[0]);
  const char *digits = trimmed->text + (*trimmed->text == '-' || *trimmed->text == '+');
  char *end = NULL;
  double number = g_ascii_strtod(trimmed->text, &end);
  bool valid = end > trimmed->text;
  if (g_ascii_isalpha(*digits)) {
    valid = strcmp(digits, "NaN") == 0 || strcmp(digits, "Infinity") == 0;
  } else {
    if (strpbrk(digits, "xX") && !strpbrk(digits, "pP")) valid = false;
    if (*end && strchr("fFdD", *end)) end++;
  }
  if (valid && end == trimmed->text + trimmed->length) return rule_float(call->arena, number);
  return rule_error(call->arena, "the string is not a float");
}

static const RuleValue *absolute(const Invocation *call) {
  const RuleValue *number = call->operands[0];
  if (number->type == RULE_FLOAT) return rule_float(call->arena, fabs(number->number));
  return number->integer == INT64_MIN ? number : rule_int(call->arena, ABS(number->integer));
}

enum { CEIL, FLOOR, SQRT };

static const RuleValue *of_float(const Invocation *call) {
  static double (*const FUNCTIONS[])(double) = {ceil, floor, sqrt};
  return rule_float(call->arena, FUNCTIONS[call->variant](rule_as_float(call->operands[0])));
}

static const RuleValue *round_half_up(const Invocation *call) {
  double number = rule_as_float(call->operands[0]);
  double below = floor(number);
  return rule_int(call->arena, truncated(number - below >= 0.5 ? below + 1 : below));
}

static const RuleValue *power(const Invocation *call) {
  double base = rule_as_float(call->operands[0]);
  double exponent = rule_as_float(call->operands[1]);
  bool undefined = fabs(base) == 1 && !isfinite(exponent);
  return rule_float(call->arena, undefined ? NAN : pow(base, exponent));
}

static const RuleValue *is_nan(const Invocation *call) {
  return rule_bool(isnan(rule_as_float(call->operands[0])));
}

static const RuleValue *is_infinity(const Invocation *call) {
  return rule_bool(isinf(rule_as_float(call->operands[0])));
}

static const RuleValue *vector(const Invocation *call) {
  const RuleValue *list = call->operands[0];
  for (size_t i = 0; i < list->length; i++) {
    if (list->items[i]->type != RULE_FLOAT)
      return rule_error(call->arena, "a vector holds only floats");
  }
  return rule_items(call->arena, RULE_VECTOR, list->items, list->length);
}

static const RuleValue *latlng(const Invocation *call) {
  double latitude = rule_as_float(call->operands[0]);
  double longitude = rule_as_float(call->operands[1]);
  if (fabs(latitude) <= 90 && fabs(longitude) <= 180)
    return rule_latlng(call->arena, latitude, longitude);
  return rule_error(call->arena, "the latitude or the longitude is out of range");
}

static const RuleValue *coordinate(const Invocation *call) {
  return rule_float(call->arena, call->operands[0]->point[call->variant]);
}

static double radians(double degrees) {
  return degrees * (G_PI / 180);
}

static double haversine(double from, double to) {
  return pow(sin((radians(to) - radians(from)) / 2), 2);
}

static const RuleValue *distance(const Invocation *call) {
  const double *a = call->operands[0]->point;
  const double *b = call->operands[1]->point;
  double h =
      haversine(a[0], b[0]) + haversine(a[1], b[1]) * cos(radians(a[0])) * cos(radians(b[0]));
  return rule_float(call->arena, 2 * asin(sqrt(fmin(h, 1))) * EARTH_RADIUS_METRES);
}

const Builtin LIBRARY_NUMBERS[] = {
    {"int", "n", int_of_number, 0},
    {"int", "s", int_of_string, 0},
    {"float", "n", float_of_number, 0},
    {"float", "s", float_of_string, 0},
    {"math.abs", "n", absolute, 0},
    {"math.ceil", "n", of_float, CEIL},
    {"math.floor", "n", of_float, FLOOR},
    {"math.sqrt", "n", of_float, SQRT},
    {"math.round", "n", round_half_up, 0},
    {"math.pow", "nn", power, 0},
    {"math.isNaN", "n", is_nan, 0},
    {"latlng.value", "nn", latlng, 0},
    {".latitude", "g", coordinate, 0},
    {".longitude", "g", coordinate, 1},
    {".distance", "gg", distance, 0},
    {"math.isInfinity", "n", is_infinity, 0},
    {"vector", "l", vector, 0},
    {0},
};

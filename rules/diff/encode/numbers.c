#include "rules/diff/encode/numbers.h"

#include "rules/eval/library.h"

#include <float.h>
#include <math.h>

/* Every integer up to this is a double. */
#define EXACT_INTEGER_MAX (INT64_C(1) << DBL_MANT_DIG)
/* Adding any everyday number to this leaves it as it is. */
#define ABSORBING_FLOAT 1e30

static Term nearest(Encoder *encoder, Term exact) {
  Logic *z = encoder->logic;
  Term rounded = APPLY(z, "nearest", SORT_REAL, exact);
  if (encoder_note(encoder, NOTE_ROUNDING, (Note){.term = rounded, .position = exact}))
    solver_prefer(encoder->solver, PRIORITY_READABLE, term_equal(z, rounded, exact));
  return rounded;
}

static Term is_nan(Encoder *encoder, const Symbol *number) {
  return number->types & TYPE(FLOAT) ? term_has_tag(encoder->logic, TAG_NAN, number->value)
                                     : term_false(encoder->logic);
}

static Term real_of_float(Encoder *encoder, const Symbol *number) {
  /* The content of minus zero is 0, as for every constructor but this one. */
  return symbol_content(encoder, number, RULE_FLOAT);
}

static Term real_of_int(Encoder *encoder, const Symbol *number) {
  Logic *z = encoder->logic;
  if (number->constant) return term_real(z, (double)number->constant->integer);
  Term integer = symbol_content(encoder, number, RULE_INT);
  Term exact = term_to_real(z, integer);
  Term rounded = nearest(encoder, exact);
  Term limit = term_real(z, (double)EXACT_INTEGER_MAX);
  encoder_imply(encoder, term_less(z, term_int(z, EXACT_INTEGER_MAX), integer),
                term_at_most(z, limit, rounded));
  encoder_imply(encoder, term_less(z, integer, term_int(z, -EXACT_INTEGER_MAX)),
                term_at_most(z, rounded, term_negate(z, limit)));
  return term_if(z, term_within(z, integer, -EXACT_INTEGER_MAX, EXACT_INTEGER_MAX), exact, rounded);
}

/* `number` as a double, given that it and `other` are not both ints. */
static Term real_beside(Encoder *encoder, const Symbol *number, const Symbol *other) {
  if (!(number->types & TYPE(FLOAT))) return real_of_int(encoder, number);
  if (!(number->types & TYPE(INT)) || !(other->types & TYPE(FLOAT)))
    return real_of_float(encoder, number);
  return term_if(encoder->logic, symbol_is(encoder, number, TYPE(INT)),
                 real_of_int(encoder, number), real_of_float(encoder, number));
}

static Term both_ints(Encoder *encoder, const Symbol *a, const Symbol *b) {
  if (!((a->types | b->types) & TYPE(FLOAT))) return term_true(encoder->logic);
  return ALL(encoder->logic, symbol_is(encoder, a, TYPE(INT)), symbol_is(encoder, b, TYPE(INT)));
}

Term terms_compare(Logic *logic, ExprKind kind, Term a, Term b) {
  switch (kind) {
  case EXPR_LESS: return term_less(logic, a, b);
  case EXPR_LESS_EQUAL: return term_at_most(logic, a, b);
  case EXPR_GREATER: return term_less(logic, b, a);
  case EXPR_GREATER_EQUAL: return term_at_most(logic, b, a);
  default: return term_equal(logic, a, b);
  }
}

bool numbers_are_plain(const Encoder *encoder, const Symbol *a, const Symbol *b) {
  const unsigned data = ORIGIN_STORED | ORIGIN_WRITTEN | ORIGIN_FILTER;
  return encoder->plain_numbers && a->origins & data && b->origins & data;
}

Term numbers_compare(Encoder *encoder, ExprKind kind, const Symbol *a, const Symbol *b) {
  Logic *z = encoder->logic;
  Term ints = both_ints(encoder, a, b);
  Term as_ints = terms_compare(z, kind, symbol_content(encoder, a, RULE_INT),
                               symbol_content(encoder, b, RULE_INT));
  if (ints == term_true(z)) return as_ints;
  Term ordered = ALL(z, term_not(z, is_nan(encoder, a)), term_not(z, is_nan(encoder, b)));
  Term left = real_beside(encoder, a, b);
  Term right = real_beside(encoder, b, a);
  if (numbers_are_plain(encoder, a, b))
    encoder_imply(encoder,
                  ALL(z, symbol_is(encoder, a, TYPES_NUMBER), symbol_is(encoder, b, TYPES_NUMBER),
                      term_not(z, ints), ordered, term_equal(z, left, right)),
                  term_equal(z, a->value, b->value));
  return term_if(z, ints, as_ints, ALL(z, ordered, terms_compare(z, kind, left, right)));
}

/* Arithmetic ---------------------------------------------------------------------------------- */

static const Symbol *checked_int(Encoder *encoder, Term integer) {
  return symbol_provided(encoder, term_within(encoder->logic, integer, INT64_MIN, INT64_MAX),
                         symbol_boxed(encoder, RULE_INT, integer));
}

Term divide_towards_zero(Logic *logic, Term dividend, Nanoseconds divisor) {
  Term magnitude = term_int(logic, divisor < 0 ? -divisor : divisor);
  Term quotient =
      term_if(logic, term_at_most(logic, term_int(logic, 0), dividend),
              term_divide(logic, dividend, magnitude),
              term_negate(logic, term_divide(logic, term_negate(logic, dividend), magnitude)));
  return divisor < 0 ? term_negate(logic, quotient) : quotient;
}

/* Whether the solver's arithmetic, which is linear, can express the operation. */
static bool is_linear(OpaqueCall call) {
  const RuleValue *right = call.operands[1]->constant;
  const RuleValue *factor = right ? right : call.operands[0]->constant;
  switch (call.expr->kind) {
  case EXPR_ADD:
  case EXPR_SUBTRACT: return true;
  case EXPR_MULTIPLY: return factor && (factor->type == RULE_INT || isfinite(factor->number));
  default:
    if (right && right->type == RULE_FLOAT) return isfinite(right->number) && right->number != 0;
    return right && right->integer != 0 && right->integer != -1;
  }
}

static Term exact_result(Logic *z, ExprKind kind, Term a, Term b) {
  switch (kind) {
  case EXPR_ADD: return term_id(z, a) < term_id(z, b) ? term_add(z, a, b) : term_add(z, b, a);
  case EXPR_SUBTRACT: return term_subtract(z, a, b);
  case EXPR_MULTIPLY: return term_multiply(z, a, b);
  default: return term_divide(z, a, b);
  }
}

static const Symbol *calculate_ints(Encoder *encoder, OpaqueCall call) {
  Logic *z = encoder->logic;
  ExprKind kind = call.expr->kind;
  Term a = symbol_content(encoder, call.operands[0], RULE_INT);
  Term b = symbol_content(encoder, call.operands[1], RULE_INT);
  if (kind != EXPR_DIVIDE && kind != EXPR_REMAINDER)
    return checked_int(encoder, exact_result(z, kind, a, b));
  Term quotient = divide_towards_zero(z, a, call.operands[1]->constant->integer);
  return symbol_boxed(encoder, RULE_INT,
                      kind == EXPR_DIVIDE ? quotient
                                          : term_subtract(z, a, term_multiply(z, quotient, b)));
}

static Term is_finite(Logic *z, Term real) {
  return ALL(z, term_less(z, term_real(z, -INFINITY), real),
             term_less(z, real, term_real(z, INFINITY)));
}

static Term both_numbers(Encoder *encoder, OpaqueCall call) {
  return ALL(encoder->logic, symbol_is(encoder, call.operands[0], TYPES_NUMBER),
             symbol_is(encoder, call.operands[1], TYPES_NUMBER));
}

/* What rounding keeps of a sum of two doubles: its sign, and its side of the first. */
static Term describes_sum(Logic *z, Term x, Term y, Term sum) {
  Term zero = term_real(z, 0);
  Term exact = term_add(z, x, y);
  return ALL(z, term_equal(z, term_less(z, exact, zero), term_less(z, sum, zero)),
             term_equal(z, term_less(z, zero, exact), term_less(z, zero, sum)),
             term_implies(z, term_at_most(z, zero, y), term_at_most(z, x, sum)),
             term_implies(z, term_at_most(z, y, zero), term_at_most(z, sum, x)));
}

static const Symbol *calculate_floats(Encoder *encoder, OpaqueCall call) {
  Logic *z = encoder->logic;
  ExprKind kind = call.expr->kind;
  const Symbol *a = call.operands[0];
  const Symbol *b = call.operands[1];
  Term floats = ALL(z, both_numbers(encoder, call), term_not(z, both_ints(encoder, a, b)));
  call.applies = floats;
  const Symbol *result = opaque_result(encoder, call, TYPE(FLOAT));
  Term any_nan = ANY(z, is_nan(encoder, a), is_nan(encoder, b));
  encoder_imply(encoder, ALL(z, floats, any_nan), is_nan(encoder, result));
  if (kind == EXPR_REMAINDER) return result;
  Term x = real_beside(encoder, a, b);
  Term y = real_beside(encoder, b, a);
  Term ordered = ALL(z, floats, term_not(z, any_nan));
  Term real = real_of_float(encoder, result);
  Term no_nan = term_not(z, is_nan(encoder, result));
  Term finite = ALL(z, is_finite(z, x), is_finite(z, y));
  encoder_imply(encoder, ALL(z, ordered, finite),
                ALL(z, no_nan, term_equal(z, real, nearest(encoder, exact_result(z, kind, x, y)))));
  if (kind != EXPR_ADD && kind != EXPR_SUBTRACT) return result;
  if (kind == EXPR_SUBTRACT) y = term_negate(z, y);
  encoder_imply(encoder, ALL(z, ordered, finite), describes_sum(z, x, y, real));
  encoder_imply(encoder, ALL(z, ordered, term_not(z, finite)),
                term_if(z, term_equal(z, x, term_negate(z, y)), is_nan(encoder, result),
                        ALL(z, no_nan, term_equal(z, real, term_if(z, is_finite(z, x), y, x)))));
  return result;
}

/* A product that is above or below zero has factors whose signs make it so. */
static void describe_signs(Encoder *encoder, OpaqueCall call, const Symbol *product) {
  Logic *z = encoder->logic;
  const Symbol *zero = symbol_int(encoder, 0);
  const Symbol *numbers[] = {call.operands[0], call.operands[1], product};
  Term above[3];
  Term below[3];
  for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
    above[i] = numbers_compare(encoder, EXPR_GREATER, numbers[i], zero);
    below[i] = numbers_compare(encoder, EXPR_LESS, numbers[i], zero);
  }
  Term known = ALL(z, both_numbers(encoder, call), term_not(z, product->failed));
  encoder_imply(encoder, ALL(z, known, above[2]),
                ANY(z, ALL(z, above[0], above[1]), ALL(z, below[0], below[1])));
  encoder_imply(encoder, ALL(z, known, below[2]),
                ANY(z, ALL(z, above[0], below[1]), ALL(z, below[0], above[1])));
}

/* An int product is no smaller than its factors, and is zero only if one of them is. */
static void describe_product(Encoder *encoder, OpaqueCall call, const Symbol *product, Term ints) {
  Logic *z = encoder->logic;
  Term a = symbol_content(encoder, call.operands[0], RULE_INT);
  Term b = symbol_content(encoder, call.operands[1], RULE_INT);
  Term result = symbol_content(encoder, product, RULE_INT);
  Term zero = term_int(z, 0);
  Term known = ALL(z, ints, term_not(z, product->failed));
  encoder_imply(encoder, ALL(z, known, term_less(z, zero, a), term_less(z, zero, b)),
                ALL(z, term_at_most(z, a, result), term_at_most(z, b, result)));
  encoder_imply(encoder, known,
                term_equal(z, term_equal(z, result, zero),
                           ANY(z, term_equal(z, a, zero), term_equal(z, b, zero))));
}

const Symbol *numbers_calculate(Encoder *encoder, OpaqueCall call) {
  Logic *z = encoder->logic;
  Term ints = both_ints(encoder, call.operands[0], call.operands[1]);
  if (is_linear(call))
    return symbol_choose(encoder, ints,
                         ints == term_false(z) ? NULL : calculate_ints(encoder, call),
                         ints == term_true(z) ? NULL : calculate_floats(encoder, call));
  const Symbol *result = opaque_attempt(encoder, call, TYPES_NUMBER);
  Term numbers = both_numbers(encoder, call);
  encoder_imply(encoder, numbers, term_equal(z, ints, symbol_is(encoder, result, TYPE(INT))));
  encoder_imply(encoder, ALL(z, numbers, result->failed), ints);
  if (call.expr->kind != EXPR_MULTIPLY) return result;
  describe_signs(encoder, call, result);
  describe_product(encoder, call, result, ALL(z, numbers, ints));
  return result;
}

const Symbol *number_negate(Encoder *encoder, OpaqueCall call) {
  const Symbol *number = call.operands[0];
  Logic *z = encoder->logic;
  Term real = real_of_float(encoder, number);
  Term negated =
      term_if(z, term_equal(z, number->value, term_box(z, RULE_FLOAT, term_real(z, 0))),
              term_box(z, TAG_MINUS_ZERO, NULL), term_box(z, RULE_FLOAT, term_negate(z, real)));
  negated = term_if(z, is_nan(encoder, number), number->value, negated);
  return symbol_choose(
      encoder, symbol_is(encoder, number, TYPE(INT)),
      checked_int(encoder, term_negate(z, symbol_content(encoder, number, RULE_INT))),
      symbol_opaque(encoder, negated, TYPE(FLOAT), 0));
}

const Symbol *number_magnitude(Encoder *encoder, OpaqueCall call) {
  const Symbol *number = call.operands[0];
  Logic *z = encoder->logic;

  Term negative = ANY(z, term_has_tag(z, TAG_MINUS_ZERO, number->value),
                      numbers_compare(encoder, EXPR_LESS, number, symbol_int(encoder, 0)));
  /* The smallest int is its own magnitude. */
  negative = ALL(z, negative,
                 term_not(z, term_equal(z, number->value, symbol_int(encoder, INT64_MIN)->value)));
  return symbol_choose(encoder, negative, number_negate(encoder, call), number);
}

const Symbol *number_is_nan(Encoder *encoder, OpaqueCall call) {
  return symbol_bool(encoder, is_nan(encoder, call.operands[0]));
}

const Symbol *number_is_infinity(Encoder *encoder, OpaqueCall call) {
  Logic *z = encoder->logic;
  return symbol_bool(encoder, term_not(z, is_finite(z, real_of_float(encoder, call.operands[0]))));
}

const Symbol *number_to_float(Encoder *encoder, OpaqueCall call) {
  return symbol_boxed(encoder, RULE_FLOAT, real_of_int(encoder, call.operands[0]));
}

const Symbol *number_to_whole(Encoder *encoder, OpaqueCall call) {
  Logic *z = encoder->logic;
  const Symbol *number = call.operands[0];
  Wholeness wholeness = (Wholeness)call.variant;
  bool gives_int = wholeness == WHOLE_NEAREST || wholeness == WHOLE_TOWARDS_ZERO;
  const Symbol *result = opaque_result(encoder, call, gives_int ? TYPE(INT) : TYPE(FLOAT));
  Term real = real_beside(encoder, number, number);
  Term below =
      term_floor(z, wholeness == WHOLE_NEAREST ? term_add(z, real, term_real(z, 0.5)) : real);
  Term above = term_negate(z, term_floor(z, term_negate(z, real)));
  Term upwards = wholeness == WHOLE_TOWARDS_ZERO ? term_less(z, real, term_real(z, 0))
                                                 : term_bool(z, wholeness == WHOLE_ABOVE);
  Term whole = term_if(z, upwards, above, below);
  Term limit = term_real(z, (double)EXACT_INTEGER_MAX);
  encoder_imply(
      encoder,
      ALL(z, symbol_is(encoder, number, TYPES_NUMBER), term_not(z, is_nan(encoder, number)),
          term_less(z, term_negate(z, limit), real), term_less(z, real, limit)),
      gives_int ? term_equal(z, symbol_content(encoder, result, RULE_INT), whole)
                : ALL(z, term_not(z, is_nan(encoder, result)),
                      term_equal(z, real_of_float(encoder, result), term_to_real(z, whole))));
  return result;
}

const Symbol *number_coordinate(Encoder *encoder, OpaqueCall call) {
  Logic *z = encoder->logic;
  const Symbol *result = opaque_result(encoder, call, TYPE(FLOAT));
  Term degrees = APPLY(z, call.expr->name, SORT_REAL, call.operands[0]->value);
  Term limit = term_real(z, call.variant);
  solver_assume(encoder->solver, ALL(z, term_not(z, is_nan(encoder, result)),
                                     term_equal(z, real_of_float(encoder, result), degrees),
                                     term_at_most(z, term_negate(z, limit), degrees),
                                     term_at_most(z, degrees, limit)));
  return result;
}

const Symbol *number_distance(Encoder *encoder, OpaqueCall call) {
  Logic *z = encoder->logic;
  const Symbol *result = opaque_result(encoder, call, TYPE(FLOAT));
  Term metres = real_of_float(encoder, result);
  solver_assume(encoder->solver,
                ALL(z, term_not(z, is_nan(encoder, result)),
                    term_at_most(z, term_real(z, 0), metres),
                    term_at_most(z, metres, term_real(z, ceil(G_PI * EARTH_RADIUS_METRES)))));
  return result;
}

/* Rounding ------------------------------------------------------------------------------------ */

/* Rounding keeps order: `other` is what `exact` rounds to, or a double that stands for itself. */
static Term keeps_order(Logic *z, const Note *rounding, Term exact, Term other) {
  return ALL(z,
             term_implies(z, term_at_most(z, rounding->position, exact),
                          term_at_most(z, rounding->term, other)),
             term_implies(z, term_at_most(z, exact, rounding->position),
                          term_at_most(z, other, rounding->term)));
}

static void assume_if_broken(Encoder *encoder, Term fact) {
  if (!solver_holds(encoder->solver, fact)) solver_assume(encoder->solver, fact);
}

static void state_error_bound(Encoder *encoder, const Note *rounding) {
  Logic *z = encoder->logic;
  Term exact = rounding->position;
  Term magnitude = term_if(z, term_less(z, exact, term_real(z, 0)), term_negate(z, exact), exact);
  Term bound = term_add(z, term_multiply(z, term_real(z, DBL_EPSILON / 2), magnitude),
                        term_real(z, DBL_TRUE_MIN));
  encoder_imply(encoder, term_at_most(z, magnitude, term_real(z, DBL_MAX)),
                ALL(z, term_at_most(z, rounding->term, term_add(z, exact, bound)),
                    term_at_most(z, term_subtract(z, exact, bound), rounding->term)));
  /* Of the inexact results, those of a huge number are the easiest to foresee. */
  solver_prefer(encoder->solver, PRIORITY_GUESS,
                ANY(z, term_equal(z, rounding->term, exact),
                    term_equal(z, rounding->term, term_real(z, ABSORBING_FLOAT))));
}

/* All the reals between the midpoints around `number` round to it. */
static void state_neighbourhood(Encoder *encoder, const Note *rounding, double number) {
  Logic *z = encoder->logic;
  Term here = term_real(z, number);
  Term twice = term_add(z, rounding->position, rounding->position);
  Term below = term_add(z, here, term_real(z, nextafter(number, -INFINITY)));
  Term above = term_add(z, here, term_real(z, nextafter(number, INFINITY)));
  encoder_imply(encoder, term_less(z, below, twice), term_at_most(z, here, rounding->term));
  encoder_imply(encoder, term_less(z, twice, above), term_at_most(z, rounding->term, here));
}

/* Facts about single doubles seldom lead to one that rounds as wanted, but these often do. */
static void try_odd_float(Encoder *encoder, unsigned turn) {
  static const double FLOATS[] = {1e-20, 0.1, ABSORBING_FLOAT, -0.7, (double)EXACT_INTEGER_MAX};
  g_autoptr(GPtrArray) numbers = g_ptr_array_new();
  const Note *input = NULL;
  EACH_NOTE(input, encoder, NOTE_INPUT) {
    if (TYPES_NUMBER & 1U << symbol_model_type(encoder, input->a))
      g_ptr_array_add(numbers, input->a->value);
  }
  if (!numbers->len) return;
  const RuleValue *number =
      rule_float(encoder->arena, FLOATS[turn / numbers->len % G_N_ELEMENTS(FLOATS)]);
  solver_prefer(encoder->solver, PRIORITY_GUESS,
                term_equal(encoder->logic, numbers->pdata[turn % numbers->len],
                           symbol_constant(encoder, number)->value));
}

void numbers_refine(Encoder *encoder, unsigned round) {
  enum { FIRST_ODD_ROUND = 8, ROUNDS_FOR_A_FLOAT = 5 };
  if (encoder->notes[NOTE_ROUNDING]->len && round >= FIRST_ODD_ROUND)
    try_odd_float(encoder, (round - FIRST_ODD_ROUND) / ROUNDS_FOR_A_FLOAT);
  Logic *z = encoder->logic;
  const Note *rounding = NULL;
  const Note *other = NULL;
  EACH_NOTE(rounding, encoder, NOTE_ROUNDING) {
    Term exact = solver_value(encoder->solver, rounding->position);
    Term claimed = solver_value(encoder->solver, rounding->term);
    double rounded = numeral_to_double(z, exact);
    if (claimed == term_real(z, rounded)) continue;
    solver_assume(encoder->solver, keeps_order(z, rounding, exact, term_real(z, rounded)));
    state_neighbourhood(encoder, rounding, rounded);
    state_neighbourhood(encoder, rounding, numeral_to_double(z, claimed));
    state_error_bound(encoder, rounding);
    EACH_NOTE(other, encoder, NOTE_ROUNDING)
    assume_if_broken(encoder, keeps_order(z, rounding, other->position, other->term));
    EACH_NOTE(other, encoder, NOTE_INPUT) {
      Term real = symbol_content(encoder, other->a, RULE_FLOAT);
      assume_if_broken(encoder, term_implies(z, term_has_tag(z, RULE_FLOAT, other->a->value),
                                             keeps_order(z, rounding, real, real)));
    }
  }
}

#include "rules/diff/encode/times.h"

#include "rules/diff/encode/numbers.h"
#include "sim/base/timestamp.h"

#define MILLISECOND (RULE_SECOND / 1000)
#define MINUTE (60 * RULE_SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)
/* Ten thousand years, and all of one more second but its end. */
#define LONGEST_DURATION ((Nanoseconds)INT64_C(315576000001) * RULE_SECOND - 1)

Term time_is_in_range(Logic *logic, RuleType type, Term nanos) {
  const Nanoseconds scale = RULE_SECOND / RIFFLE_SECOND;
  if (type == RULE_DURATION) return term_within(logic, nanos, -LONGEST_DURATION, LONGEST_DURATION);
  return term_within(logic, nanos, TIMESTAMP_MIN * scale, (TIMESTAMP_MAX + 1) * scale - 1);
}

static const Symbol *checked(Encoder *encoder, RuleType type, Term nanos) {
  return symbol_provided(encoder, time_is_in_range(encoder->logic, type, nanos),
                         symbol_boxed(encoder, type, nanos));
}

const Symbol *times_calculate(Encoder *encoder, Call call) {
  RuleType left = (RuleType)(call.variant / RULE_ERROR);
  RuleType right = (RuleType)(call.variant % RULE_ERROR);
  Term result = (call.expr->kind == EXPR_ADD ? term_add : term_subtract)(
      encoder->logic, symbol_content(encoder, call.operands[0], left),
      symbol_content(encoder, call.operands[1], right));
  return checked(encoder, left == right ? RULE_DURATION : RULE_TIMESTAMP, result);
}

static Term over(Logic *z, Term integer, int64_t divisor) {
  return term_divide(z, integer, term_int(z, divisor));
}

static Term times(Logic *z, Term integer, int64_t factor) {
  return term_multiply(z, term_int(z, factor), integer);
}

static Term plus(Logic *z, Term integer, int64_t addend) {
  return term_add(z, integer, term_int(z, addend));
}

static Term modulo(Logic *z, Term integer, int64_t divisor) {
  return term_subtract(z, integer, times(z, over(z, integer, divisor), divisor));
}

/* Counting years from 1 March puts the leap day last, and makes months follow a line. */
static Term calendar_field(Logic *z, Term days, TimeField field) {
  enum { DAYS_BEFORE_1970 = 719468, DAYS_IN_400_YEARS = 146097, DAYS_IN_4_YEARS = 1461 };
  enum { DAYS_IN_5_MONTHS = 153, MONTHS_FROM_MARCH = 10 };
  Term quarters = plus(z, times(z, plus(z, days, DAYS_BEFORE_1970), 4), 3);
  Term century = over(z, quarters, DAYS_IN_400_YEARS);
  quarters = plus(z, times(z, over(z, modulo(z, quarters, DAYS_IN_400_YEARS), 4), 4), 3);
  Term year = term_add(z, times(z, century, 100), over(z, quarters, DAYS_IN_4_YEARS));
  Term fifths = plus(z, times(z, over(z, modulo(z, quarters, DAYS_IN_4_YEARS), 4), 5), 2);
  Term month = over(z, fifths, DAYS_IN_5_MONTHS);
  Term before_new_year = term_less(z, month, term_int(z, MONTHS_FROM_MARCH));
  if (field == TIME_YEAR) return term_if(z, before_new_year, year, plus(z, year, 1));
  if (field == TIME_MONTH)
    return term_if(z, before_new_year, plus(z, month, 3), plus(z, month, -9));
  return plus(z, over(z, modulo(z, fifths, DAYS_IN_5_MONTHS), 5), 1);
}

static Term integer_field(Logic *z, Term nanos, TimeField field) {
  switch (field) {
  /* 1970 began on a Thursday. */
  case TIME_DAY_OF_WEEK: return plus(z, modulo(z, plus(z, over(z, nanos, DAY), 3), 7), 1);
  case TIME_HOURS: return over(z, modulo(z, nanos, DAY), HOUR);
  case TIME_MINUTES: return over(z, modulo(z, nanos, HOUR), MINUTE);
  case TIME_SECONDS: return over(z, modulo(z, nanos, MINUTE), RULE_SECOND);
  case TIME_NANOS: return modulo(z, nanos, RULE_SECOND);
  case TIME_MILLIS: return over(z, nanos, MILLISECOND);
  default: return calendar_field(z, over(z, nanos, DAY), field);
  }
}

const Symbol *timestamp_field(Encoder *encoder, Call call) {
  Logic *z = encoder->logic;
  Term nanos = symbol_content(encoder, call.operands[0], RULE_TIMESTAMP);
  if (call.variant == TIME_DATE)
    return symbol_boxed(encoder, RULE_TIMESTAMP, times(z, over(z, nanos, DAY), DAY));
  if (call.variant == TIME_OF_DAY)
    return symbol_boxed(encoder, RULE_DURATION, modulo(z, nanos, DAY));
  return symbol_boxed(encoder, RULE_INT, integer_field(z, nanos, (TimeField)call.variant));
}

const Symbol *duration_field(Encoder *encoder, Call call) {
  Logic *z = encoder->logic;
  Term nanos = symbol_content(encoder, call.operands[0], RULE_DURATION);
  Term seconds = divide_towards_zero(z, nanos, RULE_SECOND);
  return symbol_boxed(encoder, RULE_INT,
                      call.variant == TIME_SECONDS
                          ? seconds
                          : term_subtract(z, nanos, times(z, seconds, RULE_SECOND)));
}

const Symbol *timestamp_from_millis(Encoder *encoder, Call call) {
  Term millis = symbol_content(encoder, call.operands[0], RULE_INT);
  return checked(encoder, RULE_TIMESTAMP, times(encoder->logic, millis, MILLISECOND));
}

const Symbol *duration_from_units(Encoder *encoder, Call call) {
  const RuleValue *name = call.operands[1]->constant;
  if (!name) return opaque_attempt(encoder, call, TYPE(DURATION));
  const RuleValue *unit =
      EVALUATE(encoder, EXPR_BUILTIN, call.expr->name, rule_int(encoder->arena, 1), name);
  if (unit->type == RULE_ERROR) return symbol_error(encoder);
  Term count = symbol_content(encoder, call.operands[0], RULE_INT);
  return checked(encoder, RULE_DURATION, times(encoder->logic, count, (int64_t)rule_nanos(unit)));
}

const Symbol *duration_negate(Encoder *encoder, Call call) {
  Term nanos = symbol_content(encoder, call.operands[0], RULE_DURATION);
  return symbol_boxed(encoder, RULE_DURATION, term_negate(encoder->logic, nanos));
}

const Symbol *duration_magnitude(Encoder *encoder, Call call) {
  Logic *z = encoder->logic;
  Term nanos = symbol_content(encoder, call.operands[0], RULE_DURATION);
  return symbol_choose(encoder, term_less(z, nanos, term_int(z, 0)), duration_negate(encoder, call),
                       call.operands[0]);
}

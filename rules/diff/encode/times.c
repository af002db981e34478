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

const Symbol *times_calculate(Encoder *encoder, OpaqueCall call) {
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

/* The calendar -------------------------------------------------------------------------------- */

enum { MONTHS = 12, LAST_YEAR = 9999 };

typedef struct Date {
  Term year, month, day;
} Date;

/* Days count from the start of 1970. */
static Term days_before(Logic *z, Term year) {
  enum { DAYS_BEFORE_1970 = 719162 };
  Term past = plus(z, year, -1);
  Term leap_days =
      term_add(z, term_subtract(z, over(z, past, 4), over(z, past, 100)), over(z, past, 400));
  return term_add(z, plus(z, times(z, past, 365), -DAYS_BEFORE_1970), leap_days);
}

/* Z3 can search for ever among those divisions, so at first it is told only what follows. */
static Term first_day(Logic *z, Term year) {
  return APPLY(z, "first day", SORT_INT, year);
}

static Term leap_day(Logic *z, Term year) {
  return term_if(z, APPLY(z, "leap", SORT_BOOL, year), term_int(z, 1), term_int(z, 0));
}

static Term end_day(Logic *z, Term year) {
  return term_add(z, plus(z, first_day(z, year), 365), leap_day(z, year));
}

static Term year_is_like(Logic *z, Term year, Term number) {
  return ALL(z, term_equal(z, first_day(z, year), days_before(z, number)),
             term_equal(z, end_day(z, year), days_before(z, plus(z, number, 1))));
}

static void introduce_year(Encoder *encoder, Term year) {
  enum { MAX_ORDERED_YEARS = 8 };
  Logic *z = encoder->logic;
  size_t count = encoder->notes[NOTE_YEAR]->len;
  if (!encoder_note(encoder, NOTE_YEAR, (Note){.term = year})) return;
  for (size_t i = 0; i < 2 * MIN(count, MAX_ORDERED_YEARS); i++) {
    Term pair[] = {year, encoder_note_at(encoder, NOTE_YEAR, i / 2)->term};
    Term a = pair[i % 2];
    Term b = pair[!(i % 2)];
    Term between = plus(z, term_subtract(z, b, a), -1);
    Term days = term_subtract(z, first_day(z, b), end_day(z, a));
    encoder_imply(encoder, term_less(z, a, b),
                  ALL(z, term_at_most(z, times(z, between, 365), days),
                      term_at_most(z, days, times(z, between, 366))));
  }
}

/* Month 13 starts the next year. */
static Term first_day_of_month(Logic *z, Term year, Term month) {
  static const int OFFSETS[MONTHS] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334};
  Term offset = term_int(z, 365);
  for (int i = 0; i < MONTHS; i++)
    offset = term_if(z, term_equal(z, month, term_int(z, i + 1)), term_int(z, OFFSETS[i]), offset);
  return term_add(
      z, term_add(z, first_day(z, year), offset),
      term_if(z, term_less(z, term_int(z, 2), month), leap_day(z, year), term_int(z, 0)));
}

static Term day_of(Logic *z, Date date) {
  return term_add(z, first_day_of_month(z, date.year, date.month), plus(z, date.day, -1));
}

static Term is_valid(Logic *z, Date date) {
  return ALL(
      z, term_within(z, date.month, 1, MONTHS), term_less(z, term_int(z, 0), date.day),
      term_less(z, day_of(z, date), first_day_of_month(z, date.year, plus(z, date.month, 1))));
}

/* A date is an unknown that gives the day back: Z3 does far worse dividing to get there. */
static Term calendar_field(Encoder *encoder, Term today, TimeField field) {
  Logic *z = encoder->logic;
  Date date = {APPLY(z, "year", SORT_INT, today), APPLY(z, "month", SORT_INT, today),
               APPLY(z, "day", SORT_INT, today)};
  introduce_year(encoder, date.year);
  Term new_year = first_day(z, date.year);
  solver_assume(encoder->solver, ALL(z, term_at_most(z, new_year, today),
                                     term_less(z, today, end_day(z, date.year))));
  if (field == TIME_YEAR) return date.year;
  if (field == TIME_DAY_OF_YEAR) return plus(z, term_subtract(z, today, new_year), 1);
  solver_assume(encoder->solver, ALL(z, is_valid(z, date), term_equal(z, today, day_of(z, date))));
  return field == TIME_MONTH ? date.month : date.day;
}

const Symbol *timestamp_from_date(Encoder *encoder, OpaqueCall call) {
  Logic *z = encoder->logic;
  Date date = {symbol_content(encoder, call.operands[0], RULE_INT),
               symbol_content(encoder, call.operands[1], RULE_INT),
               symbol_content(encoder, call.operands[2], RULE_INT)};
  introduce_year(encoder, date.year);
  return symbol_provided(encoder,
                         ALL(z, term_within(z, date.year, 1, LAST_YEAR), is_valid(z, date)),
                         symbol_boxed(encoder, RULE_TIMESTAMP, times(z, day_of(z, date), DAY)));
}

/* Says where `number` lies, and so on which side of it any other year does. */
static void place_year(Encoder *encoder, Term year, Term number) {
  Logic *z = encoder->logic;
  encoder_imply(encoder, term_equal(z, year, number), year_is_like(z, year, number));
  encoder_imply(encoder, term_less(z, year, number),
                term_at_most(z, end_day(z, year), days_before(z, number)));
  encoder_imply(encoder, term_less(z, number, year),
                term_at_most(z, days_before(z, plus(z, number, 1)), first_day(z, year)));
}

void times_refine(Encoder *encoder, unsigned round) {
  enum { ROUNDS_OF_SINGLE_YEARS = 10, DAYS_IN_400_YEARS = 146097 };
  Logic *z = encoder->logic;
  Solver *solver = encoder->solver;
  const Note *note = NULL;
  EACH_NOTE(note, encoder, NOTE_YEAR) {
    Term year = note->term;
    if (solver_holds(solver, year_is_like(z, year, year))) continue;
    Term claimed = solver_value(solver, year);
    Term by_days = solver_value(
        solver,
        plus(z, over(z, times(z, plus(z, first_day(z, year), 183), 400), DAYS_IN_400_YEARS), 1970));
    place_year(encoder, year, claimed);
    place_year(encoder, year, by_days);
    solver_prefer(solver, PRIORITY_GUESS,
                  ANY(z, term_equal(z, year, claimed), term_equal(z, year, by_days)));
    if (round >= ROUNDS_OF_SINGLE_YEARS) solver_assume(solver, year_is_like(z, year, year));
  }
}

/* Fields and units ---------------------------------------------------------------------------- */

static Term integer_field(Encoder *encoder, Term nanos, TimeField field) {
  Logic *z = encoder->logic;
  switch (field) {
  /* 1970 began on a Thursday. */
  case TIME_DAY_OF_WEEK: return plus(z, modulo(z, plus(z, over(z, nanos, DAY), 3), 7), 1);
  case TIME_HOURS: return over(z, modulo(z, nanos, DAY), HOUR);
  case TIME_MINUTES: return over(z, modulo(z, nanos, HOUR), MINUTE);
  case TIME_SECONDS: return over(z, modulo(z, nanos, MINUTE), RULE_SECOND);
  case TIME_NANOS: return modulo(z, nanos, RULE_SECOND);
  case TIME_MILLIS: return over(z, nanos, MILLISECOND);
  default: return calendar_field(encoder, over(z, nanos, DAY), field);
  }
}

const Symbol *timestamp_field(Encoder *encoder, OpaqueCall call) {
  Logic *z = encoder->logic;
  Term nanos = symbol_content(encoder, call.operands[0], RULE_TIMESTAMP);
  if (call.variant == TIME_DATE)
    return symbol_boxed(encoder, RULE_TIMESTAMP, times(z, over(z, nanos, DAY), DAY));
  if (call.variant == TIME_OF_DAY)
    return symbol_boxed(encoder, RULE_DURATION, modulo(z, nanos, DAY));
  return symbol_boxed(encoder, RULE_INT, integer_field(encoder, nanos, (TimeField)call.variant));
}

const Symbol *duration_field(Encoder *encoder, OpaqueCall call) {
  Logic *z = encoder->logic;
  Term nanos = symbol_content(encoder, call.operands[0], RULE_DURATION);
  Term seconds = divide_towards_zero(z, nanos, RULE_SECOND);
  return symbol_boxed(encoder, RULE_INT,
                      call.variant == TIME_SECONDS
                          ? seconds
                          : term_subtract(z, nanos, times(z, seconds, RULE_SECOND)));
}

const Symbol *timestamp_from_millis(Encoder *encoder, OpaqueCall call) {
  Term millis = symbol_content(encoder, call.operands[0], RULE_INT);
  return checked(encoder, RULE_TIMESTAMP, times(encoder->logic, millis, MILLISECOND));
}

const Symbol *duration_from_units(Encoder *encoder, OpaqueCall call) {
  const RuleValue *name = call.operands[1]->constant;
  if (!name) return opaque_attempt(encoder, call, TYPE(DURATION));
  const RuleValue *unit =
      EVALUATE(encoder, EXPR_BUILTIN, call.expr->name, rule_int(encoder->arena, 1), name);
  if (unit->type == RULE_ERROR) return symbol_error(encoder);
  Term count = symbol_content(encoder, call.operands[0], RULE_INT);
  return checked(encoder, RULE_DURATION, times(encoder->logic, count, (int64_t)rule_nanos(unit)));
}

const Symbol *duration_from_time(Encoder *encoder, OpaqueCall call) {
  static const int64_t UNITS[] = {HOUR, MINUTE, RULE_SECOND, 1};
  Term parts[G_N_ELEMENTS(UNITS)];
  for (size_t i = 0; i < G_N_ELEMENTS(UNITS); i++)
    parts[i] = times(encoder->logic, symbol_content(encoder, call.operands[i], RULE_INT), UNITS[i]);
  return checked(encoder, RULE_DURATION, term_sum(encoder->logic, parts, G_N_ELEMENTS(parts)));
}

const Symbol *duration_negate(Encoder *encoder, OpaqueCall call) {
  Term nanos = symbol_content(encoder, call.operands[0], RULE_DURATION);
  return symbol_boxed(encoder, RULE_DURATION, term_negate(encoder->logic, nanos));
}

const Symbol *duration_magnitude(Encoder *encoder, OpaqueCall call) {
  Logic *z = encoder->logic;
  Term nanos = symbol_content(encoder, call.operands[0], RULE_DURATION);
  return symbol_choose(encoder, term_less(z, nanos, term_int(z, 0)), duration_negate(encoder, call),
                       call.operands[0]);
}

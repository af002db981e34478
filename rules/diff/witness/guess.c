#include "rules/diff/witness/guess.h"

#include "rules/diff/encode/equality.h"
#include "rules/diff/encode/operations.h"
#include "rules/eval/compare.h"
#include "rules/eval/constant.h"
#include "rules/eval/library.h"
#include "sim/base/timestamp.h"

#include <math.h>
#include <string.h>

/* No operation that takes more is opaque. */
enum { MAX_OPERANDS = 8, ROUNDS_FOR_A_FACTOR = 4 };

/* States the result for where the operands from `first` on have these values, and tries them. */
static void fix_operands(Encoder *encoder, const Note *note, const RuleValue *const *values,
                         size_t first) {
  Logic *z = encoder->logic;
  const Symbol *operands[MAX_OPERANDS] = {0};
  Term fixed = note->position;
  for (size_t i = 0; i < note->expr->count; i++) {
    operands[i] = note->operands[i];
    if (!operands[i]) continue;
    fixed = ALL(z, fixed, term_not(z, operands[i]->failed));
    if (i < first || operands[i]->constant) continue;
    operands[i] = symbol_constant(encoder, values[i]);
    Term same = are_identical(encoder, note->operands[i], operands[i]);
    solver_prefer(encoder->solver, PRIORITY_GUESS, same);
    fixed = ALL(z, fixed, same);
  }
  encoder->file = note->file;
  const Symbol *real = operate(encoder, note->expr, operands);
  encoder_imply(encoder, ALL(z, fixed, term_not(z, real->failed)),
                ALL(z, term_not(z, note->a->failed), are_identical(encoder, note->a, real)));
  if (note->a->failed != term_false(z))
    encoder_imply(encoder, ALL(z, fixed, real->failed), note->a->failed);
}

/* A point due north or south of `origin`. Each round aims a little to another side of `metres`. */
static const RuleValue *point_at(Encoder *encoder, const RuleValue *origin, double metres,
                                 unsigned round) {
  static const double NUDGES[] = {1.01, 0.99, 1.000001, 0.999999};
  double degrees =
      metres * NUDGES[round % G_N_ELEMENTS(NUDGES)] / EARTH_RADIUS_METRES * (180 / G_PI);
  double latitude = origin->point[0] + (origin->point[0] > 0 ? -degrees : degrees);
  if (fabs(latitude) <= 90) return rule_latlng(encoder->arena, latitude, origin->point[1]);
  return rule_latlng(encoder->arena, copysign(180, latitude) - latitude,
                     origin->point[1] - copysign(180, origin->point[1]));
}

/* Text from which the operation of this name gives `result`, or a time just to one side of it. */
static const RuleValue *text_that_gives(Encoder *encoder, const char *name, const RuleValue *result,
                                        unsigned round) {
  static const char *const PARSERS[] = {"int", "float", "path", NULL};
  if (g_strv_contains(PARSERS, name)) return EVALUATE(encoder, EXPR_BUILTIN, "string", result);
  if (strcmp(name, "timestamp.value") != 0 || result->type != RULE_TIMESTAMP) return NULL;
  riffle_time time = (result->seconds + (result->nanos && round % 2)) * RIFFLE_SECOND;
  return symbol_string(encoder, timestamp_format(time).text)->constant;
}

/* A first operand that may give `result`, for the operations where one is easily told. */
static const RuleValue *likely_operand(Encoder *encoder, const char *name, const RuleValue *result,
                                       const RuleValue *const *operands, unsigned round) {
  const RuleValue *operand = operands[0];
  if (strcmp(name, "math.sqrt") == 0) return EVALUATE(encoder, EXPR_MULTIPLY, NULL, result, result);
  if (result->type != RULE_STRING)
    return operand->type == RULE_STRING ? text_that_gives(encoder, name, result, round) : NULL;
  if (strcmp(name, "lower") == 0) return EVALUATE(encoder, EXPR_METHOD, "upper", result);
  if (strcmp(name, "upper") == 0) return EVALUATE(encoder, EXPR_METHOD, "lower", result);
  if (strcmp(name, "string") == 0) return EVALUATE(encoder, EXPR_BUILTIN, "int", result);
  if (strcmp(name, "replace") == 0) return round / 2 % 2 ? result : operands[1];
  if (strcmp(name, "join") == 0) return rule_items(encoder->arena, RULE_LIST, &result, 1);
  if (strcmp(name, "trim") != 0 || operand->type != RULE_STRING) return NULL;
  int width = (int)MAX(operand->length, result->length + 1);
  return symbol_string(encoder, arena_format(encoder->arena, "%-*s", width, result->text))
      ->constant;
}

/* Changes one of `values`, so that the operation may give `result`. False if there is no telling.
 */
static bool aim(Encoder *encoder, const Note *note, const RuleValue *result,
                const RuleValue **values, unsigned round) {
  const char *name = note->expr->name ? note->expr->name : "";
  if (strcmp(name, "distance") == 0) {
    size_t moved = note->operands[0]->constant != NULL;
    if (values[!moved]->type != RULE_LATLNG || result->type != RULE_FLOAT) return false;
    values[moved] = point_at(encoder, values[!moved], result->number, round);
    return true;
  }
  const RuleValue *likely = likely_operand(encoder, name, result, values, round);
  if (!likely || likely->type == RULE_ERROR) return false;
  values[0] = likely;
  return true;
}

static bool is_wrong(Reading *reading, const Note *note, const RuleValue *const *operands,
                     const RuleValue *claimed) {
  Encoder *encoder = reading->encoder;
  const RuleValue *real = rules_apply(encoder->arena, note->expr, operands);
  if (!real) return false;
  bool fails = solver_holds(encoder->solver, note->a->failed);
  if (real->type == RULE_ERROR) return !fails && note->a->failed != term_false(encoder->logic);

  return fails || !claimed || claimed->type != real->type || rule_order(claimed, real) != 0;
}

static bool guess_operation(Reading *reading, const Note *note, unsigned round) {
  Encoder *encoder = reading->encoder;
  size_t count = note->expr->count;
  if (count > MAX_OPERANDS || !solver_holds(encoder->solver, note->position)) return false;
  const RuleValue *values[MAX_OPERANDS] = {0};
  size_t unknowns = 0;
  size_t last_unknown = 0;
  for (size_t i = 0; i < count; i++) {
    const Symbol *operand = note->operands[i];
    if (!operand) continue;
    values[i] =
        solver_holds(encoder->solver, operand->failed) ? NULL : read_operand(reading, operand);
    if (!values[i]) return false;
    unknowns += !operand->constant;
    if (!operand->constant) last_unknown = i;
  }
  const RuleValue *claimed = read_operand(reading, note->a);
  if (!is_wrong(reading, note, values, claimed)) return false;
  /* With one factor, or the pattern, fixed, the rest of the operation is exact. */
  if (unknowns > 1 && values[last_unknown]->type != RULE_LATLNG) {
    fix_operands(encoder, note, values, last_unknown);
    if (rule_is_number(values[last_unknown])) {
      static const int FACTORS[] = {1, 2, 10, 3, -1, 1000};
      values[last_unknown] =
          rule_int(encoder->arena, FACTORS[round / ROUNDS_FOR_A_FACTOR % G_N_ELEMENTS(FACTORS)]);
      fix_operands(encoder, note, values, last_unknown);
      return true;
    }
    if (round % 2 == 0) return true;
  }
  /* Of two guesses in conflict the older is dropped, so the likelier comes last. */
  fix_operands(encoder, note, values, 0);
  if (claimed && values[0] && aim(encoder, note, claimed, values, round))
    fix_operands(encoder, note, values, 0);
  return true;
}

const Note *guess_operations(Reading *reading, unsigned round) {
  const Note *wrong = NULL;
  for (size_t i = 0, count = reading->encoder->notes[NOTE_OPAQUE]->len; i < count; i++) {
    const Note *note = encoder_note_at(reading->encoder, NOTE_OPAQUE, i);
    if (guess_operation(reading, note, round)) wrong = note;
  }
  return wrong;
}

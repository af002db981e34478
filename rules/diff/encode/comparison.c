#include "rules/diff/encode/comparison.h"

#include "rules/diff/encode/collections.h"
#include "rules/diff/encode/equality.h"
#include "rules/diff/encode/filters.h"
#include "rules/diff/encode/numbers.h"
#include "rules/diff/encode/strings.h"
#include "rules/eval/operators.h"

static Term both_are(Encoder *encoder, const Symbol *a, const Symbol *b, Types types) {
  return ALL(encoder->logic, symbol_is(encoder, a, types), symbol_is(encoder, b, types));
}

Term values_equal(Encoder *encoder, const Symbol *a, const Symbol *b) {
  Logic *z = encoder->logic;
  Term numbers = both_are(encoder, a, b, TYPES_NUMBER);
  if (numbers == term_true(z)) return numbers_compare(encoder, EXPR_EQUAL, a, b);
  /* Of two identical values either will do, so take the one of which more is known. */
  bool by_first =
      a->constant ||
      (!b->constant &&
       (a->types != b->types ? a->types < b->types : term_id(z, a->value) < term_id(z, b->value)));
  Term same = are_identical(encoder, a, b);
  if (same != term_false(z)) same = ALL(z, same, equals_itself(encoder, by_first ? a : b));
  if (numbers == term_false(z)) return same;
  return term_if(z, numbers, numbers_compare(encoder, EXPR_EQUAL, a, b), same);
}

static Term order_texts(Encoder *encoder, ExprKind kind, const Symbol *a, const Symbol *b,
                        Term texts) {
  Logic *z = encoder->logic;
  Term first = string_rank(encoder, a);
  Term second = string_rank(encoder, b);
  encoder_imply(encoder, ALL(z, texts, term_equal(z, first, second)),
                term_equal(z, a->value, b->value));
  return terms_compare(z, kind, first, second);
}

const Symbol *values_order(Encoder *encoder, ExprKind kind, const Symbol *a, const Symbol *b) {
  static const Types CLASSES[] = {TYPE(BYTES), TYPE(STRING), TYPE(DURATION), TYPE(TIMESTAMP),
                                  TYPES_NUMBER};
  Logic *z = encoder->logic;
  const Symbol *result = symbol_error(encoder);
  for (size_t i = 0; i < G_N_ELEMENTS(CLASSES); i++) {
    Term applies = both_are(encoder, a, b, CLASSES[i]);
    if (applies == term_false(z)) continue;
    RuleType type = (RuleType)g_bit_nth_lsf(CLASSES[i], -1);
    if (type != RULE_INT && a->types & b->types & TYPES_NUMBER)
      solver_prefer(encoder->solver, PRIORITY_READABLE, term_not(z, applies));
    Term ordered = type == RULE_INT     ? numbers_compare(encoder, kind, a, b)
                   : type <= RULE_BYTES ? order_texts(encoder, kind, a, b, applies)
                                        : terms_compare(z, kind, symbol_content(encoder, a, type),
                                                        symbol_content(encoder, b, type));
    result = symbol_choose(encoder, applies, symbol_bool(encoder, ordered), result);
  }
  return result;
}

/* With a constraint, what does not follow from the filters is an error. */
static const Symbol *guaranteed(Encoder *encoder, const Symbol *field, FilterOp op,
                                const Symbol *value) {
  return symbol_provided(encoder, filters_imply(encoder, field, op, value),
                         symbol_bool(encoder, term_true(encoder->logic)));
}

const Symbol *comparison_of(Encoder *encoder, OpaqueCall call) {
  Logic *z = encoder->logic;
  ExprKind kind = call.expr->kind;
  const Symbol *const *sides = call.operands;
  const Symbol *result = NULL;
  bool equates = kind == EXPR_EQUAL || kind == EXPR_NOT_EQUAL;
  for (int side = 0; equates && side < 2; side++) {
    if (sides[side]->origins == ORIGIN_TEXT)
      encoder_note(encoder, NOTE_COMPARED, (Note){.a = sides[side], .b = sides[!side]});
  }
  if (equates)
    result = symbol_bool(encoder, term_equal(z, term_bool(z, kind == EXPR_EQUAL),
                                             values_equal(encoder, sides[0], sides[1])));
  else
    result = values_order(encoder, kind, sides[0], sides[1]);
  for (int side = 1; side >= 0; side--) {
    if (sides[side]->types & TYPE(CONSTRAINT))
      result = symbol_choose(
          encoder, symbol_is(encoder, sides[side], TYPE(CONSTRAINT)),
          guaranteed(encoder, sides[side], COMPARISON_FILTERS[kind][side], sides[!side]), result);
  }
  return result;
}

const Symbol *constraint_holds(Encoder *encoder, OpaqueCall call) {
  return guaranteed(encoder, call.operands[1], FILTER_ARRAY_CONTAINS, call.operands[0]);
}

const Symbol *constraint_holds_any(Encoder *encoder, OpaqueCall call) {
  const Symbol *sought = SHAPED(encoder, SHAPE_SOUGHT, call.operands[0]);
  return symbol_bool(encoder, groups_overlap(encoder, call.operands[1], sought));
}

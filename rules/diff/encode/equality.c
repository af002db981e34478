#include "rules/diff/encode/equality.h"

#include "rules/diff/encode/collections.h"
#include "rules/diff/encode/numbers.h"
#include "rules/eval/compare.h"

static bool is_sorted_text(const RuleValue *list) {
  for (size_t i = 0; i < list->length; i++) {
    if (list->items[i]->type != RULE_STRING) return false;
    if (i && rule_order(list->items[i - 1], list->items[i]) >= 0) return false;
  }
  return true;
}

/* The identity of two shaped values where their parts decide it, or NULL. */
static Term identical_by_parts(Encoder *encoder, const Symbol *a, const Symbol *b) {
  Logic *z = encoder->logic;
  if (a->shape == SHAPE_CHOICE)
    return term_if(z, a->condition, are_identical(encoder, a->parts[0], b),
                   are_identical(encoder, a->parts[1], b));
  if ((a->shape >= SHAPE_SET && b->shape >= SHAPE_SET) ||
      (a->shape == SHAPE_KEYS && b->shape == SHAPE_KEYS))
    return groups_coincide(encoder, a, b);
  if (a->shape == SHAPE_KEYS && b->shape == SHAPE_LIST && b->constant)
    return is_sorted_text(b->constant) ? groups_coincide(encoder, a, b) : term_false(z);
  if (a->shape != SHAPE_LIST || b->shape != SHAPE_LIST) return NULL;
  Term same = term_bool(z, a->count == b->count);
  for (size_t i = 0; a->count == b->count && i < a->count; i++)
    same = ALL(z, same, are_identical(encoder, a->parts[i], b->parts[i]));
  return same;
}

Term are_identical(Encoder *encoder, const Symbol *a, const Symbol *b) {
  Logic *z = encoder->logic;
  if (!(a->types & b->types) || ++encoder->operations > ENCODER_MAX_OPERATIONS)
    return term_false(z);
  Term same = identical_by_parts(encoder, a, b);
  if (!same) same = identical_by_parts(encoder, b, a);
  if (same) return same;
  same = term_equal(z, a->value, b->value);
  if (a->types & b->types & TYPES_TREE)
    encoder_note(encoder, NOTE_IDENTICAL,
                 (Note){.term = same, without_shape(encoder, a), without_shape(encoder, b)});
  return same;
}

Term equals_itself(Encoder *encoder, const Symbol *symbol) {
  Logic *z = encoder->logic;
  if (symbol->constant) return term_bool(z, rule_equal(symbol->constant, symbol->constant));
  if (symbol->shape == SHAPE_CHOICE)
    return term_if(z, symbol->condition, equals_itself(encoder, symbol->parts[0]),
                   equals_itself(encoder, symbol->parts[1]));
  Term spoilt = symbol_is(encoder, symbol, TYPE(MAP_DIFF) | TYPE(PLACEHOLDER));
  if (symbol->types & TYPE(FLOAT)) spoilt = ANY(z, spoilt, term_has_tag(z, TAG_NAN, symbol->value));
  if (symbol->origins & ORIGIN_COMPUTED)
    spoilt = ANY(z, spoilt,
                 ALL(z, symbol_is(encoder, symbol, TYPE(VECTOR)),
                     APPLY(z, "has a NaN component", SORT_BOOL, symbol->value)));
  if (symbol->origins == ORIGIN_TOKEN || symbol->origins == ORIGIN_TEXT) return term_not(z, spoilt);
  Term inside = ALL(z, symbol_is(encoder, symbol, TYPES_TREE),
                    APPLY(z, "holds NaN", SORT_BOOL, symbol->value));
  if (inside != term_false(z))
    encoder_note(encoder, NOTE_SPOILT, (Note){.term = inside, .a = symbol});
  return term_not(z, ANY(z, spoilt, inside));
}

Term likeness_of(Encoder *encoder, const Symbol *symbol) {
  Logic *z = encoder->logic;
  Term likeness = symbol->value;
  const RuleType trees[] = {RULE_LIST, RULE_MAP, RULE_VECTOR};
  for (size_t i = 0; i < G_N_ELEMENTS(trees); i++) {
    Term name = APPLY(z, "likeness", SORT_NAME, symbol->value);
    likeness = term_if(z, symbol_is(encoder, symbol, 1U << trees[i]),
                       term_box(z, (Tag)trees[i], name), likeness);
  }
  if (!(symbol->types & TYPES_NUMBER)) return likeness;
  Term whole = term_to_real(z, symbol_content(encoder, symbol, RULE_INT));
  return term_if(z, symbol_is(encoder, symbol, TYPE(INT)), term_box(z, RULE_FLOAT, whole),
                 term_if(z, term_has_tag(z, TAG_MINUS_ZERO, symbol->value),
                         term_box(z, RULE_FLOAT, term_real(z, 0)), likeness));
}

Term are_alike(Encoder *encoder, const Symbol *a, const Symbol *b) {
  Logic *z = encoder->logic;
  if (!(a->types & TYPES_TWINNED) || !(b->types & TYPES_TWINNED))
    return are_identical(encoder, a, b);
  /* Most such pairs are plainly the same or plainly not, so the full definition waits. */
  Term alike = term_id(z, a->value) < term_id(z, b->value)
                   ? APPLY(z, "alike", SORT_BOOL, a->value, b->value)
                   : APPLY(z, "alike", SORT_BOOL, b->value, a->value);
  a = without_shape(encoder, a);
  b = without_shape(encoder, b);
  if (!encoder_note(encoder, NOTE_ALIKE, (Note){.term = alike, a, b})) return alike;
  Term same = term_equal(z, a->value, b->value);
  encoder_imply(encoder, same, alike);
  if (numbers_are_plain(encoder, a, b)) encoder_imply(encoder, alike, same);
  solver_prefer(encoder->solver, PRIORITY_READABLE, term_implies(z, alike, same));
  return alike;
}

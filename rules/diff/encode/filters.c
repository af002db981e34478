#include "rules/diff/encode/filters.h"

#include "rules/diff/encode/collections.h"
#include "rules/diff/encode/comparison.h"
#include "rules/eval/compare.h"
#include "rules/eval/constraint.h"

#define TYPES_ORDERED (TYPES_NUMBER | TYPE(STRING) | TYPE(BYTES) | TYPE(TIMESTAMP) | TYPE(DURATION))

static bool is_range(FilterOp op) {
  return op >= FILTER_LESS && op <= FILTER_GREATER_EQUAL;
}

Term filters_imply(Encoder *encoder, const Symbol *field, FilterOp op, const Symbol *value) {
  Logic *z = encoder->logic;
  value = without_shape(encoder, value);
  Term number = term_int(z, op);
  Term implied = APPLY(z, "implies", SORT_BOOL, field->value, number, value->value);
  encoder_note(encoder, NOTE_IMPLIED, (Note){.term = implied, field, value, .position = number});
  return implied;
}

/* The filter that some terms stand for. */
static SymbolicFilter filter_for(Encoder *encoder, const Term *terms, size_t count, Term present) {
  Logic *z = encoder->logic;
  Term op = term_apply(z, "filter", SORT_INT, terms, count);
  solver_assume(encoder->solver, term_within(z, op, FILTER_EQUAL, FILTER_ARRAY_CONTAINS));
  const Symbol *value = symbol_child(encoder, &(Symbol){.origins = ORIGIN_STORED},
                                     term_apply(z, "filter", SORT_VALUE, terms, count));
  return (SymbolicFilter){op, value, present};
}

static SymbolicFilter reason_for(Encoder *encoder, const Note *implied) {
  const Term terms[] = {implied->a->value, implied->position, implied->b->value};
  return filter_for(encoder, terms, G_N_ELEMENTS(terms), implied->term);
}

GArray *filters_on_new(Encoder *encoder, Term field) {
  Logic *z = encoder->logic;
  GArray *filters = g_array_new(false, false, sizeof(SymbolicFilter));
  SymbolicFilter filter = filter_for(encoder, &field, 1, term_has_tag(z, RULE_CONSTRAINT, field));
  g_array_append_val(filters, filter);
  const Note *implied = NULL;
  EACH_NOTE(implied, encoder, NOTE_IMPLIED) {
    Term here = ALL(z, implied->term, term_equal(z, implied->a->value, field));
    if (!solver_holds(encoder->solver, here)) continue;
    filter = reason_for(encoder, implied);
    filter.present = here;
    g_array_append_val(filters, filter);
  }
  return filters;
}

/* The next three follow fact_implies of the evaluator, case by case. */
static Term implies_of_null(Encoder *encoder, FilterOp known, const Symbol *bound,
                            FilterOp wanted) {
  Logic *z = encoder->logic;
  Term is_null = symbol_is(encoder, bound, TYPE(NULL));
  if (wanted != FILTER_NOT_EQUAL)
    return ALL(z, term_bool(z, wanted == FILTER_EQUAL && known == wanted), is_null);
  return term_if(z, is_null, term_bool(z, known != FILTER_EQUAL),
                 symbol_is(encoder, bound, is_range(known) ? TYPES_ORDERED : TYPES_ALL));
}

static Term implies_by_order(Encoder *encoder, FilterOp known, const Symbol *bound, FilterOp wanted,
                             const Symbol *value) {
  static const struct {
    Relation relation;
    ExprKind test;
  } RELATIONS[] = {{RELATION_LESS, EXPR_LESS}, {RELATION_GREATER, EXPR_GREATER}};
  Logic *z = encoder->logic;
  if (known == FILTER_ARRAY_CONTAINS || wanted == FILTER_ARRAY_CONTAINS) return term_false(z);
  unsigned possible = filter_op_relations(known);
  unsigned allowed = filter_op_relations(wanted);
  Term implies = ALL(z, term_bool(z, !(possible & ~allowed)),
                     symbol_is(encoder, bound, TYPES_ORDERED), values_equal(encoder, bound, value));
  for (size_t i = 0; i < G_N_ELEMENTS(RELATIONS); i++) {
    unsigned relation = RELATIONS[i].relation;
    if (!(possible & ~(relation | RELATION_EQUAL)) && relation & allowed)
      implies = ANY(
          z, implies,
          symbol_is_truth(encoder, values_order(encoder, RELATIONS[i].test, bound, value), true));
  }
  return implies;
}

static Term fact_implies(Encoder *encoder, FilterOp known, const Symbol *bound, FilterOp wanted,
                         const Symbol *value) {
  Logic *z = encoder->logic;
  bool unequal_from_equal = wanted == FILTER_NOT_EQUAL && known == FILTER_EQUAL;
  Term comparable =
      ALL(z, symbol_is(encoder, bound, TYPES_NUMBER), symbol_is(encoder, value, TYPES_NUMBER));
  for (Types type = 1; type < TYPES_ALL; type <<= 1U) {
    Types theirs = type == TYPE(PATH) ? type | TYPE(PLACEHOLDER) : type;
    comparable = ANY(z, comparable,
                     ALL(z, symbol_is(encoder, bound, type), symbol_is(encoder, value, theirs)));
  }
  Term equal = values_equal(encoder, bound, value);
  Term implies = unequal_from_equal ? term_not(z, equal)
                 : is_range(known) || is_range(wanted)
                     ? implies_by_order(encoder, known, bound, wanted, value)
                     : ALL(z, term_bool(z, known == wanted), equal);
  if (is_range(known) && wanted <= FILTER_NOT_EQUAL) {
    Term accident =
        ALL(z, symbol_is(encoder, bound, TYPE(NULL)), symbol_is(encoder, value, TYPE(BOOL)));
    comparable = ANY(z, comparable, accident);
    implies = ANY(z, implies, accident);
  }
  Term float_for_int =
      ALL(z, symbol_is(encoder, bound, TYPE(FLOAT)), symbol_is(encoder, value, TYPE(INT)));
  return term_if(
      z, symbol_is(encoder, value, TYPE(NULL)), implies_of_null(encoder, known, bound, wanted),
      term_if(z, float_for_int, term_bool(z, unequal_from_equal), ALL(z, comparable, implies)));
}

static Term filter_implies(Encoder *encoder, SymbolicFilter filter, const Note *question) {
  Logic *z = encoder->logic;
  FilterOp wanted = (FilterOp)numeral_to_integer(z, question->position);
  Term implies = term_false(z);
  for (FilterOp known = FILTER_EQUAL; known <= FILTER_ARRAY_CONTAINS; known++)
    implies = ANY(z, implies,
                  ALL(z, term_equal(z, filter.op, term_int(z, known)),
                      fact_implies(encoder, known, filter.value, wanted, question->b)));
  return implies;
}

/* Steers towards filters that Firestore accepts, and that are the comparison itself. */
static void prefer_plain(Encoder *encoder, const Note *question, const GArray *filters) {
  Logic *z = encoder->logic;
  SymbolicFilter base = g_array_index(filters, SymbolicFilter, 0);
  solver_prefer(encoder->solver, PRIORITY_BUILDABLE,
                term_not(z, term_equal(z, base.op, term_int(z, FILTER_EQUAL))));
  solver_prefer(encoder->solver, PRIORITY_READABLE,
                term_within(z, base.op, FILTER_LESS, FILTER_GREATER_EQUAL));
  solver_prefer(encoder->solver, PRIORITY_REPLAYABLE,
                term_not(z, symbol_is(encoder, base.value, TYPE(NULL))));
  SymbolicFilter reason = reason_for(encoder, question);
  solver_prefer(encoder->solver, PRIORITY_READABLE,
                term_implies(z, question->term,
                             ALL(z, term_equal(z, reason.op, question->position),
                                 term_equal(z, reason.value->value, question->b->value))));
}

void filters_refine(Encoder *encoder) {
  Logic *z = encoder->logic;
  const Note *question = NULL;
  EACH_NOTE(question, encoder, NOTE_IMPLIED) {
    if (symbol_model_type(encoder, question->a) != RULE_CONSTRAINT) continue;
    encoder_imply(encoder, question->term,
                  filter_implies(encoder, reason_for(encoder, question), question));
    g_autoptr(GArray) filters = filters_on_new(encoder, question->a->value);
    prefer_plain(encoder, question, filters);
    for (guint i = 0; i < filters->len; i++) {
      SymbolicFilter filter = g_array_index(filters, SymbolicFilter, i);
      encoder_imply(encoder, ALL(z, filter.present, filter_implies(encoder, filter, question)),
                    question->term);
    }
  }
}

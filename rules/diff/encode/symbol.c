#include "rules/diff/encode/symbol.h"

#include "sim/base/pool.h"

#include <math.h>
#include <string.h>

static Symbol *copy(Encoder *encoder, const Symbol *symbol) {
  return arena_copy(encoder->arena, symbol, sizeof *symbol);
}

static Symbol *make(Encoder *encoder, Term value, Types types) {
  return copy(encoder, &(Symbol){.failed = term_false(encoder->logic), value, types});
}

const Symbol *symbol_error(Encoder *encoder) {
  Symbol *error = make(encoder, term_box(encoder->logic, RULE_NULL, NULL), 0);
  error->failed = term_true(encoder->logic);
  return error;
}

const Symbol *symbol_boxed(Encoder *encoder, RuleType type, Term content) {
  return make(encoder, term_box(encoder->logic, (Tag)type, content), 1U << type);
}

const Symbol *symbol_bool(Encoder *encoder, Term formula) {
  Logic *z = encoder->logic;
  if (formula != term_true(z) && formula != term_false(z))
    return symbol_boxed(encoder, RULE_BOOL, formula);
  return symbol_constant(encoder, rule_bool(formula == term_true(z)));
}

const Symbol *symbol_null(Encoder *encoder) {
  return symbol_constant(encoder, rule_null());
}

const Symbol *symbol_int(Encoder *encoder, int64_t integer) {
  return symbol_constant(encoder, rule_int(encoder->arena, integer));
}

const Symbol *symbol_string(Encoder *encoder, const char *text) {
  return symbol_constant(encoder, rule_text(encoder->arena, RULE_STRING, text, strlen(text)));
}

static Term has_types(Logic *z, Term value, Types types) {
  Term tests[TAG_COUNT];
  size_t count = 0;
  for (Tag tag = 0; tag < TAG_PATH_END; tag++) {
    if (types & (tag < TAG_NAN ? 1U << tag : TYPE(FLOAT)))
      tests[count++] = term_has_tag(z, tag, value);
  }
  return term_any(z, tests, count);
}

Term symbol_is(Encoder *encoder, const Symbol *symbol, Types types) {
  Types inside = symbol->types & types;
  Types outside = symbol->types & ~types;
  if (!inside || !outside) return term_bool(encoder->logic, inside);
  return has_types(encoder->logic, symbol->value, inside);
}

const Symbol *symbol_opaque(Encoder *encoder, Term value, Types types, unsigned origins) {
  Logic *z = encoder->logic;
  bool few = __builtin_popcount(types) < RULE_ERROR / 2;
  solver_assume(encoder->solver, few ? has_types(z, value, types)
                                     : term_not(z, has_types(z, value, TYPES_ALL & ~types)));
  Symbol *symbol = make(encoder, value, types);
  symbol->origins = origins;
  return symbol;
}

const Symbol *symbol_child(Encoder *encoder, const Symbol *parent, Term value) {
  unsigned origins = parent->origins;
  /* Where there is no such child the term is read as an empty string, which every origin admits. */
  Types types = TYPE(STRING);
  if (origins & ORIGIN_TOKEN) types |= TYPES_JSON;
  if (origins & (ORIGIN_STORED | ORIGIN_WRITTEN)) types |= TYPES_STORED;
  if (origins & ORIGIN_FILTER) types |= TYPES_STORED | TYPE(CONSTRAINT);
  if (origins & ORIGIN_COMPUTED) types |= TYPES_ALL;
  const Symbol *child = symbol_opaque(encoder, value, types, origins);
  if (origins == ORIGIN_TOKEN)
    solver_assume(encoder->solver,
                  term_not(encoder->logic, term_has_tag(encoder->logic, TAG_NAN, value)));
  if (!(origins & ORIGIN_COMPUTED)) encoder_note(encoder, NOTE_INPUT, (Note){.a = child});
  return child;
}

static RuleType type_of_shape(Shape shape) {
  if (shape == SHAPE_MAP) return RULE_MAP;
  if (shape == SHAPE_DIFF) return RULE_MAP_DIFF;
  return shape < SHAPE_SET ? RULE_LIST : RULE_SET;
}

const Symbol *symbol_shaped(Encoder *encoder, Shape shape, const Symbol *const *parts,
                            size_t count) {
  Logic *z = encoder->logic;
  Term *values = ARENA_NEW(encoder->arena, Term, count);
  const Symbol **kept = ARENA_NEW(encoder->arena, const Symbol *, count);
  unsigned origins = shape == SHAPE_LIST || shape == SHAPE_MAP ? ORIGIN_COMPUTED : 0;
  for (size_t i = 0; i < count; i++) {
    kept[i] = parts[i];
    values[i] = parts[i]->value;
    origins |= parts[i]->origins;
  }
  Term name =
      term_apply(z, arena_format(encoder->arena, "shape %d", shape), SORT_NAME, values, count);
  Symbol *symbol = copy(encoder, symbol_boxed(encoder, type_of_shape(shape), name));
  /* Unlike a list in a filter, the values of a query's fields can be constraints. */
  if (shape == SHAPE_VALUES && origins & ORIGIN_FILTER) origins |= ORIGIN_COMPUTED;
  symbol->origins = shape == SHAPE_KEYS ? ORIGIN_TEXT : origins;
  symbol->shape = shape;
  symbol->parts = kept;
  symbol->count = count;
  return symbol;
}

const Symbol *symbol_path(Encoder *encoder, Term steps) {
  Symbol *path = copy(encoder, symbol_boxed(encoder, RULE_PATH, steps));
  path->shape = SHAPE_PATH;
  return path;
}

/* Constants ----------------------------------------------------------------------------------- */

static Term float_term(Logic *z, double number) {
  if (isnan(number)) return term_box(z, TAG_NAN, NULL);
  if (number == 0 && signbit(number)) return term_box(z, TAG_MINUS_ZERO, NULL);
  return term_box(z, RULE_FLOAT, term_real(z, number));
}

static const riffle_value *pooled_content(Encoder *encoder, const RuleValue *value) {
  riffle_pool *pool = encoder->pool;
  if (value->type == RULE_LATLNG) return riffle_geopoint(pool, value->point[0], value->point[1]);
  if (value->type != RULE_VECTOR)
    return riffle_text(pool, value->type == RULE_STRING ? RIFFLE_STRING : RIFFLE_BYTES, value->text,
                       value->length);
  const riffle_value **components = ARENA_NEW(encoder->arena, const riffle_value *, value->length);
  for (size_t i = 0; i < value->length; i++)
    components[i] = riffle_float(pool, value->items[i]->number);
  return riffle_list(pool, components, value->length);
}

static const Symbol *named_constant(Encoder *encoder, const RuleValue *value) {
  Logic *z = encoder->logic;
  const riffle_value *content = pooled_content(encoder, value);
  Symbol *symbol = g_hash_table_lookup(encoder->constant_by_key, content);
  if (symbol) return symbol;
  uint32_t number = encoder->constants->len;
  Term name = term_constant_name(z, number);
  symbol = copy(encoder, symbol_boxed(encoder, value->type, name));
  symbol->constant = value;
  g_hash_table_insert(encoder->constant_by_key, (void *)content, symbol);
  g_hash_table_insert(encoder->constant_by_key, name, symbol);
  g_ptr_array_add(encoder->constants, symbol);
  /* Numbering the names keeps them apart with one fact each. */
  solver_assume(encoder->solver,
                term_equal(z, APPLY(z, "number", SORT_INT, name), term_int(z, number)));
  return symbol;
}

static const Symbol *constant_collection(Encoder *encoder, const RuleValue *value) {
  bool is_map = value->type == RULE_MAP;
  size_t count = is_map ? 2 * value->length : value->length;
  const Symbol **parts = ARENA_NEW(encoder->arena, const Symbol *, count);
  for (size_t i = 0; i < count; i++) {
    const RuleEntry *entry = is_map ? &value->entries[i / 2] : NULL;
    parts[i] = symbol_constant(encoder, !is_map ? value->items[i]
                                        : i % 2 ? entry->value
                                                : entry->key);
  }
  if (is_map) return symbol_shaped(encoder, SHAPE_MAP, parts, count);
  if (value->type == RULE_MAP_DIFF) return symbol_shaped(encoder, SHAPE_DIFF, parts, count);
  const Symbol *list = symbol_shaped(encoder, SHAPE_LIST, parts, count);
  return value->type == RULE_SET ? SHAPED(encoder, SHAPE_SET, list) : list;
}

static const Symbol *constant_path(Encoder *encoder, const RuleValue *value) {
  if (value->type == RULE_PLACEHOLDER || rule_placeholder_in(value)) {
    /* Such a path equals nothing, not even itself, so each gets a name of its own. */
    const char *name = arena_format(encoder->arena, "open path %zu", encoder->operations++);
    return symbol_boxed(encoder, RULE_PLACEHOLDER, term_variable(encoder->logic, name, SORT_NAME));
  }
  Term steps = term_box(encoder->logic, TAG_PATH_END, NULL);
  for (size_t i = value->length; i-- > 0;) {
    const Symbol *segment = symbol_constant(encoder, value->items[i]);
    steps = term_path_step(encoder->logic, symbol_content(encoder, segment, RULE_STRING), steps);
  }
  return symbol_path(encoder, steps);
}

static const Symbol *encode_constant(Encoder *encoder, const RuleValue *value) {
  Logic *z = encoder->logic;
  switch (value->type) {
  case RULE_NULL: return symbol_boxed(encoder, RULE_NULL, NULL);
  case RULE_BOOL: return symbol_boxed(encoder, RULE_BOOL, term_bool(z, value->boolean));
  case RULE_INT: return symbol_boxed(encoder, RULE_INT, term_int(z, value->integer));
  case RULE_FLOAT: return make(encoder, float_term(z, value->number), TYPE(FLOAT));
  case RULE_TIMESTAMP:
  case RULE_DURATION: return symbol_boxed(encoder, value->type, term_int(z, rule_nanos(value)));
  case RULE_STRING:
  case RULE_BYTES:
  case RULE_VECTOR:
  case RULE_LATLNG: return named_constant(encoder, value);
  case RULE_PLACEHOLDER:
  case RULE_PATH: return constant_path(encoder, value);
  default: return constant_collection(encoder, value);
  }
}

const Symbol *symbol_constant(Encoder *encoder, const RuleValue *value) {
  if (value->type == RULE_ERROR) return symbol_error(encoder);
  Symbol *symbol = copy(encoder, encode_constant(encoder, value));
  symbol->constant = value;
  return symbol;
}

/* Errors and choices -------------------------------------------------------------------------- */

const Symbol *symbol_provided(Encoder *encoder, Term condition, const Symbol *symbol) {
  Logic *z = encoder->logic;
  if (condition == term_true(z)) return symbol;
  if (condition == term_false(z)) return symbol_error(encoder);
  Symbol *result = copy(encoder, symbol);
  result->failed = ANY(z, term_not(z, condition), symbol->failed);
  result->truths[false] = result->truths[true] = NULL;
  return result;
}

const Symbol *symbol_require(Encoder *encoder, const Symbol *symbol, Types types) {
  return symbol_provided(encoder, symbol_is(encoder, symbol, types), symbol);
}

const Symbol *symbol_choose(Encoder *encoder, Term condition, const Symbol *then,
                            const Symbol *otherwise) {
  Logic *z = encoder->logic;
  if (condition == term_true(z) || then == otherwise) return then;
  if (condition == term_false(z)) return otherwise;
  if (otherwise->failed == term_true(z)) return symbol_provided(encoder, condition, then);
  if (then->failed == term_true(z))
    return symbol_provided(encoder, term_not(z, condition), otherwise);
  Symbol *result = make(encoder, NULL, then->types | otherwise->types);
  result->failed = term_if(z, condition, then->failed, otherwise->failed);
  result->origins = then->origins | otherwise->origins;
  result->value = result->types == TYPE(BOOL)
                      ? term_box(z, RULE_BOOL,
                                 term_if(z, condition, symbol_content(encoder, then, RULE_BOOL),
                                         symbol_content(encoder, otherwise, RULE_BOOL)))
                      : term_if(z, condition, then->value, otherwise->value);
  if (then->shape == SHAPE_OPAQUE && otherwise->shape == SHAPE_OPAQUE) return result;
  result->shape = SHAPE_CHOICE;
  result->condition = condition;
  result->count = 2;
  result->parts = arena_copy(encoder->arena, (const Symbol *[]){then, otherwise}, 2 * sizeof then);
  return result;
}

const Symbol *symbol_three_valued(Encoder *encoder, Term yes, Term no) {
  Symbol *symbol = copy(
      encoder, symbol_provided(encoder, ANY(encoder->logic, yes, no), symbol_bool(encoder, yes)));
  symbol->truths[false] = no;
  symbol->truths[true] = yes;
  return symbol;
}

Term symbol_content(Encoder *encoder, const Symbol *symbol, RuleType type) {
  return term_unbox(encoder->logic, (Tag)type, symbol->value);
}

Term symbol_is_truth(Encoder *encoder, const Symbol *symbol, bool truth) {
  Logic *z = encoder->logic;
  if (!(symbol->types & TYPE(BOOL))) return term_false(z);
  if (symbol->truths[truth]) return symbol->truths[truth];
  return ALL(z, term_not(z, symbol->failed),
             term_equal(z, symbol->value, term_box(z, RULE_BOOL, term_bool(z, truth))));
}

RuleType symbol_model_type(Encoder *encoder, const Symbol *symbol) {
  Tag tag = term_tag(encoder->logic, solver_value(encoder->solver, symbol->value));
  return tag < TAG_NAN ? (RuleType)tag : RULE_FLOAT;
}

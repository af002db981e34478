#include "rules/diff/encode/access.h"

#include "rules/diff/encode/collections.h"
#include "rules/diff/encode/strings.h"

const Symbol *access_map(Encoder *encoder, OpaqueCall call) {
  const Symbol *map = call.operands[0];
  const Symbol *key =
      call.expr->kind == EXPR_FIELD ? symbol_string(encoder, call.expr->name) : call.operands[1];
  return symbol_provided(encoder, map_has(encoder, map, key), map_value(encoder, map, key));
}

const Symbol *access_list(Encoder *encoder, OpaqueCall call) {
  return list_item(encoder, call.operands[0], symbol_content(encoder, call.operands[1], RULE_INT));
}

/* What an index or a slice takes of a string or a list. */
typedef struct Range {
  Term from, to;
  Term whole; /* no bound is given */
  Term valid;
} Range;

static Range range_of(Encoder *encoder, OpaqueCall call) {
  Logic *z = encoder->logic;
  Term zero = term_int(z, 0);
  Term size = size_of(encoder, call.operands[0]);
  Term bounds[] = {zero, size};
  Term whole = term_true(z);
  for (size_t i = 1; i < MIN(call.expr->count, 1 + G_N_ELEMENTS(bounds)); i++) {
    const Symbol *bound = call.operands[i];
    Term given = bound ? symbol_is(encoder, bound, TYPE(INT)) : term_false(z);
    if (bound)
      bounds[i - 1] = term_if(z, given, symbol_content(encoder, bound, RULE_INT), bounds[i - 1]);
    whole = ALL(z, whole, term_not(z, given));
  }
  Term from = bounds[0];
  Term to = call.expr->kind == EXPR_INDEX ? term_add(z, from, term_int(z, 1)) : bounds[1];
  return (Range){from, to, whole,
                 ALL(z, term_at_most(z, zero, from), term_less(z, from, size),
                     term_less(z, zero, to), term_at_most(z, to, size), term_at_most(z, from, to))};
}

const Symbol *access_string(Encoder *encoder, OpaqueCall call) {
  const Symbol *string = call.operands[0];
  Range range = range_of(encoder, call);
  const Symbol *piece =
      opaque_watch(encoder, call, string_piece(encoder, string, range.from, range.to));
  return symbol_choose(encoder, range.whole, string, symbol_provided(encoder, range.valid, piece));
}

const Symbol *access_slice_of_list(Encoder *encoder, OpaqueCall call) {
  Logic *z = encoder->logic;
  const Symbol *list = call.operands[0];
  Range range = range_of(encoder, call);
  Term name = APPLY(z, "slice", SORT_NAME, list->value, range.from, range.to);
  const Symbol *slice =
      symbol_opaque(encoder, term_box(z, RULE_LIST, name), TYPE(LIST), list->origins);
  Term cut = ALL(z, term_not(z, list->failed), symbol_is(encoder, list, TYPE(LIST)), range.valid);
  encoder_note(encoder, NOTE_SLICE, (Note){.term = cut, list, slice, .position = range.from});
  encoder_imply(encoder, cut,
                term_equal(z, size_of(encoder, slice), term_subtract(z, range.to, range.from)));
  return symbol_choose(encoder, range.whole, list, symbol_provided(encoder, range.valid, slice));
}

const Symbol *collection_size(Encoder *encoder, OpaqueCall call) {
  return symbol_boxed(encoder, RULE_INT, size_of(encoder, call.operands[0]));
}

/* Sets and diffs cannot compare what holds a constraint. Whether a tree does is left unknown. */
static const Symbol *unless_constrained(Encoder *encoder, const Symbol *compared,
                                        const Symbol *result) {
  Logic *z = encoder->logic;
  if (!(compared->origins & ORIGIN_FILTER)) return result;
  /* The lists that filters give hold plain values. */
  Types trees = compared->origins & ORIGIN_COMPUTED ? TYPES_TREE | TYPE(MAP_DIFF)
                                                    : TYPE(MAP) | TYPE(MAP_DIFF);
  Term constrained = ALL(z, symbol_is(encoder, compared, trees),
                         APPLY(z, "holds a constraint", SORT_BOOL, compared->value));
  solver_prefer(encoder->solver, PRIORITY_BUILDABLE, term_not(z, constrained));
  return symbol_provided(encoder, term_not(z, constrained), result);
}

const Symbol *collection_has(Encoder *encoder, OpaqueCall call) {
  const Symbol *element = call.operands[0];
  const Symbol *whole = call.operands[1];
  if (call.variant) return symbol_bool(encoder, map_has(encoder, whole, element));
  const Symbol *found =
      symbol_bool(encoder, group_holds(encoder, group_searched(encoder, whole), element));
  return whole->shape >= SHAPE_SET ? unless_constrained(encoder, element, found) : found;
}

const Symbol *collection_contains(Encoder *encoder, OpaqueCall call) {
  const Symbol *self = call.operands[0];
  const Symbol *other = call.operands[1];
  if (self->shape >= SHAPE_SET) other = group_as_set(encoder, other);
  if (call.variant == CONTAINS_ANY)
    return symbol_bool(encoder, groups_overlap(encoder, self, other));
  const Symbol *inner = call.variant == CONTAINS_ONLY ? self : other;
  const Symbol *outer = call.variant == CONTAINS_ONLY ? other : self;
  return symbol_bool(encoder, group_within(encoder, inner, group_searched(encoder, outer)));
}

const Symbol *collection_derive(Encoder *encoder, OpaqueCall call) {
  Shape shape = (Shape)call.variant;
  const Symbol *self = call.operands[0];
  if (shape >= SHAPE_ADDED)
    return unless_constrained(encoder, self,
                              symbol_shaped(encoder, shape, self->parts, self->count));
  if (shape == SHAPE_SET) return unless_constrained(encoder, self, SHAPED(encoder, shape, self));
  if (shape == SHAPE_REMOVE_ALL)
    return SHAPED(encoder, shape, self, group_searched(encoder, call.operands[1]));
  if (shape != SHAPE_CONCAT || self->shape != SHAPE_LIST || call.operands[1]->shape != SHAPE_LIST)
    return symbol_shaped(encoder, shape, call.operands, call.expr->count);
  g_autoptr(GPtrArray) items = g_ptr_array_new();
  for (size_t side = 0; side < 2; side++) {
    for (size_t i = 0; i < call.operands[side]->count; i++)
      g_ptr_array_add(items, (void *)call.operands[side]->parts[i]);
  }
  encoder->operations += items->len;
  return symbol_shaped(encoder, SHAPE_LIST, (const Symbol *const *)items->pdata, items->len);
}

const Symbol *collection_values(Encoder *encoder, OpaqueCall call) {
  Logic *z = encoder->logic;
  const Symbol *map = call.operands[0];
  if (map->shape == SHAPE_OPAQUE) return SHAPED(encoder, SHAPE_VALUES, map);
  /* The values of a written map come in the order written, which its term does not keep. */
  const char *name = arena_format(encoder->arena, "values %u", term_id(z, map->value));
  return opaque_watch(
      encoder, call,
      symbol_opaque(encoder, term_variable(z, name, SORT_VALUE), TYPE(LIST), map->origins));
}

static const Symbol *get_nested(Encoder *encoder, const Symbol *value, const Symbol *const *keys,
                                size_t count, const Symbol *fallback) {
  if (!count) return value;
  if (value->shape == SHAPE_CHOICE)
    return symbol_choose(encoder, value->condition,
                         get_nested(encoder, value->parts[0], keys, count, fallback),
                         get_nested(encoder, value->parts[1], keys, count, fallback));
  if (!(value->types & TYPE(MAP))) return fallback;
  return symbol_choose(
      encoder, map_has(encoder, value, *keys),
      get_nested(encoder, map_value(encoder, value, *keys), keys + 1, count - 1, fallback),
      fallback);
}

/* `get` with a list of keys that the rules do not spell out. It is exact for the first few. */
static const Symbol *get_by_list(Encoder *encoder, OpaqueCall call) {
  enum { FOLLOWED_KEYS = 2 };
  Logic *z = encoder->logic;
  const Symbol *list = call.operands[1];
  Term size = size_of(encoder, list);
  Term longer = term_less(z, term_int(z, FOLLOWED_KEYS), size);
  const Symbol *keys[FOLLOWED_KEYS];
  const Symbol *found = call.operands[0];
  for (size_t i = 0; i < FOLLOWED_KEYS; i++) {
    Term position = term_int(z, i);
    keys[i] = symbol_require(encoder, list_item(encoder, list, position), TYPE(STRING));
    const Symbol *deeper = get_nested(encoder, call.operands[0], keys, i + 1, call.operands[2]);
    Term valid = term_not(z, ANY(z, keys[0]->failed, keys[i]->failed));
    found = symbol_choose(encoder, term_less(z, position, size),
                          symbol_provided(encoder, valid, deeper), found);
  }
  solver_prefer(encoder->solver, PRIORITY_BUILDABLE, term_not(z, ALL(z, call.applies, longer)));
  /* Where the map ends before the keys do, all that matters of the rest is that they are strings.
   */
  const Symbol *reached =
      get_nested(encoder, call.operands[0], keys, FOLLOWED_KEYS, symbol_null(encoder));
  Term strings = APPLY(z, "holds only strings", SORT_BOOL, list->value);
  const Symbol *rest = symbol_provided(encoder, strings, call.operands[2]);
  Term goes_on = symbol_is(encoder, reached, TYPE(MAP));
  call.applies = ALL(z, call.applies, longer, goes_on);
  if (goes_on != term_false(z))
    rest = symbol_choose(encoder, goes_on, opaque_attempt(encoder, call, TYPES_ALL), rest);
  return symbol_choose(encoder, longer, rest, found);
}

const Symbol *collection_get(Encoder *encoder, OpaqueCall call) {
  const Symbol *key = call.operands[1];
  if (!call.variant) return get_nested(encoder, call.operands[0], &key, 1, call.operands[2]);
  if (key->shape != SHAPE_LIST || key->count > RULES_MAX_EXPRESSION_DEPTH)
    return get_by_list(encoder, call);
  const Symbol *found =
      get_nested(encoder, call.operands[0], key->parts, key->count, call.operands[2]);
  for (size_t i = 0; i < key->count; i++)
    found = symbol_provided(encoder, symbol_is(encoder, key->parts[i], TYPE(STRING)), found);
  return found;
}

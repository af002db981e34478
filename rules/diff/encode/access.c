#include "rules/diff/encode/access.h"

#include "rules/diff/encode/collections.h"
#include "rules/diff/encode/strings.h"

const Symbol *access_map(Encoder *encoder, Call call) {
  const Symbol *map = call.operands[0];
  const Symbol *key =
      call.expr->kind == EXPR_FIELD ? symbol_string(encoder, call.expr->name) : call.operands[1];
  return symbol_provided(encoder, map_has(encoder, map, key), map_value(encoder, map, key));
}

const Symbol *access_list(Encoder *encoder, Call call) {
  return list_item(encoder, call.operands[0], symbol_content(encoder, call.operands[1], RULE_INT));
}

const Symbol *access_string(Encoder *encoder, Call call) {
  Logic *z = encoder->logic;
  const Symbol *string = call.operands[0];
  Term zero = term_int(z, 0);
  Term size = size_of(encoder, string);
  Term bounds[] = {zero, size};
  Term whole = term_true(z);
  for (size_t i = 1; i < call.expr->count; i++) {
    const Symbol *bound = call.operands[i];
    Term given = bound ? symbol_is(encoder, bound, TYPE(INT)) : term_false(z);
    if (bound)
      bounds[i - 1] = term_if(z, given, symbol_content(encoder, bound, RULE_INT), bounds[i - 1]);
    whole = ALL(z, whole, term_not(z, given));
  }
  Term from = bounds[0];
  Term to = call.expr->kind == EXPR_INDEX ? term_add(z, from, term_int(z, 1)) : bounds[1];
  Term in_range = ALL(z, term_at_most(z, zero, from), term_less(z, from, size),
                      term_less(z, zero, to), term_at_most(z, to, size), term_at_most(z, from, to));
  const Symbol *piece = opaque_watch(encoder, call, string_piece(encoder, string, from, to));
  return symbol_choose(encoder, whole, string, symbol_provided(encoder, in_range, piece));
}

const Symbol *collection_size(Encoder *encoder, Call call) {
  return symbol_boxed(encoder, RULE_INT, size_of(encoder, call.operands[0]));
}

const Symbol *collection_has(Encoder *encoder, Call call) {
  const Symbol *element = call.operands[0];
  const Symbol *whole = call.operands[1];
  return symbol_bool(encoder, call.variant
                                  ? map_has(encoder, whole, element)
                                  : group_holds(encoder, group_searched(encoder, whole), element));
}

const Symbol *collection_contains(Encoder *encoder, Call call) {
  const Symbol *self = call.operands[0];
  const Symbol *other = call.operands[1];
  if (self->shape >= SHAPE_SET) other = group_as_set(encoder, other);
  if (call.variant == CONTAINS_ANY)
    return symbol_bool(encoder, groups_overlap(encoder, self, other));
  const Symbol *inner = call.variant == CONTAINS_ONLY ? self : other;
  const Symbol *outer = call.variant == CONTAINS_ONLY ? other : self;
  return symbol_bool(encoder, group_within(encoder, inner, group_searched(encoder, outer)));
}

const Symbol *collection_derive(Encoder *encoder, Call call) {
  Shape shape = (Shape)call.variant;
  const Symbol *self = call.operands[0];
  if (shape >= SHAPE_ADDED) return symbol_shaped(encoder, shape, self->parts, self->count);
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

const Symbol *collection_values(Encoder *encoder, Call call) {
  Logic *z = encoder->logic;
  const Symbol *map = call.operands[0];
  if (map->shape == SHAPE_OPAQUE) return SHAPED(encoder, SHAPE_VALUES, map);
  /* The values of a written map come in the order written, which its term does not keep. */
  const char *name = arena_format(encoder->arena, "values %u", term_id(z, map->value));
  return opaque_watch(
      encoder, call,
      symbol_opaque(encoder, term_variable(z, name, SORT_VALUE), TYPE(LIST), ORIGIN_COMPUTED));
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

const Symbol *collection_get(Encoder *encoder, Call call) {
  const Symbol *key = call.operands[1];
  if (!call.variant) return get_nested(encoder, call.operands[0], &key, 1, call.operands[2]);
  if (key->shape != SHAPE_LIST || key->count > RULES_MAX_EXPRESSION_DEPTH)
    return opaque_attempt(encoder, call, TYPES_ALL);
  const Symbol *found =
      get_nested(encoder, call.operands[0], key->parts, key->count, call.operands[2]);
  for (size_t i = 0; i < key->count; i++)
    found = symbol_provided(encoder, symbol_is(encoder, key->parts[i], TYPE(STRING)), found);
  return found;
}

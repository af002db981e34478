#include "rules/diff/encode/collections.h"

#include "rules/diff/encode/equality.h"
#include "rules/diff/encode/filters.h"

enum { PLAIN_SIZE = 3 };

/* Maps ---------------------------------------------------------------------------------------- */

Term map_has(Encoder *encoder, const Symbol *map, const Symbol *key) {
  Logic *z = encoder->logic;
  if (map->shape == SHAPE_MAP) {
    Term has = term_false(z);
    for (size_t i = 0; i < map->count; i += 2)
      has = ANY(z, has, term_equal(z, map->parts[i]->value, key->value));
    return has;
  }
  Term has = APPLY(z, "has", SORT_BOOL, map->value, key->value);
  if (encoder_note(encoder, NOTE_ENTRY, (Note){.term = has, map, key}))
    encoder_imply(
        encoder, has,
        ALL(z, symbol_is(encoder, map, TYPE(MAP)), symbol_is(encoder, key, TYPE(STRING))));
  return has;
}

const Symbol *map_value(Encoder *encoder, const Symbol *map, const Symbol *key) {
  Logic *z = encoder->logic;
  if (map->shape != SHAPE_MAP)
    return symbol_child(encoder, map, APPLY(z, "field", SORT_VALUE, map->value, key->value));
  const Symbol *found = NULL;
  for (size_t i = 0; i < map->count; i += 2) {
    Term here = term_equal(z, map->parts[i]->value, key->value);
    if (here == term_false(z)) continue;
    found = found ? symbol_choose(encoder, here, map->parts[i + 1], found) : map->parts[i + 1];
  }
  return found ? found : symbol_error(encoder);
}

/* Sizes and positions ------------------------------------------------------------------------- */

static Term opaque_size(Encoder *encoder, const Symbol *symbol) {
  Logic *z = encoder->logic;
  Term size = APPLY(z, "size", SORT_INT, symbol->value);
  if (!encoder_note(encoder, NOTE_SIZE, (Note){.term = size, .a = symbol})) return size;
  solver_assume(encoder->solver, term_at_most(z, term_int(z, 0), size));
  solver_prefer(encoder->solver, PRIORITY_READABLE,
                ANY(z, symbol_is(encoder, symbol, TYPE(STRING)),
                    term_at_most(z, size, term_int(z, PLAIN_SIZE))));
  if (symbol->shape == SHAPE_OPAQUE)
    encoder_imply(encoder, symbol_is(encoder, symbol, TYPE(STRING)),
                  term_equal(z, term_at_most(z, size, term_int(z, 0)),
                             term_equal(z, symbol->value, symbol_string(encoder, "")->value)));
  return size;
}

Term size_of(Encoder *encoder, const Symbol *symbol) {
  Logic *z = encoder->logic;
  const RuleValue *size =
      symbol->constant ? EVALUATE(encoder, EXPR_METHOD, "size", symbol->constant) : NULL;
  if (size && size->type == RULE_INT) return term_int(z, size->integer);
  switch (symbol->shape) {
  case SHAPE_LIST: return term_int(z, (Nanoseconds)symbol->count);
  case SHAPE_KEYS:
  case SHAPE_VALUES: return size_of(encoder, symbol->parts[0]);
  case SHAPE_CONCAT:
    return term_add(z, size_of(encoder, symbol->parts[0]), size_of(encoder, symbol->parts[1]));
  default: return opaque_size(encoder, symbol);
  }
}

static Term is_position(Encoder *encoder, const Symbol *list, Term position) {
  Logic *z = encoder->logic;
  return ALL(z, symbol_is(encoder, list, TYPE(LIST)), term_at_most(z, term_int(z, 0), position),
             term_less(z, position, size_of(encoder, list)));
}

static const Symbol *item_at(Encoder *encoder, const Symbol *list, Term position) {
  Symbol parent = {.origins = list->origins};
  if (parent.origins & ORIGIN_FILTER)
    parent.origins = (parent.origins ^ ORIGIN_FILTER) | ORIGIN_STORED;
  return symbol_child(encoder, &parent,
                      APPLY(encoder->logic, "item", SORT_VALUE, list->value, position));
}

const Symbol *list_item(Encoder *encoder, const Symbol *list, Term position) {
  Logic *z = encoder->logic;
  if (list->shape == SHAPE_LIST) {
    const Symbol *found = symbol_error(encoder);
    for (size_t i = 0; i < list->count; i++)
      found = symbol_choose(encoder, term_equal(z, position, term_int(z, (Nanoseconds)i)),
                            list->parts[i], found);
    return found;
  }
  list = without_shape(encoder, list);
  Term there = is_position(encoder, list, position);
  const Symbol *item = item_at(encoder, list, position);
  if (encoder_note(encoder, NOTE_ITEM, (Note){.term = there, list, item, .position = position}))
    encoder_imply(encoder, there, APPLY(z, "holds", SORT_BOOL, list->value, item->value));
  return symbol_provided(encoder, there, item);
}

/* Membership ---------------------------------------------------------------------------------- */

static Term opaque_list_holds(Encoder *encoder, const Symbol *list, const Symbol *element) {
  Logic *z = encoder->logic;
  element = without_shape(encoder, element);
  Term holds = APPLY(z, "holds", SORT_BOOL, list->value, element->value);
  Term position = APPLY(z, "position", SORT_INT, list->value, element->value);
  if (encoder_note(encoder, NOTE_ITEM,
                   (Note){.term = holds, list, element, .position = position})) {
    const Symbol *item = item_at(encoder, list, position);
    encoder_imply(
        encoder, holds,
        ALL(z, is_position(encoder, list, position), term_equal(z, item->value, element->value)));
  }
  return holds;
}

/* Has the solver told, as members of `group` come up, that it holds each of them. */
static void hold_own_members(Encoder *encoder, const Symbol *group) {
  encoder_note(encoder, NOTE_SUBSET, (Note){.term = term_true(encoder->logic), group, group});
}

static Term values_hold(Encoder *encoder, const Symbol *values, const Symbol *element) {
  Logic *z = encoder->logic;
  const Symbol *map = values->parts[0];
  element = without_shape(encoder, element);
  Term holds = APPLY(z, "has value", SORT_BOOL, map->value, element->value);
  const Symbol *key =
      symbol_boxed(encoder, RULE_STRING, APPLY(z, "key of", SORT_NAME, map->value, element->value));
  encoder_imply(encoder, holds,
                ALL(z, map_has(encoder, map, key),
                    term_equal(z, map_value(encoder, map, key)->value, element->value)));
  hold_own_members(encoder, values);
  return holds;
}

static Term set_holds(Encoder *encoder, const Symbol *set, const Symbol *element) {
  Logic *z = encoder->logic;
  const Symbol *list = set->parts[0];
  if (list->shape == SHAPE_LIST) {
    Term *tests = ARENA_NEW(encoder->arena, Term, list->count);
    for (size_t i = 0; i < list->count; i++) tests[i] = are_alike(encoder, list->parts[i], element);
    return term_any(z, tests, list->count);
  }
  Term strictly = group_holds(encoder, list, element);
  Term has_twins = symbol_is(encoder, element, TYPES_TWINNED);
  if (has_twins == term_false(z) || list->origins == ORIGIN_TEXT) return strictly;
  Term loosely = APPLY(z, "holds alike", SORT_BOOL, set->value, likeness_of(encoder, element));
  Term by_twin = ALL(z, has_twins, loosely, term_not(z, strictly));
  if (encoder_note(encoder, NOTE_TWIN, (Note){.term = by_twin, list, element}))
    solver_prefer(encoder->solver, PRIORITY_READABLE, term_not(z, by_twin));
  hold_own_members(encoder, set);
  encoder_imply(encoder, strictly, loosely);
  return term_if(z, has_twins, loosely, strictly);
}

/* A search never finds NaN, and takes one zero for the other. */
static Term search_finds(Encoder *encoder, const Symbol *list, const Symbol *element) {
  Logic *z = encoder->logic;
  Term found = group_holds(encoder, list, element);
  for (int sign = -1; sign <= 1 && element->types & TYPE(FLOAT); sign += 2) {
    const Symbol *zero = symbol_constant(encoder, rule_float(encoder->arena, sign * 0.0));
    const Symbol *other = symbol_constant(encoder, rule_float(encoder->arena, -sign * 0.0));
    found =
        ANY(z, found,
            ALL(z, term_equal(z, element->value, zero->value), group_holds(encoder, list, other)));
  }
  return ALL(z, found, equals_itself(encoder, element));
}

static Term diff_holds(Encoder *encoder, const Symbol *keys, const Symbol *key) {
  Logic *z = encoder->logic;
  Term after = map_has(encoder, keys->parts[0], key);
  Term before = map_has(encoder, keys->parts[1], key);
  if (keys->shape == SHAPE_ADDED) return ALL(z, after, term_not(z, before));
  if (keys->shape == SHAPE_REMOVED) return ALL(z, before, term_not(z, after));
  Term kept = ALL(z, after, before,
                  are_alike(encoder, map_value(encoder, keys->parts[0], key),
                            map_value(encoder, keys->parts[1], key)));
  if (keys->shape == SHAPE_UNCHANGED) return kept;
  return ALL(z, keys->shape == SHAPE_CHANGED ? ALL(z, after, before) : ANY(z, after, before),
             term_not(z, kept));
}

Term group_holds(Encoder *encoder, const Symbol *group, const Symbol *element) {
  Logic *z = encoder->logic;
  if (++encoder->operations > ENCODER_MAX_OPERATIONS) return term_false(z);
  switch (group->shape) {
  case SHAPE_OPAQUE: return opaque_list_holds(encoder, group, element);
  case SHAPE_KEYS: return map_has(encoder, group->parts[0], element);
  case SHAPE_VALUES: return values_hold(encoder, group, element);
  case SHAPE_SEARCHED: return search_finds(encoder, group->parts[0], element);
  case SHAPE_SOUGHT: return filters_imply(encoder, group->parts[0], FILTER_ARRAY_CONTAINS, element);
  case SHAPE_SET: return set_holds(encoder, group, element);
  case SHAPE_LIST: {
    Term *tests = ARENA_NEW(encoder->arena, Term, group->count);
    for (size_t i = 0; i < group->count; i++)
      tests[i] = are_identical(encoder, group->parts[i], element);
    return term_any(z, tests, group->count);
  }
  default: break;
  }
  if (group->shape >= SHAPE_ADDED) return diff_holds(encoder, group, element);
  Term first = group_holds(encoder, group->parts[0], element);
  Term second = group_holds(encoder, group->parts[1], element);
  if (group->shape == SHAPE_CONCAT || group->shape == SHAPE_UNION) return ANY(z, first, second);
  return ALL(z, first, group->shape == SHAPE_INTERSECTION ? second : term_not(z, second));
}

/* The literal list whose items are all that `group` holds, or NULL. */
static const Symbol *written_items(const Symbol *group) {
  if (group->shape == SHAPE_SET) group = group->parts[0];
  return group->shape == SHAPE_LIST ? group : NULL;
}

static bool holds_only_strings(const Symbol *group) {
  if (group->origins == ORIGIN_TEXT || group->shape >= SHAPE_ADDED) return true;
  if (group->shape == SHAPE_REMOVE_ALL || group->shape == SHAPE_DIFFERENCE ||
      group->shape == SHAPE_INTERSECTION)
    return holds_only_strings(group->parts[0]);
  return false;
}

/* Whether `holds` is true of all the items, or of any. */
static Term holds_items(Encoder *encoder, const Symbol *group, const Symbol *items, bool all) {
  Term *tests = ARENA_NEW(encoder->arena, Term, items->count);
  for (size_t i = 0; i < items->count; i++) tests[i] = group_holds(encoder, group, items->parts[i]);
  return (all ? term_all : term_any)(encoder->logic, tests, items->count);
}

Term group_within(Encoder *encoder, const Symbol *group, const Symbol *other) {
  Logic *z = encoder->logic;
  const Symbol *items = written_items(group);
  if (items) return holds_items(encoder, other, items, true);
  const char *name = arena_format(encoder->arena, "%u.%d within %u.%d", term_id(z, group->value),
                                  group->shape, term_id(z, other->value), other->shape);
  Term within = term_variable(z, name, SORT_BOOL);
  if (!encoder_note(encoder, NOTE_SUBSET, (Note){.term = within, group, other})) return within;
  /* If it is false, there is an exception. What follows if it is true waits for the notes. */
  const Symbol *exception =
      holds_only_strings(group)
          ? symbol_boxed(encoder, RULE_STRING, term_variable(z, name, SORT_NAME))
          : symbol_child(encoder, group, term_variable(z, name, SORT_VALUE));
  encoder_imply(encoder, term_not(z, within),
                ALL(z, group_holds(encoder, group, exception),
                    term_not(z, group_holds(encoder, other, exception))));
  return within;
}

Term groups_coincide(Encoder *encoder, const Symbol *a, const Symbol *b) {
  return ALL(encoder->logic, group_within(encoder, a, b), group_within(encoder, b, a));
}

Term group_is_empty(Encoder *encoder, const Symbol *group) {
  return group_within(encoder, group, symbol_shaped(encoder, SHAPE_LIST, NULL, 0));
}

Term groups_overlap(Encoder *encoder, const Symbol *group, const Symbol *other) {
  if (written_items(other))
    return holds_items(encoder, group_searched(encoder, group), written_items(other), false);
  other = group_searched(encoder, other);
  if (written_items(group)) return holds_items(encoder, other, written_items(group), false);
  return term_not(encoder->logic,
                  group_is_empty(encoder, SHAPED(encoder, SHAPE_INTERSECTION, group, other)));
}

const Symbol *group_searched(Encoder *encoder, const Symbol *group) {
  Types items = group->shape == SHAPE_LIST ? 0 : TYPES_ALL;
  for (size_t i = 0; i < group->count; i++) items |= group->parts[i]->types;
  bool plain =
      group->shape >= SHAPE_SEARCHED || group->origins == ORIGIN_TEXT ||
      !(items & (TYPE(FLOAT) | TYPES_TREE | TYPE(VECTOR) | TYPE(MAP_DIFF) | TYPE(PLACEHOLDER)));
  return plain ? group : SHAPED(encoder, SHAPE_SEARCHED, group);
}

const Symbol *group_as_set(Encoder *encoder, const Symbol *group) {
  return group->shape >= SHAPE_SET ? group : SHAPED(encoder, SHAPE_SET, group);
}

/* Shapes as facts ----------------------------------------------------------------------------- */

static Term describe_map(Encoder *encoder, const Symbol *map, const Symbol *opaque) {
  Logic *z = encoder->logic;
  const Symbol **keys = ARENA_NEW(encoder->arena, const Symbol *, map->count / 2);
  Term fact = term_true(z);
  for (size_t i = 0; i < map->count / 2; i++) {
    keys[i] = map->parts[2 * i];
    fact = ALL(z, fact,
               term_equal(z, map_value(encoder, opaque, keys[i])->value,
                          without_shape(encoder, map_value(encoder, map, keys[i]))->value));
  }
  return ALL(z, fact,
             groups_coincide(encoder, SHAPED(encoder, SHAPE_KEYS, opaque),
                             symbol_shaped(encoder, SHAPE_LIST, keys, map->count / 2)));
}

static Term describe_list(Encoder *encoder, const Symbol *list, const Symbol *opaque) {
  Logic *z = encoder->logic;
  Term fact = term_equal(z, size_of(encoder, opaque), size_of(encoder, list));
  if (list->shape != SHAPE_LIST) return ALL(z, fact, groups_coincide(encoder, opaque, list));
  for (size_t i = 0; i < list->count; i++) {
    const Symbol *item = list_item(encoder, opaque, term_int(z, (Nanoseconds)i));
    fact = ALL(z, fact, term_equal(z, item->value, without_shape(encoder, list->parts[i])->value));
  }
  return fact;
}

const Symbol *without_shape(Encoder *encoder, const Symbol *symbol) {
  if (symbol->shape == SHAPE_OPAQUE) return symbol;
  Symbol *opaque = arena_copy(encoder->arena, symbol, sizeof *symbol);
  opaque->shape = SHAPE_OPAQUE;
  opaque->constant = NULL;
  if (!encoder_note(encoder, NOTE_SHAPELESS, (Note){.term = symbol->failed, .a = symbol}))
    return opaque;
  Term valid = term_not(encoder->logic, symbol->failed);
  if (symbol->shape == SHAPE_CHOICE) {
    without_shape(encoder, symbol->parts[0]);
    without_shape(encoder, symbol->parts[1]);
  } else if (symbol->types == TYPE(MAP)) {
    encoder_imply(encoder, valid, describe_map(encoder, symbol, opaque));
  } else if (symbol->types == TYPE(LIST)) {
    encoder_imply(encoder, valid, describe_list(encoder, symbol, opaque));
  }
  return opaque;
}

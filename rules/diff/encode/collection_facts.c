#include "rules/diff/encode/collection_facts.h"

#include "rules/diff/encode/collections.h"
#include "rules/diff/encode/equality.h"

/* Stating a fact for a member asks about it in other collections, which gives those a member. */
enum { SEED_PASSES = 2, MAX_COUNTED_MEMBERS = 64, MAX_ORDERED_ITEMS = 8 };

typedef struct Member {
  const Symbol *element;
  Term present;
  Term position; /* in an opaque list */
} Member;

typedef struct Search {
  Encoder *encoder;
  bool by_model; /* whether the latest model tells which collections are the same */
} Search;

static bool same_collection(Search search, const Symbol *a, const Symbol *b) {
  Solver *solver = search.encoder->solver;
  return a->value == b->value ||
         (search.by_model && solver_value(solver, a->value) == solver_value(solver, b->value));
}

static void add_member(GArray *members, Member member) {
  for (guint i = 0; i < members->len; i++) {
    const Member *known = &g_array_index(members, Member, i);
    if (known->element->value == member.element->value && known->present == member.present) return;
  }
  g_array_append_val(members, member);
}

static void add_keys(Search search, const Symbol *map, GArray *members) {
  for (size_t i = 0; map->shape == SHAPE_MAP && i < map->count; i += 2)
    add_member(members, (Member){.element = map->parts[i]});
  const Note *entry = NULL;
  EACH_NOTE(entry, search.encoder, NOTE_ENTRY) {
    if (same_collection(search, entry->a, map)) add_member(members, (Member){.element = entry->b});
  }
}

static void add_items(Search search, const Symbol *list, GArray *members) {
  Logic *z = search.encoder->logic;
  /* A list that is not empty has a member, even if nothing has asked for one. */
  list_item(search.encoder, list, term_int(z, 0));
  const Note *item = NULL;
  EACH_NOTE(item, search.encoder, NOTE_ITEM) {
    if (!same_collection(search, item->a, list)) continue;
    Term present = ALL(z, item->term, term_equal(z, item->a->value, list->value));
    add_member(members, (Member){item->b, present, item->position});
  }
}

static GArray *members_new(Search search, const Symbol *group);

static void add_values(Search search, const Symbol *map, GArray *members) {
  Encoder *encoder = search.encoder;
  g_autoptr(GArray) keys = members_new(search, SHAPED(encoder, SHAPE_KEYS, map));
  for (guint i = 0; i < keys->len; i++) {
    const Member *key = &g_array_index(keys, Member, i);
    add_member(members, (Member){.element = map_value(encoder, map, key->element), key->present});
  }
}

/* Adds all that may be in `group`, but for now leaves `present` out where it follows from it. */
static void add_candidates(Search search, const Symbol *group, GArray *members) {
  switch (group->shape) {
  case SHAPE_OPAQUE: add_items(search, group, members); return;
  case SHAPE_VALUES: add_values(search, group->parts[0], members); return;
  case SHAPE_SET: add_candidates(search, group->parts[0], members); return;
  case SHAPE_SOUGHT: return; /* it is only ever intersected with a list */
  default: break;
  }
  for (size_t i = 0; i < group->count; i++) {
    if (group->shape == SHAPE_LIST) {
      add_member(members, (Member){.element = group->parts[i]});
    } else if (group->shape == SHAPE_KEYS || group->shape >= SHAPE_ADDED) {
      add_keys(search, group->parts[i], members);
    } else {
      g_autoptr(GArray) inner = members_new(search, group->parts[i]);
      for (guint j = 0; j < inner->len; j++)
        add_member(members, (Member){.element = g_array_index(inner, Member, j).element});
    }
  }
}

static GArray *members_new(Search search, const Symbol *group) {
  GArray *members = g_array_new(false, false, sizeof(Member));
  add_candidates(search, group, members);
  for (guint i = 0; i < members->len; i++) {
    Member *member = &g_array_index(members, Member, i);
    if (!member->present) member->present = group_holds(search.encoder, group, member->element);
  }
  return members;
}

static void state_subsets(Search search) {
  Encoder *encoder = search.encoder;
  const Note *subset = NULL;
  EACH_NOTE(subset, encoder, NOTE_SUBSET) {
    g_autoptr(GArray) members = members_new(search, subset->a);
    for (guint i = 0; i < members->len; i++) {
      const Member *member = &g_array_index(members, Member, i);
      encoder_imply(encoder, ALL(encoder->logic, subset->term, member->present),
                    group_holds(encoder, subset->b, member->element));
    }
  }
}

void collection_facts_seed(Encoder *encoder) {
  for (int pass = 0; pass < SEED_PASSES; pass++) state_subsets((Search){encoder, false});
}

/* Equality ------------------------------------------------------------------------------------ */

typedef Term Equality(Encoder *encoder, const Symbol *a, const Symbol *b);

static Term both_are(Encoder *encoder, const Note *pair, RuleType type) {
  return ALL(encoder->logic, symbol_is(encoder, pair->a, 1U << type),
             symbol_is(encoder, pair->b, 1U << type));
}

/* Two lists or maps that are not equal differ somewhere. */
static void state_difference(Encoder *encoder, const Note *pair, RuleType type, Equality *equal) {
  Logic *z = encoder->logic;
  const char *name = arena_format(encoder->arena, "difference %u", term_id(z, pair->term));
  Term agree = NULL;
  if (type == RULE_MAP) {
    const Symbol *key = symbol_boxed(encoder, RULE_STRING, term_variable(z, name, SORT_NAME));
    Term has = map_has(encoder, pair->a, key);
    agree = ALL(z, term_equal(z, has, map_has(encoder, pair->b, key)),
                term_implies(z, has,
                             equal(encoder, map_value(encoder, pair->a, key),
                                   map_value(encoder, pair->b, key))));
  } else {
    Term position = term_variable(z, name, SORT_INT);
    const Symbol *item = list_item(encoder, pair->a, position);
    Term there = ALL(z, term_at_most(z, term_int(z, 0), position),
                     term_less(z, position, size_of(encoder, pair->a)));
    agree =
        ALL(z, term_equal(z, size_of(encoder, pair->a), size_of(encoder, pair->b)),
            term_implies(z, there, equal(encoder, item, list_item(encoder, pair->b, position))));
  }
  encoder_imply(encoder, ALL(z, both_are(encoder, pair, type), agree), pair->term);
}

static void state_alike_items(Encoder *encoder, Term alike, const Symbol *a, const Symbol *b) {
  Logic *z = encoder->logic;
  encoder_imply(encoder, alike, term_equal(z, size_of(encoder, a), size_of(encoder, b)));
  g_autoptr(GArray) items = members_new((Search){encoder, true}, a);
  for (guint i = 0; i < items->len; i++) {
    const Member *item = &g_array_index(items, Member, i);
    encoder_imply(encoder, ALL(z, alike, item->present),
                  are_alike(encoder, item->element, list_item(encoder, b, item->position)));
  }
}

static void state_likeness(Encoder *encoder, const Note *pair, RuleType type) {
  Logic *z = encoder->logic;
  Term alike = ALL(z, pair->term, both_are(encoder, pair, type));
  if (type == RULE_MAP) {
    encoder_imply(encoder, alike,
                  group_is_empty(encoder, SHAPED(encoder, SHAPE_AFFECTED, pair->a, pair->b)));
  } else {
    state_alike_items(encoder, alike, pair->a, pair->b);
    state_alike_items(encoder, alike, pair->b, pair->a);
  }
}

static void refine_equalities(Encoder *encoder, NoteKind kind) {
  Logic *z = encoder->logic;
  for (size_t i = 0, count = encoder->notes[kind]->len; i < count; i++) {
    const Note *pair = encoder_note_at(encoder, kind, i);
    bool equal = solver_holds(encoder->solver, pair->term);
    if (equal && same_collection((Search){encoder, true}, pair->a, pair->b)) continue;
    if (kind == NOTE_ALIKE) {
      Term defined =
          term_equal(z, pair->term,
                     term_equal(z, likeness_of(encoder, pair->a), likeness_of(encoder, pair->b)));
      if (equal || !solver_holds(encoder->solver, defined)) solver_assume(encoder->solver, defined);
      /* Twins come down to numbers in the end, and a model could put that off for ever. */
      solver_prefer(encoder->solver, PRIORITY_GUESS,
                    ANY(z, term_not(z, pair->term), term_equal(z, pair->a->value, pair->b->value),
                        symbol_is(encoder, pair->a, TYPES_NUMBER)));
    }
    RuleType type = symbol_model_type(encoder, pair->a);
    if (!(TYPES_TREE & 1U << type) || type != symbol_model_type(encoder, pair->b)) continue;
    if (equal)
      state_likeness(encoder, pair, type);
    else
      state_difference(encoder, pair, type, kind == NOTE_ALIKE ? are_alike : are_identical);
  }
}

/* Sizes --------------------------------------------------------------------------------------- */

/* A map or a set, as the group of distinct members that its size counts. */
typedef struct Counted {
  const Symbol *group;
  Term size;
  Term valid;
} Counted;

/* The size is at least the number of members asked about, and equal if there is no other. */
static void state_count(Encoder *encoder, Counted counted) {
  Logic *z = encoder->logic;
  g_autoptr(GArray) members = members_new((Search){encoder, true}, counted.group);
  if (members->len > MAX_COUNTED_MEMBERS) return;
  const Symbol **elements = ARENA_NEW(encoder->arena, const Symbol *, members->len);
  Term *ones = ARENA_NEW(encoder->arena, Term, members->len);
  for (guint i = 0; i < members->len; i++) {
    elements[i] = g_array_index(members, Member, i).element;
    const Symbol *earlier = symbol_shaped(encoder, SHAPE_LIST, elements, i);
    Term first = term_not(z, group_holds(encoder, group_as_set(encoder, earlier), elements[i]));
    ones[i] = term_if(z, ALL(z, group_holds(encoder, counted.group, elements[i]), first),
                      term_int(z, 1), term_int(z, 0));
  }
  Term known = term_sum(z, ones, members->len);
  encoder_imply(encoder, counted.valid, term_at_most(z, known, counted.size));
  const Symbol *all = symbol_shaped(encoder, SHAPE_LIST, elements, members->len);
  encoder_imply(encoder, counted.valid,
                term_equal(z, group_within(encoder, counted.group, group_as_set(encoder, all)),
                           term_at_most(z, counted.size, known)));
}

static void state_smaller(Encoder *encoder, Counted a, Counted b) {
  Logic *z = encoder->logic;
  Term within = ALL(z, a.valid, b.valid, group_within(encoder, a.group, b.group));
  encoder_imply(encoder, within,
                term_if(z, group_within(encoder, b.group, a.group), term_equal(z, a.size, b.size),
                        term_less(z, a.size, b.size)));
}

/* Taking members away from a list, or its repeats, leaves no more than there were. */
static void state_remainder(Encoder *encoder, const Note *size) {
  Logic *z = encoder->logic;
  const Symbol *rest = size->a;
  Term valid = term_not(z, rest->failed);
  Term whole = size_of(encoder, rest->parts[0]);
  encoder_imply(encoder, valid, term_at_most(z, size->term, whole));
  if (rest->shape == SHAPE_SET) {
    if (rest->parts[0]->shape == SHAPE_KEYS)
      encoder_imply(encoder, valid, term_equal(z, size->term, whole));
    return;
  }
  encoder_imply(
      encoder, valid,
      ALL(z,
          term_equal(z, group_is_empty(encoder, rest), term_at_most(z, size->term, term_int(z, 0))),
          term_equal(z, groups_overlap(encoder, rest->parts[0], rest->parts[1]),
                     term_less(z, size->term, whole))));
}

/* The sizes of two maps differ by the keys added and removed. */
static void state_growth(Encoder *encoder, const Symbol *const maps[2]) {
  Logic *z = encoder->logic;
  Term valid = term_true(z);
  for (int side = 0; side < 2; side++)
    valid =
        ALL(z, valid, term_not(z, maps[side]->failed), symbol_is(encoder, maps[side], TYPE(MAP)));
  Term sums[2];
  for (int side = 0; side < 2; side++) {
    const Symbol *others = symbol_shaped(encoder, side ? SHAPE_ADDED : SHAPE_REMOVED, maps, 2);
    sums[side] = term_add(z, size_of(encoder, maps[side]),
                          size_of(encoder, symbol_provided(encoder, valid, others)));
  }
  encoder_imply(encoder, valid, term_equal(z, sums[0], sums[1]));
}

/* A map whose keys are compared with those of `sized` needs a size too. */
static void size_partners(Encoder *encoder, const Symbol *sized) {
  for (size_t i = 0, count = encoder->notes[NOTE_SUBSET]->len; i < count; i++) {
    const Note *subset = encoder_note_at(encoder, NOTE_SUBSET, i);
    bool diffed = subset->a->shape >= SHAPE_ADDED;
    if (!diffed && (subset->a->shape != SHAPE_KEYS || subset->b->shape != SHAPE_KEYS)) continue;
    const Symbol *maps[] = {subset->a->parts[0],
                            diffed ? subset->a->parts[1] : subset->b->parts[0]};
    if (maps[0]->value == sized->value || maps[1]->value == sized->value)
      state_growth(encoder, maps);
  }
}

static void refine_sizes(Encoder *encoder) {
  Logic *z = encoder->logic;
  g_autoptr(GArray) all = g_array_new(false, false, sizeof(Counted));
  for (size_t i = 0, count = encoder->notes[NOTE_SIZE]->len; i < count; i++) {
    const Note *size = encoder_note_at(encoder, NOTE_SIZE, i);
    const Symbol *sized = size->a;
    if (sized->shape == SHAPE_REMOVE_ALL || sized->shape == SHAPE_SET)
      state_remainder(encoder, size);
    Counted counted = {sized, size->term, term_not(z, sized->failed)};
    if (sized->shape < SHAPE_SET) {
      counted.group = SHAPED(encoder, SHAPE_KEYS, sized);
      counted.valid = ALL(z, sized->shape == SHAPE_MAP ? counted.valid : term_true(z),
                          symbol_is(encoder, sized, TYPE(MAP)));
    }
    if (!solver_holds(encoder->solver, counted.valid)) continue;
    g_array_append_val(all, counted);
    size_partners(encoder, sized);
  }
  size_t progress = solver_progress(encoder->solver);
  for (guint i = 0; i < all->len; i++) state_count(encoder, g_array_index(all, Counted, i));
  if (solver_progress(encoder->solver) == progress) return;
  for (guint i = 0; i < all->len * all->len; i++) {
    if (i / all->len != i % all->len)
      state_smaller(encoder, g_array_index(all, Counted, i / all->len),
                    g_array_index(all, Counted, i % all->len));
  }
}

static void state_unspoilt(Encoder *encoder, const Note *spoilt) {
  Logic *z = encoder->logic;
  RuleType type = symbol_model_type(encoder, spoilt->a);
  if (!(TYPES_TREE & 1U << type)) return;
  const Symbol *tree = without_shape(encoder, spoilt->a);
  g_autoptr(GArray) members = members_new(
      (Search){encoder, true}, type == RULE_MAP ? SHAPED(encoder, SHAPE_VALUES, tree) : tree);
  for (guint i = 0; i < members->len; i++) {
    const Member *member = &g_array_index(members, Member, i);
    Term spoils = ALL(z, member->present, term_not(z, equals_itself(encoder, member->element)));
    if (solver_holds(encoder->solver, spoils)) encoder_imply(encoder, spoils, spoilt->term);
  }
}

/* A list or a map with a NaN in it has an item or a field that is one, or that has one in it. */
static void refine_spoilt(Encoder *encoder) {
  Logic *z = encoder->logic;
  for (size_t i = 0, count = encoder->notes[NOTE_SPOILT]->len; i < count; i++) {
    const Note *spoilt = encoder_note_at(encoder, NOTE_SPOILT, i);
    if (!solver_holds(encoder->solver, spoilt->term)) {
      state_unspoilt(encoder, spoilt);
      continue;
    }
    solver_prefer(encoder->solver, PRIORITY_REPLAYABLE, term_not(z, spoilt->term));
    const Symbol *tree = without_shape(encoder, spoilt->a);
    const Symbol *key =
        symbol_boxed(encoder, RULE_STRING, APPLY(z, "spoilt", SORT_NAME, tree->value));
    const Symbol *field =
        symbol_provided(encoder, map_has(encoder, tree, key), map_value(encoder, tree, key));
    const Symbol *child =
        symbol_choose(encoder, symbol_is(encoder, tree, TYPE(MAP)), field,
                      list_item(encoder, tree, APPLY(z, "spoilt", SORT_INT, tree->value)));
    encoder_imply(encoder, spoilt->term,
                  term_not(z, ANY(z, child->failed, equals_itself(encoder, child))));
    solver_prefer(encoder->solver, PRIORITY_BUILDABLE,
                  term_not(z, symbol_is(encoder, child, TYPES_TREE)));
  }
}

static void refine_twins(Encoder *encoder) {
  Logic *z = encoder->logic;
  for (size_t i = 0, count = encoder->notes[NOTE_TWIN]->len; i < count; i++) {
    const Note *note = encoder_note_at(encoder, NOTE_TWIN, i);
    if (!solver_holds(encoder->solver, note->term)) continue;
    const Symbol *twin = symbol_child(encoder, note->a,
                                      APPLY(z, "twin", SORT_VALUE, note->a->value, note->b->value));
    encoder_imply(encoder, note->term,
                  ALL(z, group_holds(encoder, note->a, twin), are_alike(encoder, twin, note->b)));
  }
}

/* Of a derived list only the members are known, and of a concatenation the first few places. */
static void refine_orders(Encoder *encoder) {
  Logic *z = encoder->logic;
  for (size_t i = 0, count = encoder->notes[NOTE_SHAPELESS]->len; i < count; i++) {
    const Symbol *list = encoder_note_at(encoder, NOTE_SHAPELESS, i)->a;
    if (list->shape < SHAPE_KEYS || list->shape > SHAPE_REMOVE_ALL) continue;
    solver_prefer(encoder->solver, PRIORITY_GUESS,
                  term_at_most(z, size_of(encoder, list), term_int(z, 1)));
    for (int place = 0; list->shape == SHAPE_CONCAT && place < MAX_ORDERED_ITEMS; place++) {
      Term position = term_int(z, place);
      Term cut = size_of(encoder, list->parts[0]);
      if (!solver_holds(encoder->solver, term_less(z, position, size_of(encoder, list)))) break;
      const Symbol *item = symbol_choose(
          encoder, term_less(z, position, cut), list_item(encoder, list->parts[0], position),
          list_item(encoder, list->parts[1], term_subtract(z, position, cut)));
      encoder_imply(encoder, term_not(z, ANY(z, list->failed, item->failed)),
                    term_equal(z, list_item(encoder, list, position)->value, item->value));
    }
  }
}

/* A slice has the items of its list, at each place that the latest model gives to one of either. */
static void state_slice(Encoder *encoder, const Note *slice) {
  Logic *z = encoder->logic;
  const Search search = {encoder, true};
  list_item(encoder, slice->b, term_int(z, 0));
  for (size_t i = 0, count = encoder->notes[NOTE_ITEM]->len; i < count; i++) {
    const Note *item = encoder_note_at(encoder, NOTE_ITEM, i);
    bool of_slice = same_collection(search, item->a, slice->b);
    if (!of_slice && !same_collection(search, item->a, slice->a)) continue;
    Term place = of_slice ? item->position : term_subtract(z, item->position, slice->position);
    Term inside = ALL(z, slice->term, term_at_most(z, term_int(z, 0), place),
                      term_less(z, place, size_of(encoder, slice->b)));
    if (!solver_holds(encoder->solver, ALL(z, item->term, inside))) continue;
    /* With the place as a number, no further places come of stating it. */
    place = solver_value(encoder->solver, place);
    const Symbol *part = list_item(encoder, slice->b, place);
    const Symbol *source = list_item(encoder, slice->a, term_add(z, place, slice->position));
    encoder_imply(encoder, ALL(z, slice->term, term_not(z, part->failed)),
                  term_equal(z, part->value, without_shape(encoder, source)->value));
  }
}

void collection_facts_refine(Encoder *encoder) {
  const Note *slice = NULL;
  EACH_NOTE(slice, encoder, NOTE_SLICE) state_slice(encoder, slice);
  refine_twins(encoder);
  refine_orders(encoder);
  refine_spoilt(encoder);
  refine_equalities(encoder, NOTE_IDENTICAL);
  refine_equalities(encoder, NOTE_ALIKE);
  refine_sizes(encoder);
  state_subsets((Search){encoder, true});
}

/* The methods of lists, sets, maps and diffs. */
#include "rules/eval/library.h"

#include "rules/eval/compare.h"
#include "rules/eval/constraint.h"
#include "rules/eval/rule_text.h"
#include "rules/syntax/utf16.h"

/* Items such as 1 and 1.0 sort together but differ in a list, so a search may pass over many. */
enum { MAX_NEAR_MISSES = 10 * 1000 * 1000 };

static const RuleValue *size(const Invocation *call) {
  return rule_int(call->arena, (int64_t)call->operands[0]->length);
}

/*
 * The items of `from` that are in `among`, or that are not; NULL past the limit above. A set's
 * methods compare as sets do.
 */
static GPtrArray *select_new(const Invocation *call, const RuleValue *from, const RuleValue *among,
                             bool present) {
  bool as_sets = call->operands[0]->type == RULE_SET;
  const RuleValue **sorted = arena_copy(call->arena, among->items, among->length * sizeof from);
  rule_sort(sorted, among->length);
  g_autoptr(GPtrArray) selected = g_ptr_array_new();
  size_t near_misses = 0;
  for (size_t i = 0; i < from->length; i++) {
    const RuleValue *item = from->items[i];
    bool found = false;
    for (size_t at = rule_lower_bound(sorted, among->length, item);
         !found && at < among->length && rule_order(sorted[at], item) == 0; at++) {
      found = as_sets || rule_same_item(sorted[at], item);
      if (!found && ++near_misses > MAX_NEAR_MISSES) return NULL;
    }
    if (found == present) g_ptr_array_add(selected, (void *)item);
  }
  return g_steal_pointer(&selected);
}

enum { HAS_ALL, HAS_ANY, HAS_ONLY };

static const RuleValue *has(const Invocation *call) {
  bool only = call->variant == HAS_ONLY;
  bool any = call->variant == HAS_ANY;
  g_autoptr(GPtrArray) selected =
      select_new(call, call->operands[!only], call->operands[only], any);
  return selected ? rule_bool((selected->len > 0) == any) : NULL;
}

/* Unlike a comparison with a constraint, this is false where it does not follow. */
static const RuleValue *constraint_has_any(const Invocation *call) {
  const RuleValue *list = call->operands[1];
  for (size_t i = 0; i < list->length; i++) {
    if (constraint_implies(call->operands[0]->constraint, FILTER_ARRAY_CONTAINS, list->items[i]))
      return rule_bool(true);
  }
  return rule_bool(false);
}

/* The variant says whether to keep the items that are in the argument, or the others. */
static const RuleValue *keep(const Invocation *call) {
  const RuleValue *self = call->operands[0];
  g_autoptr(GPtrArray) kept = select_new(call, self, call->operands[1], call->variant);
  return kept ? rule_items_of(call->arena, self->type, kept) : NULL;
}

static const RuleValue *combine(const Invocation *call) {
  g_autoptr(GPtrArray) items = g_ptr_array_new();
  for (size_t side = 0; side < 2; side++) {
    const RuleValue *part = call->operands[side];
    for (size_t i = 0; i < part->length; i++) g_ptr_array_add(items, (void *)part->items[i]);
  }
  return rule_items_of(call->arena, call->operands[0]->type, items);
}

static const RuleValue *not_comparable(const Invocation *call) {
  return rule_error(call->arena, "the query's filters do not give this a value");
}

static const RuleValue *to_set(const Invocation *call) {
  if (call->operands[0]->constrained) return not_comparable(call);
  return rule_items(call->arena, RULE_SET, call->operands[0]->items, call->operands[0]->length);
}

static const RuleValue *join(const Invocation *call) {
  const RuleValue *list = call->operands[0];
  const RuleValue *separator = call->operands[1];
  g_autoptr(GString) text = g_string_new(NULL);
  for (size_t i = 0; i < list->length; i++) {
    const RuleValue *piece = rule_to_string(call->arena, list->items[i]);
    if (piece->type == RULE_ERROR) return piece;
    if (i) utf16_append(text, separator->text, separator->length);
    utf16_append(text, piece->text, piece->length);
    if (text->len > RULES_MAX_BUILT_BYTES) return NULL;
  }
  return rule_text(call->arena, RULE_STRING, text->str, text->len);
}

static const RuleValue *keys(const Invocation *call) {
  const RuleValue *map = call->operands[0];
  const RuleValue **items = ARENA_NEW(call->arena, const RuleValue *, map->length);
  for (size_t i = 0; i < map->length; i++) items[i] = map->entries[i].key;
  return rule_items(call->arena, RULE_LIST, items, map->length);
}

static const RuleValue *values(const Invocation *call) {
  return rule_items(call->arena, RULE_LIST, call->operands[0]->values, call->operands[0]->length);
}

static const RuleValue *get(const Invocation *call) {
  const RuleValue *key = call->operands[1];
  bool nested = key->type == RULE_LIST;
  const RuleValue *found = call->operands[0];
  for (size_t i = 0; i < (nested ? key->length : 1); i++) {
    const RuleValue *name = nested ? key->items[i] : key;
    if (name->type != RULE_STRING) return rule_error(call->arena, "a map's keys are strings");
    found = found && found->type == RULE_MAP ? rule_find(found, name->text, name->length) : NULL;
  }
  return found ? found : call->operands[2];
}

static const RuleValue *diff(const Invocation *call) {
  return rule_items(call->arena, RULE_MAP_DIFF, call->operands, 2);
}

enum { ADDED = 1, REMOVED = 2, CHANGED = 4, UNCHANGED = 8 };

static const RuleValue *diff_keys(const Invocation *call) {
  const RuleValue *after = call->operands[0]->items[0];
  const RuleValue *before = call->operands[0]->items[1];
  g_autoptr(GPtrArray) found = g_ptr_array_new();
  for (const RuleEntry *entry = after->entries; entry < after->entries + after->length; entry++) {
    const RuleValue *old = rule_find(before, entry->key->text, entry->key->length);
    if (old && (old->constrained || entry->value->constrained)) return not_comparable(call);
    int fate = !old ? ADDED : rule_order(old, entry->value) ? CHANGED : UNCHANGED;
    if (fate & call->variant) g_ptr_array_add(found, (void *)entry->key);
  }
  for (size_t i = 0; i < before->length && (call->variant & REMOVED); i++) {
    const RuleValue *key = before->entries[i].key;
    if (!rule_find(after, key->text, key->length)) g_ptr_array_add(found, (void *)key);
  }
  return rule_items_of(call->arena, RULE_SET, found);
}

const Builtin LIBRARY_COLLECTIONS[] = {
    {".size", "L", size, 0},
    {".size", "m", size, 0},
    {".size", "b", size, 0},
    {".hasAll", "ll", has, HAS_ALL},
    {".hasAll", "SL", has, HAS_ALL},
    {".hasAny", "ll", has, HAS_ANY},
    {".hasAny", "SL", has, HAS_ANY},
    {".hasAny", "cl", constraint_has_any, 0},
    {".hasOnly", "ll", has, HAS_ONLY},
    {".hasOnly", "SL", has, HAS_ONLY},
    {".keys", "m", keys, 0},
    {".values", "m", values, 0},
    {".get", "ms*", get, 0},
    {".get", "ml*", get, 0},
    {".diff", "mm", diff, 0},
    {".affectedKeys", "D", diff_keys, ADDED | REMOVED | CHANGED},
    {".addedKeys", "D", diff_keys, ADDED},
    {".removedKeys", "D", diff_keys, REMOVED},
    {".changedKeys", "D", diff_keys, CHANGED},
    {".unchangedKeys", "D", diff_keys, UNCHANGED},
    {".removeAll", "ll", keep, false},
    {".difference", "SS", keep, false},
    {".intersection", "SS", keep, true},
    {".concat", "ll", combine, 0},
    {".union", "SS", combine, 0},
    {".toSet", "l", to_set, 0},
    {".join", "ls", join, 0},
    {0},
};

/* Fields, items and slices. */
#include "rules/eval/operators.h"

#include "rules/eval/rule_text.h"
#include "rules/syntax/utf16.h"

#include <string.h>

/* What bind() put in a path for the placeholder of this name, or NULL. */
static const RuleValue *bound_to(Arena *arena, const RuleValue *path, const char *name,
                                 size_t length) {
  g_autoptr(GPtrArray) segments = g_ptr_array_new();
  for (size_t i = 0; i < path->length; i++) {
    const RuleValue *segment = path->items[i];
    const char *binding = segment->binding;
    if (!binding || strcspn(binding, "=") != length || memcmp(binding, name, length) != 0) continue;
    segment = rule_text(arena, segment->type, segment->text, segment->length);
    if (!binding[length]) return segment;
    g_ptr_array_add(segments, (void *)segment);
  }
  return segments->len ? rule_items_of(arena, RULE_PATH, segments) : NULL;
}

const RuleValue *access_field(Arena *arena, const RuleValue *object, const char *name,
                              size_t length) {
  const RuleValue *found = object->type == RULE_MAP ? rule_find(object, name, length) : NULL;
  if (object->type == RULE_PATH) found = bound_to(arena, object, name, length);
  if (found) return found;
  const RuleValue key = {.type = RULE_STRING, .length = length, .text = name};
  return rule_error(arena, "%s%s has no field %s", object->type == RULE_NULL ? "" : "the ",
                    rule_type_name(object->type), rule_describe(arena, &key));
}

/* An error unless the value is a string, a list or a path that is known in full. */
static const RuleValue *measure(Arena *arena, const RuleValue *sequence, int64_t *size) {
  if (sequence->type != RULE_STRING && sequence->type != RULE_LIST && sequence->type != RULE_PATH)
    return rule_error(arena, "the %s has no numbered items", rule_type_name(sequence->type));
  if (sequence->type == RULE_PATH && rule_placeholder_in(sequence))
    return rule_error(arena, "part of the path is not known");
  *size = (int64_t)(sequence->type == RULE_STRING ? utf16_count(sequence->text, sequence->length)
                                                  : sequence->length);
  return NULL;
}

static const RuleValue *cut(Arena *arena, const RuleValue *sequence, size_t from, size_t to) {
  if (sequence->type != RULE_STRING)
    return rule_items(arena, sequence->type, sequence->items + from, to - from);
  g_autoptr(GString) text = g_string_new(NULL);
  utf16_append_slice(text, sequence->text, from, to);
  return rule_text(arena, RULE_STRING, text->str, text->len);
}

const RuleValue *access_index(Arena *arena, const RuleValue *object, const RuleValue *index) {
  if (index->type == RULE_STRING) return access_field(arena, object, index->text, index->length);
  if (index->type != RULE_INT)
    return rule_error(arena, "the %s cannot be an index", rule_type_name(index->type));
  int64_t size = 0;
  const RuleValue *error = measure(arena, object, &size);
  if (error) return error;
  if (index->integer < 0 || index->integer >= size)
    return rule_error(arena, "the index is out of range");
  size_t at = (size_t)index->integer;
  if (object->type == RULE_STRING) return cut(arena, object, at, at + 1);
  const RuleValue *item = object->items[at];
  return item->binding ? rule_text(arena, item->type, item->text, item->length) : item;
}

static bool is_given(const RuleValue *bound) {
  return bound && bound->type != RULE_NULL;
}

const RuleValue *access_slice(Arena *arena, const RuleValue *object, const RuleValue *from,
                              const RuleValue *to) {
  int64_t size = 0;
  const RuleValue *error = measure(arena, object, &size);
  if (error) return error;
  if (!is_given(from) && !is_given(to)) return object;
  if ((is_given(from) && from->type != RULE_INT) || (is_given(to) && to->type != RULE_INT))
    return rule_error(arena, "the bounds of a slice must be integers");
  int64_t first = is_given(from) ? from->integer : 0;
  int64_t end = is_given(to) ? to->integer : size;
  /* Both `first` and `end - 1` must be indexes, so [0:0] fails though [1:1] does not. */
  if (first < 0 || first >= size || end < 1 || end > size || first > end)
    return rule_error(arena, "the slice is out of range");
  return cut(arena, object, (size_t)first, (size_t)end);
}

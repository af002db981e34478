/* path(), and the methods of paths. A recursive placeholder's text ends with "=**". */
#include "rules/eval/library.h"

#include "rules/eval/operators.h"
#include "rules/eval/rule_text.h"
#include "rules/syntax/lexer.h"

#include <string.h>

static size_t name_length(const char *placeholder) {
  return strspn(placeholder, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_$");
}

/* One segment of the text of a path, or NULL if it is malformed. */
static const RuleValue *parse_segment(Arena *arena, const char *text, GHashTable *names) {
  size_t length = strlen(text);
  if (length == 0) return NULL;
  if (text[0] != '{' || text[length - 1] != '}') {
    g_autofree char *decoded = segment_decode_new(text, length);
    return decoded ? rule_text(arena, RULE_STRING, decoded, strlen(decoded)) : NULL;
  }
  size_t named = name_length(text + 1);
  const char *rest = text + 1 + named;
  bool recursive = strcmp(rest, "=**}") == 0;
  if (named == 0 || g_ascii_isdigit(text[1]) || !(recursive || !rest[1] || !strcmp(rest, "=*}")) ||
      !g_hash_table_add(names, arena_copy(arena, text + 1, named)))
    return NULL;
  return rule_text(arena, RULE_PLACEHOLDER, text + 1, recursive ? length - 2 : named);
}

static const RuleValue *path_of_string(const Invocation *call) {
  const char *text = call->operands[0]->text;
  if (call->operands[0]->length > RULES_MAX_BUILT_BYTES / sizeof(RuleValue)) return NULL;
  g_auto(GStrv) pieces = g_strsplit(text + (*text == '/'), "/", -1);
  g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
  g_autoptr(GPtrArray) segments = g_ptr_array_new();
  for (char **piece = pieces; *piece; piece++) {
    const RuleValue *segment = parse_segment(call->arena, *piece, names);
    if (!segment) return rule_error(call->arena, "the path has an empty or malformed segment");
    g_ptr_array_add(segments, (void *)segment);
  }
  if (segments->len == 0) return rule_error(call->arena, "the path is empty");
  return rule_items_of(call->arena, RULE_PATH, segments);
}

static void add_bound(Arena *arena, GPtrArray *segments, const RuleValue *segment,
                      const RuleValue *placeholder) {
  RuleValue *bound = arena_copy(arena, segment, sizeof *segment);
  bound->binding = placeholder->text;
  g_ptr_array_add(segments, bound);
}

/* A placeholder that is given no value is dropped. */
static const RuleValue *bind(const Invocation *call) {
  const RuleValue *path = call->operands[0];
  const RuleValue *bindings = call->operands[1];
  g_autoptr(GPtrArray) segments = g_ptr_array_new();
  size_t used = 0;
  for (size_t i = 0; i < path->length; i++) {
    const RuleValue *segment = path->items[i];
    if (segment->type == RULE_STRING) {
      g_ptr_array_add(segments, (void *)segment);
      continue;
    }
    size_t named = name_length(segment->text);
    const RuleValue *value = rule_find(bindings, segment->text, named);
    if (!value) continue;
    used++;
    if (named == segment->length) {
      value = rule_to_string(call->arena, value);
      if (value->type == RULE_ERROR) return value;
      add_bound(call->arena, segments, value, segment);
    } else if (value->type == RULE_PATH) {
      for (size_t j = 0; j < value->length; j++)
        add_bound(call->arena, segments, value->items[j], segment);
    } else {
      return rule_error(call->arena, "a recursive placeholder takes a path");
    }
  }
  if (used < bindings->length) return rule_error(call->arena, "the path has no such placeholder");
  return rule_items_of(call->arena, RULE_PATH, segments);
}

static const RuleValue *segments_of(const Invocation *call) {
  const RuleValue *whole = access_slice(call->arena, call->operands[0], NULL, NULL);
  if (whole->type == RULE_ERROR) return whole;
  const RuleValue **segments = ARENA_NEW(call->arena, const RuleValue *, whole->length);
  for (size_t i = 0; i < whole->length; i++)
    segments[i] =
        rule_text(call->arena, RULE_STRING, whole->items[i]->text, whole->items[i]->length);
  return rule_items(call->arena, RULE_LIST, segments, whole->length);
}

const Builtin LIBRARY_PATHS[] = {
    {"path", "s", path_of_string, 0},
    {".bind", "pm", bind, 0},
    {".segments", "p", segments_of, 0},
    {0},
};

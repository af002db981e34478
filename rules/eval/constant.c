#include "rules/eval/constant.h"

#include "rules/eval/library.h"
#include "rules/eval/lookup.h"
#include "rules/eval/operators.h"
#include "rules/eval/rule_text.h"

#include <string.h>

static const RuleValue *build_map(Arena *arena, const RuleValue *const *operands, size_t count) {
  RuleEntry *entries = ARENA_NEW(arena, RuleEntry, count);
  for (size_t i = 0; i < count; i++) {
    entries[i] = (RuleEntry){operands[2 * i], operands[2 * i + 1]};
    if (entries[i].key->type != RULE_STRING) return rule_error(arena, "a map's keys are strings");
  }
  return rule_map(arena, entries, count);
}

/* A path in $(...) brings all its segments. Anything else is one, even with a slash in it. */
static const RuleValue *build_path(Arena *arena, const RuleValue *const *operands, size_t count) {
  g_autoptr(GPtrArray) segments = g_ptr_array_sized_new((guint)count);
  for (size_t i = 0; i < count; i++) {
    const RuleValue *part = operands[i];
    if (part->type == RULE_PATH) {
      for (size_t j = 0; j < part->length; j++) g_ptr_array_add(segments, (void *)part->items[j]);
      continue;
    }
    if (part->type != RULE_PLACEHOLDER) part = rule_to_string(arena, part);
    if (part->type == RULE_ERROR) return part;
    g_ptr_array_add(segments, (void *)part);
  }
  return rule_items_of(arena, RULE_PATH, segments);
}

const RuleValue *rules_apply(Arena *arena, const Expr *expr, const RuleValue *const *operands) {
  size_t weight = 0;
  for (size_t i = 0; i < expr->count; i++) {
    if (expr->kind == EXPR_SLICE && !operands[i]) continue;
    if (operands[i]->type == RULE_ERROR) return operands[i];
    weight += operands[i]->weight;
  }
  if (weight > RULES_MAX_BUILT_BYTES) return NULL;
  switch (expr->kind) {
  case EXPR_LITERAL: return rule_from_stored(arena, expr->literal);
  case EXPR_LIST: return rule_items(arena, RULE_LIST, operands, expr->count);
  case EXPR_MAP: return build_map(arena, operands, expr->count / 2);
  case EXPR_PATH: return build_path(arena, operands, expr->count);
  case EXPR_SEGMENT:
    return expr->name ? rule_string(arena, expr->name) : rule_error(arena, "malformed %% escape");
  case EXPR_PLACEHOLDER: return rule_text(arena, RULE_PLACEHOLDER, expr->name, strlen(expr->name));
  case EXPR_FIELD: return access_field(arena, operands[0], expr->name, strlen(expr->name));
  case EXPR_INDEX: return access_index(arena, operands[0], operands[1]);
  case EXPR_SLICE: return access_slice(arena, operands[0], operands[1], operands[2]);
  case EXPR_BUILTIN:
  case EXPR_METHOD: return lookup_is_called(expr) ? NULL : library_call(arena, expr, operands);
  default: return operator_apply(arena, expr, operands);
  }
}

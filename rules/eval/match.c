#include "rules/eval/match.h"

#include <string.h>

static bool segment_matches(const Segment *segment, const RuleValue *actual) {
  if (segment->kind == SEGMENT_LITERAL)
    return actual->type == RULE_STRING && strcmp(segment->text, actual->text) == 0;
  return actual->type == RULE_STRING || strcmp(actual->text, MATCH_ANY_DEPTH) != 0;
}

/* Whether the segments before any recursive wildcard fit, without which no inner match can. */
static bool prefix_matches(const Match *match, const RuleValue *path) {
  for (size_t i = 0; i < match->segment_count; i++) {
    if (match->segments[i].kind == SEGMENT_RECURSIVE) break;
    if (i < match->inherited) continue;
    if (i == path->length || !segment_matches(&match->segments[i], path->items[i])) return false;
  }
  return true;
}

static bool bind_wildcards(Operation *operation, const Match *match) {
  const RuleValue *path = operation->path;
  bool version_1 = operation->lookups->request->ruleset->version == 1;
  size_t shortest = version_1 ? 1 : 0;
  size_t at = 0;
  for (size_t i = 0; i < match->segment_count; i++) {
    const Segment *segment = &match->segments[i];
    if (segment->kind == SEGMENT_RECURSIVE) {
      size_t after = match->segment_count - i - 1;
      if (at + shortest + after > path->length) return false;
      size_t taken = path->length - after - at;
      const RuleValue *rest =
          rule_items(operation->lookups->arena, RULE_PATH, path->items + at, taken);
      /* In version 1 a query leaves all of it unknown, not only the part that is open. */
      const RuleValue *unknown = version_1 ? rule_placeholder_in(rest) : NULL;
      operation->wildcards[segment->slot] = unknown ? unknown : rest;
      at += taken;
      continue;
    }
    if (at == path->length || !segment_matches(segment, path->items[at])) return false;
    if (segment->kind == SEGMENT_WILDCARD) operation->wildcards[segment->slot] = path->items[at];
    at++;
  }
  return at == path->length;
}

static bool search(Operation *operation, const Match *match, AllowVisitor *visit) {
  if (!prefix_matches(match, operation->path)) return false;
  bool fits = match->allow_count > 0 && bind_wildcards(operation, match);
  for (size_t i = 0; fits && i < match->allow_count; i++) {
    const Allow *allow = match->allows[i];
    if ((allow->methods & 1U << operation->method) && visit(operation, allow)) return true;
  }
  for (size_t i = 0; i < match->match_count; i++) {
    if (search(operation, match->matches[i], visit)) return true;
  }
  return false;
}

bool match_each_allow(Operation *operation, AllowVisitor *visit) {
  return search(operation, operation->lookups->request->ruleset->root, visit);
}

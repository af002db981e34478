#include "rules/eval/lookup.h"

#include "rules/eval/compare.h"
#include "sim/base/value_order.h"

#include <stdlib.h>
#include <string.h>

/* U+FFFF stands for a slash or a NUL inside an id, which then finds no document. */
#define NONCHARACTER "\xEF\xBF\xBF"

const char *const LOOKUP_NAMES[] = {"get", "exists", "getAfter", "existsAfter", "value", NULL};

bool lookup_is_called(const Expr *expr) {
  return expr->kind == EXPR_BUILTIN && g_strv_contains(LOOKUP_NAMES, expr->name);
}

bool lookup_reads_fields(const char *name) {
  return !g_str_has_prefix(name, "exists");
}

static const char *database_of(const Lookups *lookups) {
  return lookups->request->database ? lookups->request->database : RULE_DEFAULT_DATABASE;
}

const RuleValue *lookup_full_path(const Lookups *lookups, const char *path) {
  return rule_document_path(lookups->arena, database_of(lookups), path);
}

void lookups_start_operation(Lookups *lookups, const riffle_value *own, size_t limit) {
  lookups->own = own;
  lookups->allowed = MIN(lookups->count + limit, RULES_MAX_LOOKUPS_PER_REQUEST);
}

const RuleValue *lookup_resource(const Lookups *lookups, const riffle_value *path,
                                 const riffle_value *fields) {
  Arena *arena = lookups->arena;
  if (!fields) return rule_null();
  const RuleValue *name = lookup_full_path(lookups, path->text);
  const RuleEntry entries[] = {
      {rule_string(arena, "data"), rule_from_database(arena, database_of(lookups), fields)},
      {rule_string(arena, "id"), name->items[name->length - 1]},
      {rule_string(arena, "__name__"), name}};
  return rule_map(arena, entries, G_N_ELEMENTS(entries));
}

/* The path as the store knows it, or NULL if it does not name a document of this database. */
static const riffle_value *stored_path(const Lookups *lookups, const RuleValue *path) {
  const RuleValue *root = lookup_full_path(lookups, "");
  if (path->length <= root->length || (path->length - root->length) % 2 ||
      rule_placeholder_in(path))
    return NULL;
  g_autoptr(GString) text = g_string_new(NULL);
  for (size_t i = 0; i < path->length; i++) {
    const RuleValue *segment = path->items[i];
    if (i < root->length && !rule_equal(segment, root->items[i])) return NULL;
    bool is_id = i > root->length && (i - root->length) % 2;
    if (is_id && segment->length == 0) return NULL;
    if (i > root->length) g_string_append_c(text, '/');
    for (size_t j = 0; i >= root->length && j < segment->length; j++) {
      char byte = segment->text[j];
      g_string_append(text, byte == '/' || !byte ? NONCHARACTER : ((char[]){byte, 0}));
    }
  }
  return riffle_string(lookups->request->pool, text->str);
}

static int compare_with_target(const void *path, const void *target) {
  return value_order(path, ((const Target *)target)->path);
}

static const Target *find_target(const Lookups *lookups, const riffle_value *path) {
  if (lookups->target_count == 0) return NULL;
  return bsearch(path, lookups->targets, lookups->target_count, sizeof(Target),
                 compare_with_target);
}

static const RuleValue *fetch(const Lookups *lookups, const riffle_value *path) {
  const RulesRequest *request = lookups->request;
  return lookup_resource(lookups, path, request->fetch(request->context, path));
}

static const RuleValue *counted_fetch(Lookups *lookups, const riffle_value *path,
                                      bool reads_fields) {
  for (const Lookup *made = lookups->made; made < lookups->made + lookups->count; made++) {
    bool failed = made->reads_fields && made->document->type == RULE_NULL;
    if (made->path == path && made->reads_fields >= reads_fields && !failed) return made->document;
  }
  if (lookups->count == lookups->allowed)
    return rule_error(lookups->arena, "too many lookups: an operation has %d, a batch or query %d",
                      RULES_MAX_LOOKUPS, RULES_MAX_LOOKUPS_PER_REQUEST);
  if (lookups->request->lookups)
    g_string_append_printf(lookups->request->lookups, "%s %s\n", reads_fields ? "get" : "exists",
                           path->text);
  lookups->made[lookups->count] = (Lookup){path, reads_fields, fetch(lookups, path)};
  return lookups->made[lookups->count++].document;
}

const RuleValue *lookup_call(Lookups *lookups, const char *name, const RuleValue *path) {
  const riffle_value *stored = stored_path(lookups, path);
  if (!stored)
    return rule_error(lookups->arena, "the path is not that of a document in this database");
  bool reads_fields = lookup_reads_fields(name);
  const Target *written = g_str_has_suffix(name, "After") ? find_target(lookups, stored) : NULL;
  bool own = stored == lookups->own;
  const RuleValue *document = written ? lookup_resource(lookups, stored, written->after)
                              : own   ? fetch(lookups, stored)
                                      : counted_fetch(lookups, stored, reads_fields);
  if (document->type == RULE_ERROR) return document;
  if (!reads_fields) return rule_bool(document->type != RULE_NULL);
  /* Google documents the null for get() and getAfter(), and says nothing of value(). */
  bool gives_null = !lookups->request->missing_is_error && strcmp(name, "value") != 0;
  if (document->type != RULE_NULL || written || own || gives_null) return document;
  return rule_error(lookups->arena, "there is no such document");
}

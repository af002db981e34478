#include "rules/eval/view.h"

#include "rules/documents/document.h"
#include "rules/documents/path.h"

#include <math.h>
#include <string.h>

void view_put(MapBuilder *map, const char *key, const RuleValue *value) {
  map->entries[map->count++] = (RuleEntry){rule_string(map->arena, key), value};
}

const RuleValue *view_finish(const MapBuilder *map) {
  return rule_map(map->arena, map->entries, map->count);
}

/* A token is JSON, so a whole number in it arrives as an integer. */
static const riffle_value *as_claim(riffle_pool *pool, const riffle_value *value) {
  if (value->type == RIFFLE_FLOAT && value->number == floor(value->number) &&
      fabs(value->number) < -(double)INT64_MIN)
    return riffle_integer(pool, (int64_t)value->number);
  if (value->type == RIFFLE_LIST) {
    g_autofree const riffle_value **items = g_new(const riffle_value *, value->length);
    for (size_t i = 0; i < value->length; i++) items[i] = as_claim(pool, value->items[i]);
    return riffle_list(pool, items, value->length);
  }
  if (value->type != RIFFLE_MAP) return value;
  g_autofree riffle_field *fields = g_new(riffle_field, value->length);
  for (size_t i = 0; i < value->length; i++)
    fields[i] = (riffle_field){value->fields[i].key, as_claim(pool, value->fields[i].value)};
  return riffle_map(pool, fields, value->length);
}

static const RuleValue *view_auth(Arena *arena, const RulesRequest *request) {
  const riffle_value *uid = riffle_find(request->auth, "uid");
  if (!uid) return rule_null();
  const riffle_value *claims = riffle_find(request->auth, "token");
  const riffle_value *sub = riffle_find(claims, "sub");
  const riffle_value *user_id = riffle_find(claims, "user_id");
  const riffle_entry identity[] = {{"sub", sub ? sub : uid}, {"user_id", user_id ? user_id : uid}};
  const riffle_value *token =
      riffle_with(request->pool, claims ? as_claim(request->pool, claims) : NULL, identity, 2);
  MapBuilder auth = {.arena = arena};
  view_put(&auth, "uid", rule_from_stored(arena, identity[0].value));
  view_put(&auth, "token", rule_from_stored(arena, token));
  return view_finish(&auth);
}

void view_start_request(MapBuilder *map, const Operation *operation, const RuleValue *path) {
  const RulesRequest *request = operation->lookups->request;
  Arena *arena = map->arena = operation->lookups->arena;
  Nanoseconds now = (Nanoseconds)request->time * (RULE_SECOND / RIFFLE_SECOND);
  view_put(map, "auth", view_auth(arena, request));
  view_put(map, "headers", rule_map(arena, NULL, 0));
  view_put(map, "method", rule_string(arena, method_name(operation->method)));
  if (path) view_put(map, "path", path);
  view_put(map, "time", rule_time(arena, RULE_TIMESTAMP, now));
}

const RuleValue *view_field_path(Arena *arena, const riffle_value *const *names, size_t count) {
  g_autoptr(GString) text = g_string_new(NULL);
  for (size_t i = 0; i < count; i++)
    g_string_append(g_string_append(text, i ? "." : ""), names[i]->text);
  return rule_text(arena, RULE_STRING, text->str, text->len);
}

/* The fields that a write names, as `request.writeFields` and `request.transforms` list them. */
typedef struct Mask {
  Arena *arena;
  const riffle_value *names[DOCUMENT_MAX_DEPTH + 1];
  GPtrArray *fields, *transforms;
} Mask;

/* Adds what lies at the first `depth` names. Only a merge names the leaves of a map. */
static void add_to_mask(Mask *mask, size_t depth, const riffle_value *value, bool names_leaves) {
  bool transform = value->type > RIFFLE_MAP && value->type != RIFFLE_DELETE_FIELD;
  if (value->type == RIFFLE_MAP && value->length > 0 && !document_vector_components(value)) {
    for (size_t i = 0; i < value->length; i++) {
      mask->names[depth] = value->fields[i].key;
      add_to_mask(mask, depth + 1, value->fields[i].value, names_leaves);
    }
  } else if (depth > 0 && (transform || names_leaves)) {
    void *field = (void *)view_field_path(mask->arena, mask->names, depth);
    g_ptr_array_add(mask->fields, field);
    if (transform) g_ptr_array_add(mask->transforms, field);
  }
}

static void add_update_to_mask(Mask *mask, riffle_pool *pool, const riffle_value *data) {
  for (size_t i = 0; i < data->length; i++) {
    g_auto(Problem) ruled_out = {0};
    const riffle_value *path = field_path_parse(pool, data->fields[i].key, &ruled_out);
    memcpy(mask->names, path->items, path->length * sizeof path);
    g_ptr_array_add(mask->fields, (void *)view_field_path(mask->arena, path->items, path->length));
    add_to_mask(mask, path->length, data->fields[i].value, false);
  }
}

const RuleValue *view_sorted_list(Arena *arena, const GPtrArray *items) {
  const RuleValue *set = rule_items_of(arena, RULE_SET, items);
  return rule_items(arena, RULE_LIST, set->items, set->length);
}

static void put_mask(MapBuilder *map, riffle_pool *pool, const Write *write) {
  g_autoptr(GPtrArray) fields = g_ptr_array_new();
  g_autoptr(GPtrArray) transforms = g_ptr_array_new();
  Mask mask = {.arena = map->arena, .fields = fields, .transforms = transforms};
  if (write->kind == RIFFLE_UPDATE)
    add_update_to_mask(&mask, pool, write->data);
  else if (write->kind != RIFFLE_DELETE)
    add_to_mask(&mask, 0, write->data, write->kind == RIFFLE_MERGE);
  bool partial = write->kind == RIFFLE_UPDATE || write->kind == RIFFLE_MERGE || fields->len > 0;
  view_put(map, "writeFields", partial ? view_sorted_list(map->arena, fields) : rule_null());
  view_put(map, "transforms",
           transforms->len ? view_sorted_list(map->arena, transforms) : rule_null());
}

void view_document(Operation *operation, const Target *target) {
  operation->stored = target->path;
  operation->path = lookup_full_path(operation->lookups, target->path->text);
  MapBuilder request = {0};
  view_start_request(&request, operation, operation->path);
  bool commits = target->write || target->verified;
  view_put(&request, "inTransaction", rule_bool(commits));
  if (!target->write) view_put(&request, "fields", rule_null());
  if (commits) {
    static const Write NO_FIELDS = {.kind = RIFFLE_DELETE};
    view_put(&request, "readFields", rule_null());
    view_put(&request, "resource",
             lookup_resource(operation->lookups, target->path, target->after));
    put_mask(&request, operation->lookups->request->pool,
             target->write ? target->write : &NO_FIELDS);
  }
  operation->request = view_finish(&request);
}

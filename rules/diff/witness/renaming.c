#include "rules/diff/witness/renaming.h"

#include <string.h>

static bool has_id(GPtrArray *ids, const char *id) {
  return g_ptr_array_find_with_equal_func(ids, id, g_str_equal, NULL);
}

static void add_id(GPtrArray *ids, const char *id) {
  if (*id && !has_id(ids, id)) g_ptr_array_add(ids, g_strdup(id));
}

static void add_ids(GPtrArray *ids, const char *path) {
  g_auto(GStrv) segments = g_strsplit(path, "/", -1);
  for (guint i = 1; i < g_strv_length(segments); i += 2) add_id(ids, segments[i]);
}

static GPtrArray *ids_new(const json_t *witness) {
  GPtrArray *ids = g_ptr_array_new_with_free_func(g_free);
  const json_t *request = witness_case(witness);
  const char *path = NULL;
  json_t *member = NULL;
  size_t index = 0;
  json_object_foreach(json_object_get(witness, "documents"), path, member) add_ids(ids, path);
  json_array_foreach(json_object_get(request, "writes"), index, member)
      add_ids(ids, json_text(member, "path"));
  add_ids(ids, json_text(request, "path"));
  json_array_foreach(json_object_get(request, "where"), index, member) {
    const json_t *value = json_array_get(member, 2);
    add_ids(ids, json_text(value, "$ref"));
    if (json_is_string(value)) add_id(ids, json_string_value(value));
  }
  add_id(ids, json_text(json_object_get(request, "auth"), "uid"));
  return ids;
}

/* The caller's uid, and the ids in the path of a queried collection. */
static GPtrArray *shared_ids_new(const json_t *request) {
  GPtrArray *ids = g_ptr_array_new_with_free_func(g_free);
  add_id(ids, json_text(json_object_get(request, "auth"), "uid"));
  if (strcmp(json_text(request, "op"), "list") == 0) add_ids(ids, json_text(request, "path"));
  return ids;
}

json_t *witness_renamed_new(Claim claim, const json_t *witness, size_t number, bool caller_too) {
  json_t *renamed = json_deep_copy(witness);
  g_autoptr(GPtrArray) ids = ids_new(witness);
  g_autofree char *replacement = g_strdup_printf("\\g<0>x%zu", number);
  g_autoptr(GPtrArray) shared = shared_ids_new(witness_case(witness));
  for (guint i = 0; i < ids->len; i++) {
    if (!caller_too && has_id(shared, ids->pdata[i])) continue;
    /* The id as a whole string, a segment, a part of a field path or a part of a compound id. */
    g_autofree char *quoted = g_regex_escape_string(ids->pdata[i], -1);
    g_autofree char *pattern = g_strdup_printf("(?<=[\"/._])%s(?=[\"/._])", quoted);
    g_autoptr(GRegex) id = g_regex_new(pattern, 0, 0, NULL);
    g_autofree char *text = json_dumps(renamed, JSON_COMPACT);
    g_autofree char *changed = g_regex_replace(id, text, -1, 0, replacement, 0, NULL);
    g_autoptr(json_t) trial = json_loads(changed, JSON_ALLOW_NUL, NULL);
    if (trial && witness_confirm(claim, trial)) json_object_update(renamed, trial);
  }
  json_object_set(witness_case(renamed), "name", json_object_get(witness_case(witness), "name"));
  return renamed;
}

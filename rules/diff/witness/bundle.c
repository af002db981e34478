#include "rules/diff/witness/bundle.h"

#include <stdlib.h>
#include <string.h>

typedef struct Files {
  const Ruleset *before;
  const Ruleset *after;
} Files;

static bool confirms(Files files, json_t *documents, json_t *request) {
  bool loosens = strcmp(json_text(request, "expect"), "allow") == 0;
  g_autoptr(json_t) witness = json_pack("{sOs[O]}", "documents", documents, "cases", request);
  return witness_confirm(loosens ? (Contrast){files.after, files.before}
                                 : (Contrast){files.before, files.after},
                         witness);
}

/* Adds the witness to the suite if all the cases then still hold. */
static bool try_adding(Files files, json_t *suite, const json_t *witness) {
  json_t *known = json_object_get(suite, "documents");
  json_t *cases = json_object_get(suite, "cases");
  g_autoptr(json_t) documents = json_copy(known);
  json_object_update_missing(documents, json_object_get(witness, "documents"));
  bool holds = confirms(files, documents, witness_case(witness));
  for (size_t i = 0;
       holds && json_object_size(documents) > json_object_size(known) && i < json_array_size(cases);
       i++)
    holds = confirms(files, documents, json_array_get(cases, i));
  if (!holds) return false;
  json_object_set(suite, "documents", documents);
  json_array_append(cases, witness_case(witness));
  return true;
}

static void add_ids(GPtrArray *ids, const char *path) {
  g_auto(GStrv) segments = g_strsplit(path, "/", -1);
  for (guint i = 1; i < g_strv_length(segments); i += 2) {
    if (!g_ptr_array_find_with_equal_func(ids, segments[i], g_str_equal, NULL))
      g_ptr_array_add(ids, g_strdup(segments[i]));
  }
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
  const char *uid = json_text(json_object_get(request, "auth"), "uid");
  if (*uid && !g_ptr_array_find_with_equal_func(ids, uid, g_str_equal, NULL))
    g_ptr_array_add(ids, g_strdup(uid));
  return ids;
}

/* A copy of the witness in which each id that is free to change ends with `number`. */
static json_t *renamed_new(Files files, const json_t *witness, size_t number) {
  json_t *renamed = json_deep_copy(witness);
  g_autoptr(GPtrArray) ids = ids_new(witness);
  g_autofree char *replacement = g_strdup_printf("\\g<0>x%zu", number);
  for (guint i = 0; i < ids->len; i++) {
    /* The id as a whole string, a segment, a part of a field path or a part of a compound id. */
    g_autofree char *quoted = g_regex_escape_string(ids->pdata[i], -1);
    g_autofree char *pattern = g_strdup_printf("(?<=[\"/._])%s(?=[\"/._])", quoted);
    g_autoptr(GRegex) id = g_regex_new(pattern, 0, 0, NULL);
    g_autofree char *text = json_dumps(renamed, JSON_COMPACT);
    g_autofree char *changed = g_regex_replace(id, text, -1, 0, replacement, 0, NULL);
    g_autoptr(json_t) trial = json_loads(changed, JSON_ALLOW_NUL, NULL);
    if (trial && confirms(files, json_object_get(trial, "documents"), witness_case(trial)))
      json_object_update(renamed, trial);
  }
  json_object_set(witness_case(renamed), "name", json_object_get(witness_case(witness), "name"));
  return renamed;
}

json_t *witness_suites_new(const json_t *report, const Ruleset *before, const Ruleset *after) {
  Files files = {before, after};
  json_t *suites = json_array();
  size_t index = 0;
  const json_t *change = NULL;
  json_array_foreach(json_object_get(report, "changes"), index, change) {
    const json_t *witness = json_object_get(change, "witness");
    if (!witness) continue;
    /* Even where nothing clashes, sharing an id could turn one case's create into an update. */
    g_autoptr(json_t) renamed =
        index ? renamed_new(files, witness, index + 1) : json_deep_copy(witness);
    size_t place = 0;
    while (place < json_array_size(suites) &&
           !try_adding(files, json_array_get(suites, place), renamed))
      place++;
    if (place == json_array_size(suites)) json_array_append(suites, renamed);
  }
  return suites;
}

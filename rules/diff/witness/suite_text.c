#include "rules/diff/witness/suite_text.h"

#include <stdlib.h>
#include <string.h>

static void append_json(GString *text, const json_t *json, const char *after) {
  g_autofree char *dumped = json_dumps(json, JSON_ENCODE_ANY);
  g_string_append_printf(text, "%s%s", dumped, after);
}

/* The names of the real folder that holds `file`, from the root. */
static GStrv folders_new(const char *file) {
  g_autofree char *folder = g_path_get_dirname(file);
  g_autofree char *real = realpath(folder, NULL);
  return g_strsplit(real ? real + 1 : folder, "/", -1);
}

/* The path of `target` from the folder of `origin`. */
static char *relative_path_new(const char *origin, const char *target) {
  g_auto(GStrv) from = folders_new(origin);
  g_auto(GStrv) to = folders_new(target);
  g_autofree char *name = g_path_get_basename(target);
  size_t common = 0;
  while (from[common] && g_strcmp0(from[common], to[common]) == 0) common++;
  GString *path = g_string_new(NULL);
  for (size_t i = common; from[i]; i++) g_string_append(path, "../");
  for (size_t i = common; to[i]; i++) g_string_append_printf(path, "%s/", to[i]);
  return g_string_free(g_string_append(path, name), false);
}

static char *text_new(const json_t *suite, const json_t *rules) {
  GString *text = g_string_new("{\n  \"rules\": ");
  append_json(text, rules, ",\n  \"documents\": {");
  json_t *documents = json_object_get(suite, "documents");
  size_t left = json_object_size(documents);
  const char *path = NULL;
  json_t *member = NULL;
  json_object_foreach(documents, path, member) {
    g_autoptr(json_t) key = json_string(path);
    append_json(g_string_append(text, "\n    "), key, ": ");
    append_json(text, member, --left ? "," : "\n  ");
  }
  g_string_append(text, "},\n  \"cases\": [");
  const json_t *cases = json_object_get(suite, "cases");
  for (size_t i = 0; i < json_array_size(cases); i++)
    append_json(g_string_append(text, "\n    "), json_array_get(cases, i),
                i + 1 < json_array_size(cases) ? "," : "\n  ]\n}\n");
  return g_string_free(text, FALSE);
}

char *witness_suite_to_new_text(const json_t *suite, const char *file, const char *rules_file) {
  g_autofree char *relative = relative_path_new(file, rules_file);
  g_autoptr(json_t) rules = text_to_new_json(relative);
  return text_new(suite, rules);
}

bool witness_suite_recognises(const char *text) {
  g_autoptr(json_t) suite = json_loads(text, JSON_ALLOW_NUL, NULL);
  const json_t *rules = json_object_get(suite, "rules");
  const json_t *cases = json_object_get(suite, "cases");
  for (size_t i = 0; i < json_array_size(cases); i++) {
    const char *name = json_text(json_array_get(cases, i), "name");
    if (!g_regex_match_simple("^(loosened|tightened): [a-z]+ /", name, G_REGEX_RAW, 0))
      return false;
  }
  g_autofree char *again = rules ? text_new(suite, rules) : NULL;
  return g_strcmp0(text, again) == 0;
}

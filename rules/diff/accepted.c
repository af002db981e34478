#include "rules/diff/accepted.h"

#include "rules/diff/diff.h"
#include "rules/suite/json_file.h"
#include "sim/base/file.h"

#include <string.h>

enum { MAX_FILE_BYTES = 1024 * 1024 };

static const char *const KEYS[] = {"path", "method", "reason", NULL};
static const char *const METHODS[] = {"get",    "list", "create", "update",
                                      "delete", "read", "write",  NULL};

static bool check_member(const JsonNode *member, Problem *problem) {
  const char *text = json_string_value(member->json);
  if (!g_strv_contains(KEYS, member->key))
    return problem_unknown(problem, "key", member->key, KEYS);
  if (!text || !text[strspn(text, " \t\r\n")])
    return problem_set(problem, "an entry needs a '%s', as text", member->key);
  if (strcmp(member->key, "path") == 0 && text[0] != '/')
    return problem_set(problem, "a path is a match as the report shows it, such as /notes/{id}");
  return strcmp(member->key, "method") != 0 || g_strv_contains(METHODS, text) ||
         problem_unknown(problem, "method", text, METHODS);
}

static bool check_entry(const JsonFile *file, const JsonNode *entry, Problem *problem) {
  if (!json_is_object(entry->json)) {
    problem_set(problem, "an entry must be an object with a path, a method and a reason");
    return json_file_blame(file, entry, problem);
  }
  const char *key = NULL;
  json_t *value = NULL;
  json_object_foreach(entry->json, key, value) {
    JsonNode member = json_member(entry, key);
    if (!check_member(&member, problem)) return json_file_blame(file, &member, problem);
  }
  for (const char *const *needed = KEYS; *needed; needed++) {
    JsonNode member = json_member(entry, *needed);
    if (!check_member(&member, problem)) return json_file_blame(file, &member, problem);
  }
  return true;
}

json_t *accepted_load_new(const char *file, Problem *problem) {
  g_autoptr(GString) text = file_read_new(file, MAX_FILE_BYTES, problem);
  g_auto(JsonFile) json = {0};
  if (!text || !json_file_parse(&json, file, text->str, text->len, problem)) return NULL;
  if (!json_is_array(json.root.json)) {
    problem_set(problem, "accepted loosenings must be a list of {path, method, reason}");
    json_file_blame(&json, &json.root, problem);
    return NULL;
  }
  for (size_t i = 0; i < json_array_size(json.root.json); i++) {
    JsonNode entry = json_item(&json.root, i);
    if (!check_entry(&json, &entry, problem)) return NULL;
  }
  return json_incref(json.root.json);
}

/* The names of wildcards do not matter, and neither does the usual start of a path. */
static char *form_new(const char *path) {
  g_autoptr(GRegex) ignored = g_regex_new(
      "^/databases/\\{[^}=]*\\}/documents(?=/)|(?<=\\{)[^}=]*(=\\*(?=\\}))?", 0, 0, NULL);
  return g_regex_replace_literal(ignored, path, -1, 0, "", 0, NULL);
}

static bool names_method(const char *word, const char *method) {
  bool reads = strcmp(method, "get") == 0 || strcmp(method, "list") == 0;
  return strcmp(word, method) == 0 || strcmp(word, reads ? "read" : "write") == 0;
}

static bool accept_changes(const json_t *entry, json_t *changes) {
  g_autofree char *form = form_new(json_text(entry, "path"));
  bool used = false;
  size_t index = 0;
  json_t *change = NULL;
  json_array_foreach(changes, index, change) {
    if (!diff_change_loosens(change) ||
        !names_method(json_text(entry, "method"), json_text(change, "method")))
      continue;
    g_autofree char *changed = form_new(json_text(change, "match"));
    if (strcmp(form, changed) != 0) continue;
    json_object_set(change, "accepted", json_object_get(entry, "reason"));
    used = true;
  }
  return used;
}

void accepted_apply(const json_t *entries, json_t *report) {
  json_t *unused = json_array();
  size_t index = 0;
  json_t *entry = NULL;
  json_array_foreach(entries, index, entry) {
    if (!accept_changes(entry, json_object_get(report, "changes")))
      json_array_append(unused, entry);
  }
  json_object_set_new(report, "unused_acceptances", unused);
}

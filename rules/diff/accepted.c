#include "rules/diff/accepted.h"

#include "rules/diff/entries.h"
#include "rules/suite/json_file.h"
#include "sim/base/file.h"

#include <string.h>

enum { MAX_FILE_BYTES = 1024 * 1024 };

static const char *const KEYS[] = {"path", "method", "fingerprint", "reason", NULL};
static const char *const NEEDED[] = {"path", "method", "reason", NULL};
static const char *const METHODS[] = {"get",    "list", "create", "update",
                                      "delete", "read", "write",  NULL};

static GStrv methods_new(const char *text) {
  GStrv methods = g_strsplit(text, ",", -1);
  for (char **method = methods; *method; method++) g_strstrip(*method);
  return methods;
}

static bool check_member(const JsonNode *member, Problem *problem) {
  const char *text = json_string_value(member->json);
  if (!g_strv_contains(KEYS, member->key))
    return problem_unknown(problem, "key", member->key, KEYS);
  if (!text || !text[strspn(text, " \t\r\n")])
    return problem_set(problem, "an entry needs a '%s', as text", member->key);
  if (strcmp(member->key, "path") == 0 && text[0] != '/')
    return problem_set(problem, "a path is a match as the report shows it, such as /notes/{id}");
  g_auto(GStrv) methods = strcmp(member->key, "method") == 0 ? methods_new(text) : NULL;
  for (char **method = methods; method && *method; method++) {
    if (!g_strv_contains(METHODS, *method))
      return problem_unknown(problem, "method", *method, METHODS);
  }
  return true;
}

static bool check_entry(const JsonFile *file, const JsonNode *entry, Problem *problem) {
  if (!json_is_object(entry->json)) {
    problem_set(problem,
                "an entry must be an object with a path, a method, a fingerprint and a reason");
    return json_file_blame(file, entry, problem);
  }
  const char *key = NULL;
  json_t *value = NULL;
  json_object_foreach(entry->json, key, value) {
    JsonNode member = json_member(entry, key);
    if (!check_member(&member, problem)) return json_file_blame(file, &member, problem);
  }
  for (const char *const *needed = NEEDED; *needed; needed++) {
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
    problem_set(problem, "the file must be a list of {path, method, fingerprint, reason}");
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

static bool names_method(const json_t *entry, const char *method) {
  g_auto(GStrv) words = methods_new(json_text(entry, "method"));
  bool reads = strcmp(method, "get") == 0 || strcmp(method, "list") == 0;
  return g_strv_contains((const char *const *)words, method) ||
         g_strv_contains((const char *const *)words, reads ? "read" : "write");
}

static bool names_place(const json_t *entry, const json_t *item) {
  if (!names_method(entry, json_text(item, "method"))) return false;
  g_autofree char *named = form_new(json_text(entry, "path"));
  g_autofree char *found = form_new(json_text(item, "match"));
  return strcmp(named, found) == 0;
}

static bool has_same(const json_t *a, const json_t *b, const char *key) {
  return strcmp(json_text(a, key), json_text(b, key)) == 0;
}

/* Returns whether the entry is about any item, even one that it does not pass. */
static bool accept_items(const json_t *entry, json_t *items) {
  bool used = false;
  size_t index = 0;
  json_t *item = NULL;
  json_array_foreach(items, index, item) {
    if (!names_place(entry, item)) continue;
    used = true;
    bool bound = has_same(entry, item, "fingerprint");
    if (json_object_get(item, "limit_reached") || (!bound && json_object_get(item, "accepted")))
      continue;
    json_object_del(item, "outdated_entry");
    json_object_set(item, bound ? "accepted" : "outdated_entry", json_object_get(entry, "reason"));
  }
  return used;
}

/* Methods that have one path and one fingerprint share an entry. */
static void propose(json_t *proposed, const json_t *item) {
  const char *method = json_text(item, "method");
  size_t index = 0;
  json_t *entry = NULL;
  json_array_foreach(proposed, index, entry) {
    if (!has_same(entry, item, "fingerprint") ||
        strcmp(json_text(entry, "path"), json_text(item, "match")) != 0)
      continue;
    entries_add_method(entry, "method", method);
    return;
  }
  const char *reason = json_text(item, "outdated_entry");
  json_array_append_new(proposed,
                        json_pack("{sOsssOss}", "path", json_object_get(item, "match"), "method",
                                  method, "fingerprint", json_object_get(item, "fingerprint"),
                                  "reason", *reason ? reason : "SAY WHY THIS IS INTENDED"));
}

void accepted_apply(const json_t *entries, json_t *items, json_t *report) {
  g_autoptr(json_t) unused = json_array();
  size_t index = 0;
  json_t *each = NULL;
  json_array_foreach(entries, index, each) {
    if (!accept_items(each, items)) json_array_append(unused, each);
  }
  if (entries) json_object_set(report, "unused_acceptances", unused);
  json_t *proposed = json_array();
  json_array_foreach(items, index, each) {
    if (!json_object_get(each, "accepted") && !json_object_get(each, "limit_reached"))
      propose(proposed, each);
  }
  json_object_set_new(report, "entries_to_accept", proposed);
}

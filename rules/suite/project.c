#include "rules/suite/project.h"

#include "rules/suite/json_file.h"
#include "sim/base/file.h"

#define PROJECT_FILE "firebase.json"
enum { PROJECT_MAX_BYTES = 4 * 1024 * 1024 };

/* Firebase's own tools take comments in this file. Spaces in their place keep every position. */
static void blank_comments(GString *text) {
  g_autoptr(GRegex) string_or_comment =
      g_regex_new("\"(?:[^\"\\\\]++|\\\\.)*+\"?|//[^\n]*|/\\*.*?(?:\\*/|$)",
                  G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  g_regex_match(string_or_comment, text->str, 0, &match);
  for (int start = 0, end = 0; g_match_info_matches(match); g_match_info_next(match, NULL)) {
    g_match_info_fetch_pos(match, 0, &start, &end);
    if (text->str[start] == '"') continue;
    for (int i = start; i < end; i++) text->str[i] = text->str[i] == '\n' ? '\n' : ' ';
  }
}

GStrv project_rules_files_new(Problem *problem) {
  if (!g_file_test(PROJECT_FILE, G_FILE_TEST_EXISTS)) {
    problem_set(problem, "name a rules file, or run this in the folder of a " PROJECT_FILE);
    return NULL;
  }
  g_autoptr(GString) text = file_read_new(PROJECT_FILE, PROJECT_MAX_BYTES, problem);
  if (!text) return NULL;
  blank_comments(text);
  g_auto(JsonFile) file = {0};
  if (!json_file_parse(&file, PROJECT_FILE, text->str, text->len, problem)) return NULL;
  JsonNode firestore = json_member(&file.root, "firestore");
  size_t count = json_array_size(firestore.json);
  g_autoptr(GStrvBuilder) files = g_strv_builder_new();
  for (size_t i = 0; i < MAX(count, 1); i++) {
    const json_t *database = count ? json_array_get(firestore.json, i) : firestore.json;
    const char *name = json_string_value(json_object_get(database, "rules"));
    if (name) g_strv_builder_add(files, name);
  }
  g_auto(GStrv) names = g_strv_builder_end(files);
  if (names[0]) return g_steal_pointer(&names);
  problem_set(problem, "no rules file is named, as in \"firestore\": {\"rules\": \"FILE\"}");
  json_file_blame(&file, &firestore, problem);
  return NULL;
}

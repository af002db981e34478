#include "rules/suite/project.h"

#include "rules/suite/json_file.h"
#include "sim/base/file.h"

#define PROJECT_FILE "firebase.json"
enum { PROJECT_MAX_BYTES = 4 * 1024 * 1024 };

GStrv project_rules_files_new(Problem *problem) {
  if (!g_file_test(PROJECT_FILE, G_FILE_TEST_EXISTS)) {
    problem_set(problem, "name a rules file, or run this in the folder of a " PROJECT_FILE);
    return NULL;
  }
  g_autoptr(GString) text = file_read_new(PROJECT_FILE, PROJECT_MAX_BYTES, problem);
  g_auto(JsonFile) file = {0};
  if (!text || !json_file_parse(&file, PROJECT_FILE, text->str, text->len, problem)) return NULL;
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

#include "json_file.h"

#include "sim/base/file.h"

#include <string.h>

enum { MAX_FILE_BYTES = 64 << 20 };

json_t *json_file_read_new(const char *path, Problem *problem) {
  g_autoptr(GString) text = file_read_new(path, MAX_FILE_BYTES, problem);
  if (!text) return NULL;
  size_t start = g_str_has_prefix(text->str, FILE_BOM) ? strlen(FILE_BOM) : 0;
  json_error_t error;
  json_t *json = json_loadb(text->str + start, text->len - start, JSON_REJECT_DUPLICATES, &error);
  if (!json) problem_set_at(problem, path, error.line, error.column, "%s", error.text);
  return json;
}

#include "sim/report/edited_lines.h"

#include <string.h>

static const char *unindented(const json_t *lines, size_t index) {
  const char *text = json_text(json_array_get(lines, index), "text");
  return text + strspn(text, " \t");
}

bool *edited_lines_new(const json_t *lines, const json_t *others) {
  g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
  for (size_t i = 0; i < json_array_size(others); i++)
    g_hash_table_add(known, (char *)unindented(others, i));
  bool *edited = g_new(bool, json_array_size(lines));
  for (size_t i = 0; i < json_array_size(lines); i++)
    edited[i] = !g_hash_table_contains(known, unindented(lines, i));
  return edited;
}

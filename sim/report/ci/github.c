#include "sim/report/ci/github.h"

#include "sim/base/layout.h"

#include <stdlib.h>
#include <string.h>

static void append_encoded(GString *out, const char *text, const char *reserved) {
  g_autofree char *printable = layout_new_printable(text, "\n");
  for (const char *at = printable; *at; at++)
    g_string_append_printf(out, strchr(reserved, *at) ? "%%%02X" : "%c", *at);
}

static void append_property(GString *out, const char *name, const char *text) {
  append_encoded(g_string_append(out, name), text, "%\n:,");
}

/* GitHub finds a file only by its path from the root of the repository. */
static char *path_new(const char *file, const char *workspace) {
  g_autofree char *root = workspace ? realpath(workspace, NULL) : NULL;
  g_autofree char *path = root ? realpath(file, NULL) : NULL;
  bool inside = path && g_str_has_prefix(path, root) && path[strlen(root)] == '/';
  return g_strdup(inside ? path + strlen(root) + 1 : file);
}

static char *annotation_new(const Remark *remark, const char *workspace) {
  bool grave = remark->status == STATUS_FAIL || remark->status == STATUS_ERROR;
  GString *line = g_string_new(grave ? "::error " : "::warning ");
  if (*remark->file) {
    g_autofree char *path = path_new(remark->file, workspace);
    append_property(line, "file=", path);
    if (remark->line > 0) g_string_append_printf(line, ",line=%d", remark->line);
    if (remark->column > 0) g_string_append_printf(line, ",col=%d", remark->column);
    g_string_append_c(line, ',');
  }
  append_property(line, "title=", remark->title);
  append_encoded(g_string_append(line, "::"), remark->message, "%\n");
  return g_string_free(line, FALSE);
}

void github_append_annotations(GString *out, const Results *results, const char *workspace) {
  g_autoptr(GHashTable) said = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  for (guint i = 0; i < results->remarks->len; i++) {
    char *line = annotation_new(&g_array_index(results->remarks, Remark, i), workspace);
    if (g_hash_table_add(said, line)) g_string_append_printf(out, "%s\n", line);
  }
}

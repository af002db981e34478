#include "sim/report/ci/github.h"

#include "sim/base/layout.h"

#include <stdlib.h>
#include <string.h>

/* What GitHub keeps of one step: so many errors, as many warnings, and this much of each text. */
enum { MAX_OF_A_LEVEL = 10, MAX_TITLE_CHARACTERS = 255, MAX_MESSAGE_CHARACTERS = 4096 };

static void append_encoded(GString *out, const char *text, glong most, const char *reserved) {
  g_autofree char *printable = layout_new_printable(text, "\n");
  if (g_utf8_strlen(printable, -1) > most)
    g_strlcpy(g_utf8_offset_to_pointer(printable, most - 3), "...", sizeof "...");
  for (const char *at = printable; *at; at++)
    g_string_append_printf(out, strchr(reserved, *at) ? "%%%02X" : "%c", *at);
}

static void append_property(GString *out, const char *name, const char *text, glong most) {
  append_encoded(g_string_append(out, name), text, most, "%\n:,");
}

static bool is_grave(Status status) {
  return status == STATUS_FAIL || status == STATUS_ERROR;
}

/* GitHub finds a file only by its path from the root of the repository. */
static char *path_new(const char *file, const char *workspace) {
  g_autofree char *root = workspace ? realpath(workspace, NULL) : NULL;
  g_autofree char *path = root ? realpath(file, NULL) : NULL;
  bool inside = path && g_str_has_prefix(path, root) && path[strlen(root)] == '/';
  return g_strdup(inside ? path + strlen(root) + 1 : file);
}

static char *annotation_new(const Remark *remark, const char *workspace) {
  GString *line = g_string_new(is_grave(remark->status) ? "::error " : "::warning ");
  if (*remark->file) {
    g_autofree char *path = path_new(remark->file, workspace);
    append_property(line, "file=", path, G_MAXLONG);
    if (remark->line > 0) g_string_append_printf(line, ",line=%d", remark->line);
    if (remark->column > 0) g_string_append_printf(line, ",col=%d", remark->column);
    g_string_append_c(line, ',');
  }
  append_property(line, "title=", remark->title, MAX_TITLE_CHARACTERS);
  append_encoded(g_string_append(line, "::"), remark->message, MAX_MESSAGE_CHARACTERS, "%\n");
  return g_string_free(line, FALSE);
}

static void add_distinct(GPtrArray *lines, const Results *results, Status status,
                         const char *workspace) {
  g_autoptr(GHashTable) said = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  for (guint i = 0; i < results->remarks->len; i++) {
    const Remark *remark = &g_array_index(results->remarks, Remark, i);
    if (remark->status != status) continue;
    char *line = annotation_new(remark, workspace);
    if (g_hash_table_add(said, line)) g_ptr_array_add(lines, g_strdup(line));
  }
}

/* Appends the annotations of one level, and returns how many it left out. */
static guint append_level(GString *out, const Results *results, Status worse, Status milder,
                          const char *workspace) {
  g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
  add_distinct(lines, results, worse, workspace);
  add_distinct(lines, results, milder, workspace);
  guint shown = MIN(lines->len, MAX_OF_A_LEVEL);
  for (guint i = 0; i < shown; i++) g_string_append_printf(out, "%s\n", (char *)lines->pdata[i]);
  return lines->len - shown;
}

void github_append_annotations(GString *out, const Results *results, const char *workspace) {
  guint errors = append_level(out, results, STATUS_ERROR, STATUS_FAIL, workspace);
  guint warnings = append_level(out, results, STATUS_INCONCLUSIVE, STATUS_PASS, workspace);
  if (errors || warnings)
    g_string_append_printf(out,
                           "::notice title=More in the log::GitHub shows %d errors and %d warnings "
                           "of a step. Errors left out: %u. Warnings left out: %u.\n",
                           MAX_OF_A_LEVEL, MAX_OF_A_LEVEL, errors, warnings);
}

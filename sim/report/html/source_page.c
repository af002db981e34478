#include "sim/report/html/source_page.h"

#include "sim/base/file.h"
#include "sim/report/markup.h"
#include "sim/report/story.h"

#include <string.h>

enum { MAX_FILE_BYTES = 1024 * 1024, CONTEXT_LINES = 2, LONGEST_LINE = 300 };

void source_page_open_line(GString *out, int line, const char *classes) {
  markup_append(out, "<span class=\"line %s\" data-line=\"%d\">", classes, line);
}

/* Empty if there is none to show. A pipe cannot be read a second time. */
static GStrv lines_new(const char *path) {
  g_auto(Problem) ignored = {0};
  g_autoptr(GString) text = g_file_test(path, G_FILE_TEST_IS_REGULAR)
                                ? file_read_new(path, MAX_FILE_BYTES, &ignored)
                                : NULL;
  const char *start = text ? text->str : "";
  return g_strsplit_set(start + (g_str_has_prefix(start, FILE_BOM) ? strlen(FILE_BOM) : 0), "\n",
                        -1);
}

/* The indentation that the lines from `first` to `last`, counted from 1, have in common. */
static size_t shared_indent(GStrv lines, int first, int last) {
  size_t shared = LONGEST_LINE;
  for (int i = first; i <= last; i++) {
    size_t own = strspn(lines[i - 1], " \t\r");
    if (lines[i - 1][own]) shared = MIN(shared, own);
  }
  return shared;
}

static void append_figure(GString *out, const char *source, GStrv lines, int line) {
  int count = (int)g_strv_length(lines);
  if (line < 1 || line > count) return;
  markup_append(out,
                "<figure data-source=\"%s\" hidden=\"\"><figcaption>%s</figcaption>"
                "<pre class=\"code\">",
                source, source);
  int first = MAX(line - CONTEXT_LINES, 1);
  int last = MIN(line + CONTEXT_LINES, count);
  size_t indent = shared_indent(lines, first, last);
  for (int i = first; i <= last; i++) {
    g_autofree char *text = g_strchomp(g_strndup(lines[i - 1], LONGEST_LINE));
    source_page_open_line(out, i, i == line ? "current" : "");
    markup_append(out, "%s</span>", text + MIN(indent, strlen(text)));
  }
  g_string_append(out, "</pre></figure>\n");
}

void source_page_append(GString *out, const json_t *steps) {
  g_autoptr(GHashTable) shown = g_hash_table_new(g_str_hash, g_str_equal);
  g_autoptr(GHashTable) files =
      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_strfreev);
  size_t index = 0;
  const json_t *step = NULL;
  json_array_foreach(steps, index, step) {
    const char *source = json_text(step, "source");
    g_auto(Problem) place = story_new_place(step);
    if (!place.file || !g_hash_table_add(shown, (char *)source)) continue;
    if (!g_hash_table_contains(files, place.file))
      g_hash_table_insert(files, g_strdup(place.file), lines_new(place.file));
    append_figure(out, source, g_hash_table_lookup(files, place.file), place.line);
  }
}

#include "sim/report/html/diff_page.h"

#include "rules/diff/diff.h"
#include "rules/diff/report/wording.h"
#include "sim/report/edited_lines.h"
#include "sim/report/html/source_page.h"
#include "sim/report/markup.h"

#include <string.h>

static void append_cell(GString *out, const json_t *row, const char *method) {
  const char *verdict = json_text(row, method);
  const char *word = wording_of_cell(row, method);
  if (g_str_equal(verdict, "unedited") || g_str_equal(verdict, "equivalent")) {
    markup_append(out, "<td class=\"faint\">%s</td>", word);
    return;
  }
  Status otherwise = g_str_equal(verdict, "unknown") ? STATUS_INCONCLUSIVE : STATUS_FAIL;
  g_autofree char *anchor = g_uri_escape_string(json_text(row, "match"), "/", FALSE);
  markup_append(out, "<td><a href=\"#%s%s\">", method, anchor);
  page_append_badge(out, g_str_equal(verdict, "tighter") ? STATUS_PASS : otherwise, word);
  g_string_append(out, "</a></td>");
}

static void append_table(GString *out, const json_t *report) {
  markup_append(out,
                "<section class=\"scroll\"><h2>%s → %s</h2>\n<table class=\"list\">\n"
                "<tr><th>Path</th>",
                json_text(report, "old"), json_text(report, "new"));
  for (Method method = 0; method < METHOD_COUNT; method++)
    markup_append(out, "<th>%s</th>", method_name(method));
  g_string_append(out, "</tr>\n");
  size_t unedited = 0;
  size_t index = 0;
  const json_t *row = NULL;
  json_array_foreach(json_object_get(report, "table"), index, row) {
    unedited += !wording_row_matters(row);
    if (!wording_row_matters(row)) continue;
    markup_append(out, "<tr><td><code>%s</code></td>", json_text(row, "match"));
    for (Method method = 0; method < METHOD_COUNT; method++)
      append_cell(out, row, method_name(method));
    g_string_append(out, "</tr>\n");
  }
  g_string_append(out, "</table>\n");
  if (unedited) markup_append(out, "<p class=\"faint\">Paths not edited: %zu</p>\n", unedited);
  g_string_append(out, "</section>\n");
}

/* The lines that `others` lack get the class `edit`. */
static void append_lines(GString *out, const char *caption, const json_t *lines,
                         const json_t *others, const char *edit) {
  markup_append(out, "<figure><figcaption>%s</figcaption><pre class=\"code\">", caption);
  g_autofree bool *edited = edited_lines_new(lines, others);
  size_t index = 0;
  const json_t *line = NULL;
  json_array_foreach(lines, index, line) {
    source_page_open_line(out, json_int(line, "line"), edited[index] ? edit : "");
    markup_append(out, "%s</span>", json_text(line, "text"));
  }
  if (json_array_size(lines) == 0)
    g_string_append(out, "<span class=\"line faint\">no allow</span>");
  g_string_append(out, "</pre></figure>\n");
}

/* A match and method that changed both ways has two sections, and the table links to the first. */
static void open_entry(GString *out, const json_t *entry, Status status, const char *label,
                       GHashTable *anchors) {
  char *anchor = g_strconcat(json_text(entry, "method"), json_text(entry, "match"), NULL);
  g_string_append(out, "<section");
  if (g_hash_table_add(anchors, anchor)) markup_append(out, " id=\"%s\"", anchor);
  page_append_badge(g_string_append(out, "><h2>"), status, label);
  markup_append(out, " %s <code>%s</code></h2>\n<div class=\"sides\">\n",
                json_text(entry, "method"), json_text(entry, "match"));
  const json_t *before = json_object_get(entry, "old_lines");
  const json_t *after = json_object_get(entry, "new_lines");
  append_lines(out, "Old", before, after, "removed");
  append_lines(out, "New", after, before, "added");
  g_string_append(out, "</div>\n");
}

static void append_witness(GString *out, const json_t *witness) {
  g_autoptr(json_t) rows = wording_of_witness_new(witness);
  g_string_append(out, "<h3>A request that shows it</h3>\n<table class=\"list facts\">\n");
  size_t index = 0;
  const json_t *row = NULL;
  json_array_foreach(rows, index, row) {
    markup_append(out, "<tr><th scope=\"row\">%s</th><td><code>%s</code></td></tr>\n",
                  json_string_value(json_array_get(row, 0)),
                  json_string_value(json_array_get(row, 1)));
  }
  g_autofree char *suite = json_dumps(witness, JSON_INDENT(2));
  markup_append(out, "</table>\n<details><summary>As a suite</summary><pre>%s</pre></details>\n",
                suite);
}

static void append_change(GString *out, const json_t *change, bool on_any, GHashTable *anchors) {
  const json_t *witness = json_object_get(change, "witness");
  open_entry(out, change, witness ? diff_change_status(change, on_any) : STATUS_INCONCLUSIVE,
             wording_of_change(change), anchors);
  if (json_object_get(change, "accepted"))
    markup_append(out, "<p class=\"note known\"><b>Accepted:</b> %s</p>\n",
                  json_text(change, "accepted"));
  if (witness)
    append_witness(out, witness);
  else
    markup_append(out, "<p class=\"note inconclusive\"><b>Why:</b> %s</p>\n",
                  json_text(change, "unknown"));
  g_string_append(out, "</section>\n");
}

static void append_ineffective(GString *out, const json_t *entry, GHashTable *anchors) {
  open_entry(out, entry, STATUS_INCONCLUSIVE, "No effect", anchors);
  markup_append(out, "<p>%s</p>\n", WORDING_OF_INEFFECTIVE);
  const json_t *granter = json_object_get(entry, "granted_by");
  append_lines(out, json_text(granter, "match"), json_object_get(granter, "lines"), NULL,
               "current");
  g_string_append(out, "</section>\n");
}

void page_add_diff(Page *page, const json_t *report, bool on_any) {
  GString *out = page->body;
  g_string_append(page->headline, wording_of_verdict(report));
  append_table(out, report);
  g_autoptr(GHashTable) anchors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  size_t index = 0;
  const json_t *entry = NULL;
  json_array_foreach(json_object_get(report, "changes"), index, entry) {
    append_change(out, entry, on_any, anchors);
  }
  json_array_foreach(json_object_get(report, "ineffective"), index, entry) {
    append_ineffective(out, entry, anchors);
  }
  json_array_foreach(json_object_get(report, "unused_acceptances"), index, entry) {
    markup_append(out,
                  "<p class=\"note known\">Accepted but not loosened, so it can be removed: %s "
                  "<code>%s</code></p>\n",
                  json_text(entry, "method"), json_text(entry, "path"));
  }
  g_autoptr(GPtrArray) assumptions = g_ptr_array_new();
  json_array_foreach(json_object_get(report, "assumptions"), index, entry) {
    g_ptr_array_add(assumptions, (char *)json_string_value(entry));
  }
  page_append_assumptions(out, "What a proof assumes", assumptions);
}

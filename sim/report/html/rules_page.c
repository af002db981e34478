#include "sim/report/html/rules_page.h"

#include "rules/diff/report/wording.h"
#include "rules/syntax/ruleset.h"
#include "sim/report/edited_lines.h"
#include "sim/report/html/source_page.h"
#include "sim/report/markup.h"

void rules_page_append_table(GString *out, const json_t *rows, RulesPageCell *cell) {
  g_string_append(out, "<table class=\"list\">\n<tr><th>Path</th>");
  for (Method method = 0; method < METHOD_COUNT; method++)
    markup_append(out, "<th>%s</th>", method_name(method));
  g_string_append(out, "</tr>\n");
  size_t index = 0;
  const json_t *row = NULL;
  json_array_foreach(rows, index, row) {
    markup_append(out, "<tr><td><code>%s</code></td>", json_text(row, "match"));
    for (Method method = 0; method < METHOD_COUNT; method++) cell(out, row, method_name(method));
    g_string_append(out, "</tr>\n");
  }
  g_string_append(out, "</table>\n");
}

void rules_page_append_link(GString *out, const json_t *row, const char *method, Status status,
                            const char *label) {
  g_autofree char *anchor = g_uri_escape_string(json_text(row, "match"), "/", FALSE);
  markup_append(out, "<td><a href=\"#%s%s\">", method, anchor);
  page_append_badge(out, status, label);
  g_string_append(out, "</a></td>");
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

static void append_anchors(GString *out, const json_t *block, GHashTable *anchors) {
  g_auto(GStrv) methods = g_strsplit(wording_of_methods(block), ", ", -1);
  for (char **method = methods; *method; method++) {
    char *anchor = g_strconcat(*method, json_text(block, "match"), NULL);
    if (g_hash_table_add(anchors, anchor)) markup_append(out, "<span id=\"%s\"></span>", anchor);
  }
  const json_t *echoes = json_object_get(block, "echoes");
  for (size_t i = 0; i < json_array_size(echoes); i++)
    append_anchors(out, json_array_get(echoes, i), anchors);
}

static void append_facts(GString *out, const json_t *block) {
  g_autoptr(json_t) shown = json_copy((json_t *)block);
  json_object_del(shown, "accepted");
  json_object_del(shown, "unknown");
  g_autoptr(json_t) rows = wording_of_facts_new(shown);
  const json_t *witness = json_object_get(block, "witness");
  if (witness) g_string_append(out, "<h3>A request that shows it</h3>\n");
  if (json_array_size(rows) == 0) return;
  g_string_append(out, "<table class=\"list facts\">\n");
  size_t index = 0;
  const json_t *each = NULL;
  json_array_foreach(rows, index, each) {
    markup_append(out, "<tr><th scope=\"row\">%s</th><td><code>%s</code></td></tr>\n",
                  json_string_value(json_array_get(each, 0)),
                  json_string_value(json_array_get(each, 1)));
  }
  g_string_append(out, "</table>\n");
  json_array_foreach(witness ? json_object_get(block, "ways") : NULL, index, each) {
    g_autofree char *suite = json_dumps(json_object_get(each, "witness"), JSON_INDENT(2));
    markup_append(out, "<details><summary>As a suite</summary><pre>%s</pre></details>\n", suite);
  }
}

void rules_page_append_block(GString *out, const json_t *block, Status status, const char *label,
                             GHashTable *anchors) {
  append_anchors(g_string_append(out, "<section>"), block, anchors);
  page_append_badge(g_string_append(out, "<h2>"), status, label);
  markup_append(out, " %s <code>%s</code></h2>\n", wording_of_methods(block),
                json_text(block, "match"));
  const json_t *before = json_object_get(block, "old_lines");
  const json_t *after = json_object_get(block, "new_lines");
  if (before) {
    append_lines(g_string_append(out, "<div class=\"sides\">\n"), "Old", before, after, "removed");
    append_lines(out, "New", after, before, "added");
    g_string_append(out, "</div>\n");
  }
  if (json_object_get(block, "lines"))
    append_lines(out, "Rules", json_object_get(block, "lines"), NULL, "");
  if (json_object_get(block, "accepted"))
    markup_append(out, "<p class=\"note known\"><b>Accepted:</b> %s</p>\n",
                  json_text(block, "accepted"));
  if (json_object_get(block, "unknown"))
    markup_append(out, "<p class=\"note inconclusive\"><b>Why:</b> %s</p>\n",
                  json_text(block, "unknown"));
  append_facts(out, block);
  const json_t *granter = json_object_get(block, "granted_by");
  if (granter) {
    markup_append(out, "<p>%s</p>\n", WORDING_OF_INEFFECTIVE);
    append_lines(out, json_text(granter, "match"), json_object_get(granter, "lines"), NULL,
                 "current");
  }
  g_string_append(out, "</section>\n");
}

void rules_page_append_ending(GString *out, const json_t *report) {
  size_t index = 0;
  const json_t *each = NULL;
  json_array_foreach(json_object_get(report, "unused_acceptances"), index, each) {
    markup_append(out, "<p class=\"note known\">%s %s <code>%s</code></p>\n", WORDING_OF_UNUSED,
                  json_text(each, "method"), json_text(each, "path"));
  }
  const json_t *proposed = json_object_get(report, "entries_to_accept");
  g_autofree char *list = wording_of_entries_new(proposed);
  if (json_array_size(proposed))
    markup_append(out, "<details><summary>%s</summary><pre>%s</pre></details>\n",
                  WORDING_OF_PROPOSAL, list);
  g_autoptr(GPtrArray) assumptions = g_ptr_array_new();
  json_array_foreach(json_object_get(report, "assumptions"), index, each) {
    g_ptr_array_add(assumptions, (char *)json_string_value(each));
  }
  page_append_assumptions(out, "What a proof assumes", assumptions);
}

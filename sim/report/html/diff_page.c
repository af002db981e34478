#include "sim/report/html/diff_page.h"

#include "rules/diff/diff.h"
#include "rules/diff/report/outline.h"
#include "rules/diff/report/wording.h"
#include "sim/report/html/rules_page.h"
#include "sim/report/markup.h"

static void append_cell(GString *out, const json_t *row, const char *method) {
  const char *verdict = json_text(row, method);
  const char *word = wording_of_cell(row, method);
  if (g_str_equal(verdict, "unedited") || g_str_equal(verdict, "equivalent")) {
    markup_append(out, "<td class=\"faint\">%s</td>", word);
    return;
  }
  Status otherwise = g_str_equal(verdict, "unknown") ? STATUS_INCONCLUSIVE : STATUS_FAIL;
  rules_page_append_link(out, row, method,
                         g_str_equal(verdict, "tighter") ? STATUS_PASS : otherwise, word);
}

static void append_table(GString *out, const json_t *report) {
  markup_append(out, "<section class=\"scroll\"><h2>%s → %s</h2>\n", json_text(report, "old"),
                json_text(report, "new"));
  g_autofree char *lead = wording_of_lead_new(report);
  if (*lead) markup_append(out, "<p><b>%s</b></p>\n", lead);
  g_autoptr(json_t) rows = outline_rows_new(report);
  rules_page_append_table(out, rows, append_cell);
  size_t unedited = json_array_size(json_object_get(report, "table")) - json_array_size(rows);
  if (unedited) markup_append(out, "<p class=\"faint\">Paths not edited: %zu</p>\n", unedited);
  g_string_append(out, "</section>\n");
}

static void append_section(GString *out, const json_t *section, bool on_any, GHashTable *anchors) {
  if (*json_text(section, "heading"))
    markup_append(out, "<h2>%s</h2>\n", json_text(section, "heading"));
  size_t index = 0;
  const json_t *block = NULL;
  json_array_foreach(json_object_get(section, "blocks"), index, block) {
    Status status =
        json_object_get(block, "witness") ? diff_change_status(block, on_any) : STATUS_INCONCLUSIVE;
    rules_page_append_block(out, block, status, wording_of_change(block), anchors);
  }
}

static void append_losses(GString *out, const json_t *report) {
  g_autoptr(json_t) losses = wording_of_losses_new(report);
  if (json_array_size(losses) == 0) return;
  markup_append(out, "<section><h2>%s</h2>\n<ul>\n", WORDING_OF_LOSSES);
  for (size_t i = 0; i < json_array_size(losses); i++)
    markup_append(out, "<li>%s</li>\n", json_string_value(json_array_get(losses, i)));
  g_string_append(out, "</ul></section>\n");
}

void page_add_diff(Page *page, const json_t *report, bool on_any) {
  GString *out = page->body;
  g_string_append(page->headline, wording_of_verdict(report));
  append_table(out, report);
  g_autoptr(GHashTable) anchors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr(json_t) sections = outline_sections_new(report);
  g_autoptr(json_t) ineffective = outline_blocks_new(json_object_get(report, "ineffective"));
  size_t index = 0;
  const json_t *each = NULL;
  json_array_foreach(sections, index, each) append_section(out, each, on_any, anchors);
  json_array_foreach(ineffective, index, each)
      rules_page_append_block(out, each, STATUS_INCONCLUSIVE, "No effect", anchors);
  rules_page_append_ending(out, report);
  append_losses(out, report);
}

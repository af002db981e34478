#include "sim/report/html/audit_page.h"

#include "rules/audit/audit.h"
#include "rules/audit/report.h"
#include "sim/report/html/rules_page.h"
#include "sim/report/markup.h"

static void append_cell(GString *out, const json_t *row, const char *method) {
  const char *who = json_text(row, method);
  if (audit_cell_is_open(row, method) || g_str_equal(who, "unknown")) {
    page_append_badge(g_string_append(out, "<td>"), STATUS_INCONCLUSIVE, who);
    g_string_append(out, "</td>");
  } else {
    markup_append(out, "<td class=\"%s\">%s</td>", g_str_equal(who, "nobody") ? "faint" : "", who);
  }
}

void page_add_audit(Page *page, const json_t *report) {
  GString *out = page->body;
  g_autofree char *summary = audit_summary_new(report);
  g_string_append(page->headline, summary);
  markup_append(out, "<section class=\"scroll\"><h2>%s</h2>\n", json_text(report, "file"));
  rules_page_append_table(out, json_object_get(report, "table"), append_cell);
  markup_append(out, "<p class=\"faint\">%s</p></section>\n", AUDIT_LEGEND);
  g_autoptr(GHashTable) anchors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr(json_t) blocks = audit_blocks_new(report);
  size_t index = 0;
  const json_t *block = NULL;
  json_array_foreach(blocks, index, block) rules_page_append_block(
      out, block, audit_entry_status(block), audit_title_of(block), anchors);
  rules_page_append_ending(out, report);
}

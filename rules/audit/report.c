#include "rules/audit/report.h"

#include "rules/audit/audit.h"
#include "rules/diff/report/markdown.h"
#include "rules/diff/report/outline.h"
#include "rules/diff/report/text.h"
#include "rules/diff/witness/claim.h"

#include <string.h>

const char AUDIT_LEGEND[] =
    "anyone: even signed out. any user: even a stranger, whom no path or stored document names.";

const char *audit_title_of(const json_t *entry) {
  static const char *const TITLES[][3] = {
      {"signed-out-write", "A signed-out caller can write",
       "Unknown whether a signed-out caller can write"},
      {"stranger-write", "A stranger can write", "Unknown whether a stranger can write"},
      {"self-promotion", "A user can promote themselves",
       "Unknown whether a user can promote themselves"}};
  for (size_t i = 0; i < G_N_ELEMENTS(TITLES); i++) {
    if (strcmp(json_text(entry, "kind"), TITLES[i][0]) == 0)
      return TITLES[i][json_object_get(entry, "witness") ? 1 : 2];
  }
  return "Unknown who is allowed";
}

/* What anyone can do signed out, a stranger can do too, which is no news to a reader. */
static bool is_overshadowed(const json_t *finding, const json_t *findings) {
  if (strcmp(json_text(finding, "kind"), "stranger-write") != 0) return false;
  size_t index = 0;
  const json_t *other = NULL;
  json_array_foreach(findings, index, other) {
    if (strcmp(json_text(other, "kind"), "signed-out-write") != 0) break;
    if (strcmp(json_text(other, "match"), json_text(finding, "match")) == 0 &&
        strcmp(json_text(other, "method"), json_text(finding, "method")) == 0)
      return audit_entry_status(other) == STATUS_FAIL &&
             witness_meets_document(json_object_get(other, "witness"));
  }
  return false;
}

json_t *audit_blocks_new(const json_t *report) {
  const json_t *findings = json_object_get(report, "findings");
  g_autoptr(json_t) entries = json_array();
  size_t index = 0;
  json_t *finding = NULL;
  json_array_foreach(findings, index, finding) {
    if (!is_overshadowed(finding, findings)) json_array_append(entries, finding);
  }
  json_array_extend(entries, json_object_get(report, "unknowns"));
  return outline_blocks_new(entries);
}

char *audit_summary_new(const json_t *report) {
  g_autoptr(json_t) blocks = audit_blocks_new(report);
  size_t holes = 0;
  size_t unknown = 0;
  for (size_t i = 0; i < json_array_size(blocks); i++) {
    Status status = audit_entry_status(json_array_get(blocks, i));
    holes += status == STATUS_FAIL;
    unknown += status == STATUS_INCONCLUSIVE;
  }
  size_t accepted = json_array_size(blocks) - holes - unknown;
  if (json_array_size(blocks) == 0)
    return g_strdup("Proved: no write by a signed-out caller, no update or delete by a stranger, "
                    "and no self-promotion.");
  return g_strdup_printf("%zu finding%s, %zu unknown, %zu accepted.", holes, holes == 1 ? "" : "s",
                         unknown, accepted);
}

bool audit_cell_is_open(const json_t *row, const char *method) {
  return g_str_has_prefix(json_text(row, method), "any");
}

static const char *text_cell(const json_t *row, const char *method, Tint *tint) {
  const char *who = json_text(row, method);
  if (audit_cell_is_open(row, method) || strcmp(who, "unknown") == 0) *tint = TINT_YELLOW;
  if (strcmp(who, "nobody") == 0) *tint = TINT_FAINT;
  return who;
}

static Tint tint_of(Status status) {
  if (status == STATUS_PASS) return TINT_GREEN;
  return status == STATUS_FAIL ? TINT_RED : TINT_YELLOW;
}

void audit_append_text(GString *out, const json_t *report, TextStyle style) {
  layout_append(out, style, TINT_BOLD, "%s\n", json_text(report, "file"));
  text_append_table(out, json_object_get(report, "table"), text_cell, style);
  layout_append(out, style, TINT_FAINT, "\n  %s\n", AUDIT_LEGEND);
  g_autoptr(json_t) blocks = audit_blocks_new(report);
  size_t index = 0;
  const json_t *block = NULL;
  json_array_foreach(blocks, index, block) text_append_block(
      out, audit_title_of(block), tint_of(audit_entry_status(block)), block, style);
  text_append_acceptances(out, report, style);
  g_autofree char *summary = audit_summary_new(report);
  layout_append(out, style, tint_of(audit_status(report)), "\n%s\n", summary);
  text_append_assumptions(out, report, style);
}

static const char *markdown_cell(const json_t *row, const char *method, bool *alarming) {
  *alarming = audit_cell_is_open(row, method) || strcmp(json_text(row, method), "unknown") == 0;
  return json_text(row, method);
}

void audit_append_markdown(GString *out, const json_t *report) {
  g_autofree char *summary = audit_summary_new(report);
  markdown_append_code(g_string_append(out, "## Firestore rules: audit\n\n"),
                       json_text(report, "file"));
  g_string_append_printf(out, ". %s\n", summary);
  markdown_append_table(out, json_object_get(report, "table"), markdown_cell);
  g_string_append_printf(out, "\n%s\n", AUDIT_LEGEND);
  g_autoptr(json_t) blocks = audit_blocks_new(report);
  markdown_append_blocks(out, blocks, audit_title_of);
  markdown_append_ending(out, report);
}

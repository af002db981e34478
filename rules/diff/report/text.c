#include "rules/diff/report/text.h"

#include "rules/diff/diff.h"
#include "rules/diff/report/outline.h"
#include "rules/diff/report/wording.h"

#include <string.h>

enum { CELL_WIDTH = 12 };

static Tint tint_of(const char *verdict) {
  if (strcmp(verdict, "unknown") == 0) return TINT_YELLOW;
  if (strcmp(verdict, "looser") == 0 || strcmp(verdict, "incomparable") == 0) return TINT_RED;
  return strcmp(verdict, "unedited") == 0 ? TINT_FAINT : TINT_GREEN;
}

void text_append_table(GString *out, const json_t *rows, TextCell *cell, TextStyle style) {
  if (json_array_size(rows) == 0) return;
  int width = (int)strlen("path");
  size_t index = 0;
  const json_t *row = NULL;
  json_array_foreach(rows, index, row) width =
      MAX(width, layout_width(json_text(row, "match"), NULL));
  layout_append(out, style, TINT_BOLD, "\n  %-*s", width + 2, "path");
  for (Method method = 0; method < METHOD_COUNT; method++)
    layout_append(out, style, TINT_BOLD, "%-*s", method == METHOD_DELETE ? 0 : CELL_WIDTH,
                  method_name(method));
  json_array_foreach(rows, index, row) {
    const char *match = json_text(row, "match");
    layout_append(out, style, TINT_NONE, "\n  %s%*s", match, width + 2 - layout_width(match, NULL),
                  "");
    for (Method method = 0; method < METHOD_COUNT; method++) {
      Tint tint = TINT_NONE;
      const char *words = cell(row, method_name(method), &tint);
      layout_append(out, style, tint, "%-*s", method == METHOD_DELETE ? 0 : CELL_WIDTH, words);
    }
  }
  g_string_append_c(out, '\n');
}

static const char *verdict_cell(const json_t *row, const char *method, Tint *tint) {
  *tint = tint_of(json_text(row, method));
  return wording_of_cell(row, method);
}

static void append_table(GString *out, const json_t *report, TextStyle style) {
  g_autoptr(json_t) rows = outline_rows_new(report);
  text_append_table(out, rows, verdict_cell, style);
  size_t unedited = json_array_size(json_object_get(report, "table")) - json_array_size(rows);
  if (unedited && json_array_size(rows))
    layout_append(out, style, TINT_FAINT, "  (%zu more not edited)\n", unedited);
}

static void append_lines(GString *out, const char *label, const json_t *lines, TextStyle style) {
  if (lines && !json_array_size(lines))
    layout_append(out, style, TINT_FAINT, "  %-7s no allow\n", label);
  size_t index = 0;
  const json_t *line = NULL;
  json_array_foreach(lines, index, line) {
    g_autofree char *text = g_strdelimit(g_strdup(json_text(line, "text")), "\t", ' ');
    layout_append(out, style, TINT_FAINT, "  %-3s %4d | ", index ? "" : label,
                  (int)json_integer_value(json_object_get(line, "line")));
    layout_append(out, style, TINT_NONE, "%s\n", text);
  }
}

void text_append_block(GString *out, const char *title, Tint tint, const json_t *block,
                       TextStyle style) {
  layout_append(out, style, tint, "\n%s:", title);
  layout_append(out, style, TINT_BOLD, " %s %s\n", wording_of_methods(block),
                json_text(block, "match"));
  const json_t *before = json_object_get(block, "old_lines");
  if (json_array_size(before) || !json_object_get(block, "new_match"))
    append_lines(out, "old", before, style);
  append_lines(out, "new", json_object_get(block, "new_lines"), style);
  append_lines(out, "", json_object_get(block, "lines"), style);
  g_autoptr(json_t) facts = wording_of_facts_new(block);
  size_t index = 0;
  const json_t *fact = NULL;
  json_array_foreach(facts, index, fact) {
    const char *text = json_string_value(json_array_get(fact, 1));
    if (*text)
      layout_append(out, style, TINT_CYAN, "  %-10s ", json_string_value(json_array_get(fact, 0)));
    layout_append(out, style, TINT_NONE, "%s\n", text);
  }
}

void diff_append_change(GString *out, const json_t *change, TextStyle style) {
  bool alarming = diff_change_loosens(change) && !json_object_get(change, "accepted");
  Tint witnessed = alarming ? TINT_RED : TINT_GREEN;
  text_append_block(out, wording_of_change(change),
                    json_object_get(change, "witness") ? witnessed : TINT_YELLOW, change, style);
}

static void append_sections(GString *out, const json_t *report, TextStyle style) {
  g_autoptr(json_t) sections = outline_sections_new(report);
  size_t index = 0;
  const json_t *section = NULL;
  json_array_foreach(sections, index, section) {
    const char *heading = json_text(section, "heading");
    if (*heading) layout_append(out, style, TINT_BOLD, "\n== %s ==\n", heading);
    const json_t *blocks = json_object_get(section, "blocks");
    for (size_t i = 0; i < json_array_size(blocks); i++)
      diff_append_change(out, json_array_get(blocks, i), style);
  }
}

static void append_ineffective(GString *out, const json_t *report, TextStyle style) {
  g_autoptr(json_t) blocks = outline_blocks_new(json_object_get(report, "ineffective"));
  size_t index = 0;
  const json_t *block = NULL;
  json_array_foreach(blocks, index, block) {
    const json_t *granter = json_object_get(block, "granted_by");
    text_append_block(out, "No effect", TINT_YELLOW, block, style);
    layout_append(out, style, TINT_NONE, "  %s\n  It is in %s:\n", WORDING_OF_INEFFECTIVE,
                  json_text(granter, "match"));
    append_lines(out, "new", json_object_get(granter, "lines"), style);
  }
}

void text_append_acceptances(GString *out, const json_t *report, TextStyle style) {
  size_t index = 0;
  const json_t *entry = NULL;
  json_array_foreach(json_object_get(report, "unused_acceptances"), index, entry) {
    layout_append(out, style, TINT_YELLOW, "\n%s %s %s\n", WORDING_OF_UNUSED,
                  json_text(entry, "method"), json_text(entry, "path"));
  }
  const json_t *proposed = json_object_get(report, "entries_to_accept");
  if (json_array_size(proposed) == 0) return;
  g_autofree char *list = wording_of_entries_new(proposed);
  layout_append(out, style, TINT_NONE, "\n%s\n", WORDING_OF_PROPOSAL);
  layout_append(out, style, TINT_FAINT, "%s", list);
}

void text_append_assumptions(GString *out, const json_t *report, TextStyle style) {
  size_t index = 0;
  const json_t *entry = NULL;
  json_array_foreach(json_object_get(report, "assumptions"), index, entry) {
    layout_append(out, style, TINT_FAINT, "  assumes: %s\n", json_string_value(entry));
  }
}

void diff_append_text(GString *out, const json_t *report, TextStyle style) {
  const char *verdict = json_text(report, "verdict");
  layout_append(out, style, TINT_BOLD, "%s -> %s\n", json_text(report, "old"),
                json_text(report, "new"));
  g_autofree char *lead = wording_of_lead_new(report);
  if (*lead) layout_append(out, style, TINT_RED, "%s\n", lead);
  append_table(out, report, style);
  append_sections(out, report, style);
  append_ineffective(out, report, style);
  text_append_acceptances(out, report, style);
  layout_append(out, style, tint_of(verdict), "\n%s.", verdict);
  layout_append(out, style, TINT_NONE, " %s\n", wording_of_verdict(report));
  if (json_is_false(json_object_get(report, "loosened")) ||
      json_is_false(json_object_get(report, "tightened")))
    text_append_assumptions(out, report, style);
  g_autoptr(json_t) losses = wording_of_losses_new(report);
  if (json_array_size(losses)) layout_append(out, style, TINT_BOLD, "\n%s:\n", WORDING_OF_LOSSES);
  for (size_t i = 0; i < json_array_size(losses); i++)
    layout_append(out, style, TINT_NONE, "  - %s\n", json_string_value(json_array_get(losses, i)));
}

#include "rules/diff/report/text.h"

#include "rules/diff/diff.h"
#include "rules/diff/report/wording.h"

#include <string.h>

enum { CELL_WIDTH = 11 };

static Tint tint_of(const char *verdict) {
  if (strcmp(verdict, "unknown") == 0) return TINT_YELLOW;
  if (strcmp(verdict, "looser") == 0 || strcmp(verdict, "incomparable") == 0) return TINT_RED;
  return strcmp(verdict, "unedited") == 0 ? TINT_FAINT : TINT_GREEN;
}

static void append_table(GString *out, const json_t *table, TextStyle style) {
  int width = 0;
  size_t unedited = 0;
  size_t index = 0;
  const json_t *row = NULL;
  json_array_foreach(table, index, row) {
    if (wording_row_matters(row))
      width = MAX(width, (int)MAX(strlen(json_text(row, "match")), strlen("path")));
    else
      unedited++;
  }
  if (!width) return;
  layout_append(out, style, TINT_BOLD, "\n  %-*s", width + 2, "path");
  for (Method method = 0; method < METHOD_COUNT; method++)
    layout_append(out, style, TINT_BOLD, "%-*s", method == METHOD_DELETE ? 0 : CELL_WIDTH,
                  method_name(method));
  json_array_foreach(table, index, row) {
    if (!wording_row_matters(row)) continue;
    layout_append(out, style, TINT_NONE, "\n  %-*s", width + 2, json_text(row, "match"));
    for (Method method = 0; method < METHOD_COUNT; method++)
      layout_append(out, style, tint_of(json_text(row, method_name(method))), "%-*s",
                    method == METHOD_DELETE ? 0 : CELL_WIDTH,
                    wording_of_cell(row, method_name(method)));
  }
  if (unedited) layout_append(out, style, TINT_FAINT, "\n  (%zu more not edited)", unedited);
  g_string_append_c(out, '\n');
}

static void append_lines(GString *out, const char *label, const json_t *lines, TextStyle style) {
  if (!json_array_size(lines)) layout_append(out, style, TINT_FAINT, "  %-7s no allow\n", label);
  size_t index = 0;
  const json_t *line = NULL;
  json_array_foreach(lines, index, line) {
    g_autofree char *text = g_strdelimit(g_strdup(json_text(line, "text")), "\t", ' ');
    layout_append(out, style, TINT_FAINT, "  %-3s %4d | ", index ? "" : label,
                  (int)json_integer_value(json_object_get(line, "line")));
    layout_append(out, style, TINT_NONE, "%s\n", text);
  }
}

static void append_entry(GString *out, const char *title, Tint tint, const json_t *entry,
                         TextStyle style) {
  layout_append(out, style, tint, "\n%s:", title);
  layout_append(out, style, TINT_BOLD, " %s %s\n", json_text(entry, "method"),
                json_text(entry, "match"));
  append_lines(out, "old", json_object_get(entry, "old_lines"), style);
  append_lines(out, "new", json_object_get(entry, "new_lines"), style);
}

static void append_fact(GString *out, const char *label, const char *text, TextStyle style) {
  if (!*text) return;
  layout_append(out, style, TINT_CYAN, "  %-10s ", label);
  layout_append(out, style, TINT_NONE, "%s\n", text);
}

void diff_append_change(GString *out, const json_t *change, TextStyle style) {
  const json_t *witness = json_object_get(change, "witness");
  bool alarming = diff_change_loosens(change) && !json_object_get(change, "accepted");
  append_entry(out, wording_of_change(change),
               !witness   ? TINT_YELLOW
               : alarming ? TINT_RED
                          : TINT_GREEN,
               change, style);
  g_autoptr(json_t) rows = witness ? wording_of_witness_new(witness) : NULL;
  size_t index = 0;
  const json_t *row = NULL;
  json_array_foreach(rows, index, row) {
    append_fact(out, json_string_value(json_array_get(row, 0)),
                json_string_value(json_array_get(row, 1)), style);
  }
  append_fact(out, "why", json_text(change, "unknown"), style);
  append_fact(out, "accepted", json_text(change, "accepted"), style);
}

void diff_append_text(GString *out, const json_t *report, TextStyle style) {
  const char *verdict = json_text(report, "verdict");
  layout_append(out, style, TINT_BOLD, "%s -> %s\n", json_text(report, "old"),
                json_text(report, "new"));
  append_table(out, json_object_get(report, "table"), style);
  size_t index = 0;
  const json_t *entry = NULL;
  json_array_foreach(json_object_get(report, "changes"), index, entry)
      diff_append_change(out, entry, style);
  json_array_foreach(json_object_get(report, "ineffective"), index, entry) {
    const json_t *granter = json_object_get(entry, "granted_by");
    append_entry(out, "No effect", TINT_YELLOW, entry, style);
    layout_append(out, style, TINT_NONE, "  %s\n  It is in %s:\n", WORDING_OF_INEFFECTIVE,
                  json_text(granter, "match"));
    append_lines(out, "new", json_object_get(granter, "lines"), style);
  }
  json_array_foreach(json_object_get(report, "unused_acceptances"), index, entry) {
    layout_append(out, style, TINT_YELLOW,
                  "\nAccepted but not loosened, so it can be removed: %s %s\n",
                  json_text(entry, "method"), json_text(entry, "path"));
  }
  layout_append(out, style, tint_of(verdict), "\n%s.", verdict);
  layout_append(out, style, TINT_NONE, " %s\n", wording_of_verdict(report));
  if (!json_is_false(json_object_get(report, "loosened")) &&
      !json_is_false(json_object_get(report, "tightened")))
    return;
  json_array_foreach(json_object_get(report, "assumptions"), index, entry) {
    layout_append(out, style, TINT_FAINT, "  assumes: %s\n", json_string_value(entry));
  }
}

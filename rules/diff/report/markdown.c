#include "rules/diff/report/markdown.h"

#include "rules/diff/diff.h"
#include "rules/diff/report/wording.h"

#include <string.h>

enum { MAX_TABLE_BYTES = DIFF_MARKDOWN_MAX_BYTES / 3, SHORTEST_FENCE = 3 };

/* Users' text, on one line. As references, its marks can start no markup, link or mention. */
static void append_text(GString *out, const char *text) {
  for (; *text; text++) {
    if (g_ascii_iscntrl(*text))
      g_string_append_c(out, ' ');
    else if (strchr("\\`*_[]<>&|~!#$", *text))
      g_string_append_printf(out, "&#%d;", *text);
    else
      g_string_append(g_string_append_c(out, *text), *text == '@' ? "&#8203;" : "");
  }
}

static void append_code(GString *out, const char *text) {
  append_text(g_string_append(out, "<code>"), text);
  g_string_append(out, "</code>");
}

/* The fence is longer than any run of backquotes inside it. */
static void append_block(GString *out, const char *language, const GString *content) {
  size_t length = SHORTEST_FENCE;
  for (const char *at = strchr(content->str, '`'); at; at = strchr(at + strspn(at, "`"), '`'))
    length = MAX(length, strspn(at, "`") + 1);
  g_autofree char *fence = g_strnfill(length, '`');
  g_string_append_printf(out, "\n%s%s\n%s%s\n", fence, language, content->str, fence);
}

static void append_lines(GString *content, char mark, const json_t *lines) {
  size_t index = 0;
  const json_t *line = NULL;
  json_array_foreach(lines, index, line) {
    g_string_append_printf(content, "%c %4d %s\n", mark,
                           (int)json_integer_value(json_object_get(line, "line")),
                           json_text(line, "text"));
  }
}

static void append_entry(GString *out, const char *title, const json_t *entry) {
  g_string_append_printf(out, "\n### %s: %s ", title, json_text(entry, "method"));
  append_code(out, json_text(entry, "match"));
  g_string_append_c(out, '\n');
  g_autoptr(GString) content = g_string_new(NULL);
  append_lines(content, '-', json_object_get(entry, "old_lines"));
  append_lines(content, '+', json_object_get(entry, "new_lines"));
  append_block(out, "diff", content);
}

static void append_note(GString *out, const char *label, const char *text) {
  if (!*text) return;
  g_string_append_printf(out, "\n**%s:** ", label);
  append_text(out, text);
  g_string_append_c(out, '\n');
}

static void append_change(GString *out, const json_t *change) {
  append_entry(out, wording_of_change(change), change);
  append_note(out, "Accepted", json_text(change, "accepted"));
  append_note(out, "Why", json_text(change, "unknown"));
  if (!json_object_get(change, "witness")) return;
  g_autoptr(json_t) rows = wording_of_witness_new(json_object_get(change, "witness"));
  g_autoptr(GString) content = g_string_new(NULL);
  size_t index = 0;
  const json_t *row = NULL;
  json_array_foreach(rows, index, row) {
    g_string_append_printf(content, "%-7s %s\n", json_string_value(json_array_get(row, 0)),
                           json_string_value(json_array_get(row, 1)));
  }
  append_block(out, "text", content);
}

static void append_ineffective(GString *out, const json_t *entry) {
  append_entry(out, "No effect", entry);
  const json_t *granter = json_object_get(entry, "granted_by");
  g_string_append_printf(out, "\n%s It is in ", WORDING_OF_INEFFECTIVE);
  append_code(out, json_text(granter, "match"));
  g_string_append(out, ":\n");
  g_autoptr(GString) content = g_string_new(NULL);
  append_lines(content, ' ', json_object_get(granter, "lines"));
  append_block(out, "text", content);
}

static void append_unused(GString *out, const json_t *entry) {
  g_string_append_printf(out, "\nAccepted but not loosened, so it can be removed: %s ",
                         json_text(entry, "method"));
  append_code(out, json_text(entry, "path"));
  g_string_append_c(out, '\n');
}

static void append_row(GString *out, const json_t *row) {
  if (!wording_row_matters(row)) return;
  append_code(g_string_append(out, "| "), json_text(row, "match"));
  for (Method method = 0; method < METHOD_COUNT; method++) {
    const char *cell = wording_of_cell(row, method_name(method));
    bool alarming = g_strv_contains((const char *[]){"looser", "both", "unknown", NULL}, cell);
    g_string_append_printf(out, alarming ? " | **%s**" : " | %s", cell);
  }
  g_string_append(out, " |\n");
}

/* Appends each entry that fits within `limit`, and says how many do not. */
static void append_each(GString *out, const json_t *entries,
                        void (*append)(GString *, const json_t *), size_t limit) {
  size_t left_out = 0;
  for (size_t i = 0; i < json_array_size(entries); i++) {
    size_t length = out->len;
    append(out, json_array_get(entries, i));
    if (out->len == length || out->len <= limit) continue;
    g_string_truncate(out, length);
    left_out++;
  }
  if (left_out)
    g_string_append_printf(out, "\n%zu more did not fit here; the text report has all.\n",
                           left_out);
}

void diff_append_markdown(GString *out, const json_t *report) {
  g_string_append_printf(out, "## Firestore rules: %s\n\n", json_text(report, "verdict"));
  append_code(out, json_text(report, "old"));
  append_code(g_string_append(out, " to "), json_text(report, "new"));
  g_string_append_printf(out, ". %s\n", wording_of_verdict(report));
  g_autoptr(GString) rows = g_string_new(NULL);
  append_each(rows, json_object_get(report, "table"), append_row, MAX_TABLE_BYTES);
  if (rows->len)
    g_string_append_printf(
        out, "\n| Path | get | list | create | update | delete |\n|---|---|---|---|---|---|\n%s",
        rows->str);
  append_each(out, json_object_get(report, "changes"), append_change, DIFF_MARKDOWN_MAX_BYTES);
  append_each(out, json_object_get(report, "ineffective"), append_ineffective,
              DIFF_MARKDOWN_MAX_BYTES);
  append_each(out, json_object_get(report, "unused_acceptances"), append_unused,
              DIFF_MARKDOWN_MAX_BYTES);
  g_string_append(out, "\n<details><summary>What a proof assumes</summary>\n\n");
  size_t index = 0;
  const json_t *assumption = NULL;
  json_array_foreach(json_object_get(report, "assumptions"), index, assumption) {
    g_string_append_printf(out, "- %s\n", json_string_value(assumption));
  }
  g_string_append(out, "\n</details>\n");
}

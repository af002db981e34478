#include "rules/diff/report/markdown.h"

#include "rules/diff/diff.h"
#include "rules/diff/report/outline.h"
#include "rules/diff/report/wording.h"

#include <string.h>

enum {
  MAX_TABLE_BYTES = DIFF_MARKDOWN_MAX_BYTES / 3,
  MAX_LIST_BYTES = DIFF_MARKDOWN_MAX_BYTES / 20,
  SHORTEST_FENCE = 3
};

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

void markdown_append_code(GString *out, const char *text) {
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

static void append_note(GString *out, const char *label, const char *text) {
  if (!*text) return;
  g_string_append_printf(out, "\n**%s:** ", label);
  append_text(out, text);
  g_string_append_c(out, '\n');
}

static void append_facts(GString *out, const json_t *block) {
  g_autoptr(json_t) shown = json_copy((json_t *)block);
  json_object_del(shown, "accepted");
  json_object_del(shown, "unknown");
  g_autoptr(json_t) rows = wording_of_facts_new(shown);
  g_autoptr(GString) content = g_string_new(NULL);
  size_t index = 0;
  const json_t *row = NULL;
  json_array_foreach(rows, index, row) {
    const char *text = json_string_value(json_array_get(row, 1));
    if (*text) g_string_append_printf(content, "%-9s ", json_string_value(json_array_get(row, 0)));
    g_string_append_printf(content, "%s\n", text);
  }
  if (content->len) append_block(out, "text", content);
}

static void append_granter(GString *out, const json_t *granter) {
  g_string_append_printf(out, "\n%s It is in ", WORDING_OF_INEFFECTIVE);
  markdown_append_code(out, json_text(granter, "match"));
  g_string_append(out, ":\n");
  g_autoptr(GString) content = g_string_new(NULL);
  append_lines(content, ' ', json_object_get(granter, "lines"));
  append_block(out, "text", content);
}

static void append_entry(GString *out, const char *title, const json_t *block) {
  g_string_append_printf(out, "\n### %s: %s ", title, wording_of_methods(block));
  markdown_append_code(out, json_text(block, "match"));
  g_string_append_c(out, '\n');
  g_autoptr(GString) content = g_string_new(NULL);
  append_lines(content, '-', json_object_get(block, "old_lines"));
  append_lines(content, '+', json_object_get(block, "new_lines"));
  append_lines(content, ' ', json_object_get(block, "lines"));
  if (content->len) append_block(out, "diff", content);
  append_note(out, "Accepted", json_text(block, "accepted"));
  append_note(out, "Why", json_text(block, "unknown"));
  append_facts(out, block);
  if (json_object_get(block, "granted_by"))
    append_granter(out, json_object_get(block, "granted_by"));
}

/* Takes back what was appended after `length` if that passes `limit`, and counts it. */
static void keep_within(GString *out, size_t length, size_t limit, size_t *left_out) {
  if (out->len <= limit) return;
  g_string_truncate(out, length);
  ++*left_out;
}

static void append_left_out(GString *out, size_t count) {
  if (count)
    g_string_append_printf(out, "\n%zu more did not fit here; the text report has all.\n", count);
}

void markdown_append_blocks(GString *out, const json_t *blocks, MarkdownTitle *title) {
  size_t left_out = 0;
  for (size_t i = 0; i < json_array_size(blocks); i++) {
    size_t length = out->len;
    append_entry(out, title(json_array_get(blocks, i)), json_array_get(blocks, i));
    keep_within(out, length, DIFF_MARKDOWN_MAX_BYTES - MAX_LIST_BYTES, &left_out);
  }
  append_left_out(out, left_out);
}

void markdown_append_table(GString *out, const json_t *rows, MarkdownCell *cell) {
  if (json_array_size(rows) == 0) return;
  g_string_append(
      out, "\n| Path | get | list | create | update | delete |\n|---|---|---|---|---|---|\n");
  size_t left_out = 0;
  size_t index = 0;
  const json_t *row = NULL;
  json_array_foreach(rows, index, row) {
    size_t length = out->len;
    markdown_append_code(g_string_append(out, "| "), json_text(row, "match"));
    for (Method method = 0; method < METHOD_COUNT; method++) {
      bool alarming = false;
      const char *words = cell(row, method_name(method), &alarming);
      g_string_append_printf(out, alarming ? " | **%s**" : " | %s", words);
    }
    keep_within(g_string_append(out, " |\n"), length, MAX_TABLE_BYTES, &left_out);
  }
  append_left_out(out, left_out);
}

void markdown_append_ending(GString *out, const json_t *report) {
  size_t left_out = 0;
  size_t index = 0;
  const json_t *each = NULL;
  json_array_foreach(json_object_get(report, "unused_acceptances"), index, each) {
    size_t length = out->len;
    append_text(
        g_string_append(g_string_append(g_string_append_c(out, '\n'), WORDING_OF_UNUSED), " "),
        json_text(each, "method"));
    markdown_append_code(g_string_append_c(out, ' '), json_text(each, "path"));
    keep_within(g_string_append_c(out, '\n'), length, DIFF_MARKDOWN_MAX_BYTES, &left_out);
  }
  const json_t *proposed = json_object_get(report, "entries_to_accept");
  if (json_array_size(proposed)) {
    size_t length = out->len;
    g_autofree char *list = wording_of_entries_new(proposed);
    g_autoptr(GString) content = g_string_new(list);
    g_string_append_printf(out, "\n<details><summary>%s</summary>\n", WORDING_OF_PROPOSAL);
    append_block(out, "json", content);
    keep_within(g_string_append(out, "\n</details>\n"), length, DIFF_MARKDOWN_MAX_BYTES, &left_out);
  }
  append_left_out(out, left_out);
  g_string_append(out, "\n<details><summary>What a proof assumes</summary>\n\n");
  json_array_foreach(json_object_get(report, "assumptions"), index, each) {
    g_string_append_printf(out, "- %s\n", json_string_value(each));
  }
  g_string_append(out, "\n</details>\n");
}

static const char *verdict_cell(const json_t *row, const char *method, bool *alarming) {
  const char *words = wording_of_cell(row, method);
  *alarming = g_strv_contains((const char *[]){"looser", "both", "unknown", NULL}, words);
  return words;
}

static const char *no_effect(G_GNUC_UNUSED const json_t *block) {
  return "No effect";
}

static void append_losses(GString *out, const json_t *report) {
  g_autoptr(json_t) losses = wording_of_losses_new(report);
  if (json_array_size(losses)) g_string_append_printf(out, "\n## %s\n\n", WORDING_OF_LOSSES);
  size_t left_out = 0;
  for (size_t i = 0; i < json_array_size(losses); i++) {
    size_t length = out->len;
    append_text(g_string_append(out, "- "), json_string_value(json_array_get(losses, i)));
    keep_within(g_string_append_c(out, '\n'), length, DIFF_MARKDOWN_MAX_BYTES + MAX_LIST_BYTES,
                &left_out);
  }
  append_left_out(out, left_out);
}

void diff_append_markdown(GString *out, const json_t *report) {
  g_string_append_printf(out, "## Firestore rules: %s\n\n", json_text(report, "verdict"));
  markdown_append_code(out, json_text(report, "old"));
  markdown_append_code(g_string_append(out, " to "), json_text(report, "new"));
  g_string_append_printf(out, ". %s\n", wording_of_verdict(report));
  g_autofree char *lead = wording_of_lead_new(report);
  if (*lead) append_text(g_string_append(out, "\n**"), lead);
  if (*lead) g_string_append(out, "**\n");
  g_autoptr(json_t) rows = outline_rows_new(report);
  markdown_append_table(out, rows, verdict_cell);
  g_autoptr(json_t) sections = outline_sections_new(report);
  size_t index = 0;
  const json_t *section = NULL;
  json_array_foreach(sections, index, section) {
    if (*json_text(section, "heading"))
      g_string_append_printf(out, "\n## %s\n", json_text(section, "heading"));
    markdown_append_blocks(out, json_object_get(section, "blocks"), wording_of_change);
  }
  g_autoptr(json_t) ineffective = outline_blocks_new(json_object_get(report, "ineffective"));
  markdown_append_blocks(out, ineffective, no_effect);
  markdown_append_ending(out, report);
  append_losses(out, report);
}

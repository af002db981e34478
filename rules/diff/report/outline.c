#include "rules/diff/report/outline.h"

#include "rules/diff/diff.h"
#include "rules/diff/entries.h"
#include "rules/diff/report/wording.h"

#include <string.h>

static const char *const LINE_KEYS[] = {"old_lines", "new_lines", "lines"};

static void add_way(json_t *block, json_t *entry) {
  json_t *ways = json_object_get(block, "ways");
  const char *method = json_text(entry, "method");
  size_t index = 0;
  const json_t *way = NULL;
  json_array_foreach(ways, index, way) {
    bool same_way = strcmp(json_text(json_object_get(way, "via"), "text"),
                           json_text(json_object_get(entry, "via"), "text")) == 0;
    if (same_way && strcmp(json_text(way, "method"), method) != 0) return;
  }
  json_array_append(ways, entry);
}

static char *cause_new(const json_t *entry) {
  g_autoptr(json_t) lines = json_array();
  for (size_t i = 0; i < G_N_ELEMENTS(LINE_KEYS); i++)
    json_array_append(lines, json_object_get(entry, LINE_KEYS[i]));
  g_autofree char *quoted = json_dumps(lines, JSON_COMPACT);
  return g_strjoin("\n", json_text(entry, "direction"), json_text(entry, "kind"),
                   json_text(entry, "match"), json_text(entry, "unknown"),
                   json_text(entry, "accepted"), json_text(entry, "fingerprint"), quoted, NULL);
}

static json_t *merged_new(const json_t *entries) {
  json_t *blocks = json_array();
  g_autoptr(GHashTable) by_cause = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  size_t index = 0;
  json_t *entry = NULL;
  json_array_foreach(entries, index, entry) {
    char *cause = cause_new(entry);
    json_t *block = g_hash_table_lookup(by_cause, cause);
    if (!block) {
      block = json_copy(entry);
      json_object_set_new(block, "ways", json_array());
      json_array_append_new(blocks, block);
    }
    g_hash_table_insert(by_cause, cause, block);
    entries_add_method(block, "methods", json_text(entry, "method"));
    add_way(block, entry);
  }
  return blocks;
}

static void unite_equal_lines(json_t *block) {
  const json_t *before = json_object_get(block, "old_lines");
  json_t *after = json_object_get(block, "new_lines");
  bool same = json_array_size(after) > 0 && json_array_size(before) == json_array_size(after);
  for (size_t i = 0; same && i < json_array_size(after); i++)
    same = strcmp(json_text(json_array_get(before, i), "text"),
                  json_text(json_array_get(after, i), "text")) == 0;
  if (!same) return;
  json_object_set(block, "lines", after);
  json_object_del(block, "old_lines");
  json_object_del(block, "new_lines");
}

/*
 * `quoted` has the lines of functions that earlier blocks quote, each with its block. Returns the
 * last of those that this one needs, or NULL.
 */
static json_t *leave_out_repeats(json_t *block, GHashTable *quoted) {
  json_t *source = NULL;
  g_autoptr(json_t) names = json_object();
  for (size_t i = 0; i < G_N_ELEMENTS(LINE_KEYS); i++) {
    const json_t *lines = json_object_get(block, LINE_KEYS[i]);
    if (!lines) continue;
    json_t *kept = json_array();
    size_t index = 0;
    json_t *line = NULL;
    json_array_foreach(lines, index, line) {
      const char *function = json_text(line, "function");
      g_autofree char *place = g_strdup_printf("%zu %d", i, json_int(line, "line"));
      json_t *earlier = *function ? g_hash_table_lookup(quoted, place) : NULL;
      if (earlier) {
        source = earlier;
        json_object_set_new(names, function, json_true());
        continue;
      }
      if (*function) g_hash_table_insert(quoted, g_steal_pointer(&place), block);
      json_array_append(kept, line);
    }
    json_object_set_new(block, LINE_KEYS[i], kept);
  }
  g_autoptr(GString) text = g_string_new(NULL);
  const char *name = NULL;
  json_t *ignored = NULL;
  json_object_foreach(names, name, ignored)
      g_string_append_printf(text, "%s%s()", text->len ? ", " : "", name);
  json_object_set_new(block, "functions", json_string(text->str));
  unite_equal_lines(block);
  return source;
}

static bool is_echo(const json_t *block, const json_t *source) {
  return source && json_object_get(block, "lines") && json_object_get(block, "witness") &&
         json_object_get(source, "witness") && !json_object_get(block, "shared_lookups") &&
         !json_object_get(block, "outdated_entry") &&
         strcmp(json_text(block, "direction"), json_text(source, "direction")) == 0 &&
         strcmp(json_text(block, "accepted"), json_text(source, "accepted")) == 0;
}

/* The blocks that are no echo of an earlier one. */
static json_t *fold_echoes_new(const json_t *blocks, GHashTable *quoted) {
  json_t *kept = json_array();
  size_t index = 0;
  json_t *block = NULL;
  json_array_foreach(blocks, index, block) {
    json_t *source = leave_out_repeats(block, quoted);
    json_object_set_new(block, "echoes", json_array());
    json_array_append(is_echo(block, source) ? json_object_get(source, "echoes") : kept, block);
  }
  return kept;
}

json_t *outline_blocks_new(const json_t *entries) {
  json_t *blocks = merged_new(entries);
  g_autoptr(GHashTable) quoted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  for (size_t i = 0; i < json_array_size(blocks); i++)
    leave_out_repeats(json_array_get(blocks, i), quoted);
  return blocks;
}

static const char *heading_of(const json_t *block) {
  if (!diff_change_loosens(block)) return "Access taken away";
  return json_object_get(block, "new_match") ? "New collections" : "Access added";
}

json_t *outline_sections_new(const json_t *report) {
  g_autoptr(json_t) blocks = merged_new(json_object_get(report, "changes"));
  g_autoptr(json_t) by_heading = json_object();
  size_t index = 0;
  json_t *block = NULL;
  json_array_foreach(blocks, index, block) {
    const char *heading = heading_of(block);
    if (!json_object_get(by_heading, heading))
      json_object_set_new(by_heading, heading, json_array());
    json_array_append(json_object_get(by_heading, heading), block);
  }
  bool needs_headings = json_object_get(by_heading, "New collections") != NULL;
  g_autoptr(GHashTable) quoted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  json_t *sections = json_array();
  const char *heading = NULL;
  json_t *members = NULL;
  json_object_foreach(by_heading, heading, members) {
    json_array_append_new(sections, json_pack("{ssso}", "heading", needs_headings ? heading : "",
                                              "blocks", fold_echoes_new(members, quoted)));
  }
  return sections;
}

json_t *outline_rows_new(const json_t *report) {
  g_autoptr(json_t) by_match = json_object();
  size_t index = 0;
  json_t *each = NULL;
  /* An object keeps its keys in the order in which they first came. */
  json_array_foreach(json_object_get(report, "changes"), index, each)
      json_object_set_new(by_match, json_text(each, "match"), json_array());
  json_array_foreach(json_object_get(report, "table"), index, each) {
    const char *match = json_text(each, "match");
    if (!wording_row_matters(each)) continue;
    if (!json_object_get(by_match, match)) json_object_set_new(by_match, match, json_array());
    json_array_append(json_object_get(by_match, match), each);
  }
  json_t *rows = json_array();
  const char *match = NULL;
  json_object_foreach(by_match, match, each) json_array_extend(rows, each);
  return rows;
}

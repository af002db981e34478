#include "sim/report/html/data_page.h"

#include "sim/base/layout.h"
#include "sim/report/markup.h"

#include <string.h>

enum { MAX_IDLE_SHOWN = 3 };

typedef struct Panel {
  GString *out;
  const json_t *cast;
  int last;
} Panel;

static bool is_kind(const json_t *span, const char *kind) {
  return strcmp(json_text(span, "kind"), kind) == 0;
}

/* `to` is 0 for what lasts to the end. */
static void open_version(const Panel *panel, const char *classes, const json_t *span, int from,
                         int to) {
  markup_append(panel->out, "<div class=\"%s", classes);
  if (json_object_get(span, "actor"))
    markup_append(panel->out, " hue%d",
                  json_int(panel->cast, json_text(span, "actor")) % DATA_PAGE_HUES);
  markup_append(panel->out, "\" data-from=\"%d\" data-to=\"%d\"", from, to ? to : panel->last + 1);
  g_string_append(panel->out, to && to <= panel->last ? " hidden=\"\">" : ">");
}

static void append_field(GString *out, const char *name, const json_t *before,
                         const json_t *after) {
  bool same = json_equal(before, after);
  g_autofree char *old_text = layout_new_value(before);
  g_autofree char *new_text = layout_new_value(after);
  markup_append(out, "<span class=\"field\"><span class=\"faint\">%s</span> ", name);
  if (before && !same) markup_append(out, "<del>%s</del> ", old_text);
  if (after) markup_append(out, same ? "%s" : "<ins>%s</ins>", new_text);
  g_string_append(out, "</span> ");
}

/* Marks what differs from `before`, which is NULL for a new row. */
static void append_fields(GString *out, const json_t *before, const json_t *after) {
  const char *name = NULL;
  json_t *value = NULL;
  json_object_foreach((json_t *)after, name, value) {
    append_field(out, name, json_object_get(before, name), value);
  }
  json_object_foreach((json_t *)before, name, value) {
    if (!json_object_get(after, name)) append_field(out, name, value, NULL);
  }
}

static void append_deletion(const Panel *panel, const json_t *row, int to) {
  open_version(panel, "version", row, json_int(row, "to"), to);
  g_string_append(panel->out, "<p class=\"faint\">deleted</p>");
  append_fields(panel->out, json_object_get(row, "value"), NULL);
  g_string_append(panel->out, "</div>");
}

/* `row` is the last committed version before the span, if there is one. */
static void append_version(const Panel *panel, const json_t *span, const json_t *row) {
  int from = json_int(span, "from");
  int gone = json_int(row, "to");
  const json_t *value = json_object_get(span, "value");
  const json_t *before = gone && gone < from ? NULL : json_object_get(row, "value");
  bool draft = is_kind(span, "draft");
  open_version(panel, draft ? "version draft" : "version", span, from, json_int(span, "to"));
  if (draft)
    markup_append(panel->out, "<p><span class=\"actor\">%s</span> has %s it, not yet committed</p>",
                  json_text(span, "actor"), json_is_null(value) ? "deleted" : "written");
  append_fields(panel->out, from ? before : value, value);
  g_string_append(panel->out, "</div>");
}

static void append_item(const Panel *panel, const char *name, const json_t *spans) {
  markup_append(panel->out, "<div class=\"item\"><b>%s</b> ", name);
  size_t index = 0;
  const json_t *span = NULL;
  json_array_foreach(spans, index, span) {
    if (!is_kind(span, "lock")) continue;
    open_version(panel, "lock", span, json_int(span, "from"), json_int(span, "to"));
    markup_append(panel->out, "%s: %s</div> ", json_text(span, "actor"), json_text(span, "value"));
  }
  const json_t *row = NULL;
  json_array_foreach(spans, index, span) {
    if (is_kind(span, "lock")) continue;
    bool committed = is_kind(span, "row");
    if (committed && row && json_int(row, "to") < json_int(span, "from"))
      append_deletion(panel, row, json_int(span, "from"));
    append_version(panel, span, row);
    if (committed) row = span;
  }
  if (json_int(row, "to")) append_deletion(panel, row, 0);
  g_string_append(panel->out, "</div>\n");
}

static bool plays_a_part(const json_t *spans) {
  const json_t *last = json_array_get(spans, json_array_size(spans) - 1);
  return json_int(last, "from") || json_int(last, "to");
}

/* The items that play a part stand open, and the rest are folded away unless they are few. */
static void append_container(const Panel *panel, const char *name, json_t *items, int more) {
  markup_append(panel->out, "<h4>%s</h4>\n", name);
  const char *item = NULL;
  json_t *spans = NULL;
  int idle = more;
  json_object_foreach(items, item, spans) {
    if (plays_a_part(spans))
      append_item(panel, item, spans);
    else
      idle++;
  }
  if (idle == 0) return;
  g_string_append(panel->out, idle <= MAX_IDLE_SHOWN ? "<details open=\"\">" : "<details>");
  markup_append(panel->out, "<summary>%d unchanged</summary>\n", idle);
  json_object_foreach(items, item, spans) {
    if (!plays_a_part(spans)) append_item(panel, item, spans);
  }
  if (more) markup_append(panel->out, "<p class=\"faint\">and %d more</p>", more);
  g_string_append(panel->out, "</details>\n");
}

static json_t *member(json_t *object, const char *key, json_t *(*make)(void)) {
  if (!json_object_get(object, key)) json_object_set_new(object, key, make());
  return json_object_get(object, key);
}

void data_page_append(GString *out, const json_t *timeline, const json_t *cast, int first,
                      int last) {
  g_string_append(out, "<div class=\"data\">\n");
  g_autoptr(json_t) containers = json_object();
  g_autoptr(json_t) more = json_object();
  size_t index = 0;
  json_t *span = NULL;
  json_array_foreach(timeline, index, span) {
    if (json_int(span, "to") && json_int(span, "to") < first) continue;
    json_t *items = member(containers, json_text(span, "in"), json_object);
    if (is_kind(span, "more"))
      json_object_set(more, json_text(span, "in"), json_object_get(span, "value"));
    else
      json_array_append(member(items, json_text(span, "item"), json_array), span);
  }
  const char *name = NULL;
  json_t *items = NULL;
  json_object_foreach(containers, name, items) {
    append_container(&(Panel){out, cast, last}, name, items, json_int(more, name));
  }
  if (json_object_size(containers) == 0)
    markup_append(out, "<p class=\"faint\">%s</p>",
                  timeline
                      ? "The store stays empty."
                      : "The data is not followed on a real server, or when there is this much.");
  g_string_append(out, "</div>\n");
}

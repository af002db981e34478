#include "sim/report/ci/diff_results.h"

#include "rules/diff/diff.h"
#include "rules/diff/report/text.h"
#include "rules/diff/report/wording.h"
#include "sim/report/edited_lines.h"

char *results_cell_name_new(const char *method, const json_t *entry) {
  return g_strjoin(" ", method, json_text(entry, "match"), NULL);
}

/* The first line that the edit brought, or else the first that has a part in the change. */
static int line_to_blame(const json_t *entry) {
  const json_t *lines = json_object_get(entry, "new_lines");
  g_autofree bool *edited = edited_lines_new(lines, json_object_get(entry, "old_lines"));
  for (size_t i = 0; i < json_array_size(lines); i++) {
    if (edited[i]) return json_int(json_array_get(lines, i), "line");
  }
  return MAX(json_int(json_array_get(lines, 0), "line"), 1);
}

static void remark(Results *results, Status status, const char *file, const json_t *entry,
                   const char *heading, const char *message) {
  g_autofree char *name = results_cell_name_new(json_text(entry, "method"), entry);
  g_autofree char *title = g_strjoin(": ", heading, name, NULL);
  results_add_remark(results, (Remark){status, file, line_to_blame(entry), 0, title, message});
}

/* `changes` are those of one match and method, and may be NULL. */
static void add_cell(Results *results, const char *file, const char *name, const json_t *changes,
                     bool on_any) {
  TestCase test = {.suite = file, .name = name};
  g_autoptr(GString) details = g_string_new(NULL);
  size_t index = 0;
  const json_t *change = NULL;
  json_array_foreach(changes, index, change) {
    g_autoptr(GString) text = g_string_new(NULL);
    diff_append_change(text, change, (TextStyle){0});
    g_string_append(details, text->str);
    Status status = diff_change_status(change, on_any);
    if (status == STATUS_PASS) continue;
    remark(results, status, file, change, wording_of_change(change), g_strstrip(text->str));
    if (status_combine(test.status, status) != test.status)
      test.message = wording_of_change(change);
    test.status = status_combine(test.status, status);
  }
  test.details = g_strchug(details->str);
  results_add_case(results, test);
}

json_t *results_entries_by_cell_new(const json_t *entries) {
  json_t *by_cell = json_object();
  size_t index = 0;
  json_t *entry = NULL;
  json_array_foreach(entries, index, entry) {
    g_autofree char *name = results_cell_name_new(json_text(entry, "method"), entry);
    if (!json_object_get(by_cell, name)) json_object_set_new(by_cell, name, json_array());
    json_array_append(json_object_get(by_cell, name), entry);
  }
  return by_cell;
}

void results_add_diff(Results *results, const json_t *report, const char *file, bool on_any) {
  g_autoptr(json_t) by_cell = results_entries_by_cell_new(json_object_get(report, "changes"));
  size_t index = 0;
  json_t *entry = NULL;
  json_array_foreach(json_object_get(report, "table"), index, entry) {
    for (Method method = 0; method < METHOD_COUNT; method++) {
      g_autofree char *name = results_cell_name_new(method_name(method), entry);
      add_cell(results, file, name, json_object_get(by_cell, name), on_any);
    }
  }
  json_array_foreach(json_object_get(report, "ineffective"), index, entry) {
    remark(results, STATUS_PASS, file, entry, "No effect", WORDING_OF_INEFFECTIVE);
  }
}

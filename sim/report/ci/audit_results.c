#include "sim/report/ci/audit_results.h"

#include "rules/audit/audit.h"
#include "rules/audit/report.h"
#include "rules/diff/report/text.h"
#include "sim/report/ci/diff_results.h"

/* `entries` are those of one match and method, and may be NULL. */
static void add_cell(Results *results, TestCase test, const char *who, const json_t *entries) {
  g_autoptr(GString) details = g_string_new(NULL);
  g_string_printf(details, "Allowed: %s\n", who);
  size_t index = 0;
  const json_t *entry = NULL;
  json_array_foreach(entries, index, entry) {
    g_autoptr(GString) text = g_string_new(NULL);
    text_append_block(text, audit_title_of(entry), TINT_NONE, entry, (TextStyle){0});
    g_string_append(details, text->str);
    Status status = audit_entry_status(entry);
    if (status == STATUS_PASS) continue;
    g_autofree char *title = g_strjoin(": ", audit_title_of(entry), test.name, NULL);
    int line = json_int(json_array_get(json_object_get(entry, "lines"), 0), "line");
    results_add_remark(results,
                       (Remark){status, test.suite, MAX(line, 1), 0, title, g_strstrip(text->str)});
    if (!test.message) test.message = audit_title_of(entry);
    test.status = status_combine(test.status, status);
  }
  test.details = details->str;
  results_add_case(results, test);
}

void results_add_audit(Results *results, const json_t *report, const char *file) {
  g_autoptr(json_t) entries = audit_entries_new(report);
  g_autoptr(json_t) by_cell = results_entries_by_cell_new(entries);
  size_t index = 0;
  const json_t *row = NULL;
  json_array_foreach(json_object_get(report, "table"), index, row) {
    for (Method method = 0; method < METHOD_COUNT; method++) {
      g_autofree char *name = results_cell_name_new(method_name(method), row);
      add_cell(results, (TestCase){file, .name = name}, json_text(row, method_name(method)),
               json_object_get(by_cell, name));
    }
  }
}

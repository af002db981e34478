#include "sim/report/ci/run_results.h"

#include "sim/report/run_text.h"
#include "sim/report/story.h"

enum { DETAILS_WIDTH = 120 };

/* `place` has the cause as its message. Without a file, the scenario's own line is to blame. */
static void blame(Results *results, const json_t *report, Status status, Problem place,
                  GString *causes) {
  g_string_append_printf(causes, "%s%s", causes->len ? "; " : "", place.message);
  Remark remark = {status, place.file, place.line, place.column, json_text(report, "name"), NULL};
  if (!place.file || !*place.file) {
    remark.file = json_text(report, "file");
    remark.line = json_int(report, "line");
  }
  g_autofree char *message =
      g_strconcat(status == STATUS_INCONCLUSIVE ? "inconclusive: " : "", place.message, NULL);
  remark.message = message;
  results_add_remark(results, remark);
}

static void blame_violation(Results *results, const json_t *report, const json_t *violation,
                            GString *causes) {
  g_auto(Problem) place = story_new_place(violation);
  place.message =
      g_strdup_printf("%s: %s", json_text(violation, "name"), json_text(violation, "message"));
  blame(results, report, STATUS_FAIL, place, causes);
}

void results_add_scenario(Results *results, const json_t *report) {
  Status status = report_status(report);
  g_autoptr(GString) causes = g_string_new(NULL);
  size_t index = 0;
  json_t *item = NULL;
  json_array_foreach(json_object_get(report, "violations"), index, item) {
    if (!json_is_true(json_object_get(item, "expected")))
      blame_violation(results, report, item, causes);
  }
  json_array_foreach(json_object_get(report, "unmet"), index, item) {
    blame(results, report, STATUS_FAIL, (Problem){.message = (char *)json_string_value(item)},
          causes);
  }
  if (json_object_get(report, "problem"))
    blame(results, report, status == STATUS_ERROR ? status : STATUS_INCONCLUSIVE,
          report_problem(report), causes);
  g_autoptr(GString) details = run_text_new_scenario(report, (TextStyle){.width = DETAILS_WIDTH});
  g_autoptr(GString) diagnostic = run_text_new_diagnostic(report);
  g_string_append(details, diagnostic->str);
  json_array_foreach(json_object_get(report, "assumptions"), index, item) {
    if (status == STATUS_PASS)
      g_string_append_printf(details, "  assumes: %s\n", json_string_value(item));
  }
  results_add_case(results, (TestCase){json_text(report, "file"), json_text(report, "name"), status,
                                       causes->str, details->str});
}

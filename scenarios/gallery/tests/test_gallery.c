/* Each file of the gallery shows a bug, proves a fix, and is in the manual. */
#include "sim/base/file.h"
#include "sim/tests/support_command.h"

static void assert_is_a_pair(json_t *reports, const char *file) {
  size_t bugs = 0;
  size_t fixes = 0;
  size_t index = 0;
  json_t *report = NULL;
  json_array_foreach(reports, index, report) {
    if (!g_str_equal(json_text(report, "file"), file)) continue;
    assert_string_equal(json_text_at(report, "exhaustive"), "true");
    if (json_at(report, "violations.0"))
      bugs++;
    else
      fixes += json_at(report, "proved.0") != NULL;
  }
  if (!bugs || !fixes) fail_msg("%s has %zu bugs and %zu fixes", file, bugs, fixes);
}

static void each_bug_is_found_and_each_fix_is_proved(void **state) {
  Finished finished = RIFFLE("run", "--json", "scenarios/gallery");
  assert_status(finished, 0);
  g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
  assert_true(file_find("scenarios/gallery", ".lua", files, NULL));
  assert_true(files->len > 0);
  for (guint i = 0; i < files->len; i++) {
    assert_is_a_pair(json_at(finished.json, "scenarios"), files->pdata[i]);
    assert_contains(content_of("docs/gallery.md"), (char *)files->pdata[i]);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(each_bug_is_found_and_each_fix_is_proved)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

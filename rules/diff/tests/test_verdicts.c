/* The verdicts on the pairs of files in pairs/, and on pairs of conditions in verdicts/. */
#include "rules/diff/tests/support_diff.h"

#define FOLDER "rules/diff/tests/"

static void agrees_with_the_recorded_pairs(G_GNUC_UNUSED void **state) {
  g_autoptr(GDir) pairs = g_dir_open(FOLDER "pairs", 0, NULL);
  int count = 0;
  for (const char *name; (name = g_dir_read_name(pairs)); count++) {
    g_autoptr(json_t) expected =
        json_load_file(text_of(FOLDER "pairs/%s/expected.json", name), 0, NULL);
    g_autoptr(json_t) report =
        diff_sources_new(content_of(text_of(FOLDER "pairs/%s/old.rules", name)),
                         content_of(text_of(FOLDER "pairs/%s/new.rules", name)));
    if (!json_equal(json_at(report, "loosened"), json_at(expected, "loosened")) ||
        !json_equal(json_at(report, "tightened"), json_at(expected, "tightened")))
      fail_msg("%s is %s", name, json_text(report, "verdict"));
    assert_null(strstr(json_text_at(report, "changes"), "\"time\":"));
  }
  assert_int_equal(count, 28);
}

static void decides_edits_about_requests(G_GNUC_UNUSED void **state) {
  assert_verdicts("requests");
}

static void decides_edits_about_numbers(G_GNUC_UNUSED void **state) {
  assert_verdicts("numbers");
}

static void tells_the_versions_apart(G_GNUC_UNUSED void **state) {
  const char *second = rules_around("match /u/{u}/{rest=**} { allow get: if UID == u; }");
  const char *first = strchr(second, '\n');
  g_autoptr(json_t) report = diff_sources_new(first, second);
  assert_string_equal(json_text(report, "verdict"), "looser");
  assert_string_equal(json_text_at(report, "changes.0.witness.cases.0.path"), "u/alice");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_the_recorded_pairs),
                                     cmocka_unit_test(decides_edits_about_requests),
                                     cmocka_unit_test(decides_edits_about_numbers),
                                     cmocka_unit_test(tells_the_versions_apart)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

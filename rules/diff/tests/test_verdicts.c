/* The verdicts on the pairs of files in pairs/, and on the pairs of conditions in verdicts.txt. */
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
  assert_int_equal(count, 15);
}

static const char *source_of(const char *method, const char *line) {
  return rules_around(strcmp(method, "file") == 0
                          ? line
                          : text_of("match /c/{id} { allow %s: if %s; }", method, line));
}

static void decides_each_kind_of_edit(G_GNUC_UNUSED void **state) {
  g_auto(GStrv) lines = g_strsplit(content_of(FOLDER "verdicts.txt"), "\n", -1);
  int wrong = 0;
  int count = 0;
  for (char **line = lines; *line; line++) {
    if (!g_ascii_isalpha(**line)) continue;
    g_auto(GStrv) words = g_strsplit(*line, " ", 2);
    g_autoptr(json_t) report =
        diff_sources_new(source_of(words[1], line[1]), source_of(words[1], line[2]));
    count++;
    if (strcmp(json_text(report, "verdict"), words[0]) == 0) continue;
    print_error("verdicts.txt:%d: %s, not %s\n%s\n%s\n", (int)(line - lines) + 1,
                json_text(report, "verdict"), *line, line[1], line[2]);
    wrong++;
  }
  assert_int_equal(wrong, 0);
  assert_true(count > 100);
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
                                     cmocka_unit_test(decides_each_kind_of_edit),
                                     cmocka_unit_test(tells_the_versions_apart)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "rules/diff/tests/support_diff.h"

static void decides_edits_about_time(G_GNUC_UNUSED void **state) {
  assert_verdicts("times");
}

/* A wrong fact about the calendar would rule out a real date, and so prove a change to be none. */
static void knows_the_days_around_each_leap_day(G_GNUC_UNUSED void **state) {
  static const int DATES[][3] = {{1, 1, 1},    {1900, 3, 1},   {1969, 12, 31}, {2000, 2, 29},
                                 {2024, 3, 1}, {2024, 12, 31}, {2100, 3, 1},   {9999, 12, 31}};
  for (size_t i = 0; i < G_N_ELEMENTS(DATES); i++) {
    const int *date = DATES[i];
    const char *form = "match /c/{id} { allow create: if %s; }";
    const char *whole =
        text_of("NEW.t.date() == timestamp.date(%d, %d, %d)", date[0], date[1], date[2]);
    const char *fields = text_of("NEW.t.year() == %d && NEW.t.month() == %d && NEW.t.day() == %d",
                                 date[0], date[1], date[2]);
    g_autoptr(json_t) report =
        diff_sources_new(rules_around(text_of(form, whole)), rules_around(text_of(form, fields)));
    assert_string_equal(json_text(report, "verdict"), "equivalent");
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(decides_edits_about_time),
                                     cmocka_unit_test(knows_the_days_around_each_leap_day)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

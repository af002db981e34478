#include "rules/diff/tests/support_diff.h"

static void decides_edits_about_maps_lists_and_sets(G_GNUC_UNUSED void **state) {
  assert_verdicts("collections");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(decides_edits_about_maps_lists_and_sets)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

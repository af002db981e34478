#include "sim/tests/support_command.h"

#define SCENARIOS "sim/firestore/tests/contention.lua"

static void contended_transactions_keep_their_promises(void **state) {
  Finished run = RIFFLE("run", "--json", SCENARIOS);
  assert_status(run, 0);
  assert_int_equal(json_array_size(json_at(run.json, "scenarios")), 14);
  assert_contains(json_text_at(run.json, "scenarios.0.assumptions"), "fairness");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(contended_transactions_keep_their_promises)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

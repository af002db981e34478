#include "sim/tests/support_scenario.h"

#define SCENARIOS "sim/stores/firestore/tests/contention.lua"

static void contended_transactions_keep_their_promises(void **state) {
  Finished run = RIFFLE("run", "--json", SCENARIOS);
  assert_status(run, 0);
  assert_int_equal(json_array_size(json_at(run.json, "scenarios")), 15);
  assert_contains(json_text_at(run.json, "scenarios.0.assumptions"), "fairness");
}

static void update_times_and_snapshots_keep_theirs(void **state) {
  const char *file = "sim/stores/firestore/tests/versions.lua";
  assert_status(RIFFLE("run", file), 0);
  assert_status(RIFFLE("run", "--no-reduce", file), 0);
}

static Finished run_alone(const char *body) {
  return EXPLORE(text_of("firestore { actors = { a = function(db) %s end } }", body));
}

static void an_expired_transaction_runs_again(void **state) {
  const char *body = "local runs = 0; pcall(db.transaction, db, function() runs = runs + 1; "
                     "error { code = 'INVALID_ARGUMENT', message = '%s' } end); return runs";
  assert_string_equal(results_of(run_alone(text_of(body, "The transaction has expired."))),
                      "{\"a\":5}");
  assert_string_equal(results_of(run_alone(text_of(body, "closed"))), "{\"a\":1}");
}

static void sql_is_no_collection(void **state) {
  assert_contains(run_alone("db:query 'select * from c'").err, "this is an SQL call");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(contended_transactions_keep_their_promises),
                                     cmocka_unit_test(an_expired_transaction_runs_again),
                                     cmocka_unit_test(update_times_and_snapshots_keep_theirs),
                                     cmocka_unit_test(sql_is_no_collection)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

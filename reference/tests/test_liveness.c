#include "reference/liveness/liveness.h"
#include "support_fake_store.h"

#define SILENCE (LIVENESS_DEFAULT_SILENCE_SECONDS * RIFFLE_SECOND)
#define BACK(id)                                                                                   \
  "{'id': '" id "', 'last_seen_at': @0, 'alert_state': 'ok', 'has_open_outage': true}"
#define SILENT(id)                                                                                 \
  "{'id': '" id "', 'last_seen_at': @-181, 'alert_state': 'ok', 'has_open_outage': false}"
#define LOADED "[" BACK("a") "," SILENT("b") "," BACK("c") ", {'id': 'd'}]"
/* After the load, each device's lock and then its second look. */
#define WINNER "[" LOADED ", [], [{}], [], [], [], [{}]]"
#define LOSER "[" LOADED ", [], [], [], [{}], [], []]"

static void classifies_each_state(void **state) {
  static const struct {
    riffle_time silent_for; /* -1: never seen */
    bool alerting, has_open_outage, newly_down, recovered;
  } CASES[] = {
      {-1, false, false, false, false},        {-1, true, true, false, false},
      {SILENCE, false, false, false, false},   {SILENCE + 1, false, false, true, false},
      {SILENCE + 1, true, false, true, false}, {SILENCE + 1, true, true, false, false},
      {SILENCE, true, true, false, true},      {0, false, true, false, true},
      {0, true, false, false, true},
  };
  riffle_pool *pool = riffle_pool_new();
  for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
    Device device = {.alerting = CASES[i].alerting, .has_open_outage = CASES[i].has_open_outage};
    if (CASES[i].silent_for >= 0)
      device.last_seen_at = riffle_timestamp(pool, -CASES[i].silent_for);
    Classified classified = {{(size_t[1]){0}, 0}, {(size_t[1]){0}, 0}};
    liveness_classify(&device, 1, 0, SILENCE, &classified);
    assert_int_equal(classified.newly_down.count, CASES[i].newly_down);
    assert_int_equal(classified.recovered.count, CASES[i].recovered);
  }
  riffle_pool_free(pool);
}

static void assert_summary(FakeStore *store, riffle_time silence, Summary expected) {
  Summary summary = {0};
  assert_true(liveness_check(store->db, "acme", silence, &summary));
  assert_memory_equal(&summary, &expected, sizeof summary);
}

static void locks_and_writes_in_id_order(void **state) {
  FakeStore *store = fake_store(RIFFLE_POSTGRES, WINNER);
  assert_summary(store, SILENCE, (Summary){4, 1, 2});
  assert_string_equal(store->log->str, "BEGIN; SELECT acme; "
                                       "SELECT FOR UPDATE a; UPDATE a; UPDATE a ok; "
                                       "SELECT FOR UPDATE b; SELECT b; INSERT b; UPDATE b down; "
                                       "SELECT FOR UPDATE c; UPDATE c; UPDATE c ok; COMMIT; ");
}

static void counts_only_what_it_wrote(void **state) {
  FakeStore *store = fake_store(RIFFLE_POSTGRES, LOSER);
  assert_summary(store, SILENCE, (Summary){4, 0, 0});
  assert_contains(store->log->str, "SELECT b; UPDATE b down; ");
}

static void takes_the_threshold(void **state) {
  FakeStore *store = fake_store(RIFFLE_POSTGRES, "[[" SILENT("a") "]]");
  assert_summary(store, 181 * RIFFLE_SECOND, (Summary){1, 0, 0});
}

static void forgets_the_counts_of_a_failed_attempt(void **state) {
  FakeStore *store = fake_store(RIFFLE_POSTGRES, "[[" SILENT("a") "], [], [], [{'id': 'a'}]]");
  store->failing_call = 7; /* the commit */
  store->failure = "40001";
  assert_summary(store, SILENCE, (Summary){1, 0, 0});
  assert_contains(store->log->str, "INSERT a; UPDATE a down; BEGIN; ");
}

static bool check_any(FakeStore *store) {
  return liveness_check(store->db, "acme", SILENCE, &(Summary){0});
}

static void passes_on_each_failure(void **state) {
  assert_int_equal(fail_each_call(RIFFLE_POSTGRES, WINNER, check_any), 13);
  assert_int_equal(fail_each_call(RIFFLE_POSTGRES, LOSER, check_any), 12);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(classifies_each_state),
      cmocka_unit_test(locks_and_writes_in_id_order),
      cmocka_unit_test(counts_only_what_it_wrote),
      cmocka_unit_test(takes_the_threshold),
      cmocka_unit_test(forgets_the_counts_of_a_failed_attempt),
      cmocka_unit_test(passes_on_each_failure),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

/* What surrounds an accept: sending, the push, the overview and the purge. */
#include "reference/lanterns/lanterns.h"
#include "support_fake_store.h"

#define SENT                                                                                       \
  "'senderUserId': 'alice', 'recipientUserId': 'bob', 'venueId': 'pier', 'status': 'pending',"     \
  "'createdAt': @0, 'expiresAt': @3600"
#define ACCEPTED "{'status': 'accepted', 'senderUserId': 'alice', 'connectionId': 'c'}"
#define NINETY_DAYS_AGO "@-7776000"
#define IDLE(wave_id)                                                                              \
  "'connections/c': {'waveId': " wave_id ", 'lastActivityAt':" NINETY_DAYS_AGO "}"

static void lose_reply_to(FakeStore *store, int call) {
  store->failing_call = call;
  store->failure = "DEADLINE_EXCEEDED";
  store->failure_lands = true;
}

static Answer send_to(FakeStore *store, const char *recipient) {
  Answer answer = {0};
  assert_true(lanterns_send(store->db, "alice", recipient, "pier", &answer));
  return answer;
}

static void sends_one_wave_though_a_reply_is_lost(void **state) {
  for (int call = 0; call <= 4; call++) {
    FakeStore *store = fake_store(RIFFLE_FIRESTORE, "{}");
    lose_reply_to(store, call);
    Answer answer = send_to(store, "bob");
    assert_int_equal(answer.status, 200);
    assert_value(store->pool, answer.body, "{'wave': {'id': 'id1', " SENT "}}");
    assert_value(store->pool, store->documents, "{'waves/id1': {" SENT "}}");
  }
}

static void refuses_to_send(void **state) {
  FakeStore *store =
      fake_store(RIFFLE_FIRESTORE, "{'blocks/alice_bob': {}, 'blocks/eve_alice': {}}");
  assert_int_equal(send_to(store, "bob").status, 403);
  assert_ptr_equal(send_to(store, "eve").body, send_to(store, "bob").body);
  assert_int_equal(send_to(store, "alice").status, 400);
  assert_int_equal(send_to(store, "a/b").status, 400);
  assert_int_equal(store->documents->length, 2);
}

static bool deliver(FakeStore *store, const char *before, const char *after) {
  return lanterns_push_accepted(store->db, fake_json(store->pool, before),
                                fake_json(store->pool, after));
}

static bool deliver_accept(FakeStore *store) {
  return deliver(store, "{'status': 'pending'}", ACCEPTED);
}

static void pushes_once(void **state) {
  for (int call = 0; call <= 2; call++) {
    FakeStore *store =
        fake_store(RIFFLE_FIRESTORE, "{'connections/c': {'pushState': {'chat': 1}}}");
    lose_reply_to(store, call);
    assert_true(deliver_accept(store));
    assert_true(deliver_accept(store));
    assert_int_equal(store->emits, 1);
    assert_value(store->pool, store->emitted, "{'push': {'to': 'alice', 'connectionId': 'c'}}");
    assert_value(store->pool, store->documents,
                 "{'connections/c': {'pushState': {'chat': 1, 'accepted': 'id1'}}}");
  }
}

static void pushes_for_no_other_change(void **state) {
  static const char *const CHANGES[][2] = {
      {"null", "{'status': 'pending'}"},
      {ACCEPTED, ACCEPTED},
      {ACCEPTED, "null"},
      {"{}", "{'status': 'accepted'}"},
      {"{}", "{'status': 'accepted', 'connectionId': 'gone'}"}};
  FakeStore *store = fake_store(RIFFLE_FIRESTORE, "{'connections/c': {}}");
  for (size_t i = 0; i < G_N_ELEMENTS(CHANGES); i++)
    assert_true(deliver(store, CHANGES[i][0], CHANGES[i][1]));
  assert_int_equal(store->emits, 0);
  assert_value(store->pool, store->documents, "{'connections/c': {}}");
}

static void counts_accepts_only_from_a_service(void **state) {
  FakeStore *store = fake_store(
      RIFFLE_FIRESTORE, "{'analyticsEvents/a': {'eventName': 'wave_accepted', 'serviceId': 'api'},"
                        " 'analyticsEvents/b': {'eventName': 'wave_accepted'},"
                        " 'analyticsEvents/c': {'eventName': 'wave_accepted', 'serviceId': null},"
                        " 'analyticsEvents/d': {'eventName': 'wave_declined'},"
                        " 'analyticsEvents/e': {'eventName': 'wave_declined', 'serviceId': 'x'}}");
  Overview overview = {7, 7};
  assert_true(lanterns_overview(store->db, &overview));
  assert_int_equal(overview.waves_accepted, 1);
  assert_int_equal(overview.waves_declined, 2);
}

static void purges_idle_connections_with_their_waves(void **state) {
#define USED "{'connections/c': {'lastActivityAt': @-7775999}}"
  static const struct {
    const char *before, *meanwhile, *after;
    int purged;
  } CASES[] = {
      {"{" IDLE("'w'") ", 'waves/w': {'connectionId': 'c'}}", NULL, "{}", 1},
      {"{" IDLE("'w'") ", 'waves/w': {}}", NULL, "{'waves/w': {}}", 1},
      {"{" IDLE("null") "}", NULL, "{}", 1},
      {USED, NULL, USED, 0},
      {"{" IDLE("'w'") "}", USED, USED, 0},
      {"{" IDLE("'w'") "}", "{}", "{}", 0},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
    FakeStore *store = fake_store(RIFFLE_FIRESTORE, CASES[i].before);
    store->interruption = CASES[i].meanwhile;
    store->interrupted_call = CASES[i].meanwhile ? 2 : 0;
    int64_t purged = 7;
    assert_true(lanterns_purge(store->db, &purged));
    assert_int_equal(purged, CASES[i].purged);
    assert_value(store->pool, store->documents, CASES[i].after);
  }
}

static bool send_any(FakeStore *store) {
  return lanterns_send(store->db, "alice", "bob", "pier", &(Answer){0});
}

static bool count_any(FakeStore *store) {
  return lanterns_overview(store->db, &(Overview){0});
}

static bool purge_any(FakeStore *store) {
  return lanterns_purge(store->db, &(int64_t){0});
}

static void passes_on_each_failure(void **state) {
  assert_int_equal(fail_each_call(RIFFLE_FIRESTORE, "{}", send_any), 4);
  assert_int_equal(fail_each_call(RIFFLE_FIRESTORE, "{'connections/c': {}}", deliver_accept), 2);
  assert_int_equal(fail_each_call(RIFFLE_FIRESTORE, "{}", count_any), 2);
  assert_int_equal(fail_each_call(RIFFLE_FIRESTORE, "{" IDLE("'w'") "}", purge_any), 4);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(sends_one_wave_though_a_reply_is_lost),
      cmocka_unit_test(refuses_to_send),
      cmocka_unit_test(pushes_once),
      cmocka_unit_test(pushes_for_no_other_change),
      cmocka_unit_test(counts_accepts_only_from_a_service),
      cmocka_unit_test(purges_idle_connections_with_their_waves),
      cmocka_unit_test(passes_on_each_failure),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

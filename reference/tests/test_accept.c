#include "reference/lanterns/lanterns.h"
#include "support_fake_store.h"

#define WAVE(rest)                                                                                 \
  "'waves/w': {'senderUserId': 'alice', 'recipientUserId': 'bob', 'venueId': 'pier', " rest "}"
#define PENDING WAVE("'status': 'pending', 'expiresAt': @0")
#define ACCEPTED(id) WAVE("'status': 'accepted', 'connectionId': '" id "', 'expiresAt': @-1")
#define CONNECTION(id, rest) "'connections/" id "': {'waveId': 'w', " rest "}"
#define LIVE(id) CONNECTION(id, "'status': 'active', 'expiresAt': @0, 'matchColor': 'sky'")
#define PROFILE(uid, name) "'publicProfiles/" uid "': {'displayName': " name "}"

static Answer accept_as(FakeStore *store, const char *wave_id, const char *caller) {
  Answer answer = {0};
  assert_true(lanterns_accept(store->db, wave_id, caller, &answer));
  return answer;
}

static const char *text_in(Answer answer, const char *part, const char *field) {
  return riffle_as_string(riffle_find(riffle_find(answer.body, part), field), "(missing)");
}

static void writes_the_connection_the_wave_and_the_event(void **state) {
#define CONNECTED                                                                                  \
  "'user1Id': 'alice', 'user1Name': 'Alice', 'user2Id': 'bob', 'user2Name': 'Bob', 'waveId': 'w'," \
  "'venueId': 'pier', 'matchColor': 'pearl', 'createdAt': @0, 'lastActivityAt': @0,"               \
  "'expiresAt': @14400, 'status': 'active'"
#define RESPONDED                                                                                  \
  "'senderUserId': 'alice', 'recipientUserId': 'bob', 'venueId': 'pier', 'expiresAt': @0,"         \
  "'status': 'accepted', 'respondedAt': @0, 'matchColor': 'pearl', 'connectionId': 'id1'"
  const char *profiles = PROFILE("alice", "'Alice'") "," PROFILE("bob", "'Bob'");
  FakeStore *store = fake_store(RIFFLE_FIRESTORE, text_of("{%s, %s}", PENDING, profiles));
  Answer answer = accept_as(store, "w", "bob");
  assert_int_equal(answer.status, 200);
  assert_value(store->pool, answer.body,
               "{'wave': {'id': 'w', " RESPONDED "}, 'connection': {'id': 'id1', " CONNECTED "}}");
  const char *written = text_of("{'waves/w': {" RESPONDED "}, 'connections/id1': {" CONNECTED "},"
                                "'analyticsEvents/accepted-id1': {'eventName': 'wave_accepted',"
                                "'serviceId': 'lanterns-api', 'entityId': 'w', 'createdAt': @0,"
                                "'metadata': {'connectionId': 'id1', 'venueId': 'pier'}}, %s}",
                                profiles);
  assert_value(store->pool, store->documents, written);

  assert_ptr_equal(accept_as(store, "w", "bob").body, answer.body);
  assert_value(store->pool, store->documents, written);
}

static void refuses_and_changes_nothing(void **state) {
  static const struct {
    const char *documents, *caller;
    int status;
    const char *code;
  } CASES[] = {
      {"", "bob", 404, "WAVE_NOT_FOUND"},
      {PENDING, "alice", 403, "NOT_RECIPIENT"},
      {ACCEPTED("c") "," LIVE("c"), "eve", 403, "NOT_RECIPIENT"},
      {WAVE("'status': 'declined'"), "bob", 409, "WAVE_NOT_PENDING"},
      {WAVE("'status': 'expired'") "," LIVE("c"), "bob", 409, "WAVE_NOT_PENDING"},
      {ACCEPTED("c"), "bob", 409, "WAVE_NOT_PENDING"},
      {ACCEPTED("c") "," CONNECTION("c", "'status': 'ended', 'expiresAt': @9"), "bob", 409,
       "WAVE_NOT_PENDING"},
      {ACCEPTED("c") "," CONNECTION("c", "'status': 'active', 'expiresAt': @-1"), "bob", 409,
       "WAVE_NOT_PENDING"},
      {PENDING ", 'blocks/alice_bob': {}", "bob", 404, "WAVE_NOT_FOUND"},
      {PENDING ", 'blocks/bob_alice': {}," LIVE("c"), "bob", 404, "WAVE_NOT_FOUND"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
    FakeStore *store = fake_store(RIFFLE_FIRESTORE, text_of("{%s}", CASES[i].documents));
    const riffle_value *before = store->documents;
    Answer answer = accept_as(store, "w", CASES[i].caller);
    assert_int_equal(answer.status, CASES[i].status);
    assert_string_equal(text_in(answer, "error", "code"), CASES[i].code);
    assert_ptr_equal(store->documents, before);
    if (answer.status == 404) assert_ptr_equal(answer.body, accept_as(store, "gone", "bob").body);
  }
}

static void refuses_what_is_not_a_document_id(void **state) {
  const char *invalid[] = {"", "a/b", ".", "..", "__x__", text_of("%1501s", "")};
  const char *valid[] = {"...", "__", "__xy", "xy__", text_of("%1500s", "")};
  FakeStore *store = fake_store(RIFFLE_FIRESTORE, "{}");
  for (size_t i = 0; i < G_N_ELEMENTS(invalid); i++)
    assert_string_equal(text_in(accept_as(store, invalid[i], "bob"), "error", "code"),
                        "INVALID_WAVE_ID");
  assert_int_equal(store->calls, 0);
  for (size_t i = 0; i < G_N_ELEMENTS(valid); i++)
    assert_int_equal(accept_as(store, valid[i], "bob").status, 404);
}

static void commits_the_expiry_that_it_refuses_with(void **state) {
  FakeStore *store =
      fake_store(RIFFLE_FIRESTORE, "{" WAVE("'status': 'pending', 'expiresAt': @-0.001") "}");
  Answer answer = accept_as(store, "w", "bob");
  assert_int_equal(answer.status, 410);
  assert_string_equal(text_in(answer, "error", "code"), "WAVE_EXPIRED");
  assert_value(store->pool, store->documents,
               "{" WAVE("'status': 'expired', 'expiresAt': @-0.001") "}");
}

static void resolves_each_name_on_its_own(void **state) {
  static const char *const CASES[][3] = {
      {PROFILE("alice", "'Alice'"), "Alice", "Someone"},
      {PROFILE("alice", "7") "," PROFILE("bob", "'Bob'"), "Someone", "Bob"}};
  for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
    FakeStore *store = fake_store(RIFFLE_FIRESTORE, text_of("{" PENDING ", %s}", CASES[i][0]));
    Answer answer = accept_as(store, "w", "bob");
    assert_string_equal(text_in(answer, "connection", "user1Name"), CASES[i][1]);
    assert_string_equal(text_in(answer, "connection", "user2Name"), CASES[i][2]);
  }
}

static void draws_from_the_eight_colours(void **state) {
  const char *colours[] = {"amber", "coral", "rose", "violet", "sky", "teal", "lime", "pearl"};
  for (int i = 0; i < 8; i++) {
    FakeStore *store = fake_store(RIFFLE_FIRESTORE, "{" PENDING "}");
    store->choice = i + 1;
    assert_string_equal(text_in(accept_as(store, "w", "bob"), "wave", "matchColor"), colours[i]);
  }
}

static void uses_a_live_connection_that_exists(void **state) {
  static const char *const CASES[][3] = {
      {PENDING "," LIVE("c"), "c", "sky"},
      {PENDING "," CONNECTION("c", "'status': 'active', 'expiresAt': @0"), "c", "pearl"},
      {PENDING "," CONNECTION("c", "'status': 'active', 'expiresAt': @-1"), "id1", "pearl"},
      {ACCEPTED("b") "," LIVE("a") "," LIVE("b") "," LIVE("c"), "b", "(missing)"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
    FakeStore *store = fake_store(RIFFLE_FIRESTORE, text_of("{%s}", CASES[i][0]));
    Answer answer = accept_as(store, "w", "bob");
    assert_string_equal(text_in(answer, "connection", "id"), CASES[i][1]);
    assert_string_equal(text_in(answer, "wave", "connectionId"), CASES[i][1]);
    assert_string_equal(text_in(answer, "wave", "matchColor"), CASES[i][2]);
  }
}

static bool accept_w(FakeStore *store) {
  return lanterns_accept(store->db, "w", "bob", &(Answer){0});
}

static void passes_on_each_failure(void **state) {
  assert_int_equal(fail_each_call(RIFFLE_FIRESTORE, "{" PENDING "}", accept_w), 7);
  assert_int_equal(fail_each_call(RIFFLE_FIRESTORE, "{" ACCEPTED("c") "}", accept_w), 3);
}

static void writes_once_whichever_call_is_retried(void **state) {
  for (int call = 1; call <= 7; call++) {
    for (int lands = 0; lands <= 1; lands++) {
      FakeStore *store = fake_store(RIFFLE_FIRESTORE, "{" PENDING "}");
      store->failing_call = call;
      store->failure = "DEADLINE_EXCEEDED";
      store->failure_lands = lands;
      Answer answer = accept_as(store, "w", "bob");
      assert_non_null(riffle_find(store->documents,
                                  text_of("connections/%s", text_in(answer, "connection", "id"))));
      assert_int_equal(store->documents->length, 3);
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(writes_the_connection_the_wave_and_the_event),
      cmocka_unit_test(refuses_and_changes_nothing),
      cmocka_unit_test(refuses_what_is_not_a_document_id),
      cmocka_unit_test(commits_the_expiry_that_it_refuses_with),
      cmocka_unit_test(resolves_each_name_on_its_own),
      cmocka_unit_test(draws_from_the_eight_colours),
      cmocka_unit_test(uses_a_live_connection_that_exists),
      cmocka_unit_test(passes_on_each_failure),
      cmocka_unit_test(writes_once_whichever_call_is_retried),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The driver against a mock: what it sends, and what it makes of the replies. */
#include "sim/stores/firestore/tests/support_facts.h"
#include "sim/stores/firestore_emulator/emulator.h"
#include "sim/stores/firestore_emulator/tests/support_mock.h"
#include "sim/stores/firestore_json/wire.h"

#define MISSING "[{'missing': 'ROOT/c/x'}]"
#define FOUND(fields, time)                                                                        \
  "[{'found': {'name': 'ROOT/c/x', 'fields': " fields ", 'updateTime': '" time "'}}]"
#define COMMITTED "{'commitTime': 'T'}"
#define BEGUN(id) "{'transaction': '" id "'}"
#define FAILED(status) "{'error': {'status': '" status "', 'message': ' why '}}"

typedef struct Bench {
  Mock *mock;
  CallScript *script;
} Bench;

static void queue_replies(Mock *mock, const char *const *replies) {
  for (; *replies; replies++) mock_reply(mock, *replies);
}
#define REPLIES(mock, ...) queue_replies(mock, (const char *const[]){__VA_ARGS__, NULL})

/* The requests since the last call must be just these, in which `*` is any text. */
static void assert_sent(Mock *mock, const char *const *patterns) {
  for (; *patterns; patterns++) {
    const char *request = mock_request(mock);
    if (!g_pattern_match_simple(*patterns, request))
      fail_msg("sent %s\nnot  %s", request, *patterns);
  }
  assert_string_equal(mock_request(mock), "none");
}
#define SENT(mock, ...) assert_sent(mock, (const char *const[]){__VA_ARGS__, NULL})

static int open_bench(void **state) {
  static const char *const TRIGGERS[] = {"c/{id}"};
  Bench *bench = *state = g_new(Bench, 1);
  bench->mock = mock_new();
  REPLIES(bench->mock, MISSING, "{}");
  riffle_pool *pool = riffle_pool_new();
  FirestoreOptions options = {
      .rules_path = COUNTER_RULES, .triggers = TRIGGERS, .trigger_count = 1};
  g_auto(Problem) problem = {0};
  bench->script =
      script_on_new(emulator_new(pool, mock_url(bench->mock), &options, &problem), pool);
  SENT(
      bench->mock,
      "/v1/ROOT:batchGet owner *",
      "/emulator/v1/projects/demo-riffle-*:securityRules - *// request.time in*id != 'request.time'"
      "*at == timestamp.value(1767225600000)*");
  return 0;
}

static int close_bench(void **state) {
  Bench *bench = *state;
  script_free(bench->script);
  mock_free(bench->mock);
  g_free(bench);
  return 0;
}

static void converts_every_type_both_ways(void **state) {
  static const char *const VALUES[][2] = {
      {"null", "{'nullValue':null}"},
      {"true", "{'booleanValue':true}"},
      {"-9007199254740993", "{'integerValue':'-9007199254740993'}"},
      {"1.5", "{'doubleValue':1.5}"},
      {"{'$float': 'nan'}", "{'doubleValue':'NaN'}"},
      {"{'$float': 'inf'}", "{'doubleValue':'Infinity'}"},
      {"{'$float': '-inf'}", "{'doubleValue':'-Infinity'}"},
      {"{'$timestamp': '2026-02-03T04:05:06Z'}", "{'timestampValue':'2026-02-03T04:05:06Z'}"},
      {"'a\\u0000b'", "{'stringValue':'a\\u0000b'}"},
      {"{'$bytes': 'AP8='}", "{'bytesValue':'AP8='}"},
      {"{'$ref': 'd/y'}", "{'referenceValue':'ROOT/d/y'}"},
      {"{'$latlng': [1.0, 2.0]}", "{'geoPointValue':{'latitude':1.0,'longitude':2.0}}"},
      {"[{'k': {}}]",
       "{'arrayValue':{'values':[{'mapValue':{'fields':{'k':{'mapValue':{'fields':{}}}}}}]}}"}};
  Bench *bench = *state;
  g_autoptr(CallScript) model = script_new((FirestoreOptions){0});
  for (size_t i = 0; i < G_N_ELEMENTS(VALUES); i++) {
    const char *line = text_of("setup set c/x {'v': %s} -> ok", VALUES[i][0]);
    REPLIES(bench->mock, COMMITTED, text_of(FOUND("{'v': %s}", "T"), VALUES[i][1]));
    EXPECT(bench->script, line);
    SENT(bench->mock,
         text_of("*:commit owner *'fields':{'v':%s}}*", VALUES[i][1]),
         "*:batchGet owner {'documents':['ROOT/c/x'],'readTime':'T'}");
    EXPECT(model, line);
    assert_string_equal(script_step(bench->script, "a contents"), script_step(model, "a contents"));
  }
}

static void sends_writes_as_the_sdks_do(void **state) {
  static const char *const WRITES[][2] = {
      {"delete c/x", "{'delete':'ROOT/c/x'}"},
      {"create c/x {}",
       "{'update':{'name':'ROOT/c/x','fields':{}},'updateTransforms':[],"
       "'currentDocument':{'exists':false}}"},
      {"merge c/x {'1`': {'a': {'$delete': true}, 'b': {'$arrayRemove': []}}}",
       "*'fields':{}},'updateMask':{'fieldPaths':['`1\\\\``.a']},'updateTransforms':"
       "[{'fieldPath':'`1\\\\``.b','removeAllFromArray':{'values':[]}}]}"},
      {"update c/x {'m.at': {'$serverTimestamp': true}, 'm.n': {'$increment': 1}, 't': "
       "{'$arrayUnion': []}}",
       "*{'m':{'mapValue':{'fields':{'at':{'timestampValue':'2026-01-01T00:00:00Z'}}}}}},"
       "'updateMask':{'fieldPaths':['m.at']},'updateTransforms':[{'fieldPath':'m.n','increment':"
       "{'integerValue':'1'}},{'fieldPath':'t','appendMissingElements':*'exists':true}}"}};
  Bench *bench = *state;
  for (size_t i = 0; i < G_N_ELEMENTS(WRITES); i++) {
    REPLIES(bench->mock, FAILED("NOT_FOUND"));
    EXPECT(bench->script, text_of("a %s -> NOT_FOUND", WRITES[i][0]));
    assert_string_equal(bench->script->answer.message->text, "why");
    SENT(bench->mock, text_of("/v1/ROOT:commit owner {'writes':[%s]}", WRITES[i][1]));
  }
}

static void sends_queries_to_the_parent(void **state) {
  Bench *bench = *state;
  REPLIES(bench->mock, "[{'document': {'name': 'ROOT/c/x'}}, {'done': true}]", "[{}]");
  EXPECT(bench->script,
         "a query c -> c/x",
         "a query d/a?b/c {'where': [['n', '>', 1], ['m', '==', null], ['k', '!=', {'$float': "
         "'nan'}]],"
         " 'order_by': [['n', 'desc'], 'k'], 'limit': 2, 'group': true} -> none");
  SENT(bench->mock,
       "/v1/ROOT:runQuery *[{'collectionId':'c','allDescendants':false}],'orderBy':[]}}",
       "/v1/ROOT/d/a?b:runQuery "
       "*true*DESCENDING*ASCENDING*'limit':2*GREATER_THAN*IS_NULL*IS_NOT_NAN*");
}

static void a_silent_call_is_waiting(void **state) {
  Bench *bench = *state;
  REPLIES(bench->mock, BEGUN("A"), MISSING, "hold " COMMITTED, "{}", FOUND("{}", "T"));
  EXPECT(bench->script,
         "a tx get c/x -> nil",
         "a phase -> between calls",
         "a blockers -> none",
         "b set c/x {} -> waits",
         "b phase -> in flight",
         "b blockers -> a",
         "b again -> blocked",
         "a close -> ok",
         "a phase -> idle");
  mock_release(bench->mock);
  EXPECT(bench->script,
         "b phase -> urgent",
         "b lose again -> DEADLINE_EXCEEDED fires 0 {after: {}, *}",
         "previous get c/x -> nil");
  SENT(bench->mock,
       "*:beginTransaction *",
       "*:batchGet *'transaction':'A'}",
       "*:commit *",
       "*:rollback owner {'transaction':'A'}",
       "*:batchGet *");
}

static void a_commit_that_is_not_sent_rolls_back(void **state) {
  Bench *bench = *state;
  REPLIES(bench->mock, BEGUN("A"), "[{}]", "{}", BEGUN("B"), MISSING, "{}");
  EXPECT(bench->script,
         "a tx query c -> none",
         "a abort get c/x -> blocked",
         "a tx get c/__x__ -> INVALID_ARGUMENT",
         "a tx abort set c/x {} -> ABORTED",
         "a tx get c/x -> nil",
         "a tx commit [] -> ok",
         "a tx rollback -> ok",
         "a query r/east:2/c -> problem: *has a colon*",
         "a get c -> problem: *names a collection*");
  SENT(bench->mock,
       "*:beginTransaction *",
       "*:runQuery *'A'}",
       "*:rollback *'A'}",
       "*:beginTransaction *",
       "*:batchGet *'B'}",
       "*:commit owner {'writes':[],'transaction':'B'}");
}

static void a_web_transaction_commits_with_preconditions(void **state) {
  Bench *bench = *state;
  REPLIES(bench->mock,
          FOUND("{}", "2026-05-01T00:00:01Z"),
          FOUND("{}", "2026-05-01T00:00:02Z"),
          "[{'missing': 'ROOT/c/y'}]",
          "{}",
          FAILED("FAILED_PRECONDITION"));
  EXPECT(bench->script,
         "a @ tx get c/x -> {}",
         "a @ tx get c/x -> ABORTED",
         "a @bob tx get c/y -> nil",
         "a advance -> ok",
         "a @ tx delete c/x -> FAILED_PRECONDITION",
         "a phase -> idle");
  /* The token holds {"sub":"bob","user_id":"bob","admin":false}. */
  SENT(bench->mock,
       "*:batchGet - {'documents':['ROOT/c/x']}",
       "*",
       "*.eyJzdWIiOiJib2IiLCJ1c2VyX2lkIjoiYm9iIiwiYWRtaW4iOmZhbHNlfQ. *",
       "*:securityRules *timestamp.value(1767225601000)*",
       ("*[{'delete':'ROOT/c/x','currentDocument':{'updateTime':'2026-05-01T00:00:01Z'}},"
        "{'verify':'ROOT/c/y','currentDocument':{'exists':false}}]}"));
}

static void text_that_is_not_utf8_is_not_sent(void **state) {
  g_autoptr(riffle_pool) pool = riffle_pool_new();
  const riffle_value *bad = riffle_string(pool, "\xff");
  const riffle_value *bad_key = RIFFLE_MAP_OF(pool, {"\xff", riffle_null()});
  const riffle_value *documents[] = {
      RIFFLE_MAP_OF(pool, {"v", bad}),
      bad_key,
      RIFFLE_MAP_OF(pool, {"v", RIFFLE_LIST_OF(pool, bad_key)}),
      RIFFLE_MAP_OF(pool, {"\xff", RIFFLE_MAP_OF(pool, {"v", riffle_null()})})};
  for (size_t i = 0; i < G_N_ELEMENTS(documents); i++) {
    g_auto(Problem) problem = {0};
    Write write = {RIFFLE_SET, riffle_string(pool, "c/x"), documents[i]};
    json_decref(wire_new_write(&(Wire){pool, "ROOT", &problem}, &write, 0));
    assert_contains(problem.message, "not UTF-8");
  }
}

static void strange_replies_are_problems(void **state) {
  static const char *const REPLIES[] = {
      "<html>",
      "{'error': 1}",
      "[]",
      "[{'found': {'name': 'elsewhere/c/x'}}]",
      FOUND("{'v': {}}", "T"),
      FOUND("{'v': {'integerValue': 'x'}}", "T"),
      FOUND("{'v': {'integerValue': []}}", "T"),
      FOUND("{'v': {'arrayValue': {'values': [{'timestampValue': 'x'}]}}}", "T"),
      FOUND("{'v': {'mapValue': 'x'}}", "T")};
  Bench *bench = *state;
  for (size_t i = 0; i < G_N_ELEMENTS(REPLIES); i++) {
    mock_reply(bench->mock, REPLIES[i]);
    EXPECT(bench->script, "a get c/x -> problem: *emulator*");
  }
  REPLIES(bench->mock, "{}", "{}", FAILED("INTERNAL"));
  EXPECT(bench->script,
         "a query c -> problem: *malformed result",
         "a delete c/x -> problem: *without 'commitTime'",
         "a tx get c/x -> problem: the emulator refused beginTransaction: INTERNAL: why");
}

static const char *problem_of(const char *url, FirestoreOptions options) {
  g_autoptr(riffle_pool) pool = riffle_pool_new();
  g_auto(Problem) problem = {0};
  Store *store = emulator_new(pool, url, &options, &problem);
  if (store) {
    const void *shared = NULL;
    assert_false(store->methods->start(store, &shared, &problem));
    store->methods->free(store);
  }
  return text_of("%s", problem.message);
}

static void says_why_it_cannot_start(void **state) {
  static const char *const URLS[] = {"127.0.0.1:1",
                                     "http://127.0.0.1:1",
                                     "firestore://127.0.0.1",
                                     "firestore://:1",
                                     "firestore://me@127.0.0.1:1",
                                     "firestore://127.0.0.1:1/db",
                                     "firestore://127.0.0.1:99999"};
  for (size_t i = 0; i < G_N_ELEMENTS(URLS); i++)
    assert_contains(problem_of(URLS[i], (FirestoreOptions){0}), "is not an emulator's address");
  Mock *mock = mock_new();
  const char *url = mock_url(mock);
  assert_contains(problem_of(url, (FirestoreOptions){.optimistic = true}), "no optimistic");
  assert_contains(problem_of(url, (FirestoreOptions){.rules_path = "absent.rules"}),
                  "No such file");
  REPLIES(mock, "{}", MISSING, FAILED("INVALID_ARGUMENT"));
  assert_contains(problem_of(url, (FirestoreOptions){0}),
                  "does not answer as a Firestore emulator");
  assert_contains(problem_of(url, (FirestoreOptions){.rules_path = COUNTER_RULES}),
                  "refused the rules");
  mock_free(mock);
  assert_contains(problem_of(url, (FirestoreOptions){0}),
                  "cannot reach a Firestore emulator at http://127.0.0.1:");
}

static void a_replay_shows_where_the_server_differs(void **state) {
  const char *file = scratch_file(
      "absent.lua",
      "require('riffle').scenario { name = 'absent', store = 'firestore',\n"
      "  actors = { reader = function(db) return db:get 'c/x' == nil end },\n"
      "  invariants = { found = function(_, results) return not results.reader end } }\n");
  const char *schedule =
      json_text_at(RIFFLE("run", "--json", file).json, "scenarios.0.violations.0.schedule");
  Mock *mock = mock_new();
  const char *url = mock_url(mock);
  REPLIES(mock, MISSING, MISSING);
  Finished same = RIFFLE("run", "--on", url, "--replay", schedule, file);
  assert_status(same, 1);
  assert_contains(same.out, "agree at every step");
  REPLIES(mock, MISSING, FOUND("{}", "T"));
  Finished other = RIFFLE("run", "--on", url, "--replay", schedule, file);
  assert_status(other, 3);
  assert_contains(other.out, "step 1 differs");
  mock_free(mock);
  Finished gone = RIFFLE("run", "--on", url, "--replay", schedule, file);
  assert_status(gone, 2);
  assert_contains(gone.err, "cannot reach a Firestore emulator");
}

int main(void) {
#define ON_BENCH(test) cmocka_unit_test_setup_teardown(test, open_bench, close_bench)
  const struct CMUnitTest tests[] = {
      ON_BENCH(converts_every_type_both_ways),
      ON_BENCH(sends_writes_as_the_sdks_do),
      ON_BENCH(sends_queries_to_the_parent),
      ON_BENCH(a_silent_call_is_waiting),
      ON_BENCH(a_commit_that_is_not_sent_rolls_back),
      ON_BENCH(a_web_transaction_commits_with_preconditions),
      ON_BENCH(strange_replies_are_problems),
      cmocka_unit_test(a_replay_shows_where_the_server_differs),
      cmocka_unit_test(text_that_is_not_utf8_is_not_sent),
      cmocka_unit_test(says_why_it_cannot_start),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

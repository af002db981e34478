/* The handle against a driver that writes down each request and fails those it is told to. */
#include "sim/base/pool.h"
#include "sim/base/value_text.h"
#include "sim/tests/support_command.h"

typedef struct Recorder {
  riffle_pool *pool;
  riffle_db *db;
  GString *log;
  const char *fail_on; /* requests whose line begins with this */
  const char *code;
  int failures_left;
  int runs;
} Recorder;

static riffle_answer record(void *context, const riffle_request *request) {
  static const char *const OPS[] = {"query",    "exec",  "get",     "select",     "commit",
                                    "rollback", "close", "now",     "advance",    "choose",
                                    "new_id",   "emit",  "emitted", "checkpoint", "misuse"};
  Recorder *recorder = context;
  GString *log = recorder->log;
  size_t start = log->len;
  g_string_append_printf(log, "%s%s%s", OPS[request->op], request->transactional ? "/tx" : "",
                         request->may_retry ? "/retry" : "");
  if (request->target) g_string_append_printf(log, " %s", request->target->text);
  if (request->argument) value_append_text(g_string_append_c(log, ' '), request->argument);
  if (request->auth) value_append_text(g_string_append(log, " as "), request->auth);
  g_string_append(log, "; ");
  if (recorder->failures_left > 0 && g_str_has_prefix(log->str + start, recorder->fail_on)) {
    recorder->failures_left--;
    return (riffle_answer){.code = riffle_string(recorder->pool, recorder->code)};
  }
  return (riffle_answer){.value = riffle_integer(recorder->pool, 7)};
}

static int finish(void **state) {
  Recorder *recorder = *state;
  if (!recorder) return 0;
  riffle_close(recorder->db);
  riffle_pool_free(recorder->pool);
  g_string_free(recorder->log, TRUE);
  g_clear_pointer(state, g_free);
  return 0;
}

static Recorder *begin(void **state, riffle_store store) {
  finish(state);
  Recorder *recorder = *state = g_new0(Recorder, 1);
  recorder->pool = riffle_pool_new();
  recorder->db = riffle_open((riffle_driver){store, record, recorder}, recorder->pool);
  recorder->log = g_string_new(NULL);
  return recorder;
}

static void fail_on(Recorder *recorder, const char *request, const char *code, int times) {
  recorder->fail_on = request;
  recorder->code = code;
  recorder->failures_left = times;
}

static void assert_sent(Recorder *recorder, const char *expected) {
  assert_string_equal(recorder->log->str, expected);
  g_string_truncate(recorder->log, 0);
}

static void assert_misuse(Recorder *recorder, const char *cause) {
  assert_contains(recorder->log->str, text_of("misuse %s", cause));
  g_string_truncate(recorder->log, 0);
}

static bool do_nothing(riffle_db *tx, void *context) {
  return true;
}

static bool remove_one(riffle_db *tx, void *context) {
  return riffle_write(tx, RIFFLE_DELETE, "c/x", NULL);
}

static bool read_and_remove(riffle_db *tx, void *context) {
  ((Recorder *)context)->runs++;
  const riffle_value *fields = NULL;
  return riffle_get(tx, "c/x", &fields) && remove_one(tx, context);
}

static bool read_too_late(riffle_db *tx, void *context) {
  return remove_one(tx, context) && read_and_remove(tx, context);
}

static bool write_and_throw(riffle_db *tx, void *context) {
  return read_and_remove(tx, context) && riffle_fail(tx, ((Recorder *)context)->code, "thrown");
}

static bool read_only_at_first(riffle_db *tx, void *context) {
  return ((Recorder *)context)->runs > 0 || read_and_remove(tx, context);
}

static void buffers_writes_until_the_commit(void **state) {
  Recorder *r = begin(state, RIFFLE_FIRESTORE);
  assert_true(riffle_transaction(r->db, NULL, read_and_remove, r));
  assert_sent(r, "get/tx c/x; commit/tx/retry [[4, \"c/x\", null]]; ");
  assert_true(riffle_transaction(r->db, NULL, do_nothing, r));
  assert_false(riffle_transaction(r->db, NULL, read_too_late, r));
  assert_string_equal(riffle_last_error(r->db).code, "INVALID_ARGUMENT");
  assert_sent(r, "");
  r->code = "GONE";
  assert_false(riffle_transaction(r->db, NULL, write_and_throw, r));
  assert_string_equal(riffle_last_error(r->db).message, "thrown");
  assert_sent(r, "get/tx c/x; rollback/tx; ");
}

static void retries_the_codes_that_each_sdk_does(void **state) {
  static const struct {
    const char *code;
    int server_runs, web_runs;
  } CASES[] = {{"ABORTED", 5, 5},
               {"DEADLINE_EXCEEDED", 5, 5},
               {"UNAVAILABLE", 5, 5},
               {"ALREADY_EXISTS", 1, 5},
               {"FAILED_PRECONDITION", 1, 5},
               {"PERMISSION_DENIED", 1, 1},
               {"NOT_FOUND", 1, 1},
               {"40001", 1, 1}};
  for (size_t i = 0; i < G_N_ELEMENTS(CASES) * 2; i++) {
    Recorder *r = begin(state, RIFFLE_FIRESTORE);
    fail_on(r, "commit", CASES[i / 2].code, 9);
    assert_false(
        riffle_transaction(i % 2 ? riffle_as(r->db, NULL) : r->db, NULL, read_and_remove, r));
    assert_int_equal(r->runs, i % 2 ? CASES[i / 2].web_runs : CASES[i / 2].server_runs);
    assert_string_equal(riffle_last_error(r->db).code, CASES[i / 2].code);
  }
}

static void tells_the_store_when_a_transaction_returns(void **state) {
  Recorder *r = begin(state, RIFFLE_FIRESTORE);
  riffle_transaction_options twice = {.attempts = 2};
  fail_on(r, "get", "ABORTED", 2);
  assert_false(riffle_transaction(r->db, &twice, read_and_remove, r));
  assert_sent(r, "get/tx c/x; rollback/tx/retry; get/tx c/x; rollback/tx; ");
  r->runs = 0;
  fail_on(r, "commit", "ABORTED", 1);
  assert_true(riffle_transaction(r->db, &twice, read_only_at_first, r));
  assert_sent(r, "get/tx c/x; commit/tx/retry [[4, \"c/x\", null]]; commit/tx []; ");
}

static bool write_two(riffle_db *batch, void *context) {
  Recorder *r = context;
  riffle_write(batch, RIFFLE_SET, "/c/y/", riffle_map(r->pool, NULL, 0));
  riffle_checkpoint(r->db, NULL);
  return remove_one(batch, context) && !r->code;
}

static void commits_a_batch_once_or_not_at_all(void **state) {
  Recorder *r = begin(state, RIFFLE_FIRESTORE);
  assert_true(riffle_batch(r->db, write_two, r));
  assert_sent(r, "checkpoint [[null], [[1, \"c/y\", {}]]]; "
                 "commit [[1, \"c/y\", {}], [4, \"c/x\", null]]; ");
  fail_on(r, "commit", "ABORTED", 1);
  assert_false(riffle_batch(r->db, write_two, r));
  assert_null(strstr(r->log->str, "commit"));
  assert_false(remove_one(r->db, r));
  assert_string_equal(riffle_last_error(r->db).code, "ABORTED");
}

static bool checkpoint_after_a_write(riffle_db *tx, void *context) {
  read_and_remove(tx, context);
  riffle_checkpoint(((Recorder *)context)->db, riffle_boolean(true));
  return true;
}

static void a_checkpoint_holds_what_the_transaction_remembers(void **state) {
  Recorder *r = begin(state, RIFFLE_FIRESTORE);
  riffle_transaction(r->db, NULL, checkpoint_after_a_write, r);
  assert_contains(r->log->str, "checkpoint [true, 1, true, [[4, \"c/x\", null]]]");
}

static bool insert(riffle_db *tx, void *context) {
  ((Recorder *)context)->runs++;
  return riffle_exec(tx, "INSERT", NULL, NULL);
}

static void wraps_sql_in_begin_and_commit(void **state) {
  Recorder *r = begin(state, RIFFLE_POSTGRES);
  fail_on(r, "exec INSERT", "40001", 2);
  assert_false(riffle_transaction(r->db, NULL, insert, r));
  assert_string_equal(riffle_last_error(r->db).code, "40001");
  assert_sent(r, "exec BEGIN; exec INSERT; exec ROLLBACK; ");
  assert_true(
      riffle_transaction(r->db, &(riffle_transaction_options){2, "Serializable"}, insert, r));
  assert_sent(r, "exec BEGIN ISOLATION LEVEL SERIALIZABLE; exec INSERT; exec ROLLBACK; "
                 "exec BEGIN ISOLATION LEVEL SERIALIZABLE; exec INSERT; exec COMMIT; ");
  fail_on(r, "exec BEGIN", "ABORTED", 1);
  assert_false(riffle_transaction(r->db, &(riffle_transaction_options){2}, insert, r));
  assert_sent(r, "exec BEGIN; ");
  int64_t affected = 0;
  const riffle_value *rows = NULL;
  assert_true(riffle_exec(r->db, "X", riffle_list(r->pool, NULL, 0), &affected));
  assert_true(riffle_query(r->db, "Y", RIFFLE_LIST_OF(r->pool, riffle_null()), &rows));
  assert_int_equal(affected, 7);
  assert_sent(r, "exec X; query Y [null]; ");
}

static void passes_on_the_calls_that_concern_no_store(void **state) {
  Recorder *r = begin(state, RIFFLE_POSTGRES);
  riffle_now(r->db);
  riffle_advance(r->db, 5);
  assert_int_equal(riffle_choose(r->db, 9), 7);
  riffle_new_id(r->db);
  riffle_emit(r->db, "mail", riffle_boolean(true));
  riffle_emitted(r->db, "mail");
  assert_sent(r, "now; advance 5; choose 9; new_id; emit mail true; emitted mail; ");
  assert_ptr_equal(riffle_pool_of(r->db), r->pool);
  assert_int_equal(*(int *)riffle_alloc(r->db, 1, sizeof(int)), 0);
}

static bool nest(riffle_db *tx, void *context) {
  riffle_as(tx, NULL);
  riffle_batch(tx, do_nothing, NULL);
  return riffle_transaction(tx, NULL, do_nothing, NULL);
}

static bool query(riffle_db *tx, void *context) {
  const riffle_value *documents = NULL;
  return riffle_select(tx, "c", NULL, &documents);
}

static bool keep_handle(riffle_db *tx, void *context) {
  *(riffle_db **)context = tx;
  return true;
}

static bool bypass(riffle_db *tx, void *context) {
  return insert(((Recorder *)context)->db, context);
}

static void reports_misuse_on_firestore(void **state) {
  Recorder *r = begin(state, RIFFLE_FIRESTORE);
  assert_false(riffle_transaction(r->db, NULL, nest, r));
  assert_contains(r->log->str, "cannot change its user; misuse a batch cannot start inside");
  assert_misuse(r, "transactions do not nest");
  assert_true(query(riffle_as(r->db, NULL), r));
  assert_sent(r, "select c as null; ");
  assert_false(riffle_transaction(riffle_as(r->db, NULL), NULL, query, r));
  assert_misuse(r, "a web client's transaction cannot run a query");
  assert_false(riffle_batch(r->db, query, r));
  assert_misuse(r, "a batch cannot read");
  riffle_db *ended = NULL;
  riffle_transaction(r->db, NULL, keep_handle, &ended);
  assert_false(remove_one(ended, r));
  assert_misuse(r, "this handle's transaction or batch has ended");
  assert_false(riffle_write(r->db, RIFFLE_SET, "c/x", riffle_null()));
  assert_misuse(r, "a document's data must be a map");
  assert_false(riffle_write(r->db, 9, "c/x", NULL));
  assert_misuse(r, "this is not a kind of write");
  assert_false(
      riffle_transaction(r->db, &(riffle_transaction_options){0, "serializable"}, nest, r));
  assert_misuse(r, "isolation is an option of PostgreSQL");
  assert_false(insert(r->db, r));
  assert_misuse(r, "this is an SQL call");
}

static void checks_who_signs_in(void **state) {
  Recorder *r = begin(state, RIFFLE_FIRESTORE);
  const riffle_value *bob = riffle_string(r->pool, "bob");
  const riffle_value *claims = riffle_map(r->pool, NULL, 0);
  query(riffle_as(r->db, RIFFLE_MAP_OF(r->pool, {"uid", bob}, {"token", claims})), r);
  assert_sent(r, "select c as {token: {}, uid: \"bob\"}; ");
  riffle_as(r->db, claims);
  assert_misuse(r, "a signed-in user needs a uid");
  riffle_as(r->db, RIFFLE_MAP_OF(r->pool, {"uid", bob}, {"token", bob}));
  assert_misuse(r, "a user's token must be a map");
  riffle_as(r->db, RIFFLE_MAP_OF(r->pool, {"uid", bob}, {"claims", claims}));
  assert_misuse(r, "a user has no keys but");
}

static void reports_misuse_on_postgres(void **state) {
  Recorder *r = begin(state, RIFFLE_POSTGRES);
  assert_false(riffle_transaction(r->db, NULL, bypass, r));
  assert_misuse(r, "inside a transaction, make calls on its own handle");
  assert_false(riffle_transaction(r->db, &(riffle_transaction_options){-1}, insert, r));
  assert_misuse(r, "attempts must be at least 1");
  assert_false(riffle_transaction(r->db, &(riffle_transaction_options){1, "snapshot"}, insert, r));
  assert_misuse(r, "isolation must be");
  assert_false(riffle_exec(r->db, "X", riffle_null(), NULL));
  assert_misuse(r, "SQL parameters must be a list");
  assert_false(query(r->db, r) || remove_one(r->db, r) || riffle_batch(r->db, do_nothing, r));
  assert_misuse(r, "this is a Firestore call");
  riffle_advance(r->db, -1);
  assert_misuse(r, "the clock cannot go back");
  riffle_choose(r->db, 0);
  assert_misuse(r, "choose needs a count");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_teardown(buffers_writes_until_the_commit, finish),
      cmocka_unit_test_teardown(retries_the_codes_that_each_sdk_does, finish),
      cmocka_unit_test_teardown(tells_the_store_when_a_transaction_returns, finish),
      cmocka_unit_test_teardown(commits_a_batch_once_or_not_at_all, finish),
      cmocka_unit_test_teardown(a_checkpoint_holds_what_the_transaction_remembers, finish),
      cmocka_unit_test_teardown(wraps_sql_in_begin_and_commit, finish),
      cmocka_unit_test_teardown(passes_on_the_calls_that_concern_no_store, finish),
      cmocka_unit_test_teardown(reports_misuse_on_firestore, finish),
      cmocka_unit_test_teardown(checks_who_signs_in, finish),
      cmocka_unit_test_teardown(reports_misuse_on_postgres, finish),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

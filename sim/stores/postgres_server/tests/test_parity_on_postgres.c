/* A scenario sees the same values, clock, faults and timeouts on a server as on the model. */
#include "sim/stores/postgres_server/tests/support_server.h"

#define COUNTER                                                                                    \
  "setup = function(db) db:exec [[CREATE TABLE t (id int PRIMARY KEY, n int);"                     \
  " INSERT INTO t VALUES (1, 0)]] end, observe = function(db) return db:query 'TABLE t' end, "

static const char TRY[] = "local function try(db, ...) local ok, got = pcall(db.query, db, ...)"
                          " return ok and got or got.code end ";

static void assert_same(const char *keys, size_t outcomes) {
  const char *source = text_of("%s postgres{%s}", TRY, keys);
  Finished server = EXPLORE(source, "--on", server_url());
  Finished model = EXPLORE(source);
  assert_status(model, 0);
  assert_status(server, 0);
  assert_string_equal(REPORTED(server, "outcomes"), REPORTED(model, "outcomes"));
  assert_int_equal(json_array_size(json_at(model.json, "scenarios.0.outcomes")), outcomes);
}

static void values_come_back_alike(void **state) {
  assert_same(
      "setup = function(db) db:exec [[CREATE TYPE mood AS ENUM ('ok')]] end,\n"
      "actors = {a = function(db) return db:query [[SELECT 1::int2 a, 2::int8 b, 1.5::float4 c,\n"
      "  'NaN'::float8::text d, 1.50 e, 12::numeric f, true g, 'é' h, 'ok'::mood i, NULL::int j,\n"
      "  '{\"a\": [1, null, 1.5, {}]}'::jsonb k, '[]'::json l, ARRAY[1, NULL, 3] m,\n"
      "  ARRAY['a,\"b', '', 'NULL'] n, '{}'::int[] o, '2026-02-03'::date p, interval '90 min' q,\n"
      "  timestamptz '2026-02-03 04:05:06.789+01' r, timestamp '2026-02-03' s, '\\x00ff'::bytea "
      "t,\n"
      "  gen_random_uuid() u, pg_advisory_xact_lock(1) v, ARRAY['ok'::mood] w]] end}",
      2);
}

static void parameters_go_alike(void **state) {
  assert_same("actors = {a = function(db) return {\n"
              "  try(db, 'SELECT $1::int a, $2::float8 b, $3::bool c, $4::text d, $5::text e',\n"
              "    7, 0.1, false, [[it's]], nil),\n"
              "  try(db, 'SELECT $1::jsonb a, $2::jsonb b, $3::text[] c, $4::int[] d',\n"
              "    {x = {1, riffle.null}}, riffle.array{}, {'a\"', '\\\\', riffle.null}, {1, 2}),\n"
              "  try(db, 'SELECT $1::timestamptz a, $2::bytea b', db:now() + 0.5, 'x\\0y'),\n"
              "  try(db, 'SELECT $1::int a', 'seven'), try(db, 'SELECT $1::text a', 'x\\0y')} end}",
              1);
}

static void the_clock_is_the_scenarios(void **state) {
  assert_same(
      "setup = function(db) db:exec 'CREATE TABLE t (at timestamptz DEFAULT now())' end,\n"
      "assume = {'frozen clock'},\n"
      "actors = {clock = function(db) db:advance(86400) end, a = function(db)\n"
      "  return db:transaction(function(tx) return tx:query [[INSERT INTO t DEFAULT VALUES\n"
      "    RETURNING at, CURRENT_DATE, clock_timestamp(), LOCALTIMESTAMP]] end) end}",
      3);
}

static void faults_strike_alike(void **state) {
  assert_same(COUNTER "faults = {aborts = 1, lost_replies = 1, crashes = 1},\n"
                      "actors = {a = function(db) db:exec 'BEGIN'\n"
                      "  db:exec 'UPDATE t SET n = n + 1' return try(db, 'COMMIT') end}",
              5);
  assert_same(COUNTER "faults = {aborts = 1, lost_replies = 1},\n"
                      "actors = {a = function(db) return try(db, 'UPDATE t SET n = 1') end}",
              3);
}

static void a_timeout_may_strike_a_wait(void **state) {
  assert_same(COUNTER
              "actors = {a = function(db) db:exec 'BEGIN; UPDATE t SET n = 1; ROLLBACK' end,\n"
              "  b = function(db) db:exec [[SET lock_timeout = '1h']]\n"
              "    return try(db, 'UPDATE t SET n = 2') end}",
              2);
}

static void a_deferred_check_fails_the_commit(void **state) {
  assert_same("setup = function(db) db:exec [[CREATE TABLE t\n"
              "  (n int UNIQUE DEFERRABLE INITIALLY DEFERRED)]] end,\n"
              "actors = {a = riffle.times(2, function(db)\n"
              "  return try(db, 'INSERT INTO t VALUES (1)') end)}",
              1);
}

static void an_always_check_sees_each_commit_and_the_state_before(void **state) {
  static const char SOURCE[] =
      "local function n(db) return db:query('TABLE t')[1].n end\n"
      "postgres{" COUNTER "actors = {a = function(db) db:exec 'UPDATE t SET n = n + 1'\n"
      "  db:transaction(function(tx) tx:exec 'UPDATE t SET n = n + 2' end) end},\n"
      "  always = {small = function(db, previous) local step = n(db) - n(previous)\n"
      "    return step < 2, 'a step of ' .. step end}}";
  Finished finished = EXPLORE(SOURCE, "--on", server_url());
  assert_status(finished, 1);
  assert_string_equal(REPORTED(finished, "violations.0.message"), "a step of 2");
}

static void the_shorter_timeout_fires(void **state) {
  static const char *const CASES[][3] = {{"'2s'", "1000", "57014"},
                                         {"999", "'1s'", "55P03"},
                                         {"'1min'", "'60s'", "57014"},
                                         {"'1h'", "0", "55P03"}};
  for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
    const char *source =
        text_of("%s postgres{" COUNTER "actors = {a = function(db) db:exec 'BEGIN; UPDATE t SET n "
                "= 1 WHERE id = 1; ROLLBACK' end,\n"
                "  b = function(db) db:exec [[SET lock_timeout = %s; SET statement_timeout = %s]]\n"
                "    return try(db, 'UPDATE t SET n = 2 WHERE id = 1') end}}",
                TRY, CASES[i][0], CASES[i][1]);
    assert_string_equal(results_of(EXPLORE(source, "--on", server_url())),
                        results_of(EXPLORE(source)));
    assert_contains(results_of(EXPLORE(source)), CASES[i][2]);
  }
}

static void a_transaction_that_ignores_a_failure_fails(void **state) {
  Finished finished =
      EXPLORE("postgres{" COUNTER "actors = {a = function(db) db:transaction(function(tx)\n"
              "  tx:exec 'DELETE FROM t' pcall(tx.exec, tx, 'SELECT 1 / 0') end) end}}",
              "--on", server_url());
  assert_contains(REPORTED(finished, "violations.0.message"), "25P02");
}

static void a_program_gets_the_same_rows_and_errors(void **state) {
  assert_same(
      COUNTER
      "actors = {a = riffle.times(2, riffle.command{'sh', '-c', [[psql -XAt -v VERBOSITY=sqlstate"
      " -c 'INSERT INTO t VALUES (1)' -c 'UPDATE t SET n = n + 1 WHERE id = 1 RETURNING n, NULL' "
      "-c 'SELECT' 2>&1 | paste -s]]})}",
      1);
}

static void checks_read_in_key_order(void **state) {
  assert_same(
      "setup = function(db) db:exec [[CREATE TABLE t (n int, id int, PRIMARY KEY (id, n));\n"
      "  INSERT INTO t VALUES (1, 2), (2, 1)]] end, actors = {a = function() end}, observe = "
      "function(db) return {\n"
      "  db:query 'TABLE t', db:query 'SELECT abs(n) AS id FROM public.t x WHERE n > 0 LIMIT 1', "
      "db:query 'SELECT max(n) FROM t'} end",
      1);
}

static void writes_that_are_never_committed_are_a_slip(void **state) {
  Finished finished =
      EXPLORE("postgres{" COUNTER "actors = {a = function(db) db:exec 'BEGIN; DELETE FROM t' end}}",
              "--on", server_url());
  assert_status(finished, 2);
  assert_contains(finished.err, "uncommitted");
}

static void uuids_come_in_both_orders(void **state) {
  assert_same("setup = function(db) db:exec [[CREATE TABLE t (id uuid PRIMARY KEY DEFAULT "
              "gen_random_uuid(), n int);\n"
              "  INSERT INTO t (n) VALUES (1)]] end, observe = function(db) return db:query 'TABLE "
              "t ORDER BY id' end,\n"
              "actors = {a = function(db) db:exec 'INSERT INTO t (n) VALUES (2)' end}",
              2);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(values_come_back_alike),
      cmocka_unit_test(parameters_go_alike),
      cmocka_unit_test(the_clock_is_the_scenarios),
      cmocka_unit_test(faults_strike_alike),
      cmocka_unit_test(a_timeout_may_strike_a_wait),
      cmocka_unit_test(a_deferred_check_fails_the_commit),
      cmocka_unit_test(an_always_check_sees_each_commit_and_the_state_before),
      cmocka_unit_test(the_shorter_timeout_fires),
      cmocka_unit_test(a_transaction_that_ignores_a_failure_fails),
      cmocka_unit_test(a_program_gets_the_same_rows_and_errors),
      cmocka_unit_test(checks_read_in_key_order),
      cmocka_unit_test(writes_that_are_never_committed_are_a_slip),
      cmocka_unit_test(uuids_come_in_both_orders)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

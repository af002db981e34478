/* When `always` sees a sequence, which timeout ends a wait, and who stays doomed. */
#include "sim/tests/support_scenario.h"

static int status_under_always(const char *actor, const char *check) {
  return EXPLORE(text_of("postgres{setup = function(db) db:exec [[\n"
                         "  CREATE TABLE t (id serial); SELECT setval('t_id_seq', 50)]] end,\n"
                         "actors = {a = function(db) %s end},\n"
                         "always = {holds = function(db, previous) return %s end}}",
                         actor, check))
      .status;
}

static void always_sees_each_move_of_a_sequence(void **state) {
  const char *check = "db:query('SELECT last_value FROM t_id_seq')[1].last_value >= 50";
  assert_int_equal(status_under_always("db:query [[SELECT setval('t_id_seq', 1)]]", check), 1);
  assert_int_equal(status_under_always("db:query [[SELECT setval('t_id_seq', 51)]]", check), 0);
  assert_int_equal(status_under_always("db:exec [[BEGIN; SELECT setval('t_id_seq', 1); "
                                       "SELECT setval('t_id_seq', 50); ROLLBACK]]",
                                       check),
                   1);
}

static void a_draw_is_no_commit_for_a_check_of_rows(void **state) {
  assert_int_equal(status_under_always(
                       "for _ = 1, 2 do db:exec 'BEGIN; INSERT INTO t DEFAULT VALUES; COMMIT' end",
                       "#db:query 'TABLE t' == 0 or "
                       "#db:query 'TABLE t' == #previous:query 'TABLE t' + 1"),
                   0);
}

static const char *ends_of_wait(const char *lock, const char *statement) {
  return results_of(EXPLORE(text_of(
      "postgres{actors = {\n"
      "  a = function(db) db:exec 'BEGIN; SELECT pg_advisory_xact_lock(1); COMMIT' end,\n"
      "  b = function(db) db:exec [[SET lock_timeout = '%s'; SET statement_timeout = '%s']]\n"
      "    local ok, failure = pcall(db.exec, db, 'SELECT pg_advisory_xact_lock(1)')\n"
      "    return ok or failure.code end}, invariants = {any = function() return true end}}",
      lock, statement)));
}

static void the_shorter_timeout_fires(void **state) {
  assert_string_equal(ends_of_wait("10s", "900ms"), "{\"b\":true} {\"b\":\"57014\"}");
  assert_string_equal(ends_of_wait("1s", "1000"), "{\"b\":true} {\"b\":\"57014\"}");
  assert_string_equal(ends_of_wait("59s", "1min"), "{\"b\":true} {\"b\":\"55P03\"}");
  assert_string_equal(ends_of_wait("2s", "0"), "{\"b\":true} {\"b\":\"55P03\"}");
}

static void patient_locks_leave_timeouts_out(void **state) {
  const char *form =
      "postgres{assume = {%s}, actors = {a = riffle.times(2, function(db)\n"
      "  db:exec 'SET lock_timeout = 9; SELECT pg_advisory_xact_lock(1); SELECT 1' end)}}";
  assert_int_equal(EXPLORE(text_of(form, "")).status, 1);
  assert_int_equal(EXPLORE(text_of(form, "'patient locks'")).status, 0);
}

static void a_pivot_fails_though_its_reader_rolls_back(void **state) {
  Finished finished =
      EXPLORE("postgres{isolation = 'serializable', setup = function(db) db:exec [[\n"
              "  CREATE TABLE x (n int); CREATE TABLE y (n int);\n"
              "  INSERT INTO x VALUES (0); INSERT INTO y VALUES (0)]] end,\n"
              "actors = {pivot = function(db) db:exec 'BEGIN'\n"
              "    if not pcall(db.exec, db, 'UPDATE y SET n = (SELECT n FROM x)') then\n"
              "      db:exec 'ROLLBACK' return end\n"
              "    local late = #db:emitted 'gone' == 1\n"
              "    return not pcall(db.exec, db, 'COMMIT') and late end,\n"
              "  reader = function(db) pcall(db.exec, db, 'BEGIN; SELECT n FROM y')\n"
              "    db:exec 'ROLLBACK' db:emit 'gone' end,\n"
              "  out = function(db) pcall(db.exec, db, 'UPDATE x SET n = 1') end},\n"
              "reachable = {doomed = function(_, results) return results.pivot == true end}}");
  assert_int_equal(finished.status, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(always_sees_each_move_of_a_sequence),
                                     cmocka_unit_test(a_draw_is_no_commit_for_a_check_of_rows),
                                     cmocka_unit_test(the_shorter_timeout_fires),
                                     cmocka_unit_test(patient_locks_leave_timeouts_out),
                                     cmocka_unit_test(a_pivot_fails_though_its_reader_rolls_back)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

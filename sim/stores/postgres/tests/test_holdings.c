/* The locks and uncommitted rows that a trace shows. */
#include "sim/tests/support_scenario.h"

/* The trace in which b sends `wanted` while a's transaction has done `held`. */
static json_t *trace_of(const char *held, const char *wanted) {
  Finished finished = EXPLORE(text_of(
      "postgres{setup = function(db) db:exec [[CREATE TABLE t (id int PRIMARY KEY, u int UNIQUE);\n"
      "  CREATE TABLE k (v text); INSERT INTO t VALUES (1, 1); INSERT INTO k VALUES ('x')]] end,\n"
      "  actors = {a = function(db) db:exec 'BEGIN' db:exec [[%s]]\n"
      "      db:exec 'SELECT pg_advisory_xact_lock(9)' end,\n"
      "    b = function(db) db:exec 'BEGIN' db:exec 'SELECT pg_advisory_xact_lock(9)'\n"
      "      db:exec [[%s]] end}}",
      held, wanted));
  assert_status(finished, 1);
  return json_at(finished.json, "scenarios.0.violations.0");
}

static const char *awaited(const char *held, const char *wanted) {
  json_t *steps = json_at(trace_of(held, wanted), "steps");
  for (size_t i = 0; i < json_array_size(steps); i++) {
    json_t *step = json_array_get(steps, i);
    if (g_str_equal(json_text(step, "actor"), "b") && json_at(step, "waits_on"))
      return text_of("%s/%s %s", json_text_at(step, "waits_on.in"),
                     json_text_at(step, "waits_on.item"), json_text_at(step, "waits_on.value"));
  }
  return "nothing";
}

static void a_wait_names_its_lock(void **state) {
  assert_string_equal(awaited("DELETE FROM t", "SELECT FROM t FOR SHARE"), "t/1 FOR SHARE");
  assert_string_equal(awaited("UPDATE k SET v = 'y'", "DELETE FROM k"), "k/x FOR UPDATE");
  assert_string_equal(awaited("INSERT INTO t VALUES (2)", "INSERT INTO t VALUES (2)"),
                      "t/2 unique key");
  assert_string_equal(awaited("INSERT INTO t VALUES (2, 5)", "INSERT INTO t VALUES (3, 5)"),
                      "t/t_u_key unique key");
  assert_string_equal(awaited("TRUNCATE t", "SELECT FROM t"), "t/ ACCESS SHARE");
  assert_string_equal(
      awaited("SELECT pg_advisory_lock(1, 2)", "SELECT pg_advisory_lock_shared(1, 2)"),
      "advisory locks/1, 2 shared");
}

static const char *holdings_of_a(const char *held) {
  json_t *timeline = json_at(trace_of(held, "LOCK t"), "timeline");
  const char *text = "";
  for (size_t i = 0; i < json_array_size(timeline); i++) {
    json_t *span = json_array_get(timeline, i);
    if (g_str_equal(json_text(span, "actor"), "a") && g_str_equal(json_text(span, "in"), "t"))
      text = text_of("%s%s %s %s; ", text, json_text(span, "kind"), json_text(span, "item"),
                     json_text_at(span, "value"));
  }
  return text;
}

static void a_write_shows_as_a_lock_and_a_draft(void **state) {
  assert_string_equal(holdings_of_a("UPDATE t SET u = 2"),
                      "lock 1 FOR UPDATE; draft 1 {\"id\":1,\"u\":2}; ");
  assert_string_equal(holdings_of_a("DELETE FROM t"), "lock 1 FOR UPDATE; draft 1 null; ");
  assert_string_equal(holdings_of_a("SELECT FROM t"), "");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_wait_names_its_lock),
                                     cmocka_unit_test(a_write_shows_as_a_lock_and_a_draft)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

/* SQL's clock, and the order of generated uuids. */
#include "sim/tests/support_scenario.h"

#define STAMP "db:exec 'BEGIN' db:exec 'INSERT INTO log (who) VALUES (1)' db:exec 'COMMIT'"

static const char *two_of(const char *actor, const char *more) {
  return text_of(
      "postgres{setup = function(db) db:exec [[\n"
      "  CREATE TABLE log (id serial PRIMARY KEY, who int, at timestamptz DEFAULT now());\n"
      "  CREATE TABLE bare (at timestamptz, who int);\n"
      "  CREATE TABLE once (at timestamptz PRIMARY KEY);\n"
      "  CREATE TABLE page (id int PRIMARY KEY, at timestamptz);\n"
      "  INSERT INTO page VALUES (1, now())]] end,\n"
      "actors = {a = function(db) local me = 1 %s end,\n"
      "  b = function(db) local me = 2 %s end}, %s}",
      actor, actor, more);
}

static const char *holds(const char *condition) {
  return text_of("invariants = {holds = function(db, results) return %s end}", condition);
}

static int status_of(const char *actor, const char *condition) {
  return EXPLORE(two_of(actor, holds(condition))).status;
}

static const char *choices_of(Finished finished) {
  json_t *steps = json_at(finished.json, "scenarios.0.violations.0.steps");
  assert_true(json_array_size(steps) > 0);
  const char *all = "";
  for (size_t i = 0; i < json_array_size(steps); i++) {
    const char *choice = json_string_value(json_at(json_array_get(steps, i), "choice"));
    if (choice) all = text_of("%s%s\n", all, choice);
  }
  return all;
}

static const char RISING[] =
    "always = {rising = function(db, previous) local sql = 'SELECT at FROM page'\n"
    "  return db:query(sql)[1].at >= previous:query(sql)[1].at end}";

static void the_earlier_transaction_may_commit_last(void **state) {
  const char *source =
      two_of("db:transaction(function(tx) tx:exec 'UPDATE page SET at = now()' end)", RISING);
  Finished finished = EXPLORE(source);
  assert_int_equal(finished.status, 1);
  assert_non_null(strstr(choices_of(finished), "now() is the start of the transaction"));
  assert_int_equal(EXPLORE(source, "--assume", "frozen clock").status, 0);
  const char *lone = two_of("db:exec 'UPDATE page SET at = now() WHERE id = 1'", RISING);
  assert_int_equal(EXPLORE(lone).status, 1);
}

static void clock_timestamp_follows_the_lock(void **state) {
  const char *actor = "db:transaction(function(tx) tx:exec 'SELECT FROM page FOR UPDATE'\n"
                      "tx:exec 'UPDATE page SET at = clock_timestamp()' end)";
  assert_int_equal(EXPLORE(two_of(actor, RISING)).status, 0);
}

static void every_way_of_telling_two_times_apart_does(void **state) {
  static const char *const QUERIES[] = {
      "SELECT DISTINCT at FROM log",
      "SELECT at FROM log GROUP BY at",
      "SELECT at FROM log UNION SELECT at FROM log",
      "SELECT FROM log x, log y WHERE x.at = y.at",
      "SELECT FROM log x, log y WHERE x.at <> y.at",
      "SELECT FROM log x, log y WHERE ROW(x.at) = ROW(y.at)",
      "SELECT FROM log x, log y WHERE x.at - y.at = interval '0'",
      "SELECT FROM log x, log y WHERE x.at + interval '1 day' = y.at + interval '24 hours'",
      "SELECT DISTINCT at::text FROM log",
      "SELECT DISTINCT extract(epoch FROM at) FROM log",
      "SELECT DISTINCT to_jsonb(log) - 'id' FROM log",
      "SELECT DISTINCT rank() OVER (ORDER BY at) FROM log",
      "SELECT DISTINCT count(*) OVER (ORDER BY at RANGE '1 s' PRECEDING) FROM log",
      "SELECT FROM generate_series(1, (SELECT count(DISTINCT at) FROM log))"};
  for (size_t i = 0; i < G_N_ELEMENTS(QUERIES); i++) {
    const char *condition =
        text_of("db:query([[SELECT count(*) AS n FROM (%s) q]])[1].n == 2", QUERIES[i]);
    if (status_of(STAMP, condition) != 0) fail_msg("%s", QUERIES[i]);
  }
  assert_int_equal(status_of("return db:query('SELECT now()')[1].now", "results.a ~= results.b"),
                   0);
  assert_int_equal(status_of("db:exec 'INSERT INTO once VALUES (now())'", "true"), 0);
  assert_int_equal(status_of("db:exec('INSERT INTO bare VALUES (now(), $1)', me)",
                             "db:query('SELECT who FROM bare')[1].who == 1"),
                   1);
}

static void readings_keep_their_order_within_a_millisecond(void **state) {
  const char *actor =
      "db:exec 'BEGIN' local first = db:query('SELECT now()')[1].now\n"
      "local row = db:query([[SELECT now(), statement_timestamp() AS sent,\n"
      "  clock_timestamp() AS x, clock_timestamp() AS y]])[1] db:exec 'COMMIT'\n"
      "return db:now() < first and first == row.now and row.now < row.sent and row.sent < row.x\n"
      "  and row.x < row.y and row.y - db:now() < 0.001";
  assert_int_equal(status_of(actor, "results.a and results.b"), 0);
  assert_int_equal(status_of(STAMP, "#db:query [[SELECT FROM log, page\n"
                                    "WHERE page.at < log.at AND log.at < now()]] == 2"),
                   0);
}

static void times_that_nothing_compares_cost_nothing(void **state) {
  const char *source =
      two_of(STAMP, holds("#db:query [[SELECT FROM log WHERE at > now() - interval '1 h']] == 2"));
  const char *states = REPORTED(EXPLORE(source), "states");
  assert_string_equal(states, REPORTED(EXPLORE(source, "--assume", "frozen clock"), "states"));
  assert_string_not_equal(states, REPORTED(EXPLORE(source, "--without", "still-clock"), "states"));
}

static void a_trace_that_needs_no_clock_does_not_mention_it(void **state) {
  Finished finished =
      EXPLORE(two_of(STAMP, holds("#db:query 'SELECT at FROM log ORDER BY 1' == 1")));
  assert_string_equal(choices_of(finished), "");
}

static void ticks_do_not_make_an_outcome_unserial(void **state) {
  const char *actor = "db:transaction(function(tx) tx:exec 'SELECT FROM page FOR UPDATE'\n"
                      "tx:exec 'UPDATE page SET at = now()' end)";
  const char *more = "serial = true, observe = function(db) return db:query 'TABLE page' end";
  assert_int_equal(EXPLORE(two_of(actor, more)).status, 0);
}

static void uuids_sort_both_ways(void **state) {
  int noted = 0;
  for (int first = 1; first <= 2; first++) {
    const char *source =
        text_of("postgres{setup = function(db) db:exec [[\n"
                "  CREATE TABLE t (id uuid DEFAULT gen_random_uuid(), n int)]] end,\n"
                "actors = {a = function(db) db:exec 'INSERT INTO t (n) VALUES (1), (2)' end}, %s}",
                holds(text_of("db:query('SELECT n FROM t ORDER BY id')[1].n == %d", first)));
    Finished finished = EXPLORE(source);
    assert_int_equal(finished.status, 1);
    noted += strstr(choices_of(finished), "uuids are random") != NULL;
    const char *schedule =
        json_string_value(json_at(finished.json, "scenarios.0.violations.0.schedule"));
    assert_int_equal(RIFFLE("run", scenario_file(source), "--replay", schedule).status, 1);
  }
  assert_int_equal(noted, 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_earlier_transaction_may_commit_last),
      cmocka_unit_test(clock_timestamp_follows_the_lock),
      cmocka_unit_test(every_way_of_telling_two_times_apart_does),
      cmocka_unit_test(readings_keep_their_order_within_a_millisecond),
      cmocka_unit_test(times_that_nothing_compares_cost_nothing),
      cmocka_unit_test(a_trace_that_needs_no_clock_does_not_mention_it),
      cmocka_unit_test(ticks_do_not_make_an_outcome_unserial),
      cmocka_unit_test(uuids_sort_both_ways)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

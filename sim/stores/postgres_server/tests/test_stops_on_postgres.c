/* A search on a server passes only where it could stop at every point that matters. */
#include "sim/stores/postgres_server/tests/support_server.h"

/* The model has no system catalogs, so with this in the setup the server is on its own. */
#define NO_MODEL "SELECT FROM pg_stat_activity;"

#define TABLES                                                                                     \
  "CREATE TABLE t (id int PRIMARY KEY, n int, at timestamptz); INSERT INTO t VALUES (1, 0), (2, "  \
  "0);"                                                                                            \
  "CREATE TABLE log (n int); CREATE TABLE two (a int UNIQUE, b int UNIQUE);"

#define ALWAYS_TRUE "SELECT true AS ok"

/* Two copies of an actor send each statement in turn. The check is a query for a column `ok`. */
static const char *scenario(const char *schema, const char *statements, const char *check,
                            const char *keys) {
  return text_of(
      "postgres{%s setup = function(db) db:exec [[" TABLES "%s]] end,\n"
      "  actors = {a = riffle.times(2, function(db) for sql in ([[%s]]):gmatch '[^;]+' do\n"
      "    db:query(sql) end end)},\n"
      "  invariants = {holds = function(db) return db:query([[%s]])[1].ok end}}",
      keys, schema, statements, check);
}

static Finished on_server(const char *source) {
  return RIFFLE("run", "--json", scenario_file(source), "--on", server_url());
}

static void assert_found_and_replayed(const char *source) {
  Finished found = on_server(source);
  assert_status(found, 1);
  assert_status(RIFFLE("run", scenario_file(source), "--replay",
                       REPORTED(found, "violations.0.schedule"), "--on", server_url()),
                1);
}

#define GUARDED_INSERT "INSERT INTO log SELECT 1 WHERE NOT EXISTS (SELECT FROM log)"
#define BUMP                                                                                       \
  "CREATE FUNCTION bump() RETURNS void LANGUAGE plpgsql AS $$ DECLARE seen int; BEGIN SELECT n "   \
  "INTO seen FROM t WHERE id = 1 %s; UPDATE t SET n = seen + 1 WHERE id = 1; END $$;"
#define BUMPED_TWICE "SELECT n = 2 AS ok FROM t WHERE id = 1"

static void races_inside_statements_are_found(void **state) {
  assert_found_and_replayed(
      scenario(NO_MODEL, GUARDED_INSERT, "SELECT count(*) = 1 AS ok FROM log", ""));
  assert_found_and_replayed(
      scenario(NO_MODEL, "UPDATE t SET n = (SELECT n + 1 FROM t WHERE id = 1) WHERE id = 1",
               BUMPED_TWICE, ""));
  assert_found_and_replayed(
      scenario(text_of(NO_MODEL BUMP, ""), "SELECT bump()", BUMPED_TWICE, ""));
  assert_found_and_replayed(scenario(NO_MODEL, "UPDATE t SET n = n + 1 WHERE id = 1", ALWAYS_TRUE,
                                     "isolation = 'repeatable read',"));
  assert_found_and_replayed(
      scenario(NO_MODEL, "SELECT FROM t WHERE id = 1 FOR UPDATE NOWAIT", ALWAYS_TRUE, ""));
}

static void the_clock_ticks(void **state) {
  assert_status(on_server(scenario(
                    NO_MODEL "ALTER TABLE log ADD at timestamptz UNIQUE DEFAULT now();",
                    "INSERT INTO log DEFAULT VALUES",
                    "SELECT max(at) - min(at) < '1 ms' AND max(at) < now() AS ok FROM log", "")),
                0);
  /* The transaction that began first may write last. */
  static const char STAMP[] =
      "BEGIN; UPDATE t SET n = n + (at > now() IS TRUE)::int, at = now() WHERE id = 1; COMMIT";
  static const char NEVER_BACK[] = "SELECT n = 0 AS ok FROM t WHERE id = 1";
  assert_found_and_replayed(scenario(NO_MODEL, STAMP, NEVER_BACK, "granularity = 'statement',"));
  assert_status(on_server(scenario(NO_MODEL, STAMP, NEVER_BACK, "assume = {'frozen clock'},")), 0);
}

static void what_can_be_stopped_everywhere_passes(void **state) {
  static const char *const CORRECT[] = {"UPDATE t SET n = n + 1 WHERE id = 1",
                                        "UPDATE ONLY public.\"t\" SET n = t.n + 1 WHERE "
                                        "(\"public\".t.id = '1'::int AND 1 = 1) RETURNING id",
                                        "BEGIN; SELECT n FROM t WHERE id = 1 LIMIT 1 FOR UPDATE; "
                                        "UPDATE t SET n = n + 1 WHERE id IN (1); COMMIT",
                                        "BEGIN; SELECT pg_advisory_xact_lock(1); UPDATE t SET n = "
                                        "(SELECT n + 1 FROM t WHERE id = 1) WHERE id = 1; COMMIT",
                                        "UPDATE t SET n = n + 1 WHERE id < 2",
                                        "INSERT INTO t VALUES (1, 0) ON CONFLICT (id) DO UPDATE "
                                        "SET n = t.n + 1; SELECT * FROM t ORDER BY id DESC"};
  for (size_t i = 0; i < G_N_ELEMENTS(CORRECT); i++) {
    Finished finished = on_server(scenario(NO_MODEL, CORRECT[i], BUMPED_TWICE, ""));
    assert_status(finished, 0);
    assert_null(strstr(REPORTED(finished, "assumptions"), "the model"));
  }
}

static void assert_inconclusive(const char *schema, const char *sql, const char *cause,
                                const char *cure) {
  Finished finished = on_server(scenario(text_of(NO_MODEL "%s", schema), sql, ALWAYS_TRUE, ""));
  assert_status(finished, 3);
  assert_contains(REPORTED(finished, "problem.message"), text_of("`%s`", sql));
  assert_contains(REPORTED(finished, "problem.message"), cause);
  assert_string_equal(REPORTED(finished, "problem.line"), "3");
  assert_status(on_server(scenario(text_of(NO_MODEL "%s", schema), sql, ALWAYS_TRUE, cure)), 0);
}

static void a_point_that_cannot_be_reached_is_named(void **state) {
  const char *bump = text_of(BUMP, "FOR UPDATE");
  const char *const CASES[][3] = {
      {bump, "SELECT bump()", "the function bump"},
      {text_of("%s CREATE VIEW v AS SELECT bump()::text;", bump), "TABLE v", "the function bump"},
      {"CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM FROM t; "
       "RETURN NEW; END $$;"
       "CREATE TRIGGER audit AFTER INSERT ON log FOR EACH ROW EXECUTE FUNCTION audit();",
       "INSERT INTO log VALUES (1)", "the function audit"},
      {"", "INSERT INTO two VALUES (1, 1) ON CONFLICT DO NOTHING", "several keys"},
      {"", "SELECT pg_advisory_xact_lock(1), pg_advisory_xact_lock(2)", "several locks"},
      {"", "SELECT FROM t a JOIN t b ON a.id = 1 AND b.id = 2 FOR SHARE", "a join"},
      {"", "WITH gone AS (DELETE FROM log) SELECT 1", "several things"}};
  for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++)
    assert_inconclusive(CASES[i][0], CASES[i][1], CASES[i][2], "granularity = 'statement',");
}

static void an_order_that_the_server_chose_is_named(void **state) {
  static const char *const OPEN[] = {"SELECT id FROM t", "SELECT id, n FROM t ORDER BY n",
                                     "SELECT id FROM t LIMIT 1", "SELECT array_agg(id) FROM t"};
  for (size_t i = 0; i < G_N_ELEMENTS(OPEN); i++)
    assert_inconclusive("", OPEN[i], "order", "assume = {'key order'},");
}

static void the_model_can_show_that_a_gap_does_not_matter(void **state) {
  Finished finished = on_server(scenario("", "INSERT INTO two VALUES (1, 1) ON CONFLICT DO NOTHING",
                                         "SELECT count(*) = 1 AS ok FROM two", ""));
  assert_status(finished, 0);
  assert_contains(REPORTED(finished, "assumptions"), "the model");
  assert_status(
      on_server(scenario("", "INSERT INTO log SELECT id FROM t LIMIT 1",
                         "SELECT max(n) = 1 AS ok FROM log", "granularity = 'statement',")),
      3);
}

static void a_deadlock_that_a_function_catches_is_no_violation(void **state) {
  Finished finished = on_server(
      "postgres{granularity = 'statement', setup = function(db) db:exec [[" TABLES NO_MODEL
      "  CREATE FUNCTION take(key int) RETURNS void LANGUAGE plpgsql AS $$ BEGIN\n"
      "    PERFORM FROM t WHERE id = key FOR UPDATE; EXCEPTION WHEN deadlock_detected THEN NULL; "
      "END $$]] end,\n"
      "  actors = {a = function(db) db:exec 'SELECT take(1); SELECT take(2)' end,\n"
      "    b = function(db) db:exec 'SELECT take(2); SELECT take(1)' end}}");
  assert_status(finished, 3);
  assert_contains(REPORTED(finished, "problem.message"), "may catch a deadlock");
}

static void copies_of_an_actor_are_tried_in_one_order(void **state) {
  const char *source =
      "postgres{setup = function(db) db:exec [[" TABLES NO_MODEL "]] end,\n"
      "  actors = {a = riffle.times(3, function(db) return db:transaction(function(tx)\n"
      "    return tx:query 'UPDATE t SET n = n + 1 WHERE id = 1 RETURNING n' end) end)}}";
  Finished reduced = EXPLORE(source, "--on", server_url());
  Finished whole = EXPLORE(source, "--on", server_url(), "--without", "symmetry");
  assert_status(reduced, 0);
  assert_string_equal(results_of(reduced), results_of(whole));
  assert_int_equal(6 * atoi(REPORTED(reduced, "schedules")), atoi(REPORTED(whole, "schedules")));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(races_inside_statements_are_found),
      cmocka_unit_test(the_clock_ticks),
      cmocka_unit_test(what_can_be_stopped_everywhere_passes),
      cmocka_unit_test(a_point_that_cannot_be_reached_is_named),
      cmocka_unit_test(an_order_that_the_server_chose_is_named),
      cmocka_unit_test(the_model_can_show_that_a_gap_does_not_matter),
      cmocka_unit_test(a_deadlock_that_a_function_catches_is_no_violation),
      cmocka_unit_test(copies_of_an_actor_are_tried_in_one_order)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

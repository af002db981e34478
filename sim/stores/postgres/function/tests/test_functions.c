/* Functions as a user meets them: in searches, in traces and in messages. */
#include "sim/tests/support_command.h"

#define SCENARIOS "sim/stores/postgres/function/tests/functions.lua"

static void each_scenario_has_exactly_its_results(void **state) {
  assert_status(RIFFLE("run", SCENARIOS), 0);
  assert_status(RIFFLE("run", "--no-reduce", SCENARIOS), 0);
}

static void a_trace_shows_the_lines_of_a_function(void **state) {
  Finished finished = RIFFLE("run", "scenarios/gallery/job_fetcher.lua", "--filter", "bug");
  assert_contains(finished.out, "fetch_job, line 5: SELECT id INTO");
  assert_contains(finished.out, "fetch_job, line 6: UPDATE jobs");
}

/* An actor calls a function with this body under pcall, which must not hide the problem. */
static void assert_ends_scenario(const char *body, const char *message) {
  Finished finished = RIFFLE(
      "run",
      scratch_file(
          "s.lua",
          text_of(
              "require('riffle').scenario { name = 's', store = 'postgres', setup = function(db)\n"
              "db:exec [[CREATE TABLE t (v int); INSERT INTO t VALUES (0);\n"
              "CREATE FUNCTION f() RETURNS void LANGUAGE plpgsql AS $$ BEGIN\n%s END $$]] end,\n"
              "actors = { a = function(db) pcall(db.exec, db, 'SELECT f()') end },\n"
              "invariants = { f = function() return true end } }",
              body)));
  assert_status(finished, 2);
  assert_contains(text_of("%s%s", finished.out, finished.err), message);
}

static void what_is_endless_is_stopped_at_its_line(void **state) {
  assert_ends_scenario("LOOP END LOOP;", "in line 2 of f: a loop");
  assert_ends_scenario("LOOP\nUPDATE t SET v = v + 1; END LOOP;", "in line 2 of f: a loop");
  assert_ends_scenario("WHILE (SELECT v FROM t) = 0 LOOP PERFORM pg_sleep(1); END LOOP;",
                       "in line 2 of f: a loop");
  assert_ends_scenario("\nPERFORM f();", "in line 3 of f: a recursion");
}

static void when_others_hides_no_mistake_and_no_refusal(void **state) {
  assert_ends_scenario("PERFORM w FROM t; EXCEPTION WHEN OTHERS THEN",
                       "in line 2 of f: column \"w\" does not exist");
  assert_ends_scenario("PERFORM crypt('a', 'b'); EXCEPTION WHEN OTHERS THEN",
                       "in line 2 of f: the function crypt");
  assert_ends_scenario("DROP TABLE t; EXCEPTION WHEN OTHERS THEN", "outside the setup");
}

static void schema_check_looks_into_bodies(void **state) {
  const char *schema = scratch_file(
      "s.sql",
      "CREATE TABLE t (v text);\n"
      "CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ DECLARE r record; BEGIN\n"
      "  FOR r IN SELECT * FROM t LOOP\n"
      "    IF soundex(r.v) = NEW.v THEN\n"
      "      ROLLBACK; END IF; END LOOP; END $$;\n"
      "CREATE TRIGGER g AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION f();\n"
      "CREATE FUNCTION h(text) RETURNS text LANGUAGE sql AS 'SELECT unaccent($1)';\n");
  Finished finished = RIFFLE("schema", "check", schema);
  assert_contains(finished.out, "s.sql:4: refused: function f: the function soundex(text)");
  assert_contains(finished.out, "s.sql:5: refused: function f: ROLLBACK");
  assert_contains(finished.out, "s.sql:7: refused: function h: the function unaccent(text)");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(each_scenario_has_exactly_its_results),
                                     cmocka_unit_test(a_trace_shows_the_lines_of_a_function),
                                     cmocka_unit_test(what_is_endless_is_stopped_at_its_line),
                                     cmocka_unit_test(when_others_hides_no_mistake_and_no_refusal),
                                     cmocka_unit_test(schema_check_looks_into_bodies)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

/* riffle schema check, and what a scenario makes of the same schemas. */
#include "sim/tests/support_command.h"

static const char LACKING[] = "CREATE TABLE t (id int PRIMARY KEY, name text);\n"
                              "/* A comment. */\n"
                              "CREATE MATERIALIZED VIEW m AS SELECT * FROM t;\n"
                              "ALTER TABLE t ADD words tsvector;\n"
                              "CREATE RULE keep AS ON DELETE TO t DO INSTEAD NOTHING;\n"
                              "SELECT cron.schedule('0 * * * *', 'VACUUM');\n"
                              "CREATE VIEW gone AS SELECT soundex('a');\n"
                              "DROP VIEW gone;\n"
                              "CREATE AGGREGATE max(uuid) (sfunc = larger, stype = uuid);\n"
                              "CREATE FUNCTION f(n int) RETURNS text LANGUAGE plpgsql AS $$\n"
                              "DECLARE r record;\n"
                              "BEGIN\n"
                              "  FOR r IN SELECT * FROM t LOOP\n"
                              "    IF r.id = n THEN RETURN soundex(r.name); END IF;\n"
                              "  END LOOP;\n"
                              "  PERFORM pg_sleep(n), metaphone('a', n);\n"
                              "END $$;\n";

static void all_refusals_are_listed_at_their_lines(void **state) {
  static const char *const EXPECTED[] = {
      "a b.sql:3: refused: table m: a materialized view",
      "a b.sql:4: refused: table t, column words: a value of the type tsvector",
      "a b.sql:5: refused: table t, writes: the rule keep",
      "a b.sql:6: refused: ",
      "a b.sql:9: refused: the aggregate max(uuid)",
      "a b.sql:14: refused: function f: the function soundex(text)",
      "a b.sql:16: refused: function f: the function metaphone",
      "7 refusals."};
  g_autoptr(GString) saved = g_string_new(text_of("\xEF\xBB\xBF%s", LACKING));
  g_string_replace(saved, "\n", "\r\n", 0);
  Finished finished = RIFFLE("schema", "check", scratch_file("a b.sql", saved->str));
  assert_status(finished, 1);
  g_auto(GStrv) lines = g_strsplit(finished.out, "\n", -1);
  assert_int_equal(g_strv_length(lines), G_N_ELEMENTS(EXPECTED) + 1);
  for (size_t i = 0; i < G_N_ELEMENTS(EXPECTED); i++) assert_contains(lines[i], EXPECTED[i]);
}

static void schemas_with_nothing_lacking_pass(void **state) {
  Finished finished = RIFFLE("schema", "check", "sim/stores/postgres/ddl/tests/schemas/prisma.sql");
  assert_status(finished, 0);
  assert_contains(finished.out, "nothing in it would be refused");
}

static void errors_are_told_apart_and_the_check_goes_on(void **state) {
  g_mkdir_with_parents(scratch_path("migrations"), 0700);
  scratch_file("migrations/1_a.up.sql",
               "BEGIN;\nCREATE TABLE t ();\nDROP TABLE u;\nALTER TABLE t ADD a xml;\nCOMMIT;");
  scratch_file("migrations/1_a.down.sql", "DROP TABLE t;");
  scratch_file("migrations/2_b.up.sql", "SELECT 1;\nSELECT FROM FROM;");
  Finished finished = RIFFLE("schema", "check", scratch_path("migrations"));
  assert_status(finished, 2);
  assert_contains(finished.err, "1_a.up.sql:3: error: relation \"u\" does not exist");
  assert_contains(finished.err, "2_b.up.sql:2: error: syntax error");
  assert_contains(finished.out, "1_a.up.sql:4: refused: table t, column a");
  assert_status(RIFFLE("schema", "check"), 2);
  assert_status(RIFFLE("schema", "check", scratch_path("absent.sql")), 2);
}

static Finished run_on(const char *schema, const char *statement) {
  return RIFFLE(
      "run", "--json", "--outcomes",
      scratch_file(
          "s.lua",
          text_of(
              "require 'riffle'.scenario { name = 's', store = 'postgres', "
              "setup = function(db) db:exec [[%s]] end, "
              "actors = { a = function(db) return select(2, pcall(db.query, db, [[%s]])) end } }",
              schema, statement)));
}

static void an_actor_is_refused_only_what_it_reaches(void **state) {
  const char *schema = "CREATE TABLE t (id int); CREATE TABLE heir () INHERITS (t)";
  assert_status(run_on(schema, "SELECT * FROM t"), 0);
  Finished finished = run_on(schema, "SELECT * FROM heir");
  assert_status(finished, 2);
  assert_contains(finished.err, "inheritance");
}

static void actors_get_the_settings_of_the_database_but_no_temporary_table(void **state) {
  const char *schema = "CREATE SCHEMA app CREATE TABLE t (n int); CREATE TEMP TABLE t AS SELECT 1;"
                       "ALTER DATABASE shop SET search_path = app;"
                       "ALTER ROLE CURRENT_USER SET default_transaction_isolation = serializable;"
                       "ALTER ROLE other SET search_path = public";
  Finished finished =
      run_on(schema, "SELECT count(*) || current_setting('transaction_isolation') AS is FROM t");
  assert_status(finished, 0);
  assert_string_equal(json_text_at(finished.json, "scenarios.0.outcomes.0.results.a.0.is"),
                      "0serializable");
  assert_contains(run_on("ALTER DATABASE shop SET timezone = 'Asia/Tokyo'", "SELECT 1").err,
                  "timezone");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(all_refusals_are_listed_at_their_lines),
      cmocka_unit_test(schemas_with_nothing_lacking_pass),
      cmocka_unit_test(errors_are_told_apart_and_the_check_goes_on),
      cmocka_unit_test(an_actor_is_refused_only_what_it_reaches),
      cmocka_unit_test(actors_get_the_settings_of_the_database_but_no_temporary_table)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

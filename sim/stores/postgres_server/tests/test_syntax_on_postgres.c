/* The server is the judge of what is valid SQL, whatever the version of riffle's own parser. */
#include "sim/stores/postgres_server/tests/support_server.h"

static void each_statement_works_from_its_version_on(void **state) {
  static const struct {
    int version;
    const char *schema, *sql;
  } CASES[] = {{13,
                "SELECT E'\\';' AS \"a;\", $a$;$a$ /* ; /* ; */ ; */; CREATE RULE r AS ON DELETE "
                "TO t DO (SELECT 1; SELECT 2)",
                "SELECT now(), current_date"},
               {14,
                "CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT 1; SELECT CASE WHEN true THEN "
                "2 END; END; SELECT 3",
                "SELECT f()"},
               {16, "", "SELECT count(*), 1_000, 0x1FFFFFFFF FROM (SELECT id FROM t FOR UPDATE)"},
               {16, "", "SELECT '{}' IS JSON AS j"},
               {17, "",
                "MERGE INTO t USING (SELECT 1 AS id) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET "
                "n = 2 RETURNING t.n"},
               {18, "", "UPDATE t SET n = 2 RETURNING WITH (OLD AS o) o.n"},
               {18, "ALTER TABLE t ADD m int GENERATED ALWAYS AS (n + 1) VIRTUAL",
                "UPDATE t SET n = 2 RETURNING m"},
               {18, "CREATE TABLE u (id uuid PRIMARY KEY DEFAULT uuidv7())",
                "INSERT INTO u DEFAULT VALUES RETURNING id, uuid_extract_version(id)"}};
  const int version = server_version();
  for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
    Finished finished = EXPLORE(
        text_of(
            "postgres{setup = function(db) db:exec [[CREATE TABLE t (id int PRIMARY KEY, n int);\n"
            "  INSERT INTO t VALUES (1, 1); %s]] end, actors = {a = function(db) db:choose(2) "
            "return db:query [[%s]] end}}",
            CASES[i].schema, CASES[i].sql),
        "--on", server_url());
    assert_status(finished, version >= CASES[i].version ? 0 : 2);
    assert_int_equal(json_array_size(json_at(finished.json, "scenarios.0.outcomes")),
                     version >= CASES[i].version);
  }
}

static void a_syntax_error_has_its_line(void **state) {
  Finished finished = EXPLORE("postgres{setup = function(db) db:exec [[SELECT 1;\n-- a "
                              "comment\nSELECT 2\nFROM FROM]] end, actors = {a = function() end}}",
                              "--on", server_url());
  assert_status(finished, 2);
  assert_contains(finished.err, "line 4 of the SQL");
  assert_contains(finished.err, "42601");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(each_statement_works_from_its_version_on),
                                     cmocka_unit_test(a_syntax_error_has_its_line)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

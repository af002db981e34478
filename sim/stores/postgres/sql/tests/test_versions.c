/* SQL of PostgreSQL 16 and 17 gives its value or is refused, whichever libpg_query is built in. */
#include "sim/tests/support_scenario.h"

#include <pg_query.h>

typedef struct Case {
  int since; /* the first major version that parses it */
  const char *sql;
  const char *expected;
} Case;

static Finished ask(const char *sql) {
  return EXPLORE(text_of(
      "postgres { setup = function(db) db:exec 'CREATE TABLE t (id int PRIMARY KEY, twice int "
      "GENERATED ALWAYS AS (id * 2) STORED); INSERT INTO t VALUES (1)' db:exec [[%s]] end,\n"
      "actors = {a = function(db) return db:query 'SELECT n::text FROM v'[1].n end} }",
      sql));
}

static bool is_parsed(const Case *test) {
  return PG_VERSION_NUM >= test->since * 10000;
}

static void newer_forms_give_their_values(void **state) {
  static const Case CASES[] = {
      {15, "SELECT '{}'::json AS n", "{}"},
      {16, "SELECT count(*) AS n FROM (SELECT id FROM t), (VALUES (1), (2))", "2"},
      {16, "SELECT count(*) AS n FROM (SELECT id FROM t FOR UPDATE)", "1"},
      {16, "SELECT 0x1FFFFFFFF AS n", "8589934591"},
      {16, "SELECT -0X1_0000_0000_0000_0000 AS n", "-18446744073709551616"},
      {16, "SELECT 0o40000000000 + 0b100000000000000000000000000000000 + 0x10 AS n", "8589934608"},
      {16, "SELECT 1_000.5 + 10_000_000_000 AS n", "10000001000.5"},
      {16, "SELECT nextval('s') AS n; CREATE SEQUENCE s START 0x1FFFFFFFF", "8589934591"}};
  for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
    g_auto(GStrv) parts = g_strsplit(CASES[i].sql, ";", 2);
    Finished run = ask(text_of("%s; CREATE TABLE v (n text); INSERT INTO v %s",
                               parts[1] ? parts[1] : "", parts[0]));
    assert_status(run, is_parsed(&CASES[i]) ? 0 : 2);
    if (is_parsed(&CASES[i]))
      assert_string_equal(results_of(run), text_of("{\"a\":\"%s\"}", CASES[i].expected));
  }
}

static void other_newer_forms_are_refused_by_name(void **state) {
  static const Case CASES[] = {
      {16, "SELECT '{}' IS JSON", "IS JSON"},
      {16, "SELECT JSON_OBJECT('a': 1)", "JSON_OBJECT"},
      {16, "SELECT JSON_ARRAYAGG(id ABSENT ON NULL) FROM t", "JSON_ARRAYAGG"},
      {16, "GRANT a TO b WITH INHERIT FALSE", "INHERIT"},
      {17, "SELECT JSON_VALUE('1', '$' RETURNING int)", "JSON_VALUE"},
      {17, "SELECT * FROM JSON_TABLE('[]', '$' COLUMNS (a int PATH '$'))", "JSON_TABLE"},
      {17, "SELECT now() AT LOCAL", "AT LOCAL"},
      {17, "ALTER TABLE t ALTER twice SET EXPRESSION AS (id * 3); TABLE t", "SET EXPRESSION"}};
  for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
    Finished run = ask(CASES[i].sql);
    assert_status(run, 2);
    assert_contains(run.err, is_parsed(&CASES[i]) ? CASES[i].expected : "syntax error");
  }
}

static void make_deps_explains_a_version_that_is_too_old(void **state) {
  scratch_file("old/pg_query.h", "#define PG_MAJORVERSION \"13\"\n");
  Finished old = RUN("sh", ".ci/check-versions", "cc", "-I", scratch_path("old"));
  assert_status(old, 1);
  assert_contains(old.err, "libpg_query 15, 16 or 17; version 13 is too old");
  scratch_file("old/pg_query.h", "#define PG_MAJORVERSION \"16\"\n");
  assert_status(RUN("sh", ".ci/check-versions", "cc", "-I", scratch_path("old")), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(newer_forms_give_their_values),
      cmocka_unit_test(other_newer_forms_are_refused_by_name),
      cmocka_unit_test(make_deps_explains_a_version_that_is_too_old),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Schemas loaded from files, as users save them and with the mistakes that they make. */
#include "sim/tests/support_scenario.h"

#define NAME "mon schéma.sql"

/* Loads `sql` from a file, by way of `call`, and then asks `query`. */
static Finished load(const char *sql, const char *call, const char *query) {
  scratch_file(NAME, sql);
  return EXPLORE(text_of("postgres{setup = function(db) %s end,\n"
                         "  actors = {a = function(db) return db:query [[%s]] end}}",
                         call, query));
}

#define READ "riffle.read_file '" NAME "'"
#define EXEC "db:exec(" READ ")"

static const char *as_on_windows(const char *text) {
  g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
  g_autofree char *joined = g_strjoinv("\r\n", lines);
  return text_of("\xEF\xBB\xBF%s", joined);
}

static void test_a_dump_loads_however_it_was_saved_and_read(void **state) {
  const char *dump = content_of("sim/stores/postgres/ddl/tests/schemas/pg_dump.sql");
  const char *raw = text_of("db:exec(io.open([[%s]], 'rb'):read 'a')", scratch_path(NAME));
  const char *query = "SELECT \"prénom\", ratio FROM customers WHERE id = 1";
  const char *expected = "{\"a\":[{\"prénom\":\"Zoé\",\"ratio\":0.5}]}";
  assert_string_equal(results_of(load(dump, EXEC, query)), expected);
  assert_string_equal(results_of(load(as_on_windows(dump), EXEC, query)), expected);
  assert_string_equal(results_of(load(as_on_windows(dump), raw, query)), expected);
}

static void test_a_mistake_is_placed_in_the_file(void **state) {
  static const char *const MISTAKES[][2] = {
      {"CREATE TABLE u (a int,\n  b int,);", ":8: error: syntax error at or near \")\""},
      {"ALTER TABLE t DROP b;", ":7: error: column \"b\" of relation \"t\" does not exist"},
      {"INSERT INTO t VALUES (2);", ":7: duplicate key value"},
      {"COPY t (a) FROM stdin;\nx\n\\.\n", ":7: invalid input syntax for type integer"},
      {"COMMENT ON TABLE t IS 'caf\xE9';", ":7: error: the SQL text holds a NUL or is not UTF-8"}};
  for (size_t i = 0; i < G_N_ELEMENTS(MISTAKES); i++) {
    const char *sql = text_of("CREATE TABLE t (a int UNIQUE); -- é\n"
                              "COPY t (a) FROM stdin;\n1\n2\n\\.\n/* Next. */\n%s",
                              MISTAKES[i][0]);
    Finished finished = load(as_on_windows(sql), EXEC, "SELECT 1");
    assert_status(finished, 2);
    assert_contains(finished.err, text_of(NAME "%s", MISTAKES[i][1]));
    assert_contains(finished.err, "s.lua:1");
  }
}

static void test_text_that_is_not_a_whole_file_is_placed_at_the_call(void **state) {
  Finished finished = load("DROP TABLE t;", "db:exec('SELECT 1;\\n' .. " READ ")", "SELECT 1");
  assert_contains(finished.err, "s.lua:1: error: line 2 of the SQL: ");
}

static void test_pcall_does_not_hide_a_refusal(void **state) {
  static const char *const REFUSALS[][2] = {

      {"CREATE MATERIALIZED VIEW m AS SELECT 1; TABLE m;", "\"m\": a materialized view"},
      {"COPY t FROM stdin WITH (FORMAT csv);\n1,\"it's\"\n\\.\n", "COPY"}};
  for (size_t i = 0; i < G_N_ELEMENTS(REFUSALS); i++) {

    Finished finished =
        load(text_of("--\n%s", REFUSALS[i][0]), "pcall(db.exec, db, " READ ")", "SELECT 1");
    assert_status(finished, 2);
    assert_contains(finished.err, text_of(NAME ":2: error: %s", REFUSALS[i][1]));
    assert_contains(finished.err, "--on");
  }
}

static void test_an_actor_may_only_create_what_is_there(void **state) {
  const char *sql = "CREATE TABLE t (a int)";
  assert_status(load(sql, EXEC, "CREATE TABLE IF NOT EXISTS t (a int)"), 0);
  assert_status(load("CREATE EXTENSION citext", EXEC, "CREATE EXTENSION IF NOT EXISTS citext"), 0);
  assert_status(load(sql, EXEC, "CREATE EXTENSION IF NOT EXISTS citext"), 2);
  assert_contains(load(sql, EXEC, "CREATE TABLE IF NOT EXISTS u (a int)").err,
                  "CREATE TABLE outside the setup is not supported");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(test_a_dump_loads_however_it_was_saved_and_read),
      cmocka_unit_test(test_a_mistake_is_placed_in_the_file),
      cmocka_unit_test(test_text_that_is_not_a_whole_file_is_placed_at_the_call),
      cmocka_unit_test(test_pcall_does_not_hide_a_refusal),
      cmocka_unit_test(test_an_actor_may_only_create_what_is_there)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

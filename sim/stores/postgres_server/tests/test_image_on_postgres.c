/* The setup runs once on a server, and each schedule still starts from what it left. */
#include "sim/stores/postgres_server/tests/support_server.h"

static const char SCHEMA[] =
    "CREATE TABLE loaded AS SELECT txid_current() AS id;"
    "CREATE TABLE \"Parent #@\" (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, gone int, n "
    "float8,"
    "  twice float8 GENERATED ALWAYS AS (n * 2) STORED, tags text[], doc jsonb);"
    "ALTER TABLE \"Parent #@\" DROP gone; CREATE VIEW parent AS TABLE \"Parent #@\";"
    "INSERT INTO parent (n, tags, doc) VALUES (0.1, '{\"a''\\\\\",NULL}', '{\"%s\": [1]}'), (NULL, "
    "'{}', 'null');"
    "CREATE TABLE child (id int REFERENCES \"Parent #@\" ON DELETE CASCADE, k int) PARTITION BY "
    "LIST (k);"
    "CREATE TABLE child_0 PARTITION OF child FOR VALUES IN (0); CREATE TABLE child_1 PARTITION OF "
    "child DEFAULT;"
    "INSERT INTO child VALUES (2, 0), (1, 0), (1, 1); CREATE TABLE bare (); INSERT INTO bare "
    "DEFAULT VALUES;"
    "CREATE TABLE audit (id serial, what text); CREATE SEQUENCE unused START 7;"
    "CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS"
    "  $$ BEGIN INSERT INTO audit (what) VALUES (TG_OP); RETURN NULL; END $$;"
    "CREATE TRIGGER audit AFTER INSERT OR DELETE ON \"Parent #@\" FOR EACH ROW EXECUTE FUNCTION "
    "audit();"
    "ALTER TABLE \"Parent #@\" ENABLE ALWAYS TRIGGER audit;"
    "CREATE RULE keep AS ON DELETE TO child_1 WHERE old.k = 9 DO INSTEAD NOTHING;"
    "ALTER TABLE child_0 ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; CREATE POLICY p ON "
    "child_0 USING (id > 1);";

/* The actor reads everything, and then changes it in one of several ways. */
static Finished explore(const char *url, const char *schema, const char *changes,
                        const char *tables) {
  return EXPLORE(text_of("postgres{assume = {'key order'}, setup = function(db) db:exec [==[%s]==] "
                         "end, actors = {a = function(db)\n"
                         "  local seen, changes = {}, {%s}\n"
                         "  for name in ('%s'):gmatch '%%S+' do seen[name] = db:query('SELECT * "
                         "FROM ' .. name) end\n"
                         "  db:exec(changes[db:choose(#changes)]) return seen end}}",
                         schema, changes, tables),
                 "--on", url);
}

static size_t count_outcomes(Finished finished) {
  assert_status(finished, 0);
  return json_array_size(json_at(finished.json, "scenarios.0.outcomes"));
}

#define WRITES                                                                                     \
  "'UPDATE parent SET n = 5', 'INSERT INTO parent (n) VALUES (1)', 'DELETE FROM parent', 'DELETE " \
  "FROM parent WHERE id = 1', 'DELETE "                                                            \
  "FROM bare',"                                                                                    \
  "'UPDATE child SET k = 1', [[SELECT setval('unused', 9, false)]], [[BEGIN; SELECT "              \
  "nextval('unused'); ROLLBACK]],"                                                                 \
  "'DO $$ BEGIN DELETE FROM child; END $$', 'SELECT'"

static void rows_and_sequences_come_back_without_a_new_setup(void **state) {
  const char *urls[] = {server_url(), server_new_user("refiller", "CREATEDB"),
                        server_new_user("tenant", "")};
  for (size_t i = 0; i < G_N_ELEMENTS(urls); i++) {
    Finished finished = explore(urls[i], SCHEMA, WRITES, "loaded parent child bare audit");
    assert_int_equal(count_outcomes(finished), 1);
    assert_string_equal(REPORTED(finished, "outcomes.0.results.a.parent.0"),
                        "{\"doc\":{\"%s\":[1]},\"id\":1,\"n\":0.10000000000000001,\"tags\":[\"a'"
                        "\\\\\",null],\"twice\":0.20000000000000001}");
    assert_string_equal(REPORTED(finished, "outcomes.0.results.a.audit"), "[]");
    assert_int_equal(
        count_outcomes(explore(urls[i],
                               text_of("%s CREATE VIEW s AS SELECT u.last_value, u.is_called, "
                                       "nextval('audit_id_seq') FROM unused u",
                                       SCHEMA),
                               WRITES, "s")),
        1);
  }
}

static void a_change_of_the_schema_makes_the_setup_run_again(void **state) {
  static const char *const CHANGES[] = {"'ALTER TABLE bare ADD n int DEFAULT 1'",
                                        "'BEGIN; DROP TABLE bare; COMMIT'", "'TRUNCATE bare'",
                                        "'DO $$ BEGIN CREATE TABLE more (); END $$'",
                                        "'DO $$ BEGIN DELETE FROM bare; COMMIT; END $$'"};
  for (size_t i = 0; i < G_N_ELEMENTS(CHANGES); i++)
    assert_int_equal(count_outcomes(explore(
                         server_url(), "CREATE TABLE bare (k int); INSERT INTO bare VALUES (1)",
                         text_of("%s, %s, %s", CHANGES[i], CHANGES[i], CHANGES[i]), "bare")),
                     1);
}

static void an_owner_that_is_no_superuser_can_start_again_too(void **state) {
  assert_int_equal(
      count_outcomes(
          explore(server_new_user("rebuilder", "CREATEDB"),
                  text_of("CREATE EXTENSION citext; CREATE TYPE mood AS ENUM ('ok'); %s", SCHEMA),
                  "'DROP TABLE bare', 'SELECT'", "bare")),
      1);
}

static void rows_that_cannot_be_put_back_make_it_run_again(void **state) {
  assert_int_equal(count_outcomes(explore(server_url(),
                                          "CREATE TABLE t (n int); INSERT INTO t VALUES (-1), (2); "
                                          "ALTER TABLE t ADD CHECK (n > 0) NOT VALID",
                                          "'DELETE FROM t', 'SELECT'", "t")),
                   1);
}

static void a_setup_that_makes_other_calls_really_makes_them(void **state) {
  Finished finished =
      EXPLORE("postgres{setup = function(db) db:exec 'CREATE TABLE t (id text, n serial)'\n"
              "    for i = 1, 2 do db:exec('INSERT INTO t VALUES ($1)', db:new_id()) end end,\n"
              "  actors = {a = function(db) return db:query('SELECT n FROM t ORDER BY id COLLATE "
              "\"C\"') end}, assume = {'key order'}}",
              "--on", server_url());
  assert_string_equal(results_of(finished),
                      "{\"a\":[{\"n\":1},{\"n\":2}]} {\"a\":[{\"n\":2},{\"n\":1}]}");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(rows_and_sequences_come_back_without_a_new_setup),
      cmocka_unit_test(a_change_of_the_schema_makes_the_setup_run_again),
      cmocka_unit_test(an_owner_that_is_no_superuser_can_start_again_too),
      cmocka_unit_test(rows_that_cannot_be_put_back_make_it_run_again),
      cmocka_unit_test(a_setup_that_makes_other_calls_really_makes_them)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

/* A scenario's roles and policies bind on a server, and the server's own roles are left alone. */
#include "sim/stores/postgres_server/tests/support_server.h"

#include <signal.h>
#include <sys/wait.h>

/* In SQL here, WHO stands for a role name that no other test program uses. */
static const char *role(void) {
  return text_of("member_%d", getpid());
}

static const char *named(const char *text) {
  g_autoptr(GString) copy = g_string_new(text);
  g_string_replace(copy, "WHO", role(), 0);
  return text_of("%s", copy->str);
}

static const char *with_notes(const char *roles) {
  return named(text_of(
      "local function try(db, sql) local ok, got = pcall(db.query, db, sql) return ok and #got or "
      "got.code end\n"
      "postgres{setup = function(db) db:exec [[%s]] db:exec [[\n"
      "    GRANT USAGE ON SCHEMA public TO WHO; CREATE TABLE secrets ();\n"
      "    ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT SELECT ON TABLES TO WHO;\n"
      "    CREATE TABLE notes (id int PRIMARY KEY, author text); ALTER TABLE notes ENABLE ROW "
      "LEVEL SECURITY;\n"
      "    GRANT INSERT ON notes TO absent_from_this_server, WHO; INSERT INTO notes VALUES (1, "
      "'WHO'), (2, 'eve');\n"
      "    CREATE POLICY own ON notes TO WHO USING (author = current_user)]] end,\n"
      "  actors = {a = function(db) db:choose(2) db:exec 'SET ROLE WHO'\n"
      "    return {try(db, 'TABLE notes'), try(db, [[INSERT INTO notes VALUES (3, 'eve')]]),\n"
      "      try(db, 'INSERT INTO notes VALUES (4, current_user)'), try(db, 'TABLE secrets'),\n"
      "      try(db, 'SELECT FROM pg_roles WHERE rolname = current_user AND rolcanlogin')} end}}",
      roles));
}

static const char BOUND[] = "{\"a\":[1,\"42501\",0,\"42501\",0]}";
static const char GONE[] = "SELECT NOT EXISTS (SELECT FROM pg_roles WHERE rolname ~ 'WHO')";

static void policies_bind_a_role_that_the_setup_creates(void **state) {
  static const char *const CREATIONS[] = {
      "CREATE ROLE WHO LOGIN PASSWORD 'x'",
      "CREATE USER WHO; CREATE ROLE WHO_2; GRANT WHO_2 TO WHO; ALTER ROLE WHO LOGIN",
      "DO $$ BEGIN IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = 'WHO') THEN CREATE ROLE "
      "WHO; END IF; END $$",
      "DO $$ BEGIN EXECUTE format('CREATE ROLE %I', 'WHO'); END $$",
      "DROP ROLE IF EXISTS WHO; CREATE ROLE WHO"};
  const char *urls[] = {server_url(), server_new_user("warden", "CREATEDB CREATEROLE"),
                        server_new_user("porter", "CREATEROLE")};
  for (size_t i = 0; i < G_N_ELEMENTS(CREATIONS) + 2; i++) {
    const bool varies_user = i >= G_N_ELEMENTS(CREATIONS);
    const char *url = urls[varies_user ? i - G_N_ELEMENTS(CREATIONS) + 1 : 0];
    assert_string_equal(
        results_of(EXPLORE(with_notes(CREATIONS[varies_user ? 1 : i]), "--on", url)), BOUND);
    assert_string_equal(server_ask(server_url(), named(GONE)), "t");
  }
}

static void scenarios_that_create_the_same_role_take_turns(void **state) {
  const char *source = with_notes("CREATE ROLE WHO");
  const char *copy = scratch_file("copy.lua", content_of(scenario_file(source)));
  assert_status(RIFFLE("run", scenario_file(source), copy, "--jobs", "2", "--on", server_url()), 0);
}

static void a_role_of_the_server_is_used_but_never_changed(void **state) {
  static const char *const CHANGES[] = {"CREATE ROLE WHO BYPASSRLS",
                                        "CREATE ROLE WHO IN ROLE pg_monitor",
                                        "ALTER ROLE WHO NOINHERIT",
                                        "DROP ROLE IF EXISTS other, WHO",
                                        "GRANT pg_monitor TO WHO",
                                        "DO $$ BEGIN ALTER USER \"WHO\" SET work_mem = 64; END $$",
                                        "ALTER ROLE CURRENT_USER SET work_mem = 64",
                                        "ALTER ROLE ALL SET work_mem = 64"};
  server_ask(server_url(), named("CREATE ROLE WHO"));
  assert_string_equal(
      results_of(EXPLORE(with_notes("CREATE ROLE WHO NOLOGIN"), "--on", server_url())), BOUND);
  for (size_t i = 0; i < G_N_ELEMENTS(CHANGES); i++) {
    Finished finished = EXPLORE(with_notes(CHANGES[i]), "--on", server_url());
    assert_status(finished, 2);
    assert_contains(finished.err, "changes no role that it did not create");
  }
  server_ask(server_url(), named("DROP ROLE WHO"));
}

static void roles_go_when_riffle_is_killed(void **state) {
  const char *file =
      scenario_file(named("postgres{setup = function(db) db:exec 'CREATE ROLE WHO' end,\n"
                          "  actors = {a = function(db) db:exec 'SELECT pg_sleep(600)' end}}"));
  const char *argv[] = {built("riffle"), "run", file, "--on", server_url(), NULL};
  GPid pid = 0;
  assert_true(g_spawn_async(NULL, (char **)argv, NULL,
                            G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL,
                            &pid, NULL));
  const bool made = server_eventually(
      server_url(), named("SELECT count(*) = 1 FROM pg_roles WHERE rolname = 'WHO'"));
  kill(pid, SIGKILL);
  waitpid(pid, NULL, 0);
  assert_true(made);
  assert_true(server_eventually(server_url(), named(GONE)));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(policies_bind_a_role_that_the_setup_creates),
      cmocka_unit_test(scenarios_that_create_the_same_role_take_turns),
      cmocka_unit_test(a_role_of_the_server_is_used_but_never_changed),
      cmocka_unit_test(roles_go_when_riffle_is_killed)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

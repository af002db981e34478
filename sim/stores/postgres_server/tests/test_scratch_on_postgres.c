/* `--on` leaves a server as it found it, and keeps the password to itself. */
#include "sim/stores/postgres_server/tests/support_server.h"

#include <signal.h>
#include <sys/wait.h>

static const char UNTOUCHED[] =
    "SELECT NOT EXISTS (SELECT FROM pg_database WHERE datdba = current_user::regrole"
    " AND datname <> current_database()) AND (SELECT sum(n) FROM t) = 7"
    " AND NOT EXISTS (SELECT FROM pg_namespace WHERE nspname ~ 'riffle')";

static const char *sending(const char *sql) {
  return text_of("postgres{setup = function(db) db:exec [[CREATE TABLE public.t (n int);\n"
                 "    INSERT INTO t VALUES (1)]] end,\n"
                 "  actors = {a = function(db) return db:query [[%s]] end}}",
                 sql);
}

static void assert_refused(const char *url, const char *sql, const char *words) {
  Finished finished = EXPLORE(sending(sql), "--on", url);
  assert_status(finished, 2);
  assert_contains(finished.err, words);
}

static void assert_works_apart(const char *url) {
  Finished finished = EXPLORE(sending("UPDATE public.t SET n = n + 1 RETURNING n"), "--on", url);
  assert_string_equal(results_of(finished), "{\"a\":[{\"n\":2}]}");
  assert_refused(url, "CREATE DATABASE intruder", "CREATE DATABASE is not supported with --on");
  assert_refused(url, "SELECT 1_000; ALTER SYSTEM RESET ALL", "ALTER SYSTEM is not supported");
  assert_refused(url, "DO $$ BEGIN PERFORM 0x1F; COPY t TO 'f'; END $$", "COPY is not supported");
  assert_refused(url, "SELECT missing FROM t", "42703");
  assert_string_equal(server_ask(url, UNTOUCHED), "t");
}

static void it_works_in_a_database_of_its_own(void **state) {
  assert_works_apart(server_new_user("maker", "CREATEDB"));
}

static void without_that_right_it_works_in_a_schema(void **state) {
  const char *url = server_new_user("lodger", "");
  assert_works_apart(url);
  assert_refused(url, "CREATE TABLE billing.u ()", "the schema billing lies outside");
  assert_refused(url, "SET search_path = public", "SEARCH_PATH lies outside");
}

static void assert_cleans_up_after(const char *url, int signal) {
  const char *argv[] = {built("riffle"), "run", scenario_file(sending("SELECT pg_sleep(600)")),
                        "--on",          url,   NULL};
  GPid pid = 0;
  assert_true(g_spawn_async(NULL, (char **)argv, NULL,
                            G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL,
                            &pid, NULL));
  bool began = server_eventually(url, "SELECT count(*) > 0 FROM pg_stat_activity"
                                      " WHERE usename = current_user AND wait_event = 'PgSleep'");
  const char *untouched_meanwhile = server_ask(url, UNTOUCHED);
  kill(pid, signal);
  int status = 0;
  waitpid(pid, &status, 0);
  assert_true(began);
  assert_string_equal(untouched_meanwhile, "f");
  if (signal == SIGINT) assert_int_equal(WEXITSTATUS(status), 3);
  assert_true(server_eventually(url, UNTOUCHED));
}

static void it_cleans_up_after_a_signal(void **state) {
  assert_cleans_up_after(server_new_user("interrupted", "CREATEDB"), SIGINT);
  assert_cleans_up_after(server_new_user("killed", ""), SIGKILL);
}

static void assert_is_discreet(const char *url, int status) {
  const char *file = scenario_file("postgres{actors = {a = function() error 'no' end}}");
  Finished finished = RIFFLE("run", file, "--on", url, "--html", scratch_path("page"), "--junit",
                             scratch_path("xml"));
  assert_status(finished, status);
  assert_null(strstr(text_of("%s%s%s%s%s", finished.out, finished.err,
                             content_of(scratch_path("page")), content_of(scratch_path("xml")),
                             RIFFLE("run", "--json", file, "--on", url).out),
                     "s3cr3t"));
}

static void a_failure_does_not_show_the_password(void **state) {
  assert_is_discreet(text_of("%s&password=" PASSWORD, server_url()), 1);
}

static void a_bad_url_is_exit_2_and_does_not_show_the_password(void **state) {
  const char *nowhere = scratch_path("no-socket");
  assert_is_discreet(text_of("postgresql://me:" PASSWORD "@/db?host=%s", nowhere), 2);
  assert_is_discreet(text_of("postgresql://me:" PASSWORD "%%zz@/db?host=%s", nowhere), 2);
  assert_is_discreet("postgresql://me:" PASSWORD "@[", 2);
  assert_is_discreet("mysql://me:" PASSWORD "@/db", 2);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(it_works_in_a_database_of_its_own),
      cmocka_unit_test(without_that_right_it_works_in_a_schema),
      cmocka_unit_test(it_cleans_up_after_a_signal),
      cmocka_unit_test(a_failure_does_not_show_the_password),
      cmocka_unit_test(a_bad_url_is_exit_2_and_does_not_show_the_password)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

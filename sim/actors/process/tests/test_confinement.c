/* What a program cannot reach, and how one that misbehaves ends. */
#include "sim/actors/process/tests/support_programs.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static void a_program_gets_none_of_the_environment(void **state) {
  g_setenv("PGPASSWORD", "secret", true);
  Finished shown = RACE("client 'SELECT 1'; echo \"$PGPASSWORD/$TZ/$MINE/$(ls -A ~)/$PGHOST\"",
                        "--times", "1", "--outcomes", "--env", "MINE=a=b");
  assert_string_equal(json_text_at(shown.json, "scenarios.0.outcomes.0.results.copy.0"),
                      "/UTC/a=b//127.0.0.1");
}

static void another_address_is_refused_unless_it_is_allowed(void **state) {
  struct sockaddr_in own = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  struct pollfd listener = {socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), POLLIN};
  assert_int_equal(bind(listener.fd, (struct sockaddr *)&own, sizeof own), 0);
  assert_int_equal(listen(listener.fd, 100), 0);
  assert_int_equal(getsockname(listener.fd, (struct sockaddr *)&own, &(socklen_t){sizeof own}), 0);
  const char *address = text_of("127.0.0.1:%d", ntohs(own.sin_port));
  const char *const scripts[] = {
      text_of("DATABASE_URL=postgresql://%s/real client 'SELECT 1'; " ADD_ONE, address),
      text_of("env -u LD_PRELOAD bash -c ': >/dev/tcp/127.0.0.1/%d'; " ADD_ONE,
              ntohs(own.sin_port))};
  for (size_t i = 0; i < G_N_ELEMENTS(scripts); i++) {
    Finished refused = RACE(scripts[i]);
    assert_status(refused, 2);
    assert_contains(refused.err, address);
  }
  assert_int_equal(poll(&listener, 1, 0), 0);
  assert_status(RACE(scripts[1], "--allow", address), 0);
  assert_int_equal(poll(&listener, 1, 0), 1);
  close(listener.fd);
}

static void a_bad_program_ends_with_its_cause(void **state) {
  static const struct {
    const char *script;
    int status;
    const char *cause;
  } CASES[] = {
      {"echo no database >&2", 2, "never connected"},
      {"sleep infinity", 3, "never connects and never ends"},
      {ADD_ONE "; while :; do :; done", 3, "--stall-timeout"},
      {"yes", 2, "floods its standard output"},
      {"client \"SELECT '$(</proc/sys/kernel/random/uuid)'\"", 2, "one run calls `SELECT '"},
      {"echo hello there >/dev/tcp/$PGHOST/$PGPORT", 2, "malformed message"},
      {"client 'SELECT nope FROM t'", 2, "actor 'copy' sent: SELECT nope FROM t"}};
  for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
    Finished ended = RACE(CASES[i].script, "--stall-timeout", CASES[i].status == 3 ? "0.3" : "9");
    assert_status(ended, CASES[i].status);
    assert_contains(ended.err, CASES[i].cause);
  }
}

static void a_program_that_cannot_be_run_is_refused(void **state) {
  const char *const cases[][2] = {{"no-such-program", "not found on PATH"},
                                  {"node main.js", "no shell reads the words"},
                                  {schema_path(), "not an executable file"},
                                  {"static", "is a static program"}};
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    Finished refused = RIFFLE("race", "--schema", schema_path(), "--", cases[i][0]);
    assert_status(refused, 2);
    assert_contains(refused.err, cases[i][1]);
  }
}

/* The pipe has writers for as long as any process of the program lives. */
static void no_process_outlives_riffle(void **state) {
  const char *path = scratch_path("alive");
  assert_status(RUN("mkfifo", path), 0);
  const char *words[] = {
      built("riffle"),
      "race",
      "--stall-timeout",
      "600",
      "--schema",
      schema_path(),
      "--",
      "bash",
      "-c",
      "exec 9>\"$0\"; trap '' TERM HUP; setsid sleep infinity & echo >&9; while :; do :; done",
      path,
      NULL};
  GPid riffle = 0;
  assert_true(g_spawn_async(NULL, (char **)words, NULL, G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL,
                            &riffle, NULL));
  const int pipe = open(path, O_RDONLY);
  char byte = 0;
  assert_int_equal(read(pipe, &byte, 1), 1);
  assert_int_equal(kill(riffle, SIGKILL), 0);
  waitpid(riffle, NULL, 0);
  do assert_int_equal(poll(&(struct pollfd){pipe, POLLIN}, 1, 120 * 1000), 1);
  while (read(pipe, &byte, 1) > 0);
  close(pipe);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_program_gets_none_of_the_environment),
      cmocka_unit_test(another_address_is_refused_unless_it_is_allowed),
      cmocka_unit_test(a_bad_program_ends_with_its_cause),
      cmocka_unit_test(a_program_that_cannot_be_run_is_refused),
      cmocka_unit_test(no_process_outlives_riffle)};
  return cmocka_run_group_tests(tests, find_programs, NULL);
}

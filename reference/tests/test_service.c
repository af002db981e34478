/* lanterns-api as its clients and its operator meet it. */
#include "support_service.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>

#define SAMPLE "--import=reference/api/sample.json"
#define EVERYTHING "SELECT path || fields FROM documents ORDER BY path"

static Reply ask(Running service, const char *request) {
  return read_reply(send_request(service, request));
}

static void assert_refused(Reply reply, int status, const char *code) {
  if (reply.status != status) fail_msg("not %d %s:\n%s", status, code, reply.text);
  assert_string_equal(reply_at(reply, "error.code"), code);
}

static void answers_as_the_accept_does(void **state) {
  Running service = START_SERVICE("answers.db", SAMPLE, "--listen=127.0.0.1");
  const char *bob = credentials("bob");
  Reply first = ask(service, accept_request("from%2Dalice", bob));
  assert_int_equal(first.status, 200);
  assert_string_equal(reply_at(first, "connection.user1Name"), "Alice");
  assert_string_equal(reply_at(first, "wave.expiresAt"), "2100-01-01T00:00:00Z");
  assert_string_equal(reply_at(first, "wave.connectionId"), reply_at(first, "connection.id"));
  const char *with_body = accept_request("from-alice", text_of("%sContent-Length: 2\r\n", bob));
  assert_string_equal(ask(service, text_of("%s{}", with_body)).body, first.body);

  assert_refused(ask(service, accept_request("to-alice", bob)), 403, "NOT_RECIPIENT");
  assert_refused(ask(service, accept_request("stale", bob)), 410, "WAVE_EXPIRED");
  assert_refused(ask(service, accept_request("stale", bob)), 409, "WAVE_NOT_PENDING");
  Reply blocked = ask(service, accept_request("blocked", bob));
  assert_refused(blocked, 404, "WAVE_NOT_FOUND");
  assert_string_equal(blocked.body, ask(service, accept_request("purged", bob)).body);
  assert_int_equal(stop_program(service, SIGINT), 0);
}

static const char *with_tokens(const char *app_claims, const char *scheme, const char *id_claims) {
  return accept_request("from-alice", text_of("X-Firebase-AppCheck: %s\r\nAuthorization: %s %s\r\n",
                                              signed_token(RS256, app_claims), scheme,
                                              signed_token(RS256, id_claims)));
}

static void refuses_bad_requests_and_changes_nothing(void **state) {
  const char *bob = credentials("bob");
  const char *app = "{" APP_CLAIMS "," UNTIL_2100 ", 'sub': 'app'}";
  const char *id = "{" ID_CLAIMS "," UNTIL_2100 ", 'sub': 'bob'}";
  const char *app_only = text_of("X-Firebase-AppCheck: %s\r\n", signed_token(RS256, app));
  const char *chunked =
      accept_request("from-alice", text_of("%sTransfer-Encoding: chunked\r\n", bob));
  const char *huge = accept_request("from-alice", text_of("%sContent-Length: 3000000\r\n", bob));
  const struct {
    const char *request;
    int status;
    const char *code;
  } cases[] = {
      {"GET / HTTP/1.0\r\n\r\n", 404, "NO_SUCH_ROUTE"},
      {"POST /lanterns/wave/accept HTTP/1.0\r\n\r\n", 404, "NO_SUCH_ROUTE"},
      {"GET /lanterns/wave/w/accept HTTP/1.0\r\n\r\n", 405, "METHOD_NOT_ALLOWED"},
      {accept_request("from-alice", ""), 401, "APP_CHECK_TOKEN_INVALID"},
      {accept_request("from-alice", app_only), 401, "ID_TOKEN_INVALID"},
      {with_tokens(app, "Basic", id), 401, "ID_TOKEN_INVALID"},
      {with_tokens(app, "Bearer", app), 401, "ID_TOKEN_INVALID"},
      {with_tokens(app, "bearer", "{" ID_CLAIMS ", 'exp': 1, 'sub': 'bob'}"), 401,
       "ID_TOKEN_EXPIRED"},
      {with_tokens("{" APP_CLAIMS ", 'exp': 1, 'sub': 'app'}", "Bearer", id), 401,
       "APP_CHECK_TOKEN_EXPIRED"},
      {accept_request("a/b", bob), 400, "INVALID_WAVE_ID"},
      {accept_request("a%2Fb", bob), 400, "INVALID_WAVE_ID"},
      {accept_request("from-alice%00", bob), 400, "INVALID_WAVE_ID"},
      {accept_request("%FF", bob), 400, "INVALID_WAVE_ID"},
      {accept_request(text_of("%05000d", 0), bob), 400, "INVALID_WAVE_ID"},
      {accept_request(text_of("%01000000d", 0), bob), 414, "PATH_TOO_LONG"},
      {accept_request("from-alice", text_of("%sX: %020000d\r\n", bob, 0)), 431,
       "HEADERS_TOO_LARGE"},
      {huge, 413, "BODY_TOO_LARGE"},
      {text_of("%s%03000000d", huge, 0), 413, "BODY_TOO_LARGE"},
      {text_of("%s5000\r\n%020480d\r\n0\r\n\r\n", chunked, 0), 413, "BODY_TOO_LARGE"},
  };
  Running service = START_SERVICE("bad.db", SAMPLE);
  const char *before = query_database("bad.db", EVERYTHING);
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
    assert_refused(ask(service, cases[i].request), cases[i].status, cases[i].code);
  assert_refused(ask(service, accept_request("none", bob)), 404, "WAVE_NOT_FOUND");
  assert_int_equal(stop_program(service, SIGTERM), 0);
  assert_string_equal(query_database("bad.db", EVERYTHING), before);
}

static void times_out_a_request_stalled_anywhere(void **state) {
  const char *head =
      accept_request("from-alice", text_of("%sContent-Length: 2\r\n", credentials("bob")));
  Running service = START_SERVICE("stalled.db", SAMPLE, "--timeout=100");
  const char *before = query_database("stalled.db", EVERYTHING);
  int stalled[] = {send_request(service, ""), send_request(service, "POST /lant"),
                   send_request(service, text_of("%.99s", head)), send_request(service, head)};
  for (size_t i = 0; i < G_N_ELEMENTS(stalled); i++) {
    char first = 0;
    assert_int_equal(recv(stalled[i], &first, 1, MSG_PEEK), 1);
    int same = dup(stalled[i]);
    assert_refused(read_reply(stalled[i]), 408, "REQUEST_TIMEOUT");
    send(same, "{}", 2, MSG_NOSIGNAL);
    close(same);
  }
  assert_refused(ask(service, ""), 408, "REQUEST_TIMEOUT");
  assert_int_equal(stop_program(service, SIGTERM), 0);
  assert_string_equal(query_database("stalled.db", EVERYTHING), before);
}

static void limits_each_user_to_sixty_a_minute(void **state) {
  Running service = START_SERVICE("light.db", SAMPLE);
  const char *bob = credentials("bob");
  for (int i = 0; i < 60; i++)
    assert_int_equal(ask(service, accept_request("none", bob)).status, 404);
  Reply limited = ask(service, accept_request("from-alice", bob));
  assert_refused(limited, 429, "RATE_LIMITED");
  assert_contains(limited.text, "\r\nRetry-After: ");
  assert_int_equal(ask(service, accept_request("to-alice", credentials("alice"))).status, 200);
  assert_int_equal(stop_program(service, SIGTERM), 0);
}

static void survives_a_full_disk(void **state) {
  Running service = START_SERVICE("full.db", SAMPLE);
  const char *request = accept_request("from-alice", credentials("bob"));
  const char *before = query_database("full.db", EVERYTHING);
  struct rlimit roomy;
  assert_int_equal(prlimit(service.pid, RLIMIT_FSIZE, NULL, &roomy), 0);
  assert_int_equal(prlimit(service.pid, RLIMIT_FSIZE, &(struct rlimit){0, roomy.rlim_max}, NULL),
                   0);
  assert_refused(ask(service, request), 503, "STORE_UNAVAILABLE");
  assert_string_equal(query_database("full.db", EVERYTHING), before);
  prlimit(service.pid, RLIMIT_FSIZE, &roomy, NULL);
  assert_int_equal(ask(service, request).status, 200);
  assert_int_equal(stop_program(service, SIGTERM), 0);
}

static void says_why_it_cannot_start(void **state) {
  Running first = START_SERVICE("first.db", SAMPLE);
  const char *cases[][2] = {
      {"--colour", "Unknown option --colour"},
      {"extra", "unexpected argument 'extra'"},
      {"--port=-1", "--port must be"},
      {"--port=65536", "--port must be"},
      {"--light=0", "at least 1"},
      {"--timeout=0", "at least 1"},
      {"--listen=localhost", "'localhost' is not an IPv4 address"},
      {text_of("--port=%d", first.port), "Address already in use"},
      {"--id-keys=none.json", "none.json: error: "},
      {"--app-check-keys=none.json", "none.json: error: "},
      {"--import=none.json", "none.json: error: "},
      {"--database=none/none.db", "none/none.db: error: "},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    Finished finished = RUN(SERVICE_WORDS("second.db"), cases[i][0]);
    assert_status(finished, 2);
    assert_contains(finished.err, cases[i][1]);
  }
  assert_int_equal(stop_program(first, SIGTERM), 0);

  const char *words[] = {built("lanterns-api"), "--database=d", "--project=p", "--id-keys=k", NULL};
  for (int count = 4; count > 0; count--) {
    words[count] = NULL;
    assert_contains(run_program(words).err, "are needed");
  }
}

static void the_demo_prints_a_curl_line_that_works(void **state) {
  Running demo = start_program(
      (const char *const[]){"reference/api/demo.sh", built("lanterns-api"), "--port=0", NULL});
  char line[4096] = "";
  while (!g_str_has_prefix(line, "curl ")) assert_non_null(fgets(line, sizeof line, demo.output));
  Finished curl = RUN("env", "no_proxy=127.0.0.1", "sh", "-c", line);
  assert_string_equal(json_text_at(curl.json, "connection.user2Name"), "Bob");
  assert_int_equal(stop_program(demo, SIGTERM), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(answers_as_the_accept_does),
      cmocka_unit_test(refuses_bad_requests_and_changes_nothing),
      cmocka_unit_test(times_out_a_request_stalled_anywhere),
      cmocka_unit_test(limits_each_user_to_sixty_a_minute),
      cmocka_unit_test(survives_a_full_disk),
      cmocka_unit_test(says_why_it_cannot_start),
      cmocka_unit_test(the_demo_prints_a_curl_line_that_works),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

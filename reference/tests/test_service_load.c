/* lanterns-api under simultaneous requests, and killed in the middle of them. */
#include "support_service.h"

#include <poll.h>
#include <signal.h>
#include <sys/resource.h>

enum { TAPS = 64, KILL_ROUNDS = 50, WAVES_A_ROUND = 12, MAX_KILL_DELAY_MICROSECONDS = 3000 };

/* For each wave that is not untouched: its id and connection if it is whole, else BROKEN. */
static const char ACCEPTED_WAVES[] =
    "WITH made AS MATERIALIZED ("
    " SELECT coalesce(fields ->> 'waveId', fields ->> 'entityId', substr(path, 7)) AS wave,"
    "  CASE WHEN path LIKE 'connections/%' THEN substr(path, 13) END AS connection,"
    "  fields ->> '$.metadata.connectionId' AS recorded, fields ->> 'connectionId' AS named"
    " FROM documents WHERE fields ->> 'status' IS NOT 'pending')"
    " SELECT iif(count(*) = 3 AND max(connection) = max(named) AND max(recorded) = max(named),"
    "  wave || '=' || max(named), 'BROKEN:' || wave) FROM made GROUP BY wave";

/* The option that imports waves w0, w1 and so on, all pending. */
static const char *import_waves(int count) {
  g_autoptr(json_t) waves = json_object();
  for (int i = 0; i < count; i++)
    json_object_set_new(waves, text_of("waves/w%d", i),
                        json_pack("{ss ss ss s{ss}}", "senderUserId", "alice", "recipientUserId",
                                  "bob", "status", "pending", "expiresAt", "$timestamp",
                                  "2100-01-01T00:00:00Z"));
  return text_of("--import=%s", scratch_file("waves.json", json_text_at(waves, "")));
}

/* Two processes share the file, so that the transaction and not the event loop keeps order. */
static void simultaneous_accepts_make_one_connection_and_one_event(void **state) {
  Running services[] = {START_SERVICE("taps.db", import_waves(1)),
                        START_SERVICE("taps.db", "--light=60")};
  const char *request = accept_request("w0", credentials("bob"));
  int sockets[TAPS];
  for (int i = 0; i < 2; i++) kill(services[i].pid, SIGSTOP);
  for (int i = 0; i < TAPS; i++) sockets[i] = send_request(services[i % 2], request);
  for (int i = 0; i < 2; i++) kill(services[i].pid, SIGCONT);
  Reply first = read_reply(sockets[0]);
  assert_int_equal(first.status, 200);
  for (int i = 1; i < TAPS; i++) assert_string_equal(read_reply(sockets[i]).body, first.body);
  for (int i = 0; i < 2; i++) assert_int_equal(stop_program(services[i], SIGTERM), 0);
  assert_string_equal(query_database("taps.db", ACCEPTED_WAVES),
                      text_of("w0=%s", reply_at(first, "connection.id")));
}

static void kills_lose_no_acknowledged_accept_and_leave_none_half_done(void **state) {
  const char *bob = credentials("bob");
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  g_autoptr(GPtrArray) acknowledged = g_ptr_array_new();
  stop_program(START_SERVICE("kills.db", import_waves(KILL_ROUNDS * WAVES_A_ROUND)), SIGTERM);
  for (int round = 0; round < KILL_ROUNDS; round++) {
    Running service = START_SERVICE("kills.db", "--light=60");
    int sockets[WAVES_A_ROUND];
    for (int i = 0; i < WAVES_A_ROUND; i++)
      sockets[i] =
          send_request(service, accept_request(text_of("w%d", round * WAVES_A_ROUND + i), bob));
    for (int i = 0; i < WAVES_A_ROUND; i++) {
      /* The first answer shows that the service is at work on the rest. */
      if (i == 1) {
        g_usleep(g_rand_int_range(random, 0, MAX_KILL_DELAY_MICROSECONDS));
        assert_int_equal(stop_program(service, SIGKILL), 128 + SIGKILL);
      }
      Reply reply = read_reply(sockets[i]);
      if (reply.status == 0) continue;
      assert_int_equal(reply.status, 200);
      g_ptr_array_add(acknowledged, (void *)text_of("%s=%s", reply_at(reply, "wave.id"),
                                                    reply_at(reply, "connection.id")));
    }
  }
  print_message("%u of %d accepts were acknowledged\n", acknowledged->len,
                KILL_ROUNDS * WAVES_A_ROUND);
  assert_in_range(acknowledged->len, KILL_ROUNDS, KILL_ROUNDS * WAVES_A_ROUND - 1);
  const char *stored = query_database("kills.db", ACCEPTED_WAVES);
  assert_null(strstr(stored, "BROKEN"));
  for (guint i = 0; i < acknowledged->len; i++)
    assert_contains(stored, (const char *)acknowledged->pdata[i]);
  assert_string_equal(query_database("kills.db", "PRAGMA integrity_check"), "ok");
}

static void a_restart_with_the_same_import_keeps_what_is_stored(void **state) {
  const char *request = accept_request("w0", credentials("bob"));
  Running service = START_SERVICE("again.db", import_waves(1));
  Reply first = read_reply(send_request(service, request));
  assert_int_equal(first.status, 200);
  stop_program(service, SIGTERM);
  for (int restart = 0; restart < 2; restart++) {
    service = START_SERVICE("again.db", import_waves(2));
    assert_string_equal(read_reply(send_request(service, request)).body, first.body);
    Reply added = read_reply(send_request(service, accept_request("w1", credentials("bob"))));
    assert_int_equal(added.status, 200);
    stop_program(service, SIGTERM);
  }
}

/* Returns how many of the stalled connections were still being waited for at the answer. */
static int answer_among_stalled(const char *most_files) {
  enum { STALLED = 1000 };
  struct rlimit files;
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  Running service = start_program((const char *const[]){
      "/bin/sh", "-c", text_of("ulimit %s && exec \"$@\"", most_files), "sh",
      SERVICE_WORDS("stalled.db"), import_waves(1), "--timeout=600000", NULL});
  struct pollfd stalled[STALLED];
  for (int i = 0; i < STALLED; i++)
    stalled[i] = (struct pollfd){send_request(service, i % 2 ? "POST /lan" : ""), POLLIN};
  Reply reply = read_reply(send_request(service, accept_request("w0", credentials("bob"))));
  const int waiting = STALLED - poll(stalled, STALLED, 0);
  for (int i = 0; i < STALLED; i++) close(stalled[i].fd);
  assert_int_equal(reply.status, 200);
  assert_int_equal(stop_program(service, SIGTERM), 0);
  return waiting;
}

static void a_good_request_is_answered_while_a_thousand_stall(void **state) {
  assert_int_equal(answer_among_stalled("-S -n 512"), 1000);
  assert_in_range(answer_among_stalled("-n 512"), 0, 512);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(simultaneous_accepts_make_one_connection_and_one_event),
      cmocka_unit_test(a_restart_with_the_same_import_keeps_what_is_stored),
      cmocka_unit_test(a_good_request_is_answered_while_a_thousand_stall),
      cmocka_unit_test(kills_lose_no_acknowledged_accept_and_leave_none_half_done),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

/* What a search finds and proves of programs. */
#include "sim/actors/process/tests/support_programs.h"

#define COUNTS(total)                                                                              \
  "invariants = { counts = function(db) return db:query('SELECT n FROM t')[1].n == " total " end " \
  "}"

static const char *violation_of(Finished finished) {
  return json_text_at(finished.json, "scenarios.0.violations.0.name");
}

static void a_race_is_found_and_replayed_and_its_fix_is_proved(void **state) {
  Finished lost = RACE(LOSE_UPDATE);
  assert_string_equal(violation_of(lost), "not serial");
  assert_string_equal(json_text_at(lost.json, "scenarios.0.violations.0.steps.0.call"),
                      "SELECT n FROM t");
  assert_status(RUN("sh", "-c", json_text_at(lost.json, "scenarios.0.violations.0.command")), 1);
  assert_status(RACE(LOSE_UPDATE, "--sample", "30"), 1);
  assert_status(RACE(LOSE_UPDATE, "--no-reduce"), 1);
  assert_status(RACE(ADD_ONE, "--times", "3"), 0);
}

static void serial_compares_up_to_generated_ids_and_times(void **state) {
  static const char *const SERIAL[] = {
      "client \"INSERT INTO log (note) VALUES ('a') RETURNING 'row ' || id\" "
      "\"INSERT INTO log (note) VALUES (\\$1) RETURNING token\"",
      "client \"INSERT INTO log (note) VALUES (now())\" \"INSERT INTO log (note) VALUES (now())\"",
      "id=$(od -An -N16 -tx8 /dev/urandom | tr -d ' '); "
      "client 'SELECT n FROM t' \"INSERT INTO log (note) VALUES ('$id') RETURNING note\""};
  for (size_t i = 0; i < G_N_ELEMENTS(SERIAL); i++) assert_status(RACE(SERIAL[i]), 0);
}

static void serial_takes_no_number_for_an_id(void **state) {
  static const char *const NOT_SERIAL[] = {
      "client 'SELECT count(*) + 1 FROM log' 'INSERT INTO log (note) VALUES ($1)' 'SELECT 0'",
      "client 'INSERT INTO log DEFAULT VALUES' 'SELECT count(*) FROM log'",
      "client 'INSERT INTO log DEFAULT VALUES' 'SELECT max(id) FROM log'",
      "client 'INSERT INTO log (note) SELECT 1 WHERE NOT EXISTS (SELECT FROM log)'"};
  for (size_t i = 0; i < G_N_ELEMENTS(NOT_SERIAL); i++)
    assert_string_equal(violation_of(RACE(NOT_SERIAL[i])), "not serial");
}

static void serial_finds_ids_and_times_in_other_forms(void **state) {
  static const char *const FORMS[] = {
      "'INV' || \\$1", "'A-' || \\$1 || '-2026'", "extract(epoch FROM now()) * 1000",
      "'datetime.datetime(2026, 1, 1, 0, 0, 0, ' || extract(microseconds FROM now()) || ')'"};
  for (size_t i = 0; i < G_N_ELEMENTS(FORMS); i++) {
    const char *script = text_of("client 'INSERT INTO log DEFAULT VALUES RETURNING id' "
                                 "\"INSERT INTO log (note) VALUES (%s)\"",
                                 FORMS[i]);
    assert_status(RACE(script), 0);
  }
}

static void a_token_in_base64_may_be_drawn_again(void **state) {
  assert_status(RACE("until [ \"$(client 'SELECT n FROM t' \"WITH won AS (UPDATE t SET n = n + 1 "
                     "WHERE n = \\$1::int RETURNING n) INSERT INTO tag SELECT "
                     "'$(head -c 47 /dev/urandom | base64)' FROM won RETURNING 'won'\")\" = won ]; "
                     "do :; done"),
                0);
}

static void a_program_that_polls_for_ever_is_told_so(void **state) {
  const char *form = "for try in $(seq %d); do client 'SELECT n FROM t'; sleep 1; done";
  Finished endless = RACE(text_of(form, 99), "--times", "1", "--max-calls", "500");
  assert_status(endless, 3);
  assert_contains(endless.out, "polls: it has paused 10 times");
  assert_status(RACE(text_of(form, 4), "--times", "1", "--max-calls", "500"), 0);
}

static void serial_takes_no_lost_update_for_an_id(void **state) {
  static const char *const NOT_SERIAL[] = {
      "client \"SELECT note || '_' || gen_random_uuid() FROM tag\" 'UPDATE tag SET note = $1'",
      "client 'INSERT INTO log DEFAULT VALUES RETURNING length(id::text)' "
      "'SELECT n + $1::int + 20 FROM t' 'UPDATE t SET n = $1::int' 'SELECT 0'"};
  for (size_t i = 0; i < G_N_ELEMENTS(NOT_SERIAL); i++)
    assert_string_equal(violation_of(RACE(text_of("%s >/dev/null", NOT_SERIAL[i]))), "not serial");
}

static void a_result_may_take_several_lines(void **state) {
  const char *claim = "n=$(client 'SELECT n FROM t' 'UPDATE t SET n = 1'); ";
  assert_status(RACE(text_of("%s printf 'Result {\\n  saw: %%s\\n}\\n' $n", claim)), 1);
  Finished nested =
      RACE("client 'SELECT 1'; printf '{\\n\"a\": [\\n\"\\\\\"{\"\\n]\\n}\\n'", "--outcomes");
  assert_string_equal(json_text_at(nested.json, "scenarios.0.outcomes.0.results.copy.0.a.0"),
                      "\"{");
  assert_contains(nested.out, "before its last one");
  Finished unopened = RACE("client 'SELECT 1'; echo 'done :]'", "--outcomes");
  assert_string_equal(json_text_at(unopened.json, "scenarios.0.outcomes.0.results.copy.0"),
                      "done :]");
}

static void programs_mix_with_lua_and_always(void **state) {
  const char *actors = "actors = { program = sh [[" LOSE_UPDATE "]],"
                       "  lua = function(db) db:exec 'UPDATE t SET n = n + 5' end },";
  Finished lost =
      RIFFLE("run", "--json",
             scenario_with(text_of(
                 "%s always = { grows = function(db, previous) local sql = 'SELECT n FROM t'"
                 "  return not previous or db:query(sql)[1].n >= previous:query(sql)[1].n end }",
                 actors)));
  assert_string_equal(violation_of(lost), "grows");
}

static void the_connections_of_one_program_race_each_other(void **state) {
  const char *form =
      "actors = { pool = sh [[%s >/dev/null & %s >/dev/null & echo done]] }," COUNTS("2");
  assert_status(RIFFLE("run", scenario_with(text_of(form, LOSE_UPDATE, LOSE_UPDATE))), 1);
  assert_status(RIFFLE("run", scenario_with(text_of(form, ADD_ONE, ADD_ONE))), 0);
}

static void a_retry_after_a_lost_reply_counts_twice(void **state) {
  const char *form = "actors = { a = sh [[until " ADD_ONE "; do sleep 600; done]] },"
                     "faults = { %s = 1 }," COUNTS("1");
  assert_status(RIFFLE("run", scenario_with(text_of(form, "aborts"))), 0);
  assert_status(RIFFLE("run", scenario_with(text_of(form, "lost_replies"))), 1);
}

static void an_exit_rolls_back_and_frees_the_locks(void **state) {
  const char *keys =
      "actors = { quits = sh [[client BEGIN 'UPDATE t SET n = 7' 'SELECT 1 / 0' || :]],"
      "  adds = sh [[" ADD_ONE "]] }," COUNTS("1");
  assert_status(RIFFLE("run", scenario_with(keys)), 0);
}

static void a_failing_exit_shows_its_error_output(void **state) {
  Finished failed = RACE(ADD_ONE "; echo out of luck >&2; exit 3");
  assert_string_equal(violation_of(failed), "uncaught error");
  assert_contains(json_text_at(failed.json, "scenarios.0.violations.0.message"),
                  "status 3; its error output ends:\nout of luck");
}

static void each_request_has_a_server(void **state) {
  Finished served =
      RIFFLE("run", "--json", "--outcomes",
             scenario_with(
                 "actors = (function(shop) return {"
                 "  ada = shop:request { method = 'POST', path = '/', json = { guest = 'ada' } },"
                 "  bo = shop:request { body = 'bo' } } end)"
                 "(riffle.server { 'client', '--serve', 'INSERT INTO log (note) VALUES ($1)' })"));
  assert_status(served, 0);
  assert_string_equal(json_text_at(served.json, "scenarios.0.outcomes.0.results"),
                      "{\"ada\":{\"json\":{\"guest\":\"ada\"},\"status\":201},"
                      "\"bo\":{\"body\":\"bo\",\"status\":201}}");
}

static void a_program_reads_the_clock_of_the_scenario(void **state) {
  Finished dated =
      RIFFLE("run", "--json", "--outcomes",
             scenario_with("actors = { a = sh [[client 'SELECT 1'; sleep 9000; date +%FT%R]],"
                           "  clock = function(db) db:advance(60) end }"));
  assert_string_equal(json_text_at(dated.json, "scenarios.0.outcomes"),
                      "[{\"observe\":null,\"results\":{\"a\":\"2026-01-01T00:00\"}},{\"observe\":"
                      "null,\"results\":{\"a\":\"2026-01-01T00:01\"}}]");
}

static void copies_draw_different_random_numbers(void **state) {
  Finished drawn = RIFFLE(
      "run",
      scenario_with(
          "actors = { a = riffle.times(3, sh [[client 'SELECT 1'; od -N8 -An /dev/urandom]]) },"
          "invariants = { differ = function(_, r)"
          "  return r.a[1] ~= r.a[2] and r.a[2] ~= r.a[3] end }"));
  assert_status(drawn, 0);
  assert_contains(drawn.out, "one fixed sequence");
}

static void the_order_of_a_catalog_is_no_choice(void **state) {
  Finished listed = RACE("client 'SELECT typname FROM pg_type'", "--outcomes");
  assert_int_equal(json_array_size(json_at(listed.json, "scenarios.0.outcomes")), 1);
}

static void programs_run_on_a_server(void **state) {
  const char *url = g_getenv("RIFFLE_TEST_POSTGRES");
  if (!url) skip();
  assert_string_equal(violation_of(RACE(LOSE_UPDATE, "--on", url)), "not serial");
  assert_status(RACE(ADD_ONE, "--on", url), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_race_is_found_and_replayed_and_its_fix_is_proved),
      cmocka_unit_test(serial_compares_up_to_generated_ids_and_times),
      cmocka_unit_test(serial_takes_no_number_for_an_id),
      cmocka_unit_test(serial_finds_ids_and_times_in_other_forms),
      cmocka_unit_test(serial_takes_no_lost_update_for_an_id),
      cmocka_unit_test(a_result_may_take_several_lines),
      cmocka_unit_test(a_token_in_base64_may_be_drawn_again),
      cmocka_unit_test(a_program_that_polls_for_ever_is_told_so),
      cmocka_unit_test(programs_mix_with_lua_and_always),
      cmocka_unit_test(the_connections_of_one_program_race_each_other),
      cmocka_unit_test(a_retry_after_a_lost_reply_counts_twice),
      cmocka_unit_test(an_exit_rolls_back_and_frees_the_locks),
      cmocka_unit_test(a_failing_exit_shows_its_error_output),
      cmocka_unit_test(each_request_has_a_server),
      cmocka_unit_test(a_program_reads_the_clock_of_the_scenario),
      cmocka_unit_test(copies_draw_different_random_numbers),
      cmocka_unit_test(the_order_of_a_catalog_is_no_choice),
      cmocka_unit_test(programs_run_on_a_server)};
  return cmocka_run_group_tests(tests, find_programs, NULL);
}

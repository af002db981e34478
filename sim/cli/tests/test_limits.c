/* Whatever users' code does, a run ends with a message, and not with a pass. */
#include "sim/tests/support_scenario.h"

#include <unistd.h>

#define ACTOR(body) "firestore{actors = {a = function(db)\n" body "\nend}}"
#define HUGE_SEARCH                                                                                \
  "local actors = {} for i = 1, 9 do actors['a' .. i] = function(db) "                             \
  "for _ = 1, 4 do db:emit('x', i) end end end firestore{actors = actors, faults = {aborts = 1}} "

static int put_module_beside(void **state) {
  g_autofree char *module = realpath(built("sim/cli/tests/unruly.so"), NULL);
  return module ? symlink(module, scratch_path("unruly.so")) : -1;
}

static void ends_these_with_a_place_and_a_cause(void **state) {
  static const struct {
    const char *source;
    int status;
    const char *words;
  } CASES[] = {
      {ACTOR("while true do db:get('c/1') end"), 3,
       "s.lua:2: inconclusive: actor 'a' has made 5000"},
      {ACTOR("while true do pcall(function() while true do end end) end"), 3,
       "s.lua:2: inconclusive: actor 'a' runs on without calling the store"},
      {"\nwhile true do end", 3, "s.lua:2: inconclusive: the file runs on"},
      {ACTOR("db:now() require('unruly').spin(db)"), 3, "s.lua:2: inconclusive: actor 'a' runs on"},
      {ACTOR("require('unruly').crash(db)"), 2, "unruly.c:13: error: actor 'a' crashed"},
      {ACTOR("require('unruly').leave(db)"), 2, "actor 'a' ended the process"},
      {ACTOR("return require('unruly').count(db)"), 2, "one run returns 1 and another returns 2"}};
  for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
    Finished finished = EXPLORE(CASES[i].source, "--stall-timeout", "0.3");
    assert_contains(finished.err, CASES[i].words);
    assert_status(finished, CASES[i].status);
    assert_string_equal(REPORTED(finished, "exhaustive"), "false");
  }
}

static void a_c_function_raises_its_error(void **state) {
  Finished finished = EXPLORE(ACTOR("local decline = require('unruly').decline return "
                                    "{select(2, pcall(decline, db)).code, "
                                    "tostring(select(2, pcall(decline, db, 'why')))}"));
  assert_string_equal(results_of(finished), "{\"a\":[\"UNKNOWN\",\"NO: why\"]}");
}

static void a_static_that_spans_a_call_is_refused(void **state) {
  const char *source =
      "local echo = require('unruly').echo local function actor(n) return function(db) "
      "db:get('c/1') db:get('c/1') return echo(db, n, %s) end end firestore{actors = {a = "
      "actor(0.5), b = actor(1.5)}}";
  assert_string_equal(results_of(EXPLORE(text_of(source, "false"))), "{\"a\":0.5,\"b\":1.5}");
  Finished shared = EXPLORE(text_of(source, "true"));
  assert_status(shared, 2);
  assert_contains(shared.err, "is not deterministic");
}

static void a_scenario_may_share_its_name_with_a_c_module(void **state) {
  assert_status(
      RIFFLE("run", scratch_file("unruly.lua", "assert(require('unruly').echo) "
                                               "require('riffle').scenario{name = 's', store = "
                                               "'firestore', actors = {a = function() end}}")),
      0);
}

static void a_limit_is_inconclusive_and_gives_advice(void **state) {
  static const char *const LIMITS[][2] = {
      {"--max-states", "100"}, {"--timeout", "0.2"}, {"--max-memory", "60"}};
  for (size_t i = 0; i < G_N_ELEMENTS(LIMITS); i++) {
    Finished finished = RIFFLE("run", scenario_file(HUGE_SEARCH), LIMITS[i][0], LIMITS[i][1]);
    assert_status(finished, 3);
    assert_contains(text_of("%s%s", finished.out, finished.err), LIMITS[i][0]);
    if (i == 0) assert_contains(finished.out, "riffle.times");
  }
  assert_status(EXPLORE(HUGE_SEARCH, "--no-reduce", "--max-states", "100"), 3);
  Finished hoarder = EXPLORE(ACTOR("local t = {} while true do t[#t + 1] = ('x'):rep(1e6) end"),
                             "--max-memory", "200");
  assert_status(hoarder, 3);
  assert_contains(hoarder.out, "--max-memory");
}

static void a_violation_outranks_a_limit(void **state) {
  const char *source = "firestore{actors = {a = function(db) db:choose(500) db:emit('x') end}, "
                       "invariants = {no = function() return false end}, %s}";
  assert_status(EXPLORE(text_of(source, ""), "--max-states", "20"), 1);
  assert_status(EXPLORE(text_of(source, "expect = {violation = 'no'}"), "--max-states", "20"), 3);
}

static void an_interrupt_reports_what_was_explored(void **state) {
  /* The setup sends the signal, to the grandparent of the process that runs it. */
  const char *source =
      "local actors = {} for i = 1, 9 do actors['a' .. i] = function(db) "
      "for _ = 1, 4 do db:emit('x', i) end end end firestore{actors = actors, setup = function() "
      "local function parent(pid) local stat <close> = io.open('/proc/' .. pid .. '/stat') "
      "return stat:read('a'):match('%) . (%d+)') end "
      "os.execute('kill -INT ' .. parent(parent 'self')) end} "
      "firestore{name = 'later', actors = actors}";
  Finished finished = EXPLORE(source, "--jobs", "1", "--allow-inconclusive");
  assert_status(finished, 3);
  assert_contains(REPORTED(finished, "problem.message"), "interrupted");
  assert_string_equal(json_text_at(finished.json, "scenarios.1.verdict"), "inconclusive");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(ends_these_with_a_place_and_a_cause),
      cmocka_unit_test(a_c_function_raises_its_error),
      cmocka_unit_test(a_static_that_spans_a_call_is_refused),
      cmocka_unit_test(a_scenario_may_share_its_name_with_a_c_module),
      cmocka_unit_test(a_limit_is_inconclusive_and_gives_advice),
      cmocka_unit_test(a_violation_outranks_a_limit),
      cmocka_unit_test(an_interrupt_reports_what_was_explored),
  };
  return cmocka_run_group_tests(tests, put_module_beside, NULL);
}

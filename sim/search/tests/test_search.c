/* What the search finds, and what it calls a pass. */
#include "sim/tests/support_scenario.h"

/* Reads a counter and writes it back, one higher. */
#define COUNTER                                                                                    \
  "local function setup(db) db:set('c/n', {n = 0}) end "                                           \
  "local function count(db) return db:get('c/n').n end "                                           \
  "local function bump(db) local n = count(db) db:set('c/n', {n = n + 1}) return n end "
#define RACE(keys) COUNTER "firestore{setup = setup, actors = {a = bump, b = bump}, " keys "}"
#define TWO "invariants = {two = function(db) return count(db) == 2, 'n is ' .. count(db) end}"
#define RISES "always = {rises = function(db, previous) return count(db) >= count(previous) end}"
#define SCHEDULE(finished) REPORTED(finished, "violations.0.schedule")

static const char *const MODES[] = {"--verbose", "--no-reduce"};

static void finds_the_shortest_schedule_and_replays_it(void **state) {
  Finished found = EXPLORE(RACE(TWO));
  assert_status(found, 1);
  assert_string_equal(REPORTED(found, "schedules"), "6");
  assert_string_equal(REPORTED(found, "violations.0.message"), "n is 1");
  assert_string_equal(REPORTED(found, "violations.0.shortest"), "true");
  assert_contains(SCHEDULE(found), ",a,b:2,a");
  assert_string_equal(REPORTED(found, "violations.0.steps.1.result"), "{\"n\":0}");
  assert_contains(REPORTED(found, "violations.0.steps.1.source"), "s.lua:1");
  Finished again = EXPLORE(RACE(TWO), "--replay", SCHEDULE(found));
  assert_status(again, 1);
  assert_string_equal(REPORTED(again, "violations.0.steps"), REPORTED(found, "violations.0.steps"));
  assert_string_equal(EXPLORE(RACE(TWO)).out, found.out);
}

static void a_replay_never_passes(void **state) {
  static const struct {
    const char *schedule;
    int status;
    const char *words;
  } CASES[] = {{"v1-0,a:2,b:2", 3, "proves nothing"},
               {"v1-0,a,...", 3, "proves nothing"},
               {"v1-0,a:3,b", 2, "at step 3, a has finished"},
               {"v1-0,a:2", 2, "still running"},
               {"v1-0,c", 2, "no actor 'c'"},
               {"v1-0,+1", 2, "has not begun"},
               {"v1-0,a@2", 2, "does not have that choice"},
               {"v1-0,a@crash", 2, "cannot have that fault"},
               {"v1-0,a:x", 2, "malformed at 'a:x'"},
               {"v1-0,,a", 2, "malformed"},
               {"v1-0,a:999999,a:9", 2, "over the limit"},
               {"a,b", 2, "is not a schedule"}};
  for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
    Finished replayed = EXPLORE(RACE(TWO), "--replay", CASES[i].schedule);
    assert_status(replayed, CASES[i].status);
    assert_contains(REPORTED(replayed, "problem.message"), CASES[i].words);
  }
}

static void expect_passes_on_exactly_its_violations(void **state) {
  static const struct {
    const char *source;
    int status;
    const char *words;
  } CASES[] = {
      {RACE(TWO ", expect = {violation = 'two', message = 'is 1'}"), 0, "\"expected\": true"},
      {RACE(TWO ", expect = {violation = 'two', message = 'is 7'}"), 1, "expected message 'is 7'"},
      {RACE(TWO ", expect = {violation = {'two', 'stuck'}}"), 1, "'stuck' never happens"},
      {RACE(TWO ", expect = {violation = 'two'}, reachable = {r = function() return false end}"), 1,
       "unreached: r"},
      {RACE("expect = {violation = 'unreached: r'}, reachable = {r = function() return false end}"),
       0, "true at the end of no schedule"},
      {RACE("reachable = {r = function(_, r) return r.a == r.b end}"), 0, "\"pass\""},
      {"firestore{actors = {a = function(db) error('boom' .. db:choose(2)) end}, "
       "expect = {violation = 'uncaught error', message = 'boom'}}",
       0, "a: boom1"},
      {"firestore{actors = {a = function(db) error('boom' .. db:choose(2)) end}, "
       "expect = {violation = 'uncaught error', message = 'boom1'}}",
       1, "a: boom2"},
      {RACE("serial = true, observe = count"), 1, "not serial"},
      /* Back at its first checkpoint, an actor has still begun. */
      {COUNTER "firestore{setup = setup, serial = true, observe = count, actors = {b = count, "
               "a = function(db) repeat db:checkpoint() until bump(db) == 1 end}}",
       1, "not serial"},
      {COUNTER "firestore{setup = setup, serial = true, observe = count, actors = {"
               "a = riffle.times(2, function(db) return db:transaction(bump) end)}}",
       0, "every outcome is serial"}};
  for (size_t i = 0; i < G_N_ELEMENTS(CASES) * 2; i++) {
    Finished finished = EXPLORE(CASES[i / 2].source, MODES[i % 2]);
    assert_status(finished, CASES[i / 2].status);
    assert_contains(finished.out, CASES[i / 2].words);
  }
}

static void always_sees_states_that_the_end_hides(void **state) {
  const char *source =
      COUNTER "firestore{setup = setup, actors = {a = function(db) "
              "db:set('c/n', {n = 5}) db:set('c/n', {n = 0}) db:emit('done') end}, " RISES "}";
  Finished found = EXPLORE(source);
  assert_status(found, 1);
  assert_contains(SCHEDULE(found), ",a:2,...");
  assert_status(EXPLORE(source, "--replay", SCHEDULE(found)), 1);
  Finished at_once = EXPLORE(RACE("always = {no = function() return false end}"));
  assert_string_equal(REPORTED(at_once, "violations.0.steps"), "[]");
  assert_status(EXPLORE(RACE(""), "--replay", SCHEDULE(at_once)), 3);
}

static void the_clock_is_a_race_once_someone_moves_it(void **state) {
  Finished finished = EXPLORE("firestore{actors = {a = function(db) local t = db:now() "
                              "return db:now() - t end, b = function(db) db:advance(1.5) end}}");
  assert_string_equal(results_of(finished), "{\"a\":0} {\"a\":1.5}");
}

static void faults_are_explored_within_their_budgets(void **state) {
  static const char *const CASES[][2] = {
      {"aborts = 1", "@abort"}, {"lost_replies = 1", "@lost"}, {"crashes = 1", "@crash"}};
  for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
    const char *source = text_of(
        COUNTER
        "firestore{setup = setup, faults = {%s}, actors = {a = riffle.times(1, function(db) "
        "db:transaction(function(tx) db:emit('try') bump(tx) end) return 1 end)}, invariants = {"
        "once = function(db, r) return #db:emitted('try') == 1 and #r.a == 1 end}}",
        CASES[i][0]);
    Finished found = EXPLORE(source);
    assert_status(found, 1);
    assert_contains(SCHEDULE(found), CASES[i][1]);
    assert_contains(RIFFLE("run", scenario_file(source), "--replay", SCHEDULE(found)).out,
                    "(injected ");
  }
}

static void triggers_run_as_actors_and_may_come_twice(void **state) {
  const char *source =
      "firestore{faults = {redeliveries = %d}, setup = function(db) db:set('w/0', {}) end, "
      "actors = {a = function(db) db:set('w/1', {}) end}, triggers = {['w/{id}'] = function(db, e) "
      "db:emit('push', e.params.id) end}, invariants = {once = function(db) "
      "return table.concat(db:emitted('push')) == '1' end}}";
  assert_status(EXPLORE(text_of(source, 0)), 0);
  Finished twice = EXPLORE(text_of(source, 1));
  assert_contains(SCHEDULE(twice), ",a,+1@again,+1,+2");
  assert_status(EXPLORE(text_of(source, 1), "--replay", SCHEDULE(twice)), 1);
  Finished endless = EXPLORE("firestore{actors = {a = function(db) db:set('w/1', {n = 0}) end}, "
                             "triggers = {['w/{id}'] = function(db, e) "
                             "db:set('w/1', {n = e.after.n + 1}) end}}");
  assert_status(endless, 3);
  assert_contains(endless.err, "trigger 'w/{id}' keeps firing");
}

#define POLL "a = function(db) repeat db:checkpoint() until db:get('f/1') end"

static void a_loop_that_nothing_ends_is_stuck(void **state) {
  assert_status(EXPLORE("firestore{actors = {" POLL ", b = function(db) db:set('f/1', {}) end}}"),
                0);
  const char *source = "firestore{faults = {crashes = 1}, actors = {" POLL ", b = function(db) "
                       "if db:choose(2) == 1 then db:set('f/1', {}) end end}}";
  Finished stuck = EXPLORE(source);
  assert_string_equal(REPORTED(stuck, "violations.0.name"), "stuck");
  Finished again = RIFFLE("run", scenario_file(source), "--replay", SCHEDULE(stuck));
  assert_status(again, 1);
  assert_contains(again.out, "goes round for ever");
  /* A loop of steps that nobody else can see must not starve the actor that ends it. */
  assert_status(EXPLORE("firestore{actors = {a = function(db) local t = riffle.timestamp "
                        "'2026-01-01T00:00:05Z' repeat db:checkpoint() until db:now() > t end, "
                        "b = function(db) db:advance(9) end}}"),
                0);
}

static void a_wait_that_nothing_ends_is_stuck(void **state) {
  const char *source = COUNTER "firestore{setup = setup, actors = {a = function(db) "
                               "db:transaction(function(tx) count(tx) bump(db) end) end}}";
  for (size_t i = 0; i < G_N_ELEMENTS(MODES); i++) {
    Finished stuck = RIFFLE("run", scenario_file(source), MODES[i]);
    assert_status(stuck, 1);
    assert_contains(stuck.out, "violated: stuck");
    assert_contains(stuck.out, "waits for a");
  }
}

static void a_stuck_actor_does_not_hide_an_unrelated_error(void **state) {
  Finished finished = EXPLORE("firestore{expect = {violation = 'stuck'}, actors = {" POLL
                              ", b = function(db) db:get('g/1') error 'unrelated' end}}");
  assert_status(finished, 1);
  assert_contains(finished.out, "b: unrelated");
}

static void a_checkpoint_is_named_or_refused(void **state) {
  const char *source =
      COUNTER "firestore{setup = setup, actors = {a = riffle.times(2, function(db)\n"
              "local n = bump(db)\n db:checkpoint(%s) db:emit('x')\n db:checkpoint(%s) "
              "db:emit('y') return %s end)}}";
  Finished sound = EXPLORE(text_of(source, "", "", "1"));
  assert_status(sound, 0);
  assert_contains(REPORTED(sound, "assumptions"), "checkpoint");
  for (int later = 0; later < 2; later++) {
    Finished wrong = EXPLORE(text_of(source, later ? "n" : "", "", "n"));
    assert_status(wrong, 2);
    assert_contains(wrong.err, text_of("s.lua:%d: error: this checkpoint leaves out", 3 + later));
  }
}

static void a_promise_that_one_long_way_breaks_is_refused(void **state) {
  Finished wrong =
      EXPLORE("firestore{actors = {a = function(db) local n = db:choose(2) db:checkpoint() "
              "for _ = 1, 12 do if db:choose(3) ~= 2 then return 0 end end return n end}}");
  assert_status(wrong, 2);
  assert_contains(wrong.err, "this checkpoint leaves out");
}

static void a_pass_without_checks_says_so(void **state) {
  assert_contains(RIFFLE("run", scenario_file(RACE(""))).out, "no invariants");
}

static json_int_t states_of(Finished finished) {
  assert_status(finished, 0);
  return json_integer_value(json_at(finished.json, "scenarios.0.states"));
}

static void actors_on_different_documents_do_not_multiply(void **state) {
  const char *source = "local actors = {} for i = 1, %d do actors['a' .. i] = function(db) "
                       "db:transaction(function(tx) tx:get('c/' .. i) tx:set('c/' .. i, {}) end) "
                       "db:add('log', {}) end end firestore{actors = actors}";
  json_int_t alone = states_of(EXPLORE(text_of(source, 1)));
  assert_in_range(states_of(EXPLORE(text_of(source, 16))), 16, 16 * alone);
  assert_true(states_of(EXPLORE(text_of(source, 4), "--without", "independence")) > 100);
}

static void counts_schedules_past_any_machine_word(void **state) {
  const char *source = "firestore{actors = {a = riffle.times(%d, function(db) db:emit('x') end)}}";
  Finished finished = EXPLORE(text_of(source, 40));
  assert_string_equal(REPORTED(finished, "schedules"),
                      "815915283247897734345611269596115894272000000000");
  assert_int_equal(states_of(finished), 41);
  assert_int_equal(states_of(EXPLORE(text_of(source, 5), "--without", "symmetry")), 32);
}

static void a_sample_finds_and_shortens_but_never_proves(void **state) {
  const char *source =
      COUNTER "local actors = {} for i = 1, 30 do actors['a' .. i] = %s end "
              "firestore{setup = setup, actors = actors, faults = {aborts = %d}, " RISES "}";
  Finished found = RIFFLE("run", "--json", "--sample", "200", "--seed", "7",
                          scenario_file(text_of(source, "bump", 0)));
  assert_status(found, 1);
  assert_int_equal(json_array_size(json_at(found.json, "scenarios.0.violations.0.steps")), 6);
  const char *sound =
      scenario_file(text_of(source, "function(db) db:transaction(bump, {attempts = 40}) end", 1));
  Finished nothing = RIFFLE("run", "--json", "--sample", "5", sound);
  assert_status(nothing, 3);
  assert_string_equal(REPORTED(nothing, "exhaustive"), "false");
  Finished allowed = RIFFLE("run", "--sample", "2", "--allow-inconclusive", sound);
  assert_status(allowed, 0);
  assert_contains(allowed.out, "INCONCLUSIVE");
}

static void a_long_trace_begins_with_its_race(void **state) {
  const char *source = COUNTER
      "local actors = {x = bump, y = bump} for i = 1, 9 do actors['a' .. i] = "
      "function(db) db:emit('x') end end firestore{setup = setup, actors = actors, " TWO "}";
  Finished found = RIFFLE("run", "--json", "--sample", "200", scenario_file(source));
  assert_contains(SCHEDULE(found), ",a1,a2,a3,a4,a5,a6,a7,a8,a9");
  assert_string_equal(REPORTED(found, "violations.0.steps.4.actor"), "a1");
}

static void a_late_currval_is_searched_alike_in_every_mode(void **state) {
  static const char SOURCE[] =
      "local function open(db) local seen = db:query('SELECT n FROM totals')[1].n "
      "db:exec 'INSERT INTO orders DEFAULT VALUES' db:query [[SELECT currval('orders_id_seq')]] "
      "db:exec('UPDATE totals SET n = $1', seen + 1) end "
      "postgres{setup = function(db) db:exec [[CREATE TABLE orders (id serial); "
      "CREATE TABLE totals AS SELECT 0 AS n]] end, actors = {a = open, b = open}, "
      "invariants = {two = function(db) return db:query('SELECT n FROM totals')[1].n == 2 end}}";
  const Finished runs[] = {EXPLORE(SOURCE), EXPLORE(SOURCE, "--no-reduce"),
                           EXPLORE(SOURCE, "--sample", "50")};
  for (size_t i = 0; i < G_N_ELEMENTS(runs); i++) {
    assert_status(runs[i], 1);
    assert_string_equal(REPORTED(runs[i], "violations.0.name"), "two");
    assert_status(EXPLORE(SOURCE, "--replay", SCHEDULE(runs[i])), 1);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(finds_the_shortest_schedule_and_replays_it),
      cmocka_unit_test(a_replay_never_passes),
      cmocka_unit_test(a_late_currval_is_searched_alike_in_every_mode),
      cmocka_unit_test(expect_passes_on_exactly_its_violations),
      cmocka_unit_test(always_sees_states_that_the_end_hides),
      cmocka_unit_test(the_clock_is_a_race_once_someone_moves_it),
      cmocka_unit_test(faults_are_explored_within_their_budgets),
      cmocka_unit_test(triggers_run_as_actors_and_may_come_twice),
      cmocka_unit_test(a_loop_that_nothing_ends_is_stuck),
      cmocka_unit_test(a_wait_that_nothing_ends_is_stuck),
      cmocka_unit_test(a_stuck_actor_does_not_hide_an_unrelated_error),
      cmocka_unit_test(a_checkpoint_is_named_or_refused),
      cmocka_unit_test(a_promise_that_one_long_way_breaks_is_refused),
      cmocka_unit_test(a_pass_without_checks_says_so),
      cmocka_unit_test(actors_on_different_documents_do_not_multiply),
      cmocka_unit_test(counts_schedules_past_any_machine_word),
      cmocka_unit_test(a_sample_finds_and_shortens_but_never_proves),
      cmocka_unit_test(a_long_trace_begins_with_its_race),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

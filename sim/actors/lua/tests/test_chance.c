/* What a default search tries besides the usual: draws, orders of ids, aborts and second sendings.
 */
#include "sim/tests/support_scenario.h"

#define ACTOR(body) "firestore{actors = {a = function(db) " body " end}}"

static void assert_replays(const char *source, const char *choice) {
  Finished found = EXPLORE(source);
  assert_status(found, 1);
  assert_contains(REPORTED(found, "violations.0.steps"), choice);
  assert_status(EXPLORE(source, "--replay", REPORTED(found, "violations.0.schedule")), 1);
}

static void a_draw_tries_both_ends(void **state) {
  static const char *const CONDITIONS[] = {"math.random(17) == 17", "math.random(10000) == 1",
                                           "math.random(-50, 50) == -50", "math.random() < 0.0001",
                                           "math.random() > 0.9999"};
  for (size_t i = 0; i < G_N_ELEMENTS(CONDITIONS); i++) {
    const char *source = text_of(ACTOR("assert(not (%s))"), CONDITIONS[i]);
    assert_replays(source, "a random number may be at the");
    assert_status(EXPLORE(source, "--assume", "one draw"), 0);
  }
}

static void codes_stay_unique_and_loops_end(void **state) {
  static const char *const BODIES[] = {
      "db:create('c/' .. math.random(1 << 52), {})", "db:create('c/' .. math.random(), {})",
      "local code = '' for _ = 1, 12 do code = code .. string.char(math.random(65, 90)) end "
      "db:create('c/' .. code, {})",
      "repeat until pcall(db.create, db, 'c/' .. math.random(1000), {})"};
  for (size_t i = 0; i < G_N_ELEMENTS(BODIES); i++)
    assert_status(EXPLORE(text_of("local function f(db) %s end firestore{actors = {a = f, b = f}}",
                                  BODIES[i])),
                  0);
}

static void a_draw_in_a_polling_loop_keeps_its_checkpoint(void **state) {
  assert_status(EXPLORE("firestore{actors = {b = function(db) db:set('c/1', {}) end, "
                        "a = function(db) repeat db:checkpoint() math.random() "
                        "until db:get 'c/1' end}}"),
                0);
}

static void ids_sort_both_ways(void **state) {
  assert_string_equal(results_of(EXPLORE(ACTOR("return db:new_id() < db:new_id()"))),
                      "{\"a\":false} {\"a\":true}");
  static const char QUEUE[] =
      "firestore{setup = function(db) db:add('q', {n = 1}) db:add('q', {n = 2}) end, "
      "actors = {a = function(db) assert(db:query('q')[1].data.n == %d) end}}";
  const int usual = EXPLORE(text_of(QUEUE, 1), "--assume", "one draw").status == 0 ? 1 : 2;
  assert_replays(text_of(QUEUE, usual), "generated ids are random");
  assert_status(EXPLORE(text_of(QUEUE, 3 - usual)), 1);
}

static void a_violation_in_both_orders_of_ids_is_reported_once(void **state) {
  Finished finished = EXPLORE(ACTOR("db:add('c', {}) error 'no'"));
  assert_int_equal(json_array_size(json_at(finished.json, "scenarios.0.violations")), 1);
}

static void a_schedule_of_format_1_has_no_step_for_a_draw(void **state) {
  Finished finished = EXPLORE(ACTOR("math.random(100) db:get 'c/1'"), "--replay", "v1-0,a");
  assert_string_equal(REPORTED(finished, "replay.steps.0.call"), "get c/1");
  assert_contains(REPORTED(finished, "replay.schedule"), "v1-");
}

static void contention_without_a_deadlock_reruns_a_callback(void **state) {
  static const char *const RIVALS[] = {"tx:get 'c/x'", "tx:query('c', {where = {{'n', '>', 5}}})"};
  for (size_t i = 0; i < G_N_ELEMENTS(RIVALS); i++) {
    const char *source =
        text_of("firestore{actors = {b = function(db) db:transaction(function(tx) %s end) end, "
                "a = function(db) db:transaction(function(tx) tx:get 'c/y' db:emit 'mail' "
                "tx:set('c/x', {n = 1}) end) end}, "
                "invariants = {once = function(db) return #db:emitted 'mail' == 1 end}}",
                RIVALS[i]);
    assert_replays(source, "keep side effects out of the callback");
    assert_status(EXPLORE(source, "--assume", "patient locks"), 0);
  }
}

static void contention_leaves_a_last_attempt_alone(void **state) {
  assert_status(
      EXPLORE("local function f(from, to) return function(db) db:transaction(function(tx) "
              "tx:get(from) tx:set(to, {}) end, {attempts = 1}) end end "
              "firestore{actors = {a = f('c/1', 'c/2'), b = f('c/2', 'c/3')}}"),
      0);
}

static void each_sdk_retries_its_share_of_own_errors(void **state) {
  static const char *const CASES[][3] = {{"db:as()", "'FAILED_PRECONDITION'", "1"},
                                         {"db:as()", "'ABORTED'", "1"},
                                         {"db", "409", "5"},
                                         {"db", "4", "5"},
                                         {"db", "10.0", "5"},
                                         {"db", "5", "1"},
                                         {"db", "'409'", "1"}};
  scratch_file("open.rules", "service cloud.firestore { match /databases/{d}/documents { "
                             "match /c/{id} { allow read, write; } } }");
  for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
    const char *source =
        text_of("firestore{rules = 'open.rules', actors = {a = function(db) local runs = 0 "
                "pcall(db.transaction, %s, function() runs = runs + 1 error{code = %s} end) "
                "return runs end}}",
                CASES[i][0], CASES[i][1]);
    assert_string_equal(results_of(EXPLORE(source)), text_of("{\"a\":%s}", CASES[i][2]));
  }
}

static void a_lone_commit_can_land_twice(void **state) {
  static const char *const WRITES[] = {"pcall(add, db)",
                                       "pcall(db.transaction, db, add, {attempts = 1})"};
  for (size_t i = 0; i < G_N_ELEMENTS(WRITES); i++)
    assert_replays(
        text_of("local function add(db) db:set('c/1', {n = riffle.increment(1)}, {merge = true}) "
                "end firestore{faults = {lost_replies = 1}, actors = {a = function(db) %s end}, "
                "invariants = {once = function(db) return db:get('c/1').n == 1 end}}",
                WRITES[i]),
        "it can land twice");
}

static void a_trigger_is_delivered_twice_unless_the_scenario_says_not(void **state) {
  static const char SOURCE[] =
      "firestore{%s actors = {a = function(db) db:set('c/1', {}) end}, "
      "triggers = {['c/{id}'] = function(db) db:emit 'x' end}, "
      "invariants = {once = function(db) return #db:emitted 'x' == 1 end}}";
  assert_replays(text_of(SOURCE, ""), "redelivery");
  assert_status(EXPLORE(text_of(SOURCE, "faults = {redeliveries = 0},")), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_draw_tries_both_ends),
      cmocka_unit_test(codes_stay_unique_and_loops_end),
      cmocka_unit_test(a_draw_in_a_polling_loop_keeps_its_checkpoint),
      cmocka_unit_test(ids_sort_both_ways),
      cmocka_unit_test(a_violation_in_both_orders_of_ids_is_reported_once),
      cmocka_unit_test(a_schedule_of_format_1_has_no_step_for_a_draw),
      cmocka_unit_test(contention_without_a_deadlock_reruns_a_callback),
      cmocka_unit_test(contention_leaves_a_last_attempt_alone),
      cmocka_unit_test(each_sdk_retries_its_share_of_own_errors),
      cmocka_unit_test(a_lone_commit_can_land_twice),
      cmocka_unit_test(a_trigger_is_delivered_twice_unless_the_scenario_says_not),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

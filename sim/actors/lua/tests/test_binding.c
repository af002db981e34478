/* The Lua API: its values, its repeatable library, and what it refuses. */
#include "sim/tests/support_scenario.h"

/* The source of a scenario whose one actor runs `body`, which starts on line 2. */
#define ACTOR(body) "firestore{actors = {a = function(db)\n" body "\nend}}"
#define WITH(keys) "\nfirestore{actors = {a = function() end}, " keys "}"

static void gives_these_results(void **state) {
  static const char *const CASES[][2] = {
      {ACTOR("db:set('c/1', {i = 1, f = 1.0, s = 'é', l = riffle.array{}, m = {}, n = riffle.null, "
             "b = riffle.bytes 'a', r = riffle.reference 'c/2', g = riffle.geopoint(1, 2)}) "
             "return db:get('c/1')"),
       "{\"b\":{\"$bytes\":\"YQ==\"},\"f\":1.0,\"g\":{\"$latlng\":[1.0,2.0]},\"i\":1,\"l\":[],"
       "\"m\":{},"
       "\"n\":null,\"r\":{\"$ref\":\"c/2\"},\"s\":\"é\"}"},
      {ACTOR("db:set('c/1', {a = 1, b = {1, 2}, c = 1}) db:set('c/1', {a = riffle.increment(2), "
             "b = riffle.array_remove(1), c = riffle.delete_field, d = riffle.array_union(3), "
             "t = riffle.server_timestamp}, {merge = true}) return db:get('c/1')"),
       "{\"a\":3,\"b\":[2],\"d\":[3],\"t\":{\"$timestamp\":\"2026-01-01T00:00:00Z\"}}"},
      {ACTOR("local t = riffle.timestamp '2026-01-01T01:00:00.5+01:00' return {t - db:now(), "
             "t - 0.5 == db:now(), 60 + t > t, t <= t, 'at ' .. t, (t + 1) - t}"),
       "[0.5,true,true,true,\"at 2026-01-01T00:00:00.500Z\",1]"},
      {ACTOR("db:batch(function(b) for i = 1, 3 do b:create('c/' .. i, {n = i % 3}) end end) "
             "local function ids(q) local s = '' for _, d in ipairs(db:query('c', q)) do s = s .. "
             "d.id "
             "end return s end db:delete('c/9') return {ids{order_by = 'n'}, ids{order_by = {'n', "
             "'desc'}, limit = 2}, ids{order_by = {{'n'}}, where = {{'n', '>', 0}}}, ids{where = "
             "{}}}"),
       "[\"312\",\"21\",\"12\",\"123\"]"},
      {ACTOR(
           "local id = db:add('c', {n = 1}) return {#id, db:get('c/' .. id).n, id ~= db:new_id()}"),
       "[20,1,true]"},
      {ACTOR("local _, e = pcall(db.update, db, 'c/1', {n = 1}) "
             "return {e.code, tostring(e) == e.code .. ': ' .. e.message, ('' .. e):sub(1, 3)}"),
       "[\"NOT_FOUND\",true,\"NOT\"]"},
      {ACTOR("local tries, mine = 0, {code = 'ABORTED'} local _, e = pcall(db.transaction, db, "
             "function(tx) tries = tries + 1 tx:set('c/1', {}) error(mine) end, {attempts = 3}) "
             "return {tries, e == mine, db:get('c/1') == nil, db:transaction(function() return 1, "
             "2 end)}"),
       "[3,true,true,1,2]"},
      {ACTOR("return coroutine.wrap(function() db:emit('x', 1) db:emit('x') return db:emitted('x') "
             "end)()"),
       "[1,true]"},
      {ACTOR("return {[5] = 'five', '\\255', 0/0}"),
       "{\"1\":{\"$bytes\":\"/w==\"},\"2\":{\"$float\":\"nan\"},\"5\":\"five\"}"},
      {ACTOR(
           "local t, s = {z = 1, [2] = 1, a = 1, [1.5] = 1, [true] = 1, m = 1, [db:now()] = 1}, {} "
           "for k in pairs(t) do s[#s + 1] = tostring(k):sub(1, 4) t.m = nil end "
           "for k in next, t do s[#s + 1] = tostring(k):sub(1, 1) end return table.concat(s, ' ')"),
       "\"true 1.5 2 2026 a z t 1 2 2 a z\""},
      {ACTOR(
           "local t = {} for i = 1, 301 do t[i] = i end table.sort(t, function(a, b) return a % 2 "
           "< "
           "b % 2 end) local u = {3, 1, 2} table.sort(u) return {t[1], t[150], t[151], t[301], u}"),
       "[2,300,1,301,[1,2,3]]"},
      {ACTOR("db:advance(60) return {os.time(), os.date('%M'), os.clock(), os.time{year = 1970, "
             "month = 1, day = 1, hour = 0}}"),
       "[1767225660,\"01\",0.0,0]"},
      {ACTOR("math.randomseed(1) local a = math.random(3) math.randomseed(1) "
             "return {a == math.random(3), math.random() < 1, math.random(0) ~= math.random(0)}"),
       "[true,true,true]"},
      {"local t = {unpack = unpack or 1, jit == nil, same = _G.t == jit} " ACTOR("return t.unpack"),
       "1"},
      {ACTOR("return math.random(4, 5)"), "4} {\"a\":5"},
      {ACTOR("return require('beside').answer + #riffle.read_file 'beside.lua'"), "63"},
      {"local id firestore{setup = function(db) id = db:add('c', {n = 7}) end, "
       "actors = {a = function(db) return db:get('c/' .. id).n end}}",
       "7"},
      {"firestore{actors = {a = riffle.times(3, function(db) db:emit('x') "
       "return #db:emitted('x') > 9 or nil end)}}",
       "[null,null,null]"}};
  scratch_file("beside.lua", "\xEF\xBB\xBFreturn {answer = 42}\r\n");
  for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++)
    assert_string_equal(results_of(EXPLORE(CASES[i][0])), text_of("{\"a\":%s}", CASES[i][1]));
}

static void a_fixed_sequence_of_numbers_is_an_assumption(void **state) {
  Finished first = EXPLORE(ACTOR("return math.random(1000000)"));
  assert_contains(REPORTED(first, "assumptions"), "math.random");
  assert_string_equal(first.out, EXPLORE(ACTOR("return math.random(1000000)")).out);
}

static void generated_ids_are_an_assumption(void **state) {
  assert_contains(REPORTED(EXPLORE(ACTOR("db:add('c', {})")), "assumptions"), "generated ids");
}

static void a_module_that_an_actor_loads_may_not_set_globals(void **state) {
  scratch_file("flag.lua", "\nFLAG = true\nreturn {}");
  Finished finished = EXPLORE(ACTOR("require 'flag'"));
  assert_status(finished, 2);
  assert_contains(finished.err, "flag.lua:2: error: actor 'a' changes the global 'FLAG'");
}

static void copies_of_an_actor_draw_different_numbers(void **state) {
  assert_status(EXPLORE("firestore{actors = {a = riffle.times(3, function(db) "
                        "db:create('c/' .. math.random(1 << 40), {}) end)}}"),
                0);
}

static void refuses_these_at_line_two(void **state) {
  static const char *const CASES[][2] = {
      {"\nlocal x = = 1", "unexpected symbol near '='"},
      {"\nlocal\u00A0x = 1", "outside ASCII"},
      {"\nstring.undefined()", "attempt to call a nil value"},
      {"\nerror({1})", "[1]"},
      {"\nrequire 'nowhere'", "module 'nowhere' not found"},
      {"\nriffle.scenaro {}", "did you mean 'scenario'"},
      {"\nriffle.scenario {name = 's'}", "needs `store`"},
      {"\nriffle.scenario {name = 's', store = 'postgress'}", "did you mean 'postgres'"},
      {"\nriffle.times(0, print)", "whole number from 1 to 200, not 0"},
      {"\nriffle.timestamp 'noon'", "not an RFC 3339 timestamp"},
      {"\nfirestore{actors = {}}", "at least one actor"},
      {"\nfirestore{actors = {[1] = print}}", "must map names to functions"},
      {"\nfirestore{actors = {a = 1}}", "actor 'a' must be a function, not number"},
      {"\nfirestore{actors = {a = riffle.times(200, print), b = print}}", "over the limit of 200"},
      {"\nfirestore{actors = {a = riffle.times(2, print), ['a#1'] = print}}",
       "kept for the copies"},
      {"firestore{actors = {a = print}}" WITH(""), "already named 's'"},
      {WITH("invariants = {['a b'] = chek}"), "'chek' is not defined"},
      {"firestore{actors = {a = print,\n b = prnt -- too\n}}", "'prnt' is not defined"},
      {WITH("always = setmetatable({}, {__index = {i = print}})"), "must be a plain table"},
      {"\npostgres{actors = {a = print}, setup = function(db) db:exec 'CREATE TABLE t (n int)' "
       "db:exec 'BEGIN; INSERT INTO t VALUES (1)' end}",
       "add a COMMIT"},
      {"\nrequire 's'", "is this file itself"},
      {ACTOR("getmetatable('').shared = 1"), "changes the table 'getmetatable"},
      {WITH("invarients = {}"), "did you mean 'invariants'"},
      {WITH("faults = {crash = 1}"), "did you mean 'crashes'"},
      {WITH("isolation = 'serializable'"), "only for store = \"postgres\""},
      {WITH("expect = {violation = {}}"), "needs `violation`"},
      {WITH("expect = {violation = 'uncaught error'}"), "give its `message`"},
      {WITH("invariants = {stuck = print}"), "already named 'stuck'"},
      {WITH("invariants = {i = print}, always = {i = print}"), "already named 'i'"},
      {WITH("invariants = {i = function() return 1 end}"), "must return a boolean, but returned 1"},
      {WITH("reachable = {r = function() end}"), "must return a boolean, but returned nil"},
      {WITH("invariants = {i = function() error 'no' end}"), "invariant 'i' failed: no"},
      {WITH("observe = function(db) pcall(db.set, db, 'c/1', {}) end"), "read-only"},
      {WITH("observe = function(db) db:emit('x') end"), "read-only"},
      {WITH("setup = function(db) db:choose(2) end"), "only an actor can call choose"},
      {WITH("setup = function(db) db:update('c/1', {n = 1}) end"), "setup failed: NOT_FOUND"},
      {ACTOR("pcall(function() db:gett('c/1') end)"), "did you mean 'get'"},
      {ACTOR("db.get('c/1')"), "with a colon"},
      {ACTOR("db:exec('SELECT 1')"), "the store is Firestore"},
      {ACTOR("db:get('c/\\0')"), "NUL byte"},
      {ACTOR("db:as{uid = 'u'}"), "`rules` file"},
      {ACTOR("db:set('c/1', {}, {marge = true})"), "did you mean 'merge'"},
      {ACTOR("db:create('c/1', {}, {exists = true})"), "no further argument"},
      {ACTOR("db:delete('c/1', {update_time = nil})"), "a precondition needs"},
      {ACTOR("db:read_only(function(tx) tx:delete 'c/1' end)"), "cannot write"},
      {ACTOR("db:set('c/1', {l = {1, nil, 3}})"), "without holes"},
      {ACTOR("db:set('c/1', {f = print})"), "a function is not data"},
      {ACTOR("local t = {} t.t = t db:set('c/1', t)"), "holds itself"},
      {ACTOR("db:emit('x', {[{}] = 1})"), "cannot be a key"},
      {ACTOR("db:query('c', {where = {'n', '==', 1}})"), "list of {field, operator, value}"},
      {ACTOR("db:query('c', {where = 1})"), "must be a list"},
      {ACTOR("db:query('c', {order_by = {{'n', 'up'}}})"), "each order_by"},
      {ACTOR("db:transaction(print, {attempt = 1})"), "did you mean 'attempts'"},
      {ACTOR("db:choose(20000)"), "at most 10000"},
      {ACTOR("db:advance(1e30)"), "beyond the range"},
      {ACTOR("local t = db:now() + 3e11"), "years 1 to 9999"},
      {ACTOR("local t = db:now() < 5"), "attempt to use 5 as a timestamp"},
      {ACTOR("local t = db:get('c/1').n"), "attempt to index a nil value"},
      {ACTOR("for _ in pairs{[{}] = 1, [{}] = 2} do end"), "no repeatable order"},
      {ACTOR("os.exit(0)"), "cannot call os.exit"},
      {ACTOR("riffle.scenario {}"), "while one runs"},
      {"local kept firestore{setup = function(db) kept = db end, actors = {a = function()\n"
       "kept:get('c/1') end}}",
       "given to another function"},
      {"local n = 0 " ACTOR("n = n + #db:query('c') + 1\n local x = 1"),
       "changes the variable 'n'"},
      {ACTOR("total = 1\n local x = 1"), "changes the global 'total'"},
      {"local seen = {} " ACTOR("table.insert(seen, 1)\n db:now()"), "changes the table 'seen'"},
      {"local t = {u = {k = 1}} " ACTOR("t.u.k = nil"), "changes the table 'u'"},
      {"local t = {} " ACTOR("setmetatable(t, {})"), "changes the table 't'"},
      {"local busy = false " ACTOR("busy = true\n db:now() busy = false"), "the variable 'busy'"},
      {"local n = 0 " WITH("observe = function() n = n + 1 end"), "observe changes the variable"},
      {"local id = coroutine.wrap(function() for i = 1, 99 do coroutine.yield(i) end end) " ACTOR(
           "db:get('c/' .. id())"),
       "actor 'a' is not deterministic"}};
  for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
    Finished finished = EXPLORE(CASES[i][0]);
    assert_contains(finished.err, CASES[i][1]);
    assert_contains(finished.err, "s.lua:2: error: ");
    assert_status(finished, 2);
  }
}

static void an_error_that_needs_a_race_is_a_violation(void **state) {
  Finished finished =
      EXPLORE("firestore{setup = function(db) db:set('c/1', {n = 1}) end, actors = {"
              "b = function(db) db:delete('c/1') end, a = function(db)\n"
              "db:transaction(function() if db:get('c/1') then\n"
              "return db:get('c/1').n end end) end}}");
  assert_status(finished, 1);
  assert_string_equal(REPORTED(finished, "violations.0.name"), "uncaught error");
  assert_contains(REPORTED(finished, "violations.0.source"), "s.lua:3");
}

static void reads_settings_and_knows_which(void **state) {
  const char *source = "local p = riffle.params " ACTOR("return {p.i, p.f, p.t, p.s, p.none}");
  Finished finished =
      EXPLORE(source, "--set", "i=1", "--set", "f=0.5", "--set", "t=true", "--set", "s=a=b");
  assert_string_equal(results_of(finished), "{\"a\":[1,0.5,true,\"a=b\"]}");
  Finished typo = EXPLORE(source, "--set", "nome=1");
  assert_status(typo, 2);
  assert_contains(typo.err, "did you mean 'none'");
  assert_status(EXPLORE("for _ in pairs(riffle.params) do end " ACTOR(""), "--set", "k=false"), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(gives_these_results),
      cmocka_unit_test(a_fixed_sequence_of_numbers_is_an_assumption),
      cmocka_unit_test(generated_ids_are_an_assumption),
      cmocka_unit_test(a_module_that_an_actor_loads_may_not_set_globals),
      cmocka_unit_test(copies_of_an_actor_draw_different_numbers),
      cmocka_unit_test(refuses_these_at_line_two),
      cmocka_unit_test(an_error_that_needs_a_race_is_a_violation),
      cmocka_unit_test(reads_settings_and_knows_which),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

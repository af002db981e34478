/* Mistakes that would leave a proof empty are refused, and the idioms that resemble them are not.
 */
#include "sim/base/file.h"
#include "sim/tests/support_scenario.h"

#define PRELUDE "local m = {f = function() return true end} local f = m.f "
#define WITH(keys) PRELUDE "firestore{actors = {a = f},\n" keys "}"
#define ACTOR(body) PRELUDE "firestore{actors = {a = function(db)\n" body "\nend}}"
#define TABLE_T "setup = function(db) db:exec 'CREATE TABLE t (n int)' end, "
#define BIG "local big = {} for i = 1, 500 do big[i] = {n = i} end "

/* The first line of each file has a pattern for its message. */
static void refuses_the_sample_files(void **state) {
  g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
  assert_true(file_find("sim/actors/lua/tests/refused", ".lua", files, NULL));
  assert_true(files->len > 0);
  for (guint i = 0; i < files->len; i++) {
    const char *cause = content_of(files->pdata[i]) + strlen("-- cause: ");
    Finished finished = RIFFLE("run", "--json", files->pdata[i]);
    assert_status(finished, 2);
    assert_true(g_regex_match_simple(text_of("%.*s", (int)strcspn(cause, "\n"), cause),
                                     REPORTED(finished, "problem.message"), 0, 0));
  }
}

static void refuses_these_at_line_two(void **state) {
  static const char *const CASES[][2] = {
      {WITH("['actors'] = {b = f}"), "'actors' is written twice"},
      {ACTOR("db:set('c/1', {n = 1; n = 2})"), "'n' is written twice"},
      {"local k = 'i' " WITH("always = {i = f, [k] = f}"), "'i' is written twice"},
      {"local t = {} function t.i() return f() end\nfunction t.i() end " WITH("always = t"),
       "'i' is written twice"},
      {"local t = {} t['i'] = function() end\nt.i = function() end " WITH("always = t"),
       "'i' is written twice"},
      {WITH("invariants = {i = function(_, r) return #r == 0 end}"), "length is always 0"},
      {WITH("always = {['a' .. 1] = m.g}"), "'a1' is nil"},
      {WITH("reachable = {r = (function() end)()}"), "'r' is nil"},
      {WITH("triggers = {['c/{id}'] = m.g}"), "spelling of 'g'"},
      {WITH("invariants = m.invariants"), "'invariants' is nil"},
      {"local function s(o) " WITH("invariants = o.invariants") " end s{invariant = {}}",
       "'invariants' is nil in every scenario"},
      {PRELUDE "local t = {} for i = 1, 3 do\nt['a' .. i // 2] = f end firestore{actors = t}",
       "'a1' is written twice"},
      {PRELUDE
       "firestore{actors = {a = function(db) db:set('c/1', {}) end}, triggers = {['c/{id}'] = "
       "function()\npcall(function() m.g() end) end}}",
       "a pcall hides"},
      {WITH("invariants = {i = f, m.g}"), "has no name"},
      {WITH("setup = m.setpu"), "'setup' is nil"},
      {WITH("faults = m.faults"), "'faults' is nil"},
      {WITH("faults = {crashes = m.crashes}"), "'crashes' is nil"},
      {"for _ = 1, 1 do " WITH("always = m.alway") " end", "'always' is nil"},
      {PRELUDE "local function checks(c) return {\nc = c} end "
               "firestore{actors = {a = f}, always = checks()}",
       "'c' is nil"},
      {PRELUDE
       "local t = {a = f} --[==[ ]] { ]==] local s = '}\\''\r\nt.b = m.g firestore{actors = t}",
       "'b' is nil"},
      {PRELUDE "local t = {} firestore{actors = {a = f}, always = t}\nt.late = f",
       "'late' is added"},
      {PRELUDE "local t = {}\nfirestore{actors = {a = f}, always = t} function t.late() end",
       "'late' is added"},
      {PRELUDE "local s = {actors = {a = f}} firestore(s)\ns.always = {i = f}",
       "'always' is added"},
      {"local t = {} " WITH("always = t, setup = function() t.late = f end"), "'late' is added"},
      {ACTOR("if limt then return end"), "'limt' is not defined"},
      {ACTOR("return pcall(function() return count or 0 end)"), "'count' is not defined"},
      {WITH("reachable = {r = function(_, r) return not r.b end}"), "actor in the results 'b'"},
      {WITH("reachable = {r = function(_, r) return r.b or true end}"), "actor in the results 'b'"},
      {WITH("observe = function() end"), "observe returns nothing"},
      {ACTOR("pcall(db.transaction, db, function() return m.g.h end)"), "a pcall hides"},
      {ACTOR("xpcall(function() m.g() end, tostring)"), "a pcall hides"},
      {WITH("setup = function() pcall(function() m.g() end) end"), "a pcall hides"},
      {WITH("always = {i = function() return not pcall(function() m.g() end) end}"), "pcall hides"},
      {PRELUDE "firestore{faults = {crashes = 1}, actors = {a = function(db) db:get 'c/1'\n"
               "pcall(function() m.g() end) end}}",
       "a pcall hides"},
      {"postgres{" TABLE_T "actors = {b = function() end,\n"
       "a = function(db) db:exec 'BEGIN' db:exec 'INSERT INTO t VALUES (1)' end}}",
       "left uncommitted in every schedule"},
      {BIG ACTOR("big[7].n = 0"), "changes the table 'big'"},
      {BIG ACTOR("local row = big[7] row.n = db:get 'c/1'"), "changes the table 'big'"},
      {BIG ACTOR("table.insert(big, 1) db:now() table.remove(big)"), "changes the table 'big'"},
      {BIG "\nfirestore{actors = {a = function() local x big[1], x = 1, 2 end}}",
       "changes the table 'big'"}};
  for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
    Finished finished = EXPLORE(CASES[i][0]);
    assert_contains(finished.err, CASES[i][1]);
    assert_contains(finished.err, "s.lua:2: error: ");
    assert_status(finished, 2);
  }
}

static void accepts_these(void **state) {
  static const char *const CASES[] = {
      WITH("always = {i = m.g or nil, j = (m.g and f or nil)}, observe = nil, expect = m.expect"),
      WITH("faults = {crashes = riffle.params.crashes}"),
      WITH("faults = m.faulty and {crashes = 1}, always = {i = m.strict and f}"),
      "local t = {} function t.f() end local old = t.f function t.f() old() end "
      "if t then function t.f() end end t = {} function t.f() end " WITH(""),
      "local t = {} local function declare(name) riffle.scenario{name = name, store = 'firestore', "
      "actors = t} end "
      "function t.a() end declare 'one' function t.a() end declare 'two'",
      "local faults " WITH("faults = faults"),
      PRELUDE
      "local function s(o, n) riffle.scenario{name = o[1], store = 'firestore', actors = {a = f}, "
      "always = o.always, faults = {aborts = n}} end s{'one'} s{'two', always = {i = f}}",
      PRELUDE "local t = {} for _ = 1, 2 do for k, v in pairs{a = f} do t[k] = v end end "
              "firestore{actors = t}",
      PRELUDE "local t = {a = f, b = f} t.b = nil t.c = m.g t.c = f firestore{actors = t}",
      PRELUDE "local t = {i = f} firestore{actors = {a = f}, always = t} t.j = f "
              "riffle.scenario{name = 'two', store = 'firestore', actors = {a = f}, always = t}",
      "local a, b = 1, 1 local set = {[a] = true, [b] = true} " WITH(""),
      "LIMIT = LIMIT or 3 if not X then X = 1 end if Y == nil then Y = 1 end " WITH(""),
      "G = nil " ACTOR("return G, _G.H, _G['I'], type(J), jit, unpack"),
      WITH("invariants = {i = function(_, r) return not rawget(r, 'b') and r.a end}"),
      "local many = {b = print} " WITH("invariants = {i = function(_, r) return r.b or r.a end}"),
      WITH("observe = function(db) return db:get 'c/1' end"),
      ACTOR("pcall(error, 'meant') pcall(assert, false) pcall(require, 'absent')"),
      ACTOR("assert(select(2, xpcall(error, function(e) return e + 1 end, 1)) == 2) "
            "local co = coroutine.wrap(function() return pcall(coroutine.yield, 1) end) "
            "assert(co() == 1 and select(2, co(5)) == 5)"),
      ACTOR("local t = {n = 1e-3, [ [[k]] ] = 0x.8p+1, f = function(a, b) local c, d = a, b end}\n"
            "(f)() t.u = {v = {}} t.u.v[#t + 1] = 2 t['u'].w, t.x = 3, 4 "
            "local function id(x) return x end id{y = 1}.y = 2 "
            "assert(t.k == 1 and t.u.v[1] == 2 and t.u.w == 3 and t.x == 4) goto e ::e::"),
      "postgres{" TABLE_T "actors = {a = function(db) db:exec 'BEGIN' db:query 'TABLE t' end}}",
      BIG ACTOR("local copy = table.move(big, 1, 9, 1, {}) copy[1] = 0 big[1] = big[1]")};
  for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) assert_status(EXPLORE(CASES[i]), 0);
}

static void a_pass_names_its_actors_and_notes_what_is_odd(void **state) {
  static const char *const CASES[][2] = {
      {WITH("triggers = {['c/{id}'] = f}"), "note: trigger 'c/{id}' never fired"},
      {"firestore{actors = {a = function() error 'no' end}, invariants = {i = print}, "
       "expect = {violation = 'uncaught error', message = 'no'}}",
       "note: invariant 'i' never ran"},
      {WITH("observe = function() return nil end"), "note: observe returned nil"},
      {ACTOR("if db:choose(2) == 1 then pcall(function() m.g() end) end"), "a pcall hides"},
      {"postgres{" TABLE_T "actors = {a = function(db) db:exec 'BEGIN' db:exec "
       "'INSERT INTO t VALUES (1)' if db:choose(2) == 1 then db:exec 'COMMIT' end end}}",
       "actor 'a' leaves writes uncommitted"},
      {PRELUDE "firestore{actors = {a = f, b = riffle.times(2, f)}}", "actors: a, b (2 copies)"}};
  for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
    Finished finished = RIFFLE("run", scenario_file(CASES[i][0]));
    assert_status(finished, 0);
    assert_contains(finished.out, CASES[i][1]);
  }
}

static void a_slip_in_a_module_has_the_line_of_the_module(void **state) {
  scratch_file("checks.lua", "local m = {}\nreturn {sound = m.suond}");
  Finished finished = EXPLORE(WITH("invariants = require 'checks'"));
  assert_contains(finished.err, "checks.lua:2: error: 'sound' is nil");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(refuses_the_sample_files),
      cmocka_unit_test(refuses_these_at_line_two),
      cmocka_unit_test(accepts_these),
      cmocka_unit_test(a_pass_names_its_actors_and_notes_what_is_odd),
      cmocka_unit_test(a_slip_in_a_module_has_the_line_of_the_module),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

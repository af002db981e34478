/* The command line of `riffle run`, and its text report. */
#include "sim/tests/support_scenario.h"

#define IDLE(name) "firestore{name = '" name "', actors = {a = function() end}} "
#define FAILING(name)                                                                              \
  "firestore{name = " name ", actors = {['é b'] = function(db) db:emit('x', '\\27[2J') end}, "    \
  "invariants = {no = function() return riffle.params.k == 0 end}} "

static const char *names_in(Finished finished) {
  const char *names = "";
  json_t *scenarios = json_at(finished.json, "scenarios");
  for (size_t i = 0; i < json_array_size(scenarios); i++)
    names = text_of("%s%s", names, json_text(json_array_get(scenarios, i), "name"));
  return names;
}

static void refuses_a_bad_call(void **state) {
  static const char *const CASES[][3] = {
      {"--outcoms", "--json", "did you mean '--outcomes'"},
      {"-j4", "--json", "as '-j 4'"},
      {"--set", "k", "KEY=VALUE"},
      {"--isolation", "serialisable", "did you mean 'serializable'"},
      {"--max-states", "-1", "whole number"},
      {"--timeout", "soon", "positive number of seconds"},
      {"--shard", "3/2", "from 1 to 2"},
      {"--shard", "1", "I/N"},
      {"--seed", "1", "needs --sample"},
      {"--sample=1", "--replay=x", "exclude each other"},
      {"--without", "symetry", "did you mean 'symmetry'"},
      {"--filter", "zzz", "no scenario found whose name contains 'zzz'"},
      {"--on", "mysql://host", "starts with firestore://"},
      {"--lcov", "/dev/full/x", "cannot write"},
      {"missing.lua", "--json", "missing.lua: error: cannot read"}};
  for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
    Finished finished = RIFFLE("run", scenario_file(IDLE("a")), CASES[i][0], CASES[i][1]);
    assert_status(finished, 2);
    assert_contains(finished.err, CASES[i][2]);
  }
  assert_contains(RIFFLE("run").err, "name a scenario");
  assert_contains(RIFFLE("rnu").err, "did you mean 'run'");
  assert_status(RUN(built("riffle")), 2);
  assert_contains(RIFFLE("--help").out, "rules diff");
  assert_contains(RIFFLE("run", "--help").out, "--max-states");
  assert_string_equal(RIFFLE("--version").out, "riffle " RIFFLE_VERSION "\n");
}

static void searches_folders_in_order_and_skips_modules(void **state) {
  const char *source = "require('riffle').scenario{name = '%s', store = 'firestore', "
                       "actors = {a = function() print 'noise' end}}";
  scratch_file("my földer?/z.lua", text_of(source, "z"));
  scratch_file("my földer?/deep/a.lua",
               text_of("\xEF\xBB\xBF#!shebang\r\n%s\r\n", text_of(source, "a")));
  scratch_file("my földer?/.hidden/h.lua", text_of(source, "h"));
  const char *module = scratch_file("my földer?/only/module.lua", "return {}");
  assert_string_equal(names_in(RIFFLE("run", "--json", scratch_path("my földer?"))), "az");
  assert_contains(RIFFLE("run", scratch_path("my földer?/only")).err, "no scenario found");
  assert_contains(RIFFLE("run", module).err, "module.lua:1: error: no scenario");
  const char *wide = scratch_path("wide.lua");
  assert_true(g_file_set_contents(wide, "\xFF\xFE-\0-\0", 6, NULL));
  assert_contains(RIFFLE("run", wide).err, "UTF-16");
}

static void a_module_need_not_load_on_its_own(void **state) {
  scratch_file("suite/lib/inner.lua", "return (...):upper()");
  scratch_file("suite/lib/outer.lua", "return {require 'lib.inner'}");
  scratch_file("suite/s.lua", "require('riffle').scenario{name = require('lib.outer')[1], "
                              "store = 'firestore', actors = {a = function() end}}");
  assert_string_equal(names_in(RIFFLE("run", "--json", scratch_path("suite"))), "LIB.INNER");
  scratch_file("suite/lib/unused.lua", "require 'lib.inner'");
  assert_status(RIFFLE("run", scratch_path("suite")), 2);
}

static void shards_split_the_scenarios_and_jobs_keep_their_order(void **state) {
  const char *source = IDLE("a") IDLE("b") IDLE("c");
  assert_string_equal(names_in(EXPLORE(source, "--jobs", "3")), "abc");
  assert_string_equal(names_in(EXPLORE(source, "--shard", "1/2")), "ac");
  assert_string_equal(names_in(EXPLORE(source, "--shard", "2/2")), "b");
  assert_string_equal(names_in(EXPLORE(source, "--filter", "b")), "b");
  assert_status(EXPLORE(source, "--shard", "4/4"), 0);
}

static void a_repeated_filter_adds_to_the_first(void **state) {
  Finished finished =
      EXPLORE(IDLE("a") IDLE("b") IDLE("c"), "--filter", "c", "--filter", "a", "--filter", "z");
  assert_string_equal(names_in(finished), "ac");
  assert_contains(finished.err, "warning: no scenario found whose name contains 'z'");
}

static void a_folder_run_names_the_scenarios_that_it_skips(void **state) {
#define DECLARED "require('riffle').scenario{name = 'n', store = 'firestore', actors = {a = print}}"
  static const struct {
    const char *name, *content, *said;
    int status;
  } CASES[] = {{"RACE.LUA", DECLARED, "RACE.LUA:1: error: skipped", 2},
               {"race.lua.txt", DECLARED, "race.lua.txt: warning: skipped", 0},
               {"race.lua", "return {name = 'n', actors = {}}", "race.lua:1: error: ", 2},
               {"race.lua", "return {{Name = 'n', Actors = {}}}", "race.lua:1: error: ", 2},
               {"race.lua", "local s = {actors = {}}", "race.lua: warning: skipped", 0}};
  for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
    scratch_file(text_of("skips%zu/sound.lua", i), "require 'world' " DECLARED);
    scratch_file(text_of("skips%zu/world.lua", i), "return {actors = {}}");
    scratch_file(text_of("skips%zu/%s", i, CASES[i].name), CASES[i].content);
    Finished finished = RIFFLE("run", scratch_path(text_of("skips%zu", i)));
    assert_status(finished, CASES[i].status);
    assert_contains(finished.err, CASES[i].said);
    assert_null(strstr(finished.err, "world"));
  }
}

/* It is loaded to list them, and then once for each job. What one scenario does, no other sees. */
static void a_file_is_not_loaded_again_for_each_scenario(void **state) {
  Finished finished =
      EXPLORE("print 'loaded' local n = 0 for i = 1, 9 do firestore{name = 's' .. i, "
              "setup = function() n = n + 1 if i == 4 then os.exit(7) end end, actors = {a = "
              "function() return n end}, "
              "invariants = {fresh = function(_, results) return results.a == 1 end}} end",
              "--jobs", "1");
  assert_true(g_str_has_prefix(finished.err, "loaded\nloaded\n"));
  assert_null(strstr(finished.err + strlen("loaded\nloaded\n"), "loaded"));
  for (int i = 0; i < 9; i++)
    assert_string_equal(json_text_at(finished.json, text_of("scenarios.%d.verdict", i)),
                        i == 3 ? "error" : "pass");
}

static void the_worst_result_is_the_exit_status(void **state) {
#define ENDLESS "firestore{name = 'i', actors = {a = function(db) while db:now() do end end}} "
  assert_status(EXPLORE(IDLE("a") ENDLESS, "--max-calls", "9"), 3);
  assert_status(EXPLORE(ENDLESS FAILING("'f'"), "--max-calls", "9", "--allow-inconclusive"), 1);
  Finished all = RIFFLE("run", "--max-calls", "9",
                        scenario_file(IDLE("a") ENDLESS FAILING(
                            "'f'") "firestore{name = 'e', actors = {a = print}, setup = error}"));
  assert_status(all, 2);
  assert_contains(all.out, "1 passed, 1 failed, 1 inconclusive, 1 unusable");
}

static void the_printed_command_replays_the_failure(void **state) {
  const char *source = FAILING("\"it's $HOME\"") FAILING("\"it's $HOME, twice\"");
  Finished found =
      EXPLORE(source, "--set", "k=a b", "--isolation", "repeatable-read", "--max-calls", "9");
  Finished replayed = RUN("sh", "-c", REPORTED(found, "violations.0.command"));
  assert_status(replayed, 1);
  assert_contains(replayed.out, "0 passed, 1 failed");
  assert_null(strchr(replayed.out, '\033'));
  assert_contains(EXPLORE(source, "--replay", "v1-0,a").err, "fits none");
}

static void a_replay_may_stop_short_of_a_violation(void **state) {
  Finished finished = RIFFLE("run", "--json", "sim/cli/tests/fuzz_schedule.lua", "--replay",
                             "v1-0,a#1:2,a#1@lost,+1@again,+1,a#1,b%20c,...");
  assert_status(finished, 3);
  assert_string_equal(REPORTED(finished, "violations"), "[]");
}

static void colours_only_a_terminal(void **state) {
  const char *file = scenario_file(FAILING("'f'"));
  assert_null(strchr(RIFFLE("run", file).out, '\033'));
  const char *command = text_of("TERM=xterm NO_COLOR= '%s' run '%s'", built("riffle"), file);
  assert_contains(RUN("script", "-qc", command, "/dev/null").out, "\033[31mFAIL");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(refuses_a_bad_call),
      cmocka_unit_test(searches_folders_in_order_and_skips_modules),
      cmocka_unit_test(a_module_need_not_load_on_its_own),
      cmocka_unit_test(shards_split_the_scenarios_and_jobs_keep_their_order),
      cmocka_unit_test(a_repeated_filter_adds_to_the_first),
      cmocka_unit_test(a_folder_run_names_the_scenarios_that_it_skips),
      cmocka_unit_test(a_file_is_not_loaded_again_for_each_scenario),
      cmocka_unit_test(the_worst_result_is_the_exit_status),
      cmocka_unit_test(the_printed_command_replays_the_failure),
      cmocka_unit_test(a_replay_may_stop_short_of_a_violation),
      cmocka_unit_test(colours_only_a_terminal),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

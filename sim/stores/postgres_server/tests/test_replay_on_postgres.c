/* The model's counterexamples happen on PostgreSQL too, and a difference is shown. */
#include "sim/base/file.h"
#include "sim/stores/postgres_server/tests/support_server.h"

/* A replay cannot steer the server to this plan, or stop it at this point inside a statement. */
static const char *const BEYOND_A_REPLAY[] = {"LIMIT under IN: bug", "double booking: half a fix",
                                              NULL};

static void confirm(const char *file, json_t *scenario, json_t *violation) {
  Finished finished = RIFFLE("run", "--json", file, "--filter", json_text(scenario, "name"),
                             "--replay", json_text(violation, "schedule"), "--on", server_url());
  if (finished.status == 3 && g_strv_contains(BEYOND_A_REPLAY, json_text(scenario, "name"))) return;
  assert_status(finished, 1);
  assert_contains(REPORTED(finished, "violations"),
                  text_of("\"name\":\"%s\"", json_text(violation, "name")));
  if (!g_str_equal(REPORTED(finished, "differences"), "[]"))
    fail_msg("%s: %s", json_text(scenario, "name"), REPORTED(finished, "differences"));
}

static size_t confirm_file(const char *file) {
  json_t *scenarios = json_at(RIFFLE("run", "--json", file).json, "scenarios");
  size_t confirmed = 0;
  for (size_t i = 0; i < json_array_size(scenarios); i++) {
    json_t *scenario = json_array_get(scenarios, i);
    json_t *violations = json_at(scenario, "violations");
    for (size_t j = 0; j < json_array_size(violations); j++, confirmed++)
      confirm(file, scenario, json_array_get(violations, j));
  }
  return confirmed;
}

static void the_gallery_is_confirmed(void **state) {
  server_url();
  g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
  assert_true(file_find("scenarios/gallery", ".lua", files, NULL));
  for (guint i = 0; i < files->len; i++) {
    if (strstr(content_of(files->pdata[i]), "\"postgres\""))
      assert_true(confirm_file(files->pdata[i]) > 0);
  }
}

static void the_old_liveness_bugs_are_confirmed(void **state) {
  assert_int_equal(confirm_file("scenarios/liveness/old_bugs.lua"), 3);
}

static void the_reference_in_c_passes_on_the_server(void **state) {
  assert_status(RIFFLE("run", "scenarios/liveness/checkers.lua", "--filter",
                       "2 checkers, one silent TV, read committed", "--on", server_url()),
                0);
}

static void a_step_that_differs_is_shown(void **state) {
  const char *source =
      "postgres{setup = function(db) db:exec [[CREATE TABLE people (name text PRIMARY KEY);\n"
      "    INSERT INTO people VALUES ('zoe'), ('amy')]] end,\n"
      "  actors = {a = function(db) return db:query('SELECT name FROM people LIMIT 1')[1] end},\n"
      "  invariants = {zoe = function(_, results) return results.a.name == 'zoe' end}}";
  const char *schedule = REPORTED(EXPLORE(source), "violations.0.schedule");
  Finished finished =
      RIFFLE("run", scenario_file(source), "--replay", schedule, "--on", server_url());
  assert_status(finished, 3);
  assert_contains(finished.out, "step 1 differs");
  assert_contains(finished.out, "server: [{name: \"zoe\"}]");
  assert_contains(finished.out, "model:  [{name: \"amy\"}]");
}

static void what_the_model_refuses_is_found_and_replayed(void **state) {
  const char *source =
      "postgres{setup = function(db) db:exec [[CREATE TABLE t (n int); INSERT INTO t VALUES (0);\n"
      "    CREATE FUNCTION peek() RETURNS int LANGUAGE plpgsql AS\n"
      "    $$ BEGIN RETURN n FROM t; END $$; SELECT FROM pg_stat_activity]] end,\n"
      "  actors = {a = riffle.times(2, function(db)\n"
      "    db:exec('UPDATE t SET n = $1', db:query('SELECT peek()')[1].peek + 1) end)},\n"
      "  invariants = {two = function(db) return db:query('TABLE t')[1].n == 2 end}}";
  assert_status(EXPLORE(source), 2);
  Finished found = EXPLORE(source, "--on", server_url());
  assert_status(found, 1);
  Finished replayed = RIFFLE("run", "--json", scenario_file(source), "--replay",
                             REPORTED(found, "violations.0.schedule"), "--on", server_url());
  assert_status(replayed, 1);
  assert_contains(REPORTED(replayed, "model_problem"), "pg_stat_activity");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_gallery_is_confirmed),
      cmocka_unit_test(the_old_liveness_bugs_are_confirmed),
      cmocka_unit_test(the_reference_in_c_passes_on_the_server),
      cmocka_unit_test(a_step_that_differs_is_shown),
      cmocka_unit_test(what_the_model_refuses_is_found_and_replayed)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

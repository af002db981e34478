#include "sim/tests/support_command.h"

#include <unistd.h>

/* Writes a starter, finds its bug, applies the fix that its comment gives, and proves it. */
static void find_and_fix(const char *store, const char *file, const char *violation,
                         const char *wrong, const char *right) {
  const char *project = text_of("%s caf\u00e9", store);
  const char *name = text_of("%s/scenarios/%s", project, file);
  Finished init = RIFFLE("init", store, scratch_path(project));
  assert_status(init, 0);
  assert_contains(init.out, text_of(" run '%s'\n", scratch_path(name)));

  Finished broken = RIFFLE("run", "--json", scratch_path(project));
  assert_status(broken, 1);
  assert_int_equal(json_array_size(json_at(broken.json, "scenarios")), 1);
  assert_string_equal(json_text_at(broken.json, "scenarios.0.violations.0.name"), violation);

  g_autoptr(GString) source = g_string_new(content_of(scratch_path(name)));
  assert_int_equal(g_string_replace(source, wrong, right, 0), 1);
  assert_status(RIFFLE("run", scratch_file(name, source->str)), 0);
}

static void the_postgres_starter_has_a_bug_and_its_fix(void **state) {
  find_and_fix("postgres", "withdraw.lua", "never overdrawn", "$1\", 1)[1]",
               "$1 FOR UPDATE\", 1)[1]");
}

static void the_firestore_starter_has_a_bug_and_its_fix(void **state) {
  find_and_fix("firestore", "last_seat.lua", "never oversold", "db:get(", "tx:get(");
}

static void the_starter_for_a_command_runs_it(void **state) {
  const char *read =
      "curl -s -H \"Authorization: Bearer owner\" \\\n"
      "$FIRESTORE_EMULATOR_HOST/v1/projects/p/databases/\\(default\\)/documents/$(cat id)";
  scratch_file("own/id", "jars/a");
  scratch_file("own/caf\u00e9.json", "{\"jars/a\": {\"label\": \"plum\"}}");
  assert_status(RIFFLE("init", "firestore", scratch_path("own"), "--from", "caf\u00e9.json", "--",
                       "sh", "-c", read),
                0);
  Finished proved = RIFFLE("run", "--outcomes", scratch_path("own"));
  assert_status(proved, 0);
  assert_contains(proved.out, "plum");

  assert_status(RIFFLE("init", "postgres", scratch_path("bare"), "--", "true"), 0);
  assert_contains(RIFFLE("run", scratch_path("bare")).err, "schema.sql");
  assert_contains(RIFFLE("init", "postgres", scratch_path("none"), "--").err, "name the program");
}

static void the_default_folder_is_the_current_one(void **state) {
  scratch_file("here/other", "");
  g_autofree char *riffle = g_canonicalize_filename(built("riffle"), NULL);
  Finished init = RUN("env", "-C", scratch_path("here"), riffle, "init", "postgres");
  assert_contains(init.out, "wrote scenarios/withdraw.lua\n");
  g_autoptr(json_t) settings = json_load_file(scratch_path("here/.luarc.json"), 0, NULL);
  const char *library = json_text_at(json_object_get(settings, "workspace.library"), "0");
  assert_string_equal(content_of(scratch_path(text_of("here/%s/riffle.lua", library))),
                      content_of("sim/install/templates/riffle.lua"));
}

static void a_scenario_is_never_overwritten(void **state) {
  const char *mine = scratch_file("mine/scenarios/withdraw.lua", "mine");
  Finished init = RIFFLE("init", "postgres", scratch_path("mine"));
  assert_status(init, 2);
  assert_contains(init.err, "withdraw.lua: error: the file exists");
  assert_string_equal(content_of(mine), "mine");
  assert_int_not_equal(access(scratch_path("mine/.luarc.json"), F_OK), 0);

  assert_int_equal(symlink("nowhere", scratch_path("mine/scenarios/last_seat.lua")), 0);
  assert_status(RIFFLE("init", "firestore", scratch_path("mine")), 2);
}

static void editor_settings_are_kept(void **state) {
  const char *settings = scratch_file("both/.luarc.json", "{}");
  assert_status(RIFFLE("init", "postgres", scratch_path("both")), 0);
  Finished second = RIFFLE("init", "firestore", scratch_path("both"));
  assert_status(second, 0);
  assert_contains(second.out, ".luarc.json; for completion");
  assert_null(strstr(second.out, "riffle.lua"));
  assert_string_equal(content_of(settings), "{}");
}

static void bad_calls_are_refused(void **state) {
  const Finished calls[] = {RIFFLE("init"), RIFFLE("init", "postgresql"),
                            RIFFLE("init", "postgres", "a", "b"), RIFFLE("init", "--force"),
                            RIFFLE("init", "postgres", scratch_file("plain", ""))};
  const char *const causes[] = {"name a store", "did you mean 'postgres'", "at most one folder",
                                "unknown option", "cannot make the folder"};
  for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
    assert_status(calls[i], 2);
    assert_contains(calls[i].err, causes[i]);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_postgres_starter_has_a_bug_and_its_fix),
      cmocka_unit_test(the_firestore_starter_has_a_bug_and_its_fix),
      cmocka_unit_test(the_starter_for_a_command_runs_it),
      cmocka_unit_test(the_default_folder_is_the_current_one),
      cmocka_unit_test(a_scenario_is_never_overwritten),
      cmocka_unit_test(editor_settings_are_kept),
      cmocka_unit_test(bad_calls_are_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

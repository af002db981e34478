#include "sim/actors/process/tests/support_programs.h"

int find_programs(void **state) {
  g_autofree char *folder = g_canonicalize_filename(built("actors"), NULL);
  return !g_setenv("PATH", text_of("%s:%s", folder, g_getenv("PATH")), true);
}

const char *schema_path(void) {
  return scratch_file(
      "my caf\u00e9/schema.sql",
      "CREATE TABLE t (n int); INSERT INTO t VALUES (0);"
      "CREATE TABLE tag (note text); INSERT INTO tag VALUES ('');"
      "CREATE TABLE log (id serial, token uuid DEFAULT gen_random_uuid(), note text)");
}

Finished race_script(const char *script, const char *const *options) {
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  g_strv_builder_add_many(builder, built("riffle"), "race", "--json", "--schema", schema_path(),
                          NULL);
  g_strv_builder_addv(builder, (const char **)options);
  g_strv_builder_add_many(builder, "--", "bash", "-c", script, NULL);
  g_auto(GStrv) words = g_strv_builder_end(builder);
  return run_program((const char *const *)words);
}

const char *scenario_with(const char *keys) {
  schema_path();
  return scratch_file(
      "my caf\u00e9/scenario.lua",
      text_of("local riffle = require 'riffle'\n"
              "local function sh(script) return riffle.command { 'sh', '-c', script } end\n"
              "riffle.scenario { name = 'programs', store = 'postgres',\n"
              "  setup = function(db) db:migrate 'schema.sql' end,\n%s }",
              keys));
}

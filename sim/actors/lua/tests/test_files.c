/* db:migrate and riffle.read_json. */
#include "sim/tests/support_scenario.h"

#define CREATE "CREATE TABLE t (steps text); INSERT INTO t VALUES ('1');"
#define APPEND(digit) "UPDATE t SET steps = steps || '" digit "';"

static void write_in(const char *folder, const char *name, const char *text) {
  g_autofree char *root = g_path_get_dirname(scenario_file(""));
  g_autofree char *parent = g_path_get_dirname(text_of("%s/%s/%s", root, folder, name));
  g_mkdir_with_parents(parent, 0700);
  scratch_file(text_of("%s/%s", folder, name), text);
}

static Finished migrate(const char *folder) {
  return EXPLORE(text_of("postgres{setup = function(db) db:migrate '%s' end, actors = {a = "
                         "function(db) return db:query('SELECT steps FROM t')[1].steps end}}",
                         folder));
}

static void migrates_each_layout_in_order(void **state) {
  static const char *const FILES[][3] = {
      {"prisma", "0_init/migration.sql", CREATE},
      {"prisma", "20240102030405_b/migration.sql", APPEND("2")},
      {"prisma", "20240102030405_b/down.sql", "DROP TABLE t;"},
      {"prisma", "20240202030405_c/migration.sql", "\xEF\xBB\xBF-- é\r\n" APPEND("3") "\r\n"},
      {"prisma", "20240302030405_d/migration.sql", "-- This is an empty migration."},
      {"prisma", "migration_lock.toml", "provider = \"postgresql\""},
      {"drizzle", "0000_a.sql", CREATE "--> statement-breakpoint\n" APPEND("2")},
      {"drizzle", "0001_b.sql", APPEND("3")},
      {"drizzle", "meta/_journal.json", "{}"},
      {"supa base", "20231201120000_a.sql", CREATE},
      {"supa base", "20240101_b.sql", "BEGIN;" APPEND("2") "COMMIT;"},
      {"supa base", "20240102120000_drill_down.sql", APPEND("3")},
      {"supa base", "20240103120000_empty.sql", ""},
      {"golang", "1_a.up.sql", CREATE},
      {"golang", "1_a.down.sql", "DROP TABLE t;"},
      {"golang", "2_b.up.sql",
       "-- Up Migration\n" APPEND("2") "\n-- Down Migration\nDROP TABLE t;"},
      {"golang", "10_c.up.sql", "-- migrate:up\n" APPEND("3") "\n-- migrate:down\nDROP TABLE t;"}};
  for (size_t i = 0; i < G_N_ELEMENTS(FILES); i++) write_in(FILES[i][0], FILES[i][1], FILES[i][2]);
  for (const char *const *folder =
           (const char *[]){"prisma", "drizzle", "supa base", "golang/", NULL};
       *folder; folder++)
    assert_string_equal(results_of(migrate(*folder)), "{\"a\":\"123\"}");
}

static void a_bad_migration_is_named(void **state) {
  write_in("bad", "1.sql", CREATE);
  write_in("bad", "2.sql", "SELECT 1;\nSELECT nothing FROM t;");
  assert_contains(migrate("bad").err, "bad/2.sql:2");
  write_in("none", "1.down.sql", "");
  assert_contains(migrate("none").err, "holds no .sql migration");
  assert_contains(migrate("absent").err, "absent: error: cannot read");
}

static void reads_json_with_typed_values(void **state) {
  static const char SOURCE[] =
      "local d = riffle.read_json 'd.json' firestore{actors = {a = function() return d end}}";
  static const char VALUE[] =
      "{\"l\":[1,2.0,null],\"t\":{\"$timestamp\":\"2026-01-01T00:00:00Z\"}}";
  scratch_file("d.json", text_of("\xEF\xBB\xBF%s\r\n", VALUE));
  assert_string_equal(results_of(EXPLORE(SOURCE)), text_of("{\"a\":%s}", VALUE));
  scratch_file("d.json", "{\"a\": 1,\n\"a\": 2}");
  assert_contains(EXPLORE(SOURCE).err, "d.json:2:");
  scratch_file("d.json", "{\"$timestamp\": \"noon\"}");
  assert_contains(EXPLORE(SOURCE).err, "d.json: error: ");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(migrates_each_layout_in_order),
      cmocka_unit_test(a_bad_migration_is_named),
      cmocka_unit_test(reads_json_with_typed_values),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The model against outcome sets recorded from PostgreSQL. cases/README.md gives the format. */
#include "sim/stores/postgres/tests/support_outcomes.h"

static const char PRELUDE[] = "local declare = dofile 'sim/stores/postgres/tests/recorded.lua'\n";

static void append_lua(GString *lua, json_t *json) {
  const char *key = NULL;
  json_t *item = NULL;
  size_t index = 0;
  if (json_is_string(json)) {
    g_string_append_printf(lua, "[==[%s]==]", json_string_value(json));
  } else if (json_is_array(json) || json_is_object(json)) {
    g_string_append_c(lua, '{');
    json_array_foreach(json, index, item) {
      append_lua(lua, item);
      g_string_append_c(lua, ',');
    }
    json_object_foreach(json, key, item) {
      if (g_str_has_suffix(key, "outcomes")) continue;
      g_string_append_printf(lua, "['%s']=", key);
      append_lua(lua, item);
      g_string_append_c(lua, ',');
    }
    g_string_append_c(lua, '}');
  } else {
    g_string_append(lua, json_is_true(json) ? "true" : "false");
  }
}

/* The cases of a folder by name, whose scenarios it adds to `lua`. */
static json_t *load_cases(const char *folder, GString *lua) {
  json_t *cases = json_object();
  g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
  for (const char *name; (name = g_dir_read_name(files));) {
    json_t *recorded = json_load_file(text_of("%s/%s", folder, name), 0, NULL);
    json_object_set_new(cases, json_text(recorded, "name"), recorded);
    g_string_append(lua, "declare");
    append_lua(lua, recorded);
    g_string_append_c(lua, '\n');
  }
  return cases;
}

static void compare_folder(const char *folder, const char *mode) {
  g_autoptr(GString) lua = g_string_new(PRELUDE);
  json_auto_t *cases = load_cases(text_of("sim/stores/postgres/tests/cases/%s", folder), lua);
  Finished finished =
      RIFFLE("run", "--json", "--outcomes", mode, scratch_file("cases.lua", lua->str));
  json_t *reports = json_at(finished.json, "scenarios");
  g_autoptr(GString) faults = g_string_new(finished.status ? finished.err : "");
  json_t *report = NULL;
  size_t index = 0;
  json_array_foreach(reports, index, report) {
    json_t *recorded = json_object_get(cases, json_text(report, "name"));
    outcomes_compare(faults, recorded, report,
                     g_str_equal(json_text(recorded, "isolation"), "serializable"));
  }
  if (faults->len) fputs(faults->str, stderr);
  assert_int_equal(faults->len, 0);
  assert_int_equal(finished.status, 0);
  assert_int_equal(json_array_size(reports), json_object_size(cases));
}

static void agrees_with_the_server(void **state) {
  compare_folder(*state, "--verbose");
  compare_folder(*state, "--no-reduce");
}

#define FOLDER(folder)                                                                             \
  { .name = (folder), .test_func = agrees_with_the_server, .initial_state = (folder) }

int main(void) {
  const struct CMUnitTest tests[] = {FOLDER("concurrency"), FOLDER("dialect"), FOLDER("locking"),
                                     FOLDER("statements")};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The model against outcome sets recorded from PostgreSQL. cases/README.md gives the format. */
#include "sim/tests/support_command.h"

static const char PRELUDE[] = "local declare = dofile 'sim/postgres/tests/recorded.lua'\n";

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

/* A set of outcomes as text, in which an empty list is an empty map, as it is to Lua. */
static json_t *outcome_set(json_t *outcomes) {
  json_t *set = json_object();
  json_t *outcome = NULL;
  size_t index = 0;
  json_array_foreach(outcomes, index, outcome) {
    json_object_update(outcome, json_object_get(outcome, "results"));
    json_object_del(outcome, "results");
    g_autofree char *dump = json_dumps(outcome, JSON_SORT_KEYS | JSON_COMPACT);
    g_autoptr(GString) text = g_string_new(dump);
    g_string_replace(text, "{}", "[]", 0);
    json_object_set_new(set, text->str, json_true());
  }
  return set;
}

/* Where a serializable transaction gets its 40001 depends on PostgreSQL's plan. */
static bool remove_failures(json_t *set) {
  size_t size = json_object_size(set);
  const char *text = NULL;
  json_t *item = NULL;
  void *next = NULL;
  json_object_foreach_safe(set, next, text, item) {
    if (strstr(text, "error:40001")) json_object_del(set, text);
  }
  return json_object_size(set) < size;
}

static void list_absent(GString *faults, const char *heading, json_t *these, json_t *among) {
  const char *text = NULL;
  json_t *item = NULL;
  json_object_foreach(these, text, item) {
    if (!json_object_get(among, text)) g_string_append_printf(faults, "%s %s\n", heading, text);
  }
}

static void compare(GString *faults, json_t *recorded, json_t *report) {
  const char *name = json_text(recorded, "name");
  json_auto_t *wanted = outcome_set(json_object_get(recorded, "outcomes"));
  json_auto_t *found = outcome_set(json_object_get(report, "outcomes"));
  assert_true(json_object_size(wanted) > 0);
  if (g_str_equal(json_text(recorded, "isolation"), "serializable") &&
      remove_failures(wanted) > remove_failures(found))
    g_string_append_printf(faults, "%s never gets 40001\n", name);
  list_absent(faults, text_of("%s misses", name), wanted, found);
  list_absent(faults, text_of("%s invents", name), found, wanted);
}

static void agrees_with_the_server(void **state) {
  g_autoptr(GString) lua = g_string_new(PRELUDE);
  json_auto_t *cases = load_cases(text_of("sim/postgres/tests/cases/%s", (char *)*state), lua);
  Finished finished = RIFFLE("run", "--json", "--outcomes", scratch_file("cases.lua", lua->str));
  json_t *reports = json_at(finished.json, "scenarios");
  g_autoptr(GString) faults = g_string_new(finished.err);
  json_t *report = NULL;
  size_t index = 0;
  json_array_foreach(reports, index, report) {
    compare(faults, json_object_get(cases, json_text(report, "name")), report);
  }
  if (faults->len) fputs(faults->str, stderr);
  assert_int_equal(faults->len, 0);
  assert_int_equal(finished.status, 0);
  assert_int_equal(json_array_size(reports), json_object_size(cases));
}

#define FOLDER(folder)                                                                             \
  { .name = (folder), .test_func = agrees_with_the_server, .initial_state = (folder) }

int main(void) {
  const struct CMUnitTest tests[] = {FOLDER("concurrency"), FOLDER("dialect"), FOLDER("locking"),
                                     FOLDER("statements")};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The model against outcome sets recorded from PostgreSQL. cases/README.md gives the format. */
#include "sim/base/file.h"
#include "sim/stores/postgres/tests/support_outcomes.h"

/* A recording has whole statements, one stored order and one plan. */
#define AS_RECORDED "--set=granularity=statement", "--assume=key order", "--assume=simple plans"

/* The cases of a folder by name. */
static json_t *load_cases(const char *folder) {
  g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
  assert_true(
      file_find(text_of("sim/stores/postgres/tests/cases/%s", folder), ".json", files, NULL));
  json_t *cases = json_object();
  for (guint i = 0; i < files->len; i++) {
    json_t *recorded = json_load_file(files->pdata[i], 0, NULL);
    json_object_set_new(cases, json_text(recorded, "name"), recorded);
  }
  return cases;
}

static const char *file_of(const char *folder) {
  json_auto_t *cases = load_cases(folder);
  const char *name = NULL;
  json_t *recorded = NULL;
  json_object_foreach(cases, name, recorded) {
    json_object_del(recorded, "outcomes");
    json_object_del(recorded, "serial_outcomes");
  }
  g_autofree char *text = json_dumps(cases, 0);
  return recorded_scenarios_file(text);
}

static void compare(const char *folder, Finished finished, bool may_have_more) {
  json_auto_t *cases = load_cases(folder);
  json_t *reports = json_at(finished.json, "scenarios");
  g_autoptr(GString) faults = g_string_new(finished.status ? finished.err : "");
  json_t *report = NULL;
  size_t index = 0;
  json_array_foreach(reports, index, report) {
    json_t *recorded = json_object_get(cases, json_text(report, "name"));
    json_auto_t *found = json_deep_copy(json_object_get(report, "outcomes"));
    if (may_have_more) json_array_extend(json_object_get(recorded, "outcomes"), found);
    outcomes_compare(faults, recorded, report,
                     g_str_equal(json_text(recorded, "isolation"), "serializable"));
  }
  if (faults->len) fputs(faults->str, stderr);
  assert_int_equal(faults->len, 0);
  assert_int_equal(finished.status, 0);
  assert_int_equal(json_array_size(reports), json_object_size(cases));
}

static void the_default_search_covers_the_server(void **state) {
  compare(*state, RIFFLE("run", "--json", "--outcomes", file_of(*state)), true);
}

static void agrees_with_the_server(void **state) {
  const char *file = file_of(*state);
  compare(*state, RIFFLE("run", "--json", "--outcomes", AS_RECORDED, file), false);
  compare(*state, RIFFLE("run", "--json", "--outcomes", AS_RECORDED, "--no-reduce", file), false);
  the_default_search_covers_the_server(state);
}

#define FOLDER(folder, test)                                                                       \
  { .name = (folder), .test_func = (test), .initial_state = (folder) }

int main(void) {
  const struct CMUnitTest tests[] = {FOLDER("concurrency", agrees_with_the_server),
                                     FOLDER("declarative", agrees_with_the_server),
                                     FOLDER("dialect", agrees_with_the_server),
                                     FOLDER("functions", agrees_with_the_server),
                                     FOLDER("locking", agrees_with_the_server),
                                     FOLDER("statements", agrees_with_the_server),
                                     FOLDER("open", the_default_search_covers_the_server)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

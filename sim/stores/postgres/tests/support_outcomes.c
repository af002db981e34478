#include "sim/stores/postgres/tests/support_outcomes.h"

const char *recorded_scenarios_file(const char *cases) {
  scratch_file("cases.json", cases);
  return scratch_file("cases.lua",
                      "local declare = dofile 'sim/stores/postgres/tests/recorded.lua'\n"
                      "for _, case in pairs(require('riffle').read_json 'cases.json') do "
                      "declare(case) end");
}

char *outcome_to_new_text(const json_t *outcome) {
  g_autofree char *dump = json_dumps(outcome, JSON_SORT_KEYS | JSON_COMPACT);
  GString *text = g_string_new(dump);
  g_string_replace(text, "{}", "[]", 0);
  return g_string_free(text, FALSE);
}

json_t *outcomes_new_set(json_t *outcomes) {
  json_t *set = json_object();
  json_t *outcome = NULL;
  size_t index = 0;
  json_array_foreach(outcomes, index, outcome) {
    json_object_update(outcome, json_object_get(outcome, "results"));
    json_object_del(outcome, "results");
    g_autofree char *text = outcome_to_new_text(outcome);
    json_object_set_new(set, text, json_true());
  }
  return set;
}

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

void outcomes_compare(GString *faults, json_t *server, json_t *model, bool serializable) {
  const char *name = json_text(server, "name");
  json_auto_t *wanted = outcomes_new_set(json_object_get(server, "outcomes"));
  json_auto_t *found = outcomes_new_set(json_object_get(model, "outcomes"));
  assert_true(json_object_size(wanted) > 0);
  if (serializable && remove_failures(wanted) > remove_failures(found))
    g_string_append_printf(faults, "%s never gets 40001\n", name);
  list_absent(faults, text_of("%s misses", name), wanted, found);
  list_absent(faults, text_of("%s invents", name), found, wanted);
}

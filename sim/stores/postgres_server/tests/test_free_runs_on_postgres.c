/* PostgreSQL, left to itself, shows no outcome that a search with default settings lacks. */
#include "sim/stores/postgres/tests/support_outcomes.h"
#include "sim/stores/postgres_server/tests/support_free_run.h"
#include "sim/stores/postgres_server/tests/support_server.h"

enum { SLICE = 25, BATCH = 25, RUNS = 20 };

typedef struct Tally {
  int covered;
  int missed;
  int left_out; /* the search says that it did not try every order, or it was too large */
  size_t server_outcomes, model_outcomes;
} Tally;

static json_t *search(const char *programs, const char *option) {
  const char *file = recorded_scenarios_file(programs);
  return json_at(RIFFLE("run", "--json", "--outcomes", "--max-states=200000", option, file).json,
                 "scenarios");
}

/* The outcomes of the server that the report lacks, a line for each. */
static const char *lacking(json_t *on_server, json_t *report) {
  json_auto_t *on_model = outcomes_new_set(json_object_get(report, "outcomes"));
  const char *lines = "";
  const char *outcome = NULL;
  json_t *conditions = NULL;
  json_object_foreach(on_server, outcome, conditions) {
    if (!json_object_get(on_model, outcome))
      lines =
          text_of("%s  lacks %s\n    after %s\n", lines, outcome, json_string_value(conditions));
  }
  return lines;
}

static void compare(Tally *tally, json_t *program, json_t *report, int seed) {
  if (g_str_equal(json_text(report, "verdict"), "inconclusive") ||
      strstr(json_text_at(report, "assumptions"), "both directions")) {
    tally->left_out++;
    return;
  }
  json_auto_t *on_server =
      free_run_new_outcomes(server_url(), program, number_from("RIFFLE_TEST_RUNS", RUNS), seed);
  const char *faults = g_str_equal(json_text(report, "verdict"), "pass")
                           ? lacking(on_server, report)
                           : text_of("  %s\n", json_text_at(report, "problem"));
  g_autofree char *text = json_dumps(program, JSON_SORT_KEYS);
  if (*faults) fprintf(stderr, "%s\n%s", text, faults);
  ++*(*faults ? &tally->missed : &tally->covered);
  tally->server_outcomes += json_object_size(on_server);
  tally->model_outcomes += json_array_size(json_object_get(report, "outcomes"));
}

static void the_search_covers_random_programs(void **state) {
  server_url();
  const int wanted = number_from("RIFFLE_TEST_PROGRAMS", SLICE);
  Tally tally = {0};
  for (int seed = number_from("RIFFLE_TEST_SEED", 1); tally.covered + tally.missed < wanted;) {
    const int count = MIN(BATCH, wanted - tally.covered - tally.missed);
    Finished programs = RUN("lua5.4", "sim/stores/postgres_server/tests/open_programs.lua",
                            text_of("%d", seed), text_of("%d", count));
    assert_status(programs, 0);
    json_t *reports = search(programs.out, "--verbose");
    assert_int_equal(json_array_size(reports), count);
    for (int i = 0; i < count; i++)
      compare(&tally, json_array_get(programs.json, i), json_array_get(reports, i), seed++);
    print_message("before seed %d: %d covered, %d not, %d left out; the server showed %zu outcomes "
                  "and the search %zu\n",
                  seed, tally.covered, tally.missed, tally.left_out, tally.server_outcomes,
                  tally.model_outcomes);
    fflush(stdout);
    assert_true(tally.left_out <= wanted);
  }
  assert_int_equal(tally.missed, 0);
}

static void a_narrowed_search_is_caught(void **state) {
  const char *programs =
      "[{\"name\": \"first\", \"isolation\": \"read committed\", \"observe\": [\"SELECT 1 AS n\"], "
      "\"setup\": [\"CREATE TABLE p (id int PRIMARY KEY)\", \"INSERT INTO p VALUES (1), (2), "
      "(3)\"], "
      "\"actors\": {\"a\": [\"SELECT id FROM p LIMIT 1\"]}}]";
  const char *url = server_url();
  json_auto_t *list = json_loads(programs, 0, NULL);
  json_auto_t *on_server = free_run_new_outcomes(url, json_array_get(list, 0), RUNS, 1);
  assert_string_equal(lacking(on_server, json_array_get(search(programs, "--verbose"), 0)), "");
  assert_contains(lacking(on_server, json_array_get(search(programs, "--assume=key order"), 0)),
                  "lacks");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(the_search_covers_random_programs),
                                     cmocka_unit_test(a_narrowed_search_is_caught)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

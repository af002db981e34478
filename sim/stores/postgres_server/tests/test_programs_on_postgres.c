/* Random concurrent programs have the same outcomes on the model as on PostgreSQL. */
#include "sim/stores/postgres/tests/support_outcomes.h"
#include "sim/stores/postgres_server/tests/support_server.h"

enum { SLICE = 6, BATCH = 20 };

#define RUN_PROGRAMS "run", "--json", "--outcomes", "sim/stores/postgres_server/tests/programs.lua"

/* With one way to read each table, no order of locking hangs on the planner's estimates. */
#define INDEX_SCANS "&options=-c%20enable_seqscan%3Doff%20-c%20enable_bitmapscan%3Doff"

typedef struct Tally {
  int agreed;
  int unsettled; /* not counted, because the search of the server was inconclusive */
  int covered;   /* not counted: the server needed a plan or a stop that only the default search has
                  */
  int differed;
} Tally;

static void compare_outcomes(GString *faults, json_t *server, json_t *model, bool settled) {
  /* The model may then have outcomes that the server did not happen to show. */
  json_auto_t *possible = json_deep_copy(json_object_get(model, "outcomes"));
  if (!settled) json_array_extend(json_object_get(server, "outcomes"), possible);
  outcomes_compare(faults, server, model,
                   g_str_has_suffix(json_text(server, "name"), "serializable"));
}

static bool default_search_covers(json_t *server, const char *grammar, int seed) {
  json_t *model = RIFFLE(RUN_PROGRAMS, grammar, text_of("--set=seed=%d", seed),
                         "--set=granularity=row", "--set=open=true")
                      .json;
  json_auto_t *wanted = outcomes_new_set(json_object_get(server, "outcomes"));
  json_auto_t *found = outcomes_new_set(json_at(model, "scenarios.0.outcomes"));
  const size_t count = json_object_size(found);
  json_object_update(found, wanted);
  return json_object_size(found) == count;
}

static void compare(Tally *tally, json_t *server, json_t *model, const char *grammar, int seed) {
  json_auto_t *shown = json_deep_copy(server);
  const char *name = json_text(server, "name");
  g_autoptr(GString) faults = g_string_new(NULL);
  bool settled = g_str_equal(json_text(server, "verdict"), "pass");
  if (!g_str_equal(json_text(model, "verdict"), "pass"))
    g_string_printf(faults, "%s on the model: %s\n", name, json_text_at(model, "problem"));
  else if (!settled && !g_str_equal(json_text(server, "verdict"), "inconclusive"))
    g_string_printf(faults, "%s on the server: %s\n", name, json_text_at(server, "problem"));
  else
    compare_outcomes(faults, server, model, settled);
  fputs(faults->str, stderr);
  if (!faults->len)
    ++*(settled ? &tally->agreed : &tally->unsettled);
  else if (strstr(faults->str, " misses ") && !strstr(faults->str, " invents ") &&
           default_search_covers(shown, grammar, seed))
    tally->covered++;
  else
    tally->differed++;
}

static void compare_batch(Tally *tally, const char *grammar, const char *granularity, int seed,
                          int count) {
  const char *seeds = text_of("--set=seed=%d", seed);
  const char *counts = text_of("--set=count=%d", count);
  const char *grain = text_of("--set=granularity=%s", granularity);
  json_t *on_server =
      json_at(RIFFLE(RUN_PROGRAMS, grammar, seeds, counts, grain, "--set=alone=true",
                     "--max-states=5000", "--on", text_of("%s%s", server_url(), INDEX_SCANS))
                  .json,
              "scenarios");
  json_t *on_model = json_at(RIFFLE(RUN_PROGRAMS, grammar, seeds, counts, grain).json, "scenarios");
  assert_int_equal(json_array_size(on_server), count);
  for (size_t i = 0; i < count; i++)
    compare(tally, json_array_get(on_server, i), json_array_get(on_model, i), grammar,
            seed + (int)i);
}

static void compare_programs(const char *grammar, const char *granularity) {
  int wanted = number_from("RIFFLE_TEST_PROGRAMS", SLICE);
  int seed = number_from("RIFFLE_TEST_SEED", 1);
  Tally tally = {0};
  while (tally.agreed + tally.differed < wanted) {
    int count = MIN(BATCH, wanted - tally.agreed - tally.differed);
    compare_batch(&tally, text_of("--set=grammar=%s", grammar), granularity, seed, count);
    seed += count;
    print_message(
        "before seed %d: %d agree, %d differ, %d need the default search, %d inconclusive\n", seed,
        tally.agreed, tally.differed, tally.covered, tally.unsettled);
    fflush(stdout);
    assert_true(tally.unsettled + tally.covered <= wanted);
  }
  assert_int_equal(tally.differed, 0);
}

static void random_programs_have_the_same_outcomes(void **state) {
  compare_programs("grammar", "statement");
}

/* The model stops at every point, so this fails if a server passes after leaving out one that
 * matters. */
static void so_they_have_with_switches_inside_statements(void **state) {
  compare_programs("stops_grammar", "row");
}

static void so_they_have_with_functions_triggers_and_policies(void **state) {
  compare_programs("code_grammar", "statement");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(random_programs_have_the_same_outcomes),
      cmocka_unit_test(so_they_have_with_switches_inside_statements),
      cmocka_unit_test(so_they_have_with_functions_triggers_and_policies)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The model beside Google's emulator. These tests are skipped without FIRESTORE_EMULATOR_HOST. */
#include "sim/base/value_text.h"
#include "sim/stores/firestore/tests/support_facts.h"
#include "sim/stores/firestore_emulator/emulator.h"

/* RIFFLE_EMULATOR_PROGRAMS asks for another number of programs. */
enum { PROGRAMS = 5, WRITES = 40, QUERIES = 60 };

static const char *emulator_url(void) {
  const char *host = g_getenv("FIRESTORE_EMULATOR_HOST");
  if (!host) skip();
  return text_of("firestore://%s", host);
}

static CallScript *live_script_new(FirestoreOptions options) {
  const char *url = emulator_url();
  riffle_pool *pool = riffle_pool_new();
  g_auto(Problem) problem = {0};
  return script_on_new(emulator_new(pool, url, &options, &problem), pool);
}

static void the_emulator_behaves_as_the_model_does(void **state) {
  facts_check(live_script_new);
}

static void assert_reproduces(const char *file, const char *name, const char *violation) {
  const char *url = emulator_url();
  Finished search = RIFFLE("run", "--json", "--filter", name, file);
  assert_status(search, 0);
  const char *schedule = json_text_at(search.json, "scenarios.0.violations.0.schedule");
  Finished replay = RIFFLE("run", "--on", url, "--replay", schedule, "--filter", name, file);
  assert_status(replay, 1);
  assert_contains(replay.out, text_of("violated: %s", violation));
  assert_contains(replay.out, "agree at every step");
}

static void the_double_tap_reproduces(void **state) {
  assert_reproduces(
      "scenarios/accept/double_tap.lua", "create-then-flip", "one connection per wave");
}

static void the_stale_sweep_reproduces(void **state) {
  assert_reproduces(
      "scenarios/accept/stale_sweep.lua", "under after.rules", "a connected wave stays accepted");
}

static void a_trigger_that_reads_the_clock_first_can_come_twice(void **state) {
  static const char SCENARIO[] =
      "require('riffle').scenario { name = 'mail', store = 'firestore',\n"
      "  actors = { ada = function(db) db:create('signups/a', {}) end },\n"
      "  triggers = { ['signups/{id}'] = function(db) db:emit('mail', db:now()) end },\n"
      "  faults = { redeliveries = 1 },\n"
      "  invariants = { once = function(db) return #db:emitted 'mail' == 1 end } }\n";
  Finished search = RIFFLE("run", "--on", emulator_url(), scratch_file("mail.lua", SCENARIO));
  assert_status(search, 1);
  assert_contains(search.out, "violated: once");
}

static void a_deadlock_on_the_emulator_is_not_stuck(void **state) {
  static const char SCENARIO[] =
      "local function claim(db)\n"
      "  local runs = 0\n"
      "  db:transaction(function(tx) runs = runs + 1; tx:set('c/x', tx:get 'c/x' or {}) end)\n"
      "  return runs > 1 and 'retried'\n"
      "end\n"
      "require('riffle').scenario { name = 'deadlock', store = 'firestore',\n"
      "  actors = { a = claim, b = claim },\n"
      "  invariants = { claimed = function(db) return db:get 'c/x' ~= nil end } }\n";
  const char *url = emulator_url();
  Finished sample = RIFFLE("run",
                           "--on",
                           url,
                           "--sample",
                           "4",
                           "--seed",
                           "1",
                           "--outcomes",
                           scratch_file("deadlock.lua", SCENARIO));
  assert_status(sample, 3);
  assert_contains(sample.out, "retried");
}

#define ONE_OF(random, ...)                                                                        \
  ((const char *[]){__VA_ARGS__}[g_rand_int_range(                                                 \
      random, 0, sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *))])

static const char *some_scalar(GRand *random) {
  if (g_rand_boolean(random))
    return ONE_OF(random, "1", "1.0", "2", "'a'", "null", "{'$float': 'nan'}");
  return ONE_OF(random,
                "true",
                "false",
                "0",
                "-1.5",
                "9223372036854775807",
                "9007199254740993",
                "9007199254740992.0",
                "{'$float': '-inf'}",
                "''",
                "'b'",
                "'\\uffff'",
                "'\\ud83d\\ude00'",
                "{'$bytes': 'AP8='}",
                "{'$ref': 'c/a'}",
                "{'$ref': 'c-/a'}",
                "{'$latlng': [0, 2.5]}",
                "{'$timestamp': '2026-01-01T00:00:00.000001Z'}",
                "{}",
                "{'a': 1}",
                "{'a': 1.0, 'b': null}",
                "{'b': {'$float': 'nan'}}");
}

static const char *some_list(GRand *random) {
  const char *first = some_scalar(random);
  return g_rand_boolean(random) ? text_of("[%s]", first)
                                : text_of("[%s, %s]", first, some_scalar(random));
}

static const char *some_value(GRand *random) {
  return g_rand_int_range(random, 0, 4) ? some_scalar(random) : some_list(random);
}

static const char *some_field_value(GRand *random) {
  switch (g_rand_int_range(random, 0, 12)) {
  case 0: return ONE_OF(random, "{'$delete': true}", "{'$serverTimestamp': true}", "[]");
  case 1: return ONE_OF(random, "{'$increment': 1}", "{'$increment': 0.5}");
  case 2: return text_of("{'$arrayUnion': %s}", some_list(random));
  case 3: return text_of("{'$arrayRemove': %s}", some_list(random));
  case 4: return text_of("{'a': %s}", some_field_value(random));
  default: return some_value(random);
  }
}

/* Update times count a document's changes, so the first few are often right. */
static const char *some_precondition(GRand *random) {
  if (g_rand_int_range(random, 0, 3) == 0)
    return ONE_OF(random, "'exists': true", "'exists': false");
  return text_of("'update_time': {'$timestamp': '2026-01-01T00:00:00.00000%dZ'}",
                 g_rand_int_range(random, 1, 4));
}

static const char *some_path(GRand *random) {
  return ONE_OF(random, "c/a", "c/b", "c/c", "c/d", "c/e", "c/f", "c/a b", "c/a/c/x");
}

static const char *some_mask(GRand *random) {
  return ONE_OF(random, "[]", "['a']", "['a.a', 'b']", "['b.a', '`1 .`']", "['a', 'b.b']");
}

static const char *some_write(GRand *random) {
  const char *verb =
      ONE_OF(random, "create", "set", "set", "merge", "merge", "update", "update", "delete");
  const char *options = "";
  if (g_rand_int_range(random, 0, 4) == 0) {
    verb = ONE_OF(random, "set", "merge", "update", "delete", "verify");
    options = some_precondition(random);
  } else if (g_str_equal(verb, "set") && g_rand_int_range(random, 0, 3) == 0) {
    options = text_of("'mask': %s", some_mask(random));
  }
  const char *path = some_path(random);
  const char *key = ONE_OF(random, "b", "b", "b.a", "`1 .`");
  const char *first = some_field_value(random);
  return text_of("['%s', '%s', {'a': %s, '%s': %s}, {%s}]",
                 verb,
                 path,
                 first,
                 key,
                 some_field_value(random),
                 options);
}

static const char *some_filter(GRand *random) {
  const char *field = ONE_OF(random, "a", "a", "a", "b", "b.a");
  const char *op = ONE_OF(random,
                          "==",
                          "!=",
                          "<",
                          "<=",
                          ">",
                          ">=",
                          "array-contains",
                          "in",
                          "not-in",
                          "array-contains-any");
  bool many = g_str_equal(op, "in") || g_str_equal(op, "not-in") || g_str_has_suffix(op, "any");
  return text_of("['%s', '%s', %s]", field, op, many ? some_list(random) : some_value(random));
}

/* No SDK sends a range that null or NaN bounds, and in an `or` the emulator orders it otherwise. */
static const char *some_sent_filter(GRand *random) {
  const char *filter = some_filter(random);
  bool unsent = g_regex_match_simple("'[<>]=?', (null|{'.float': 'nan')", filter, 0, 0);
  return unsent ? some_sent_filter(random) : filter;
}

static const char *some_filters(GRand *random) {
  const char *first = some_sent_filter(random);
  const char *second = some_sent_filter(random);
  switch (g_rand_int_range(random, 0, 10)) {
  case 0:
  case 1: return "";
  case 2: return text_of("%s, %s", first, second);
  case 3:
  case 4: return text_of("{'any': [%s, %s]}", first, second);
  case 5:
    return text_of("{'any': [%s, {'all': [%s, %s]}]}", first, second, some_sent_filter(random));
  default: return some_filter(random);
  }
}

static const char *some_range(GRand *random) {
  const char *order = ONE_OF(random, "'a'", "[['b', 'desc']]", "[['a', 'desc'], 'b']");
  if (g_rand_boolean(random)) return text_of(", 'order_by': %s", order);
  const char *end = ONE_OF(random, "start_at", "start_after", "end_at", "end_before");
  return text_of(", 'order_by': %s, '%s': %s", order, end, some_list(random));
}

static const char *some_shape(GRand *random) {
  if (g_rand_int_range(random, 0, 4) == 0) return text_of(", 'select': %s", some_mask(random));
  return ONE_OF(random,
                "",
                ", 'times': true",
                ", 'times': true",
                ", 'aggregate': {'n': 'count'}",
                ", 'aggregate': {'n': ['count', 3], 's': ['sum', 'a'], 'v': ['avg', 'a']}",
                ", 'aggregate': {'s': ['sum', 'b'], 'v': ['avg', 'a']}");
}

static const char *some_query(GRand *random) {
  if (g_rand_int_range(random, 0, 10) == 0) {
    const char *first = some_path(random);
    const char *second = some_path(random);
    return text_of("a get_all {'paths': ['%s', '%s'], 'times': true, 'select': %s}",
                   first,
                   second,
                   some_mask(random));
  }
  const char *where = some_filters(random);
  const char *range = g_rand_boolean(random) ? some_range(random) : "";
  const char *window = ONE_OF(random,
                              "",
                              "",
                              "",
                              ", 'limit': 2",
                              ", 'offset': 1",
                              ", 'offset': 2, 'limit': 1",
                              ", 'group': true");
  return text_of("a query c {'where': [%s]%s%s%s}", where, range, window, some_shape(random));
}

static const char *outcome(CallScript *script, const char *line) {
  g_autoptr(GString) text = g_string_new(script_step(script, line));
  if (script->answer.value) value_append_text(g_string_append_c(text, '\n'), script->answer.value);
  script->answer = (riffle_answer){0};
  return text_of("%s", text->str);
}

static int differences(CallScript *model, CallScript *live, const char *line) {
  const char *expected = outcome(model, line);
  const char *actual = outcome(live, line);
  if (g_str_equal(expected, actual)) return 0;
  fprintf(stderr, "%s\nmodel: %s\nemulator: %s\n\n", line, expected, actual);
  return 1;
}

static void random_writes_and_queries_agree(void **state) {
  const char *wanted = g_getenv("RIFFLE_EMULATOR_PROGRAMS");
  guint64 programs = wanted ? g_ascii_strtoull(wanted, NULL, 10) : PROGRAMS;
  int differing = 0;
  for (guint32 seed = 0; seed < programs; seed++) {
    g_autoptr(CallScript) live = live_script_new((FirestoreOptions){0});
    g_autoptr(CallScript) model = script_new((FirestoreOptions){0});
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    int earlier = differing;
    for (int n = 0; n < WRITES && differing == earlier; n++) {
      const char *writes = some_write(random);
      if (n % 3 == 0) writes = text_of("%s, %s", writes, some_write(random));
      const char *line = text_of("a commit [%s]", writes);
      differing += differences(model, live, line) + differences(model, live, "a contents");
      if (differing > earlier) fprintf(stderr, "after %s\n\n", line);
    }
    bool same_contents = differing == earlier;
    for (int n = 0; n < QUERIES && same_contents; n++)
      differing += differences(model, live, some_query(random));
  }
  assert_int_equal(differing, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_emulator_behaves_as_the_model_does),
      cmocka_unit_test(the_double_tap_reproduces),
      cmocka_unit_test(the_stale_sweep_reproduces),
      cmocka_unit_test(a_trigger_that_reads_the_clock_first_can_come_twice),
      cmocka_unit_test(a_deadlock_on_the_emulator_is_not_stuck),
      cmocka_unit_test(random_writes_and_queries_agree),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Limits, malformed calls, denials and trigger patterns. */
#include "sim/stores/firestore/tests/support_facts.h"

static void malformed_calls_end_the_scenario(void **state) {
  g_autoptr(CallScript) s = script_new((FirestoreOptions){0});
  EXPECT(s,
         "a get c -> problem: *names a collection*",
         "a blockers -> none",
         "a query c/x -> problem: *names a document*",
         "a set c//x/y {} -> problem: *empty segment",
         "a get c/ -> problem: *empty segment",
         "a query c {'where': [['n', '=', 1]]} -> problem: unknown operator*",
         "a query c {'orderBy': 'n'} -> problem: unknown query option*",
         "a query c {'order_by': 'n DESC'} -> problem: *field and its direction apart*",
         "a query c {'order_by': '`n desc`'} -> none",
         "a @bob get c/x -> problem: *needs the scenario to have `rules`");
}

static const char *repeated(const char *format, int count) {
  g_autoptr(GString) text = g_string_new(NULL);
  for (int i = 0; i < count; i++)
    g_string_append_printf(g_string_append(text, i ? ", " : ""), format, i);
  return text_of("%s", text->str);
}

static void breaches_of_limits_are_invalid_arguments(void **state) {
  g_autoptr(CallScript) s = script_new((FirestoreOptions){0});
  g_autofree char *large = g_strnfill(600000, 'x');
  g_autofree char *huge = g_strnfill(1048488, 'x');
  EXPECT(
      s,
      "a get c/__x__ -> INVALID_ARGUMENT",
      "a blockers -> none",
      text_of("a set c/x {'a': '%s'} -> INVALID_ARGUMENT", huge),
      "a query c {'order_by': ['n', 'n']} -> INVALID_ARGUMENT",
      "a query c {'order_by': '__name__', 'where': [['n', '>', 1]]} -> INVALID_ARGUMENT",
      "a query .. -> INVALID_ARGUMENT",
      "a set c/x {'a': [[1]]} -> INVALID_ARGUMENT",
      "a lose set c/x {'a': [[1]]} -> blocked",
      text_of("a query c {'where': [['n', 'in', [%s]]]} -> none", repeated("%d", 30)),
      text_of("a query c {'where': [['n', 'in', [%s]]]} -> INVALID_ARGUMENT", repeated("%d", 31)),
      text_of("a set c/x {%s} -> ok", repeated("'f%d': {'$increment': 1}", 500)),
      text_of("a set c/x {%s} -> INVALID_ARGUMENT", repeated("'f%d': {'$increment': 1}", 501)),
      text_of("a commit [%s] -> ok", repeated("['set', 'c/%d', {}]", 501)),
      text_of("a set c/x {'a': '%s'} -> ok", large),
      text_of("a merge c/x {'b': '%s'} -> INVALID_ARGUMENT", large),
      text_of("a commit [%s] -> INVALID_ARGUMENT",
              repeated(text_of("['set', 'c/%%d', {'a': '%s'}]", large), 18)));
}

static void queries_see_only_the_start_of_a_long_string(void **state) {
  g_autoptr(CallScript) s = script_new((FirestoreOptions){0});
  g_autofree char *start = g_strnfill(1500, 'x');
  EXPECT(s,
         text_of("a set c/a {'s': '%sb'} -> ok", start),
         text_of("a set c/b {'s': '%sa'} -> ok", start),
         text_of("a set c/c {'s': '%sa'} -> ok", start + 1),
         "a query c {'order_by': 's'} -> c/c c/a c/b");
}

static void a_denial_says_which_condition_failed(void **state) {
  g_autoptr(RulesCoverage) coverage = rules_coverage_new();
  g_autoptr(CallScript) s =
      script_new((FirestoreOptions){.rules_path = COUNTER_RULES, .coverage = coverage});
  EXPECT(s, "a @ lose set stamps/x {} -> blocked", "a @ get counters/x -> PERMISSION_DENIED");
  assert_contains(s->answer.message->text, "request.auth != null");
  g_autofree char *lcov = rules_coverage_to_new_lcov(coverage);
  assert_contains(lcov, "DA:9,1\n");
  assert_contains(lcov, "DA:10,0\n");
}

static void wildcards_become_parameters(void **state) {
  static const char *const PATTERNS[] = {"/a/{x}/b/{y=*}", "*/one", "deep/{rest=**}/end"};
  g_autoptr(CallScript) s =
      script_new((FirestoreOptions){.triggers = PATTERNS, .trigger_count = 3});
  EXPECT(s,
         "a set a/1/b/2 {} -> ok fires 0 {after: {}, id: '*', params: {x: '1', y: '2'}, *}",
         "a set a/1/c/2 {} -> ok",
         "a set a/1 {} -> ok",
         "a set z/one {} -> ok fires 1 {*params: {}*}",
         "a set deep/1/2/end {} -> ok fires 2 {*params: {rest: '1/2'}*}",
         "a set deep/end {} -> ok fires 2 {*params: {rest: ''}*}",
         "a commit [['set', 'y/one', {}], ['delete', 'y/one']] -> ok");
}

static void event_ids_do_not_depend_on_the_order_of_other_changes(void **state) {
  static const char *const PATTERNS[] = {"c/{id}"};
  g_autoptr(CallScript) s =
      script_new((FirestoreOptions){.triggers = PATTERNS, .trigger_count = 1});
  ScriptPosition start = s->position;
  const char *first = script_step(s, "a set c/x {}");
  script_step(s, "a set c/y {}");
  ScriptPosition end = s->position;
  s->position = start;
  script_step(s, "a set c/y {}");
  assert_string_equal(script_step(s, "a set c/x {}"), first);
  assert_memory_equal(&s->position, &end, sizeof end);
  script_step(s, "a delete c/x");
  assert_string_not_equal(script_step(s, "a set c/x {}"), first);
}

static void refuses_bad_options(void **state) {
  static const char *const PATTERNS[] = {"waves",
                                         "",
                                         "a//b/c",
                                         "a/{}",
                                         "a/{x",
                                         "a/x*",
                                         "a/{x=***}",
                                         "{x}/{x}",
                                         "**/{y=**}",
                                         "a/{x y}"};
  g_autoptr(riffle_pool) pool = riffle_pool_new();
  for (size_t i = 0; i < G_N_ELEMENTS(PATTERNS); i++) {
    g_auto(Problem) problem = {0};
    FirestoreOptions options = {.triggers = &PATTERNS[i], .trigger_count = 1};
    assert_null(firestore_new(pool, &options, &problem));
    assert_contains(problem.message, "malformed trigger pattern");
  }
  g_auto(Problem) problem = {0};
  FirestoreOptions options = {.rules_path = scratch_file("bad.rules", "service {")};
  assert_null(firestore_new(pool, &options, &problem));
  assert_int_equal(problem.line, 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(malformed_calls_end_the_scenario),
      cmocka_unit_test(breaches_of_limits_are_invalid_arguments),
      cmocka_unit_test(queries_see_only_the_start_of_a_long_string),
      cmocka_unit_test(a_denial_says_which_condition_failed),
      cmocka_unit_test(wildcards_become_parameters),
      cmocka_unit_test(event_ids_do_not_depend_on_the_order_of_other_changes),
      cmocka_unit_test(refuses_bad_options),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

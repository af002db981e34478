/* Explanations, coverage, and riffle's own limits. */
#include "rules/tests/support_rules.h"

#include <string.h>

#define GET "'op': 'get', 'path': 'a/b'"

static void a_denial_shows_each_allow_and_what_decided_it(void **state) {
  const char *rules = rules_with_body("function owns(owner) {\n"
                                      "  return request.auth != null // why\n"
                                      "    && request.auth.uid /* who */ == owner; }\n"
                                      "match /a/{id} {\n"
                                      "  allow get: if owns(resource.data.owner) || id == 'open';\n"
                                      "  allow read: if true && resource.data.public;\n"
                                      "  allow write: if true;\n"
                                      "}");
  Judged result = judged(rules, "{'a/b': {'owner': 'bob'}}", GET ", 'auth': {'uid': 'ann'}");
  assert_string_equal(result.explanation,
                      "get /a/b: denied\n"
                      "  t.rules:8: allow get in match /a/{id} is false\n"
                      "    line 6: request.auth.uid == owner is false, in owns() called on line 8\n"
                      "      request.auth.uid = 'ann'\n"
                      "      owner = 'bob'\n"
                      "    line 8: id == 'open' is false\n"
                      "      id = 'b'\n"
                      "  t.rules:9: allow get in match /a/{id} is an error\n"
                      "    line 9: resource.data.public is an error\n"
                      "      resource.data.public: the map has no field 'public'\n"
                      "      resource.data = {'owner': 'bob'}\n");
}

static void explanations_reach_the_cause(void **state) {
  static const char *const ROWS[][2] = {
      {"!(id == 'x' || id == 'b')", "line 5: id == 'b' is true"},
      {"!(id in ['b'])", "id = 'b'"},
      {"id == 'b' ? id.size() > 5 : true", "id.size() = 1"},
      {"get(/databases/$(database)/documents/z/$(id)).data.x", "z/$(id)) = null"},
      {"id", "is 'b'"},
      {"id || false", "line 5: id is 'b', not a bool"},
      {"[id + '\\n\\'', b'\\xff', duration.value(2, 's'), latlng.value(1, 2)] == 1",
       "['b\\x0a\\'', b'\\xff', 2 seconds, latlng.value(1, 2)]"},
      {"{id: 1}.diff({}) == 1", "the diff of [{'b': 1}, {}]"},
      {"id.replace('b', '$1') == ''", "names a group that the pattern lacks"}};
  for (size_t i = 0; i < G_N_ELEMENTS(ROWS); i++)
    assert_contains(judged(rules_with_condition(ROWS[i][0]), "{}", GET).explanation, ROWS[i][1]);
  assert_contains(
      judged(rules_with_condition("true"), "{}", "'op': 'delete', 'path': 'a/b'").explanation,
      "no match for this path has an allow for delete");
  Judged list = judged(rules_with_body("match /a/{id} { allow list: if resource.data.n > 5; }"),
                       "{}", "'op': 'list', 'path': 'a', 'where': [['n', '>', 4]]");
  assert_contains(list.explanation, "resource.data.n = any value the query admits (> 4)");
  assert_contains(list.explanation, "rules are not filters");
}

static void a_denial_looks_behind_lets_and_arguments(void **state) {
  const char *rules = rules_with_body("function either(a, b) { return a || b || a; }\n"
                                      "function may(n) { let short = n < 1;\n"
                                      "  return either(short, n == 2); }\n"
                                      "match /a/{id} { allow get: if may(id.size()); }");
  assert_contains(judged(rules, "{}", GET).explanation,
                  "    line 4: a is false, in either() called on line 6\n"
                  "    line 6: short is false, in may() called on line 7\n"
                  "    line 5: n < 1 is false, in may() called on line 7\n"
                  "      n = 1\n"
                  "    line 4: b is false, in either() called on line 6\n"
                  "    line 6: n == 2 is false, in may() called on line 7\n"
                  "      n = 1\n"
                  "    line 4: a is false, in either() called on line 6\n");
}

static void a_case_sets_the_time(void **state) {
  const char *rules = rules_with_condition("request.time == timestamp.date(2026, 1, 1)");
  assert_int_equal(judged(rules, "{}", GET).verdict, RULES_ALLOW);
  assert_int_equal(judged(rules, "{}", GET ", 'time': '2026-01-01T01:00:00+01:00'").verdict,
                   RULES_ALLOW);
  assert_int_equal(judged(rules, "{}", GET ", 'time': '2026-01-01T00:00:01Z'").verdict, RULES_DENY);
}

static Judged judged_with_growth(const char *condition) {
  return judged(rules_with_body(text_of("function x4(s) { return s + s + s + s; }\n"
                                        "function x256(s) { return x4(x4(x4(x4(s)))); }\n"
                                        "function wide(v) { return [v, v, v, v, v, v, v, v]; }\n"
                                        "function wider(v) { return wide(wide(wide(wide(v)))); }\n"
                                        "match /a/{id} { allow get: if %s; allow get: if false; }",
                                        condition)),
                "{}", GET);
}

static void backtracking_does_not_decide_a_whole_match(void **state) {
  assert_int_equal(judged_with_growth("!(x256('a') + '!b').matches('(a+)+b')").verdict,
                   RULES_ALLOW);
  assert_int_equal(judged_with_growth("(x256('a') + '!').matches('(a|aa)+b?|a*!')").verdict,
                   RULES_ALLOW);
}

static void reaching_a_limit_of_riffle_is_inconclusive(void **state) {
  static const char *const CONDITIONS[] = {"(x256('a') + '!b').split('(a+)+b') != [] || true",
                                           "!((x256('a') + '!b').replace('(a+)+b', '') == '')",
                                           "(x256(x256('a')) + '!b').matches('(a+)+b')",
                                           "'a'.matches('((ab){1000}){1000}')",
                                           "wider(wider(wider(1))) == wider(wider(wider(1)))",
                                           "x256(x256('a')).replace('', x256(x256('a'))) == ''"};
  for (size_t i = 0; i < G_N_ELEMENTS(CONDITIONS); i++) {
    Judged result = judged_with_growth(CONDITIONS[i]);
    assert_int_equal(result.verdict, RULES_INCONCLUSIVE);
    assert_contains(result.explanation, "riffle's own limit");
  }
}

static void coverage_counts_allows_and_operands(void **state) {
  g_autoptr(Ruleset) ruleset = compiled_new(rules_with_body("match /a/{id} {\n"
                                                            "allow get: if id == 'x' || id == 'b'\n"
                                                            "  || id == 'c';\n"
                                                            "allow delete: if false; }"));
  const char *json = json_of("{'cases': [{" GET ", 'expect': 'allow'}]}");
  g_auto(Problem) problem = {0};
  g_autoptr(Suite) suite = suite_parse("t.json", json, strlen(json), &problem);
  g_autoptr(RulesCoverage) coverage = rules_coverage_new();
  suite_judge(suite, suite->cases, ruleset, coverage, NULL);
  g_autofree char *once = rules_coverage_to_new_lcov(coverage);
  assert_contains(once, "/t.rules\nBRDA:5,0,0,0\nBRDA:5,0,1,1\nBRDA:5,1,0,1\nBRDA:5,1,1,0\n"
                        "BRDA:6,0,0,0\nBRDA:6,0,1,0\nBRF:6\nBRH:2\n"
                        "DA:5,1\nDA:6,0\nDA:7,0\nLF:3\nLH:1\nend_of_record\n");

  g_autoptr(RulesCoverage) merged = rules_coverage_new();
  rules_coverage_merge_lcov(merged, once);
  rules_coverage_merge_lcov(merged, once);
  suite_judge(suite, suite->cases, ruleset, coverage, NULL);
  g_autofree char *twice = rules_coverage_to_new_lcov(coverage);
  g_autofree char *sum = rules_coverage_to_new_lcov(merged);
  assert_contains(twice, "DA:5,2\n");
  assert_string_equal(sum, twice);
}

static void a_missing_document_is_null(void **state) {
  const char *request = "'op': 'get', 'path': 'a/b'";
  const char *form = "%s(/databases/$(database)/documents/bans/b) == null";
  assert_int_equal(judged(rules_with_condition(text_of(form, "get")), "{}", request).verdict,
                   RULES_ALLOW);
  assert_int_equal(judged(rules_with_condition(text_of(form, "getAfter")), "{}", request).verdict,
                   RULES_ALLOW);
  assert_int_equal(judged(rules_with_condition(text_of(form, "value")), "{}", request).verdict,
                   RULES_DENY);
}

static void odd_text_for_a_time_gets_no_verdict(void **state) {
  const char *rules = rules_with_condition("timestamp.value('2019-06-01T00:00:00xZ') != null");
  assert_int_equal(judged(rules, "{}", "'op': 'get', 'path': 'a/b'").verdict, RULES_INCONCLUSIVE);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_missing_document_is_null),
      cmocka_unit_test(odd_text_for_a_time_gets_no_verdict),
      cmocka_unit_test(a_denial_shows_each_allow_and_what_decided_it),
      cmocka_unit_test(explanations_reach_the_cause),
      cmocka_unit_test(a_denial_looks_behind_lets_and_arguments),
      cmocka_unit_test(a_case_sets_the_time),
      cmocka_unit_test(backtracking_does_not_decide_a_whole_match),
      cmocka_unit_test(reaching_a_limit_of_riffle_is_inconclusive),
      cmocka_unit_test(coverage_counts_allows_and_operands),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

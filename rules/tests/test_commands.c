/* `riffle rules check` and `riffle rules test`, as users run them. */
#include "rules/tests/support_rules.h"

#include <string.h>

static const char *suite_file(const char *name, const char *rules, const char *id) {
  return scratch_file(name, json_of(text_of("{%s'cases': [\n{'name': 'reads\\nit', 'op': 'get', "
                                            "'path': 'a/%s', 'expect': 'allow'}]}",
                                            rules, id)));
}

static void check_shows_a_caret(void **state) {
  const char *bad = scratch_file("bad one.rules", "service a {\r\n  mach /a {}\r\n}");
  Finished run = RIFFLE("rules", "check", bad, "rules/lantern/after.rules", "missing.rules");
  assert_status(run, 2);
  assert_contains(run.err, "bad one.rules:2:3: error: expected 'function', 'match' or '}', but "
                           "found 'mach'\n    2 |   mach /a {}\n      |   ^\n");
  assert_contains(run.err, "missing.rules: error: cannot read");
  assert_string_equal(run.out, "rules/lantern/after.rules: ok\n");
}

static void warnings_fail_only_when_strict(void **state) {
  const char *file = scratch_file("warned.rules", rules_with_condition("nosuch"));
  Finished run = RIFFLE("rules", "check", file);
  assert_status(run, 0);
  assert_contains(run.err, "warning: unknown variable");
  assert_status(RIFFLE("rules", "check", "--strict", file), 1);
}

static Finished check_in_project(const char *settings) {
  if (settings) scratch_file("firebase.json", json_of(settings));
  return RUN("env", "-C", scratch_path("."), built("riffle"), "rules", "check");
}

static void check_reads_firebase_json(void **state) {
  assert_contains(check_in_project(NULL).err, "name a rules file");
  scratch_file("one.rules", rules_with_condition("true"));
  assert_string_equal(check_in_project("{'firestore': {'rules': 'one.rules'}}").out,
                      "one.rules: ok\n");
  assert_string_equal(check_in_project("// ours\n{'url': 'a\\'//b', /* '\n */ 'firestore':"
                                       " {'rules': './/one.rules'} // to do\n}")
                          .out,
                      ".//one.rules: ok\n");
  Finished two =
      check_in_project("{'firestore': [{'rules': 'one.rules'}, {'rules': 'two.rules'}]}");
  assert_status(two, 2);
  assert_contains(two.err, "two.rules: error");
  assert_contains(check_in_project("{\n'firestore': {}}").err,
                  "firebase.json:2:1: error: no rules");
  assert_contains(check_in_project("{").err, "invalid JSON");
}

static void test_reports_each_outcome(void **state) {
  scratch_file("r.rules", rules_with_condition("id == 'ok' || id.split('(a+)+b') == []"));
  const char *passes = suite_file("passes.json", "'rules': 'r.rules', ", "ok");
  const char *fails = suite_file("fails.json", "'rules': 'r.rules', ", "no");
  const char *open =
      suite_file("open.json", "'rules': 'r.rules', ", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!b");
  Finished run = RIFFLE("rules", "test", passes);
  assert_status(run, 0);
  assert_string_equal(run.out, text_of("PASS %s: 1 passed\n", passes));
  assert_contains(RIFFLE("rules", "test", "--explain", passes).out, "id == 'ok' is true");
  assert_status(RIFFLE("rules", "test", passes, open), 3);

  run = RIFFLE("rules", "test", passes, fails, open);
  assert_status(run, 1);
  assert_contains(run.out, "fails.json:2: reads it: expected allow, got deny\n  get /a/no: denied");
  assert_contains(run.out, "3 suites: 1 passed, 1 failed, 1 inconclusive\n");

  run = RIFFLE("rules", "test", "--json", fails, open, "missing.json");
  assert_status(run, 2);
  assert_string_equal(json_text_at(run.json, "suites.0.cases.0.actual"), "deny");
  assert_string_equal(json_text_at(run.json, "suites.1.cases.0.actual"), "inconclusive");
  assert_contains(json_text_at(run.json, "suites.2.error"), "cannot read");
}

static void test_takes_other_rules(void **state) {
  const char *suite = suite_file("bare.json", "", "x");
  assert_contains(RIFFLE("rules", "test", suite).err, "\"rules\" is missing");
  assert_contains(RIFFLE("rules", "test", suite_file("lost.json", "'rules': 'none', ", "x")).err,
                  "lost.json:1:2: error: there is no rules file");
  const char *rules = scratch_file("other.rules", rules_with_condition("id == 'x'"));
  assert_status(RIFFLE("rules", "test", "--rules", rules, "--lcov", scratch_path("r.info"), suite),
                0);
  assert_contains(content_of(scratch_path("r.info")), "DA:5,1\n");
  assert_status(
      RIFFLE("rules", "test", "--rules", rules, "--lcov", scratch_path("no/r.info"), suite), 2);
  Finished run =
      RIFFLE("rules", "test", "--rules", scratch_file("broken.rules", "#"), suite, suite);
  assert_status(run, 2);
  assert_contains(run.out, "2 of the suites could not run");
  assert_true(g_str_has_suffix(run.err, "    1 | #\n      | ^\n"));
  assert_ptr_equal(strstr(run.err, "error:"), g_strrstr(run.err, "error:"));
}

static void test_searches_folders(void **state) {
  assert_status(RIFFLE("rules", "test"), 2);
  assert_int_equal(g_mkdir_with_parents(scratch_path("tree/inner"), 0700), 0);
  scratch_file("tree/package.json", "{\"name\": \"app\"}");
  assert_contains(RIFFLE("rules", "test", scratch_path("tree")).err, "holds no suite");
  scratch_file("tree/r.rules", rules_with_condition("true"));
  suite_file("tree/inner/s.json", "'rules': '../r.rules', ", "x");
  assert_status(RIFFLE("rules", "test", scratch_path("tree")), 0);
  static const char *const DISGUISED[] = {"{\"Rules\": \"r.rules\", \"Cases\": []}",
                                          "{\"tests\": [{\"expect\": \"deny\"}]}",
                                          "[{\"Expect\": \"deny\"}]"};
  for (size_t i = 0; i < G_N_ELEMENTS(DISGUISED); i++) {
    scratch_file("tree/typo.json", DISGUISED[i]);
    assert_contains(RIFFLE("rules", "test", scratch_path("tree")).err, "typo.json:");
  }
  suite_file("tree/S.JSON", "'rules': 'r.rules', ", "x");
  assert_contains(RIFFLE("rules", "test", scratch_path("tree")).err, "S.JSON:1: error: skipped");
  assert_int_equal(remove(scratch_path("tree/S.JSON")), 0);
  scratch_file("tree/typo.json", "{\"rules\": \"r.rules\", \"case\": []}");
  assert_status(RIFFLE("rules", "test", scratch_path("tree")), 2);
}

static void a_suite_needs_firestore_rules(void **state) {
  const char *rules =
      scratch_file("storage.rules", "service firebase.storage { match /b { allow read; } }");
  const char *suite = scratch_file(
      "denials.json", "{\"cases\": [{\"op\": \"get\", \"path\": \"a/b\", \"expect\": \"deny\"}]}");
  Finished finished = RIFFLE("rules", "test", "--rules", rules, suite);
  assert_status(finished, 2);
  assert_contains(finished.err, "no 'service cloud.firestore'");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_suite_needs_firestore_rules),  cmocka_unit_test(check_shows_a_caret),
      cmocka_unit_test(warnings_fail_only_when_strict), cmocka_unit_test(check_reads_firebase_json),
      cmocka_unit_test(test_reports_each_outcome),      cmocka_unit_test(test_takes_other_rules),
      cmocka_unit_test(test_searches_folders),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

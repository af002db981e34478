/* What users are told about rules and suites that are wrong. */
#include "rules/lint/diagnostics.h"
#include "rules/lint/lint.h"
#include "rules/tests/support_rules.h"

#include <string.h>

static const char *warnings_of(const char *source) {
  g_autoptr(Ruleset) ruleset = compiled_new(source);
  g_autoptr(GString) text = g_string_new(NULL);
  diagnostics_append_warnings(text, ruleset);
  return text_of("%s", text->str);
}

static void unknown_names_get_a_suggestion(void **state) {
  static const char *const ROWS[][2] = {
      {"requst.auth != null", ":5:15: warning: unknown variable 'requst'; did you mean 'request'?"},
      {"di == 'a'", "unknown variable 'di'; did you mean 'id'?"},
      {"exist(/a/b)", "unknown function 'exist'; did you mean 'exists'?"},
      {"math.cell(1) == 1", "did you mean 'math.ceil'?"},
      {"[\n1]\n  .hasany([1])", ":7:4: warning: unknown method 'hasany'; did you mean 'hasAny'?"},
      {"request.data.a", ":5:23: warning: unknown field 'data'; the fields here are auth, "},
      {"request.auth.admin", "unknown field 'admin'; the fields here are uid, token"},
      {"request.resource.owner", "unknown field 'owner'; the fields here are data, id"},
      {"get(/a/b).role", "unknown field 'role'"},
      {"id.size(1) == 1", "wrong number of arguments for 'size'"},
      {"get()", "wrong number of arguments for 'get'"}};
  for (size_t i = 0; i < G_N_ELEMENTS(ROWS); i++)
    assert_contains(warnings_of(rules_with_condition(ROWS[i][0])), ROWS[i][1]);
  assert_string_equal(warnings_of(rules_with_condition("debug(id[1:]).size() > int('1')")), "");
}

static void declarations_are_checked(void **state) {
  assert_string_equal(warnings_of(rules_with_body("\tfunction f(a) { return a }")),
                      "t.rules:4:11: warning: unused function 'f'\n"
                      "    4 | \tfunction f(a) { return a }\n"
                      "      | \t         ^\n");
  const char *text = warnings_of(rules_with_body(
      "function owns(user) { let it = usr; return it }\nallow reed: if owns() || own(1);"));
  assert_contains(text, "unknown variable 'usr'; did you mean 'user'?");
  assert_contains(text, "unknown method 'reed'; did you mean 'read'?");
  assert_contains(text, "wrong number of arguments for 'owns'");
  assert_contains(text, "unknown function 'own'; did you mean 'owns'?");
  assert_contains(warnings_of("service cloud.firestor { match /a { allow get; } }"),
                  "no 'service cloud.firestore'");
  assert_contains(
      warnings_of("service cloud.firestore { match /{a=**} { match /b { allow get; } } }"),
      "below a recursive wildcard");
}

static void an_overridden_refusal_is_flagged(void **state) {
  static const struct {
    const char *refused, *granted;
    bool warns;
  } ROWS[] = {{"/a/{id}", "/a/{other}", true},     {"/a/secret", "/a/{id}", true},
              {"/a/{id}", "/{all=**}", true},      {"/a/{id}", "/{c}/public", true},
              {"/a/{id}", "/{p=**}/a/{id}", true}, {"/a/{id}/{p=**}", "/{p=**}/b/{id}", true},
              {"/{all=**}", "/a/{id}", false},     {"/a/{id}", "/a/public", false},
              {"/a/{id}", "/b/{id}", false},       {"/a/{id}", "/a/{id}/b/{b}", false}};
  for (size_t i = 0; i < G_N_ELEMENTS(ROWS); i++) {
    const char *text = warnings_of(rules_with_body(
        text_of("match %s { allow write: if false; }\nmatch %s { allow read, update; }",
                ROWS[i].refused, ROWS[i].granted)));
    if (ROWS[i].warns)
      assert_contains(text, "'if false' does not forbid update: the allow on line 5");
    else
      assert_string_equal(text, "");
  }
  assert_contains(
      warnings_of(rules_with_body("match /a/b { allow write; allow delete: if false; }")),
      "does not forbid delete");
  assert_string_equal(
      warnings_of(rules_with_body("match /a/b { allow create; allow write: if false; }")), "");
}

static void an_allow_that_cannot_hold_is_flagged(void **state) {
  static const char *const ROWS[][2] = {
      {"allow create: if resource.data.a == 1", "for create: resource is null"},
      {"allow write: if owns(resource) && true", "for create:"},
      {"allow create: if resource != null", "for create:"},
      {"allow read: if request.resource.data.a", "for get or list: only a create or an update"},
      {"allow delete: if !owns(request.resource)", "for delete:"},
      {"allow create: if true; allow create: if owns(resource)", "for create:"},
      {"allow create: if resource == null || owns(resource)", NULL},
      {"allow write: if owns(resource == null ? request.resource : resource)", NULL},
      {"allow delete: if request.resource == null", NULL},
      {"allow create: if true; allow write: if owns(resource)", NULL},
      {"allow create: if false && owns(resource)", NULL}};
  for (size_t i = 0; i < G_N_ELEMENTS(ROWS); i++) {
    const char *text = warnings_of(rules_with_body(text_of(
        "function owns(doc) { return doc.data.by == 'a' } match /a/{id} { %s }", ROWS[i][0])));
    const char *warning = strstr(text, "can never hold");
    if (!warning != !ROWS[i][1]) fail_msg("%s gives: %s", ROWS[i][0], text);
    if (warning) assert_contains(warning, ROWS[i][1]);
  }
  assert_contains(warnings_of(content_of("rules/tests/lint/allows-that-never-hold.rules")),
                  ":6:7: warning: this allow can never hold for get or delete");
  assert_string_equal(warnings_of(content_of("rules/tests/lint/if-false-not-overridden.rules")),
                      "");
}

static void a_recursive_wildcard_is_no_string(void **state) {
  static const char *const MISUSES[] = {"rest == 'a'",        "request.auth.uid != rest",
                                        "rest.size() > 1",    "rest in ['a']",
                                        "'a' + rest == 'ab'", "resource.data[rest]"};
  const char *form = "match /a/{rest=**} { allow get: if %s; }";
  for (size_t i = 0; i < G_N_ELEMENTS(MISUSES); i++)
    assert_contains(warnings_of(rules_with_body(text_of(form, MISUSES[i]))), "'rest' is a path");
  const char *proper = "rest[0] == 'a' && rest == /b/c && string(rest) != '' && exists(/b/$(rest))";
  assert_string_equal(warnings_of(rules_with_body(text_of(form, proper))), "");
}

static void version_1_is_flagged(void **state) {
  assert_contains(warnings_of("// a\nservice cloud.firestore { match /a/b { allow get; } }"),
                  ":2:1: warning: these rules are version 1");
}

static const char *repeated(const char *text, int count) {
  g_autoptr(GString) all = g_string_new(NULL);
  while (count-- > 0) g_string_append(all, text);
  return text_of("%s", all->str);
}

static void warnings_stop_at_a_limit(void **state) {
  const char *list = text_of("[%s]", repeated("x, ", 10 * LINT_MAX_WARNINGS));
  assert_contains(warnings_of(rules_with_condition(list)), "stops at 200 warnings");
}

static void errors_in_rules_say_why(void **state) {
  const char *const ROWS[][2] = {
      {"\xEF\xBB\xBFservice", "1:1: error: the file starts with a byte order mark"},
      {"// a\rservice a {}", "end in CR alone"},
      {rules_with_condition("id.matches('{+')"), "invalid pattern"},
      {"// caf\xe9", "1:7: error: the file is not UTF-8"},
      {rules_with_condition("'é' = 1"),
       "5:19: error: expected 'allow', 'function', 'match' or '}', but found '='; to compare"},
      {rules_with_condition("4/2"), "put a space after /"},
      {rules_with_condition("id == ‘a’"), "a curly quote"},
      {rules_with_condition("a.service"), "reserved word"},
      {rules_with_condition("id is str"), "unknown type 'str'"},
      {rules_with_condition("id.matches('(?=a)')"), "RE2 has no lookahead"},
      {rules_with_body("match /a%2 { allow get; }"), "malformed % escape"},
      {rules_with_condition(repeated("(", 100000)), "nested too deeply"},
      {rules_with_condition(repeated("!", 100000)), "nested too deeply"},
      {rules_with_condition(repeated("a.", 100000)), "nested too deeply"},
      {rules_with_condition(repeated("1+", 100000)), "nested too deeply"},
      {rules_with_body(repeated("match /a {", 10000)), "matches nest at most"},
      {repeated(" ", RULES_MAX_SOURCE_BYTES + 1), "over the limit of 256 KiB"}};
  for (size_t i = 0; i < G_N_ELEMENTS(ROWS); i++) {
    g_auto(Problem) problem = {0};
    assert_null(ruleset_compile("t.rules", ROWS[i][0], strlen(ROWS[i][0]), &problem));
    g_autofree char *text = problem_to_new_text(&problem);
    assert_contains(text, ROWS[i][1]);
  }
}

static const char *fault_of_suite(const char *text) {
  const char *json = json_of(text);
  g_auto(Problem) problem = {0};
  assert_null(suite_parse("s.json", json, strlen(json), &problem));
  g_autofree char *fault = problem_to_new_text(&problem);
  return text_of("%s", fault);
}

static void errors_in_suites_have_a_position(void **state) {
  static const char *const ROWS[][2] = {
      {"", "s.json:1:1: error: invalid JSON"},
      {"{\n'cases': [1,]}", ":2:13: error: invalid JSON"},
      {"{'cases': [], 'cases': []}", "duplicate object key"},
      {"{'caf\xe9': 1}", ":1:6: error: the file is not UTF-8"},
      {" []", ":1:2: error: this must be an object"},
      {"{'rules': 'a\\',{',\r\n 'case': []}",
       ":2:2: error: unknown key 'case'; did you mean 'cases'?"},
      {"\xEF\xBB\xBF{'cases': []}", ":1:2: error: \"cases\" must be a list; a suite with no cases"},
      {"{}", ":1:1: error: \"cases\" is missing"},
      {"{'rules': 1}", "\"rules\" must be a string"},
      {"{'documents': []}", "\"documents\" must be an object"},
      {"{'documents': {'a/é': {}, 'a': {}}}", ":1:27: error: the path 'a' names a collection"},
      {"{'documents': {'a/b': {}, '/a/b/': {}}}", ":1:27: error: \"/a/b/\" must be stored only"},
      {"{'documents': {'/': {}}}", "the path '' has an empty segment"},
      {"{'documents': {'a/b': {'$bytes': ''}}}", "must be an object of fields"},
      {"{'documents': {'a/b': {'l': [0, {'$timeStamp': 1}]}}}",
       ":1:34: error: unknown typed value"},
      {"{'documents': {'a/b': {'t': {'$timestamp': 1}}}}", "malformed $timestamp"},
      {"{'cases': [7]}", ":1:12: error: this must be an object"}};
  for (size_t i = 0; i < G_N_ELEMENTS(ROWS); i++)
    assert_contains(fault_of_suite(ROWS[i][0]), ROWS[i][1]);
}

static void errors_in_cases_have_a_position(void **state) {
  static const char *const ROWS[][2] = {
      {"'opp': 'get'", ":3:1: error: unknown key 'opp'; did you mean 'op'?"},
      {"'path': 'a/b'", ":2:1: error: \"op\" is missing"},
      {"'op': 'create'", "unknown op 'create'"},
      {"'op': 'get'", "\"path\" is missing"},
      {"'op': 'get', 'path': 'a/b', 'data': {}", ":3:29: error: unknown key 'data'"},
      {"'op': 'get', 'path': 'a/b\\u0000'", "must be free of"},
      {"'op': 'get', 'name': 1", "\"name\" must be a string"},
      {"'op': 'get', 'auth': {'id': 'a'}", ":3:23: error: unknown key 'id'; did you mean 'uid'?"},
      {"'op': 'get', 'auth': {}", "\"uid\" is missing"},
      {"'op': 'get', 'auth': {'uid': 'a', 'token': 1}", "\"token\" must be an object"},
      {"'op': 'get', 'time': 'noon'", "\"time\" must be a time"},
      {"'op': 'list', 'path': 'a/b'", "names a document"},
      {"'op': 'list', 'path': 'a', 'where': [], 'limit': 'x'", ":3:41: error: 'limit' must be"},
      {"'op': 'list', 'path': 'a', 'where': [{'$ref': 1}]", "malformed $ref"},
      {"'op': 'list', 'path': 'a', 'offset': -1", "'offset' must be an integer"},
      {"'op': 'list', 'path': 'a', 'select': 'a'", "a list of fields"},
      {"'op': 'list', 'path': 'a', 'select': ['a.']", "is not a field path"},
      {"'op': 'get', 'path': 'a/b', 'database': 'a/b'", "the name of a database"},
      {"'op': 'set', 'path': 'a/b'", "\"data\" is missing"},
      {"'op': 'set', 'path': 'a/b', 'merge': 1", "true or false"},
      {"'op': 'update', 'path': 'a/b', 'data': {'a.': 1}",
       ":3:32: error: 'a.' is not a field path"},
      {"'op': 'batch', 'writes': []", "one or more writes"},
      {"'op': 'batch', 'writes': [{'op': 'get'}]", ":3:28: error: unknown op 'get'"},
      {"'op': 'batch', 'writes': [{'op': 'delete', 'auth': null}]", "unknown key 'auth'"}};
  for (size_t i = 0; i < G_N_ELEMENTS(ROWS); i++)
    assert_contains(fault_of_suite(text_of("{'cases': [{'op': 'get', 'path': 'a/b', 'expect': "
                                           "'deny'},\n{'expect': 'deny',\n%s}]}",
                                           ROWS[i][0])),
                    ROWS[i][1]);
  assert_contains(fault_of_suite("{'cases': [{'op': 'get', 'expect': 'denied'}]}"),
                  "did you mean 'deny'?");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(unknown_names_get_a_suggestion),
      cmocka_unit_test(declarations_are_checked),
      cmocka_unit_test(an_overridden_refusal_is_flagged),
      cmocka_unit_test(an_allow_that_cannot_hold_is_flagged),
      cmocka_unit_test(a_recursive_wildcard_is_no_string),
      cmocka_unit_test(version_1_is_flagged),
      cmocka_unit_test(warnings_stop_at_a_limit),
      cmocka_unit_test(errors_in_rules_say_why),
      cmocka_unit_test(errors_in_suites_have_a_position),
      cmocka_unit_test(errors_in_cases_have_a_position),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

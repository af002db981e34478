#include "rules/tests/support_rules.h"

#include <string.h>

const char *rules_with_body(const char *body) {
  return text_of("rules_version = '2';\nservice cloud.firestore {\n"
                 "match /databases/{database}/documents {\n%s\n}\n}\n",
                 body);
}

const char *rules_with_condition(const char *condition) {
  return rules_with_body(text_of("match /a/{id} {\nallow get: if %s;\n}", condition));
}

Ruleset *compiled_new(const char *source) {
  g_auto(Problem) problem = {0};
  Ruleset *ruleset = ruleset_compile("t.rules", source, strlen(source), &problem);
  if (!ruleset) fail_msg("line %d: %s, in:\n%s", problem.line, problem.message, source);
  return ruleset;
}

const char *json_of(const char *text) {
  g_autofree char *json = g_strdelimit(g_strdup(text), "'", '"');
  return text_of("%s", json);
}

Judged judged(const char *source, const char *documents, const char *request) {
  g_autoptr(Ruleset) ruleset = compiled_new(source);
  const char *json =
      json_of(text_of("{'documents': %s, 'cases': [{%s, 'expect': 'deny'}]}", documents, request));
  g_auto(Problem) problem = {0};
  g_autoptr(Suite) suite = suite_parse("t.json", json, strlen(json), &problem);
  assert_string_equal(problem.message ? problem.message : "", "");
  g_autoptr(GString) explanation = g_string_new(NULL);
  RulesVerdict verdict = suite_judge(suite, suite->cases, ruleset, NULL, explanation);
  return (Judged){verdict, text_of("%s", explanation->str)};
}

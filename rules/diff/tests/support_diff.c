#include "rules/diff/tests/support_diff.h"

#include "rules/diff/diff.h"
#include "rules/suite/suite.h"

const char *rules_around(const char *body) {
  g_autoptr(GString) text = g_string_new(body);
  g_string_replace(text, "NEW", "request.resource.data", 0);
  g_string_replace(text, "OLD", "resource.data", 0);
  g_string_replace(text, "UID", "request.auth.uid", 0);
  g_string_replace(text, "DOCS", "/databases/$(database)/documents", 0);
  return text_of("rules_version = '2';\nservice cloud.firestore {\n  match "
                 "/databases/{database}/documents {\n    %s\n  }\n}\n",
                 text->str);
}

static Ruleset *compile(const char *name, const char *source) {
  g_auto(Problem) problem = {0};
  Ruleset *ruleset = ruleset_compile(name, source, strlen(source), &problem);
  if (!ruleset) fail_msg("%s in:\n%s", problem.message, source);
  return ruleset;
}

json_t *diff_sources_new(const char *before, const char *after) {
  g_autoptr(Ruleset) old_rules = compile("old.rules", before);
  g_autoptr(Ruleset) new_rules = compile("new.rules", after);
  json_t *report = rules_diff_new(old_rules, new_rules, DIFF_DEFAULT_LIMITS);
  size_t index = 0;
  const json_t *change = NULL;
  json_array_foreach(json_object_get(report, "changes"), index, change) {
    if (!json_object_get(change, "witness")) continue;
    g_autofree char *text = json_dumps(json_object_get(change, "witness"), 0);
    g_auto(Problem) problem = {0};
    g_autoptr(Suite) suite = suite_parse("witness", text, strlen(text), &problem);
    assert_non_null(suite);
    assert_int_equal(suite->cases->expect, diff_change_loosens(change) ? RULES_ALLOW : RULES_DENY);
    assert_int_equal(suite_judge(suite, suite->cases, new_rules, NULL, NULL), suite->cases->expect);
    assert_int_equal(suite_judge(suite, suite->cases, old_rules, NULL, NULL),
                     !suite->cases->expect);
  }
  return report;
}

static const char *source_of(const char *method, const char *line) {
  return rules_around(strcmp(method, "file") == 0
                          ? line
                          : text_of("match /c/{id} { allow %s: if %s; }", method, line));
}

void assert_verdicts(const char *topic) {
  const char *file = text_of("rules/diff/tests/verdicts/%s.txt", topic);
  g_auto(GStrv) lines = g_strsplit(content_of(file), "\n", -1);
  int wrong = 0;
  int count = 0;
  for (char **line = lines; *line; line++) {
    if (!g_ascii_isalpha(**line)) continue;
    g_auto(GStrv) words = g_strsplit(*line, " ", 2);
    g_autoptr(json_t) report =
        diff_sources_new(source_of(words[1], line[1]), source_of(words[1], line[2]));
    count++;
    if (strcmp(json_text(report, "verdict"), words[0]) == 0) continue;
    print_error("%s:%d: %s, not %s\n%s\n%s\n", file, (int)(line - lines) + 1,
                json_text(report, "verdict"), *line, line[1], line[2]);
    wrong++;
  }
  assert_int_equal(wrong, 0);
  assert_true(count > 20);
}

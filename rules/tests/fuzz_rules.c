/*
 * A libFuzzer target. The input is a rules file, then optionally a NUL and a suite. Without a suite
 * the rules meet a fixed one. Recording coverage and an explanation must not change a verdict.
 */
#include "rules/lint/diagnostics.h"
#include "rules/suite/suite.h"

#include <string.h>

static const char FIXED_SUITE[] =
    "{\"documents\": {\"c0/x\": {\"i\": 3, \"s\": \"a b\", \"l\": [1, 2.5], \"m\": {\"a\": null}}},"
    "\"cases\": [{\"op\": \"get\", \"path\": \"c0/x\", \"expect\": \"deny\"},"
    "{\"op\": \"update\", \"path\": \"c0/x\", \"data\": {\"m.a\": {\"$increment\": 1}},"
    " \"auth\": {\"uid\": \"a\"}, \"expect\": \"deny\"},"
    "{\"op\": \"list\", \"path\": \"c0\", \"where\": [[\"a\", \">\", 5]], \"expect\": \"deny\"}]}";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  g_autoptr(GString) input = g_string_new_len((const char *)data, (gssize)size);
  size_t rules_length = strlen(input->str);
  g_auto(Problem) problem = {0};
  g_autoptr(Ruleset) ruleset = ruleset_compile("fuzz.rules", input->str, rules_length, &problem);
  if (!ruleset) return 0;
  g_autoptr(GString) text = g_string_new(NULL);
  diagnostics_append_warnings(text, ruleset);
  const char *json = rules_length < size ? input->str + rules_length + 1 : FIXED_SUITE;
  g_autoptr(Suite) suite = suite_parse("fuzz.json", json, strlen(json), &problem);
  g_autoptr(RulesCoverage) coverage = rules_coverage_new();
  for (size_t i = 0; suite && i < suite->case_count; i++) {
    RulesVerdict plain = suite_judge(suite, &suite->cases[i], ruleset, NULL, NULL);
    g_assert(suite_judge(suite, &suite->cases[i], ruleset, coverage, text) == plain);
  }
  return 0;
}

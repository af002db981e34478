/* generate_suites FOLDER FIRST COUNT: writes a suite for each seed, expecting riffle's verdicts. */
#include "rules/suite/suite.h"
#include "rules/tests/support_grammar.h"
#include "sim/base/file.h"
#include "sim/cli/arguments.h"

#include <stdlib.h>
#include <string.h>

/* Requests that Firestore would not run are left out. */
static void append_cases(GString *text, const Sample *sample, const Ruleset *ruleset) {
  const char *separator = "";
  for (size_t i = 0; i < sample->requests->len; i++) {
    g_auto(Problem) refusal = {0};
    g_autofree char *json = sample_new_suite(sample, i);
    g_autoptr(Suite) suite = suite_parse("", json, strlen(json), &refusal);
    if (!suite) continue;
    g_string_append_printf(
        text, "%s\n    {%s, \"expect\": \"%s\"}", separator,
        (const char *)sample->requests->pdata[i],
        rules_verdict_name(suite_judge_with(suite, suite->cases,
                                            (RulesRequest){ruleset, .missing_is_error = true})));
    separator = ",";
  }
}

static bool write_suite(const char *folder, guint32 seed, Problem *problem) {
  g_auto(Sample) sample = sample_generate(seed);
  g_autofree char *rules_file = g_strdup_printf("%s/%u.rules", folder, seed);
  if (!file_write(rules_file, sample.rules->str, sample.rules->len, problem)) return false;
  g_autoptr(Ruleset) ruleset = ruleset_load(rules_file, problem);
  if (!ruleset) return false;
  g_autoptr(GString) text = g_string_new(NULL);
  g_string_printf(text, "{\n  \"rules\": \"%u.rules\",\n  \"documents\": %s,\n  \"cases\": [", seed,
                  sample.documents->str);
  append_cases(text, &sample, ruleset);
  g_string_append(text, "\n  ]\n}\n");
  g_autofree char *suite_file = g_strdup_printf("%s/%u.json", folder, seed);
  return file_write(suite_file, text->str, text->len, problem);
}

int main(int argc, char **argv) {
  g_auto(Problem) problem = {0};
  if (argc != 4) problem_set(&problem, "usage: generate_suites FOLDER FIRST COUNT");
  for (guint32 i = 0; !problem.message && i < strtoul(argv[3], NULL, 10); i++)
    write_suite(argv[1], (guint32)strtoul(argv[2], NULL, 10) + i, &problem);
  return problem.message ? (int)arguments_refuse(&problem) : 0;
}

/* Whatever users call things, and whatever their data holds, stays text in every report. */
#include "sim/report/tests/support_report.h"

#define MARKUP "</script><x y=\"1\">&amp;]]>%s%0A"
/* As Lua, JSON and the rules language all spell it. */
#define QUOTED "</script><x y=\\\"1\\\">&amp;]]>%s%0A\\n::stop::##[stop]\\r::stop::"

static void assert_inert_log(const char *log) {
  assert_true(g_utf8_validate(log, -1, NULL));
  g_auto(GStrv) lines = g_strsplit(log, "\n", -1);
  for (char **line = lines; *line; line++) {
    if (g_regex_match_simple("[\\x00-\\x08\\x0b-\\x1f\\x{202e}]", *line, 0, 0))
      fail_msg("a control character in: %s", *line);
    if (g_regex_match_simple("^::(error|warning) ((file|line|col)=[^,:]*,)*title=[^,:]*::", *line,
                             0, 0))
      continue;
    if (g_regex_match_simple("^\\s*::|##\\[", *line, 0, 0)) fail_msg("a command in: %s", *line);
  }
}

static void assert_inert(Finished run, int status) {
  assert_status(run, status);
  assert_inert_log(run.out);
  assert_inert_log(run.err);
  assert_contains(run.out, "::error ");
  assert_string_equal(in_page("concat(count(//x), count(//@y), count(//script))"), "001");
  assert_string_equal(in_junit("concat(count(//x), count(//@y))"), "00");
  assert_contains(in_page("//main"), "&amp;]]>%s%0A");
  assert_contains(in_junit("concat(/, //@message)"), "&amp;]]>%s%0A");
}

static const char *odd_scenario(const char *rest) {
  return scratch_file("<x y='1'>,\n::stop::\xff.lua",
                      text_of("local riffle, text = require 'riffle', \"%s\\27[2J\\u{202e}\"\n"
                              "local odd = text .. '\\xff\\xc3\\u{ffff}\\1'\n%s",
                              QUOTED, rest));
}

static void in_a_violation(void **state) {
  const char *file = odd_scenario(
      "riffle.scenario { name = odd, store = 'firestore', observe = function() return odd end,\n"
      "  actors = {[odd] = function(db) -- " MARKUP "\xff\n"
      "    db:set('<x y=\"1\">/<x>', {[text] = text}) db:emit(odd, odd) return odd end},\n"
      "  invariants = {[odd] = function() return false, odd end} }");
  assert_inert(ON_GITHUB("run", REPORTS, "--outcomes", file), 1);
  assert_contains(in_junit("//testcase/@name"), MARKUP);
  assert_contains(in_page("//h2"), MARKUP);
  assert_non_null(RIFFLE("run", "--json", "--outcomes", file).json);
}

static void in_sql_and_its_errors(void **state) {
  const char *file =
      odd_scenario("riffle.scenario { name = 's', store = 'postgres',\n"
                   "  setup = function(db) db:exec 'CREATE TABLE \"<x>\" (\"<x>\" text PRIMARY "
                   "KEY)' end,\n"
                   "  actors = {a = function(db)\n"
                   "    db:exec('INSERT INTO \"<x>\" VALUES ($$' .. text .. '$$)')\n"
                   "    db:query('SELECT $1::text::int', text) end} }");
  assert_inert(ON_GITHUB("run", REPORTS, file), 1);
}

static void in_unusable_input(void **state) {
  assert_inert(ON_GITHUB("run", REPORTS, odd_scenario("error(odd)")), 2);
}

static void in_a_suite_and_its_rules(void **state) {
  notes_rules("<x>.rules", "allow get: if id == \"" QUOTED "\"; // " MARKUP "\033[2J");
  const char *suite = scratch_file(
      "<x>.json", "{\"rules\": \"<x>.rules\", \"cases\": [{\"name\": \"" QUOTED "\\u001b\", "
                  "\"op\": \"get\", \"path\": \"notes/<x>\\n::stop::\", \"expect\": \"allow\"}]}");
  assert_inert(ON_GITHUB("rules", "test", REPORTS, suite), 1);
}

static void in_a_diff(void **state) {
  const char *after =
      notes_rules("<x>\n::stop::.rules", "allow get: if resource.data.a == \"" QUOTED "\"; /*\033\n"
                                         "::stop:: */");
  assert_inert(
      ON_GITHUB("rules", "diff", REPORTS, notes_rules("old.rules", "allow get: if false;"), after),
      1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(in_a_violation),    cmocka_unit_test(in_sql_and_its_errors),
      cmocka_unit_test(in_unusable_input), cmocka_unit_test(in_a_suite_and_its_rules),
      cmocka_unit_test(in_a_diff),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

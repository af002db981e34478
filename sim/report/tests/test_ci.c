/* JUnit files and GitHub's annotations. */
#include "sim/report/tests/support_report.h"

static const char MIXED[] =
    "local function with(name, actor, check, expect) firestore { name = name, expect = expect,\n"
    "  actors = {a = actor or function() end},\n"
    "  invariants = {holds = function() return check, 'why' end} } end\n"
    "with('good', nil, true) with('bad', nil, false) with('broken', nil, 1)\n"
    "with('endless', function(db) while true do db:get 'c/d' end end, true)\n"
    "with('known', nil, false, {violation = 'holds'}) with('cured', nil, true, {violation = "
    "'holds'})";

static const char *counts_of(const char *element) {
  return in_junit(text_of("concat(%1$s/@tests, ' ', %1$s/@failures, ' ', %1$s/@errors, ' ', "
                          "%1$s/@skipped)",
                          element));
}

static void each_verdict_has_its_element(void **state) {
  assert_status(RIFFLE("run", REPORTS, "--max-calls=5", scenario_file(MIXED)), 2);
  assert_string_equal(counts_of("/testsuites"), "6 2 2 ");
  assert_string_equal(counts_of("/testsuites/testsuite"), "6 2 2 0");
  assert_contains(in_junit("//testcase[@name='good']/system-out"), "proved: holds");
  assert_contains(in_junit("//testcase[@name='known']/system-out"), "as expected");
  assert_string_equal(in_junit("//testcase[@name='bad']/failure/@message"), "holds: why");
  assert_contains(in_junit("//testcase[@name='bad']/failure"), "--replay");
  assert_contains(in_junit("//testcase[@name='cured']/failure/@message"), "holds");
  assert_contains(in_junit("//testcase[@name='broken']/error"), "s.lua:3: error:");
  assert_contains(in_junit("//testcase[@name='endless']/error/@message"), "inconclusive: ");
}

static void an_allowed_inconclusive_is_skipped_and_not_passed(void **state) {
  assert_status(RIFFLE("run", REPORTS, "--max-calls=5", "--filter=endless", "--allow-inconclusive",
                       scenario_file(MIXED)),
                0);
  assert_string_equal(counts_of("//testsuite"), "1 0 0 1");
  assert_contains(in_junit("//skipped/@message"), "inconclusive: ");
}

static void unusable_input_replaces_an_earlier_report(void **state) {
  assert_status(RIFFLE("run", REPORTS, "--filter=good", scenario_file(MIXED)), 0);
  assert_status(RIFFLE("run", REPORTS, scratch_path("absent.lua")), 2);
  assert_string_equal(counts_of("//testsuite"), "1 0 1 0");
  assert_contains(in_page("//main"), "absent.lua");
}

static void annotations_name_the_line_from_the_root_of_the_repository(void **state) {
  Finished run = ON_GITHUB("run", "--max-calls=5", scenario_file(MIXED));
  assert_contains(run.out, "\n::error file=s.lua,line=3,title=bad::holds: why\n");
  assert_contains(run.out, "\n::warning file=s.lua,line=5,title=endless::inconclusive: ");
  assert_null(strstr(run.out, "title=good"));
  assert_null(strstr(run.out, "title=known"));
  assert_null(strstr(RIFFLE("run", "--filter=bad", scenario_file(MIXED)).out, "::error"));

  run = ON_GITHUB("run", "--json", "--filter=bad", scenario_file(MIXED));
  assert_non_null(run.json);
  assert_contains(run.err, "::error file=s.lua,line=3,");
}

static void annotations_stay_within_the_limits_with_the_worst_first(void **state) {
  Finished run = ON_GITHUB(
      "run", scenario_file("local function with(name, check) firestore { name = name,\n"
                           "  actors = {a = function() end}, invariants = {holds = check} } end\n"
                           "for i = 1, 12 do with(i .. ('n'):rep(300),\n"
                           "  function() return false, ('w'):rep(70000) end) end\n"
                           "with('broken', function() return 1 end)"));
  g_auto(GStrv) errors = g_strsplit(run.out, "\n::error ", -1);
  assert_int_equal(g_strv_length(errors), 1 + 10);
  assert_contains(errors[1], "title=broken::");
  assert_in_range(strstr(errors[2], "::") - strstr(errors[2], "title="), 200, 255 + 6);
  assert_in_range(strlen(strstr(errors[2], "::")), 100, 4096 + 2);
  assert_contains(errors[10], "Errors left out: 3.");
}

static void rules_are_annotated_where_they_are_wrong(void **state) {
  assert_contains(ON_GITHUB("rules", "check", notes_rules("a.rules", "allow get: if ;")).out,
                  "::error file=a.rules,line=5,col=15,title=Unusable input::");
  const char *doubtful = notes_rules("a.rules", "allow get: if request.auht != null;");
  assert_contains(ON_GITHUB("rules", "check", doubtful).out, "::warning file=a.rules,line=5,col=");
  assert_contains(ON_GITHUB("rules", "check", "--strict", doubtful).out, "::error file=a.rules,");
}

static void a_suite_has_a_test_for_each_case(void **state) {
  notes_rules("a.rules", "allow get;");
  const char *suite = scratch_file(
      "a.json", "{\"rules\": \"a.rules\", \"cases\": [\n"
                "{\"name\": \"reads\", \"op\": \"get\", \"path\": \"notes/a\", \"expect\": "
                "\"allow\"},\n"
                "{\"name\": \"deletes\", \"op\": \"delete\", \"path\": \"notes/a\", \"expect\": "
                "\"allow\"}]}");
  Finished run = ON_GITHUB("rules", "test", REPORTS, suite, scratch_file("b.json", "{"));
  assert_contains(run.out, "::error file=a.json,line=3,title=deletes::expected allow, got deny%0A");
  assert_string_equal(counts_of("/testsuites"), "3 1 1 ");
  assert_string_equal(counts_of("//testsuite[1]"), "2 1 0 0");
  assert_string_equal(in_junit("//testcase[failure]/@name"), "deletes");
}

static void a_diff_has_a_test_for_each_match_and_method(void **state) {
  const char *before = notes_rules("old.rules", "allow get;\nallow delete: if id == 'a'\n;");
  const char *after = notes_rules("new.rules", "allow delete: if id == 'a'\n|| id == 'b';");
  Finished run = ON_GITHUB("rules", "diff", REPORTS, before, after);
  assert_contains(run.out, "::error file=new.rules,line=6,title=Newly allowed%3A delete /notes/");
  assert_string_equal(counts_of("//testsuite"), "5 1 0 0");
  assert_string_equal(in_junit("//testcase[failure]/@name"), "delete /notes/{id}");
  assert_contains(in_junit("//failure"), "notes/b");

  run = ON_GITHUB("rules", "diff", REPORTS, "--fail-on=any", before, after);
  assert_contains(run.out, "::error file=new.rules,line=1,title=Newly denied%3A get /notes/");
  assert_string_equal(counts_of("//testsuite"), "5 2 0 0");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_verdict_has_its_element),
      cmocka_unit_test(an_allowed_inconclusive_is_skipped_and_not_passed),
      cmocka_unit_test(unusable_input_replaces_an_earlier_report),
      cmocka_unit_test(annotations_name_the_line_from_the_root_of_the_repository),
      cmocka_unit_test(annotations_stay_within_the_limits_with_the_worst_first),
      cmocka_unit_test(rules_are_annotated_where_they_are_wrong),
      cmocka_unit_test(a_suite_has_a_test_for_each_case),
      cmocka_unit_test(a_diff_has_a_test_for_each_match_and_method),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

/* No output costs the user a file, and a report is whole or absent. */
#include "sim/report/tests/support_report.h"

#include <sys/stat.h>
#include <unistd.h>

static const char IDLE[] = "firestore { actors = {a = function() end} }";

static void assert_kept(Finished run, const char *path, const char *content) {
  assert_status(run, 2);
  assert_contains(run.err, "would overwrite this file");
  assert_string_equal(content_of(path), content);
}

/* Runs `riffle run --junit report.xml` on a scenario, as "$@" of a shell script. */
static Finished in_shell(const char *script, const char *source) {
  return RUN("bash", "-c", script, "bash", built("riffle"), "run", "--junit",
             scratch_path("report.xml"), scenario_file(source));
}

static Finished diff_to(const char *witness) {
  return RIFFLE("rules", "diff", notes_rules("old.rules", "allow get;"),
                notes_rules("new.rules", "allow get, delete;"), "--witness", witness);
}

static void a_file_that_riffle_did_not_write_stays(void **state) {
  static const char *const OPTIONS[] = {"--html", "--junit", "--lcov"};
  static const char *const CONTENTS[] = {
      "CREATE TABLE t (id int);\n", "<!DOCTYPE html>\n<html lang=\"en\">\n<title>riffle run: x\n",
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"jest tests\"/>\n",
      "TN:\nSF:a.c\nDA:1,1\nLF:1\nLH:1\nend_of_record\n", "\r\n"};
  for (size_t i = 0; i < G_N_ELEMENTS(CONTENTS); i++) {
    const char *path = scratch_file("mine", CONTENTS[i]);
    for (size_t j = 0; j < G_N_ELEMENTS(OPTIONS); j++)
      assert_kept(RIFFLE("run", OPTIONS[j], path, scenario_file(IDLE)), path, CONTENTS[i]);
    assert_kept(diff_to(path), path, CONTENTS[i]);
  }
  assert_int_equal(symlink("mine", scratch_path("link")), 0);
  assert_kept(RIFFLE("run", "--html", scratch_path("link"), scenario_file(IDLE)),
              scratch_path("mine"), "\r\n");
}

static void witnesses_replace_only_untouched_witnesses(void **state) {
  const char *rules = content_of(notes_rules("new.rules", "allow get, delete;"));
  assert_kept(diff_to(scratch_path("new.rules")), scratch_path("new.rules"), rules);
  const char *path = scratch_path("witness.json");
  assert_status(diff_to(path), 1);
  assert_status(diff_to(path), 1);
  g_autoptr(GString) edited = g_string_new(content_of(path));
  assert_int_equal(g_string_replace(edited, "\"loosened: ", "\"mine: ", 0), 1);
  assert_kept(diff_to(scratch_file("witness.json", edited->str)), path, edited->str);
}

static void a_file_that_the_run_read_stays(void **state) {
  const char *path = scratch_path("read.html");
  assert_status(RIFFLE("run", "--html", path, scenario_file(IDLE)), 0);
  const char *page = content_of(path);
  const char *reader = scenario_file(text_of("riffle.read_file 'read.html' %s", IDLE));
  assert_kept(RIFFLE("run", "--html", path, reader), path, page);
  assert_kept(RIFFLE("run", "--html", scratch_file("read.html", ""), reader), path, "");
}

static void an_earlier_report_is_replaced_through_a_link(void **state) {
  notes_rules("a.rules", "allow get;");
  const char *suite =
      scratch_file("a.json", "{\"rules\": \"a.rules\", \"cases\": [{\"name\": \"n\", "
                             "\"op\": \"get\", \"path\": \"notes/a\", "
                             "\"expect\": \"allow\"}]}");
  const char *link = scratch_path("link.info");
  assert_int_equal(symlink("real.info", link), 0);
  assert_status(RIFFLE("rules", "test", REPORTS, "--lcov", link, suite), 0);
  assert_int_equal(chmod(link, 0600), 0);
  assert_status(RIFFLE("rules", "test", REPORTS, "--lcov", link, suite), 0);
  assert_contains(content_of(scratch_path("real.info")), "a.rules");
  struct stat status;
  assert_int_equal(stat(link, &status), 0);
  assert_int_equal(status.st_mode & ACCESSPERMS, 0600);
}

static void each_output_needs_a_file_of_its_own(void **state) {
  Finished run = RIFFLE("run", "--html", scratch_path("one"), "--junit", scratch_path("./one"),
                        scenario_file(IDLE));
  assert_status(run, 2);
  assert_contains(run.err, "each need a file of their own");
  assert_contains(in_shell("\"$@\" >\"$4\"", IDLE).err, "also receives what riffle prints");
  run = RIFFLE("run", "--junit", "/dev/stdout", "--html", "/dev/null", scenario_file(IDLE));
  assert_status(run, 0);
  assert_contains(run.out, "</testsuites>");
}

static void a_report_that_does_not_fit_leaves_the_earlier_one(void **state) {
  assert_status(in_shell("\"$@\"", IDLE), 0);
  const char *earlier = content_of(scratch_path("report.xml"));
  Finished run = in_shell("ulimit -f 1; \"$@\"",
                          "firestore { name = ('n'):rep(2000), actors = {a = function() end} }");
  assert_status(run, 2);
  assert_contains(run.err, "cannot write the file");
  assert_string_equal(content_of(scratch_path("report.xml")), earlier);
}

static void reports_are_whole_whatever_happens_to_standard_output(void **state) {
  assert_contains(in_shell("\"$@\" >&-", IDLE).err, "cannot write to standard output");
  assert_string_equal(in_junit("string(/testsuites/@tests)"), "1");
  assert_status(in_shell("\"$@\" <&- 2>&-", IDLE), 0);
  const char *many = "for i = 1, 20 do firestore { name = i .. ('n'):rep(9000),\n"
                     "  actors = {a = function() end} } end";
  assert_status(in_shell("set -o pipefail; \"$@\" | head -1", many), 0);
  assert_string_equal(in_junit("string(/testsuites/@tests)"), "20");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_file_that_riffle_did_not_write_stays),
      cmocka_unit_test(witnesses_replace_only_untouched_witnesses),
      cmocka_unit_test(a_file_that_the_run_read_stays),
      cmocka_unit_test(an_earlier_report_is_replaced_through_a_link),
      cmocka_unit_test(a_report_that_does_not_fit_leaves_the_earlier_one),
      cmocka_unit_test(reports_are_whole_whatever_happens_to_standard_output),
      cmocka_unit_test(each_output_needs_a_file_of_its_own),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

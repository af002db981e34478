/* However long a value is, the reports that people read stay short. */
#include "sim/tests/support_scenario.h"

enum { SHORT_REPORT = 100000 };

static Finished run_with_short_reports(const char *source) {
  Finished finished = RIFFLE("run", scenario_file(source), "--html", scratch_path("page.html"),
                             "--junit", scratch_path("junit.xml"));
  assert_in_range(strlen(finished.out) + strlen(finished.err), 1, SHORT_REPORT);
  assert_in_range(strlen(content_of(scratch_path("page.html"))), 1, SHORT_REPORT);
  assert_in_range(strlen(content_of(scratch_path("junit.xml"))), 1, SHORT_REPORT);
  assert_true(g_utf8_validate(finished.out, -1, NULL));
  return finished;
}

static void a_long_value_is_cut_wherever_it_shows(void **state) {
  Finished finished = run_with_short_reports(
      "local big = ('€'):rep(70000)\n"
      "postgres{setup = function(db) db:exec 'CREATE TABLE t (v text PRIMARY KEY)' end,\n"
      "  actors = {a = function(db) db:emit('e', big) db:exec(\"INSERT INTO t VALUES ('\" .. big "
      ".. \"')\")\n"
      "    db:query('SELECT $1::text, $1::text::bytea', big) pcall(db.query, db, 'SELECT $1::int', "
      "big) error(big) end}}\n"
      "firestore{name = 'f', actors = {a = function(db) db:set('c/d', {v = big}) return db:get "
      "'c/d' end},\n"
      "  invariants = {no = function() return false, big end}}");
  assert_status(finished, 1);
  assert_contains(finished.out, "(cut from");
  assert_status(run_with_short_reports("postgres{setup = function() error(('x'):rep(200000)) end,\n"
                                       "  actors = {a = function() end}}"),
                2);
}

static void a_huge_document_is_refused_and_not_spelt_out(void **state) {
  Finished finished = EXPLORE(
      "firestore{actors = {a = function(db) db:set('c/d', {v = ('x'):rep(50000000)}) end}}");
  assert_contains(REPORTED(finished, "violations.0.message"), "INVALID_ARGUMENT");
  assert_in_range(strlen(finished.out), 1, SHORT_REPORT);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_long_value_is_cut_wherever_it_shows),
      cmocka_unit_test(a_huge_document_is_refused_and_not_spelt_out)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

/* What the HTML report holds. test_browser.c covers its script. */
#include "sim/report/tests/support_report.h"

#define CLASS(name) "[contains(concat(' ', @class, ' '), ' " name " ')]"
#define STEP(number) "//tr[@data-step=" #number "]"

static void assert_count(const char *xpath, int count) {
  assert_int_equal(g_ascii_strtoll(in_page(text_of("count(%s)", xpath)), NULL, 10), count);
}

static void waits_and_locks_are_drawn(void **state) {
  assert_status(RIFFLE("run", REPORTS, "--assume=patient locks", scenario_file(CONTENDED)), 1);
  assert_string_equal(in_page("//title"), "riffle run: 0 passed, 1 failed");
  assert_count("//@src | //link | //@href[not(starts-with(., '#'))]", 0);
  assert_count("//tr[@data-step]", 11);
  assert_contains(in_page(STEP(1) "//span" CLASS("lock")), "locks c/n (read)");
  assert_count(STEP(2) "/td[1]" CLASS("is-held"), 1);
  assert_contains(in_page(STEP(5) "/td[2]" CLASS("waiting")), "waits for a, to lock c/n (write)");
  assert_count(STEP(5) "/td[1]/i" CLASS("left"), 1);
  assert_count(STEP(6) "/td[2]/i" CLASS("right"), 1);
  assert_contains(in_page(STEP(7)), "frees its locks");
  assert_count(STEP(8) "/td[1]" CLASS("is-live"), 1);
  assert_contains(in_page("//p" CLASS("replay")), "--replay v2-");
}

static void rows_have_a_version_for_each_commit(void **state) {
  const char *file = scenario_file(
      "firestore { setup = function(db) for i = 1, 30 do db:set('c/' .. i, {n = i}) end end,\n"
      "  actors = {a = function(db) db:set('c/1', {m = 5}) db:delete 'c/1'\n"
      "    db:set('c/1', {n = 7}) db:delete 'c/2' end},\n"
      "  invariants = {first = function() return false end, second = function() return false "
      "end}}");
  assert_status(RIFFLE("run", REPORTS, "--outcomes", file), 1);
  assert_string_equal(in_page("concat(//div[@data-from=1]//ins, //div[@data-from=1]//del)"), "51");
  assert_contains(in_page("//div[@data-from=2][@data-to=3][@hidden]"), "deleted");
  assert_string_equal(in_page("//div[@data-from=3][not(@hidden)]"), "n 7 ");
  assert_contains(in_page("//div[@data-from=4][not(@hidden)]"), "deleted");
  assert_string_equal(in_page("//details[not(@open)]/summary"), "28 unchanged");
  assert_string_equal(in_page("//details/p"), "and 8 more");
  assert_contains(in_page("//main"), "The same schedule breaks it.");
}

static void many_actors_share_a_column_and_a_long_trace_keeps_its_end(void **state) {
  const char *file = scenario_file(
      "local function read(n) return function(db) for i = 1, n do db:get('c/' .. i) end end end\n"
      "firestore { actors = {a = read(1), b = read(1), c = read(1), d = read(510)},\n"
      "  invariants = {never = function() return false end} }");
  assert_status(RIFFLE("run", REPORTS, file), 1);
  assert_count("//table" CLASS("narrow") "/tr[@data-step]", 500);
  assert_count(STEP(513) "/td", 5);
  assert_contains(in_page("//main"), "The first 13 steps are only in");
  assert_contains(in_page("//aside"), "The store stays empty.");
}

static void a_stuck_trace_ends_with_the_calls_that_never_do(void **state) {
  const char *file = scenario_file(
      "firestore { actors = {a = function(db) repeat db:checkpoint() until db:get 'c/d' end} }");
  Finished run = RIFFLE("run", "--json", REPORTS, file);
  assert_contains(in_page("//tr" CLASS("stuck")), "goes round for ever");
  assert_status(RIFFLE("run", REPORTS, "--replay", REPORTED(run, "violations.0.schedule"), file),
                1);
  assert_string_equal(in_page("//h3"), "The schedule");
  assert_count("//tr" CLASS("stuck"), 1);
}

static void the_summary_puts_the_worst_first(void **state) {
  const char *file = scenario_file(
      "local yes = {holds = function() return true end}\n"
      "postgres { name = 'good', actors = {a = function(db) db:query 'SELECT 1' end},\n"
      "  invariants = yes, granularity = 'statement' }\n"
      "firestore { name = 'slow', actors = {a = function(db) while db:now() do end end} }\n"
      "firestore { name = 'cured', actors = {a = type}, invariants = yes,\n"
      "  expect = {violation = 'holds'} }");
  assert_status(RIFFLE("run", REPORTS, "--max-calls=5", file), 1);
  assert_string_equal(in_page("concat(//tr[2]/td, ' ', //tr[3]/td, ' ', //tr[4]/td)"),
                      "fail inconclusive pass");
  assert_contains(in_page("//tr[2]"), "unmet");
  assert_contains(in_page("//tr[4]"), "proved holds");
  assert_contains(in_page("//section[@id='scenario-2']"), "Not proved");
  assert_contains(in_page("//section[@id='assumptions']"), "statements are atomic");
}

static void outcomes_have_a_column_for_each_actor(void **state) {
  const char *file = scenario_file(
      "firestore { observe = function() return {seen = true} end, actors = {\n"
      "  a = function(db) return db:choose(1002) end, b = function() return 'x' end}}");
  assert_status(RIFFLE("run", REPORTS, "--outcomes", file), 0);
  assert_string_equal(in_page("//h3"), "1002 outcomes");
  assert_string_equal(in_page("//section[2]//tr[1]"), "#abObserved");
  assert_string_equal(in_page("//section[2]//tr[3]"), "22\"x\"{seen: true}");
  assert_contains(in_page("//section[2]/p"), "The other 2 ");
}

static void rules_are_shown_with_their_coverage(void **state) {
  notes_rules("a.rules",
              "  allow get: if id == 'a'\r\n  && id != 'z';\nallow delete: if id == 'd';");
  const char *suite = scratch_file(
      "a.json",
      "{\"rules\": \"a.rules\", \"cases\": ["
      "{\"name\": \"a\", \"op\": \"get\", \"path\": \"notes/a\", \"expect\": \"allow\"},"
      "{\"name\": \"b\", \"op\": \"get\", \"path\": \"notes/b\", \"expect\": \"allow\"}]}");
  assert_status(RIFFLE("rules", "test", REPORTS, suite), 1);
  assert_contains(in_page("//section[1]/div//pre"), "id = 'b'");
  assert_string_equal(in_page("//summary"), "1 as expected");
  assert_contains(in_page("//section[2]/p"), "1 of 2 allows reached, 3 of 6 branches taken");
  assert_string_equal(in_page("//span[@data-line=5]/mark" CLASS("pass")), "id == 'a'");
  assert_string_equal(in_page("//span[@data-line=6]/span" CLASS("lack")), "never false");
  assert_string_equal(in_page("//span[@data-line=7]/mark" CLASS("fail")), "id == 'd'");
}

static void a_diff_shows_each_witness_beside_its_lines(void **state) {
  const char *before = notes_rules("old.rules", "allow get: if id == 'a';\nallow create;");
  const char *after = notes_rules("new.rules", "allow get: if id == 'b';\nallow delete;");
  const char *entry =
      json_text_at(RIFFLE("rules", "diff", "--json", before, after).json, "entries_to_accept.0");
  const char *accepted = scratch_file(
      "accepted.json",
      text_of("[%s, {\"path\": \"/notes/{id}\", \"method\": \"list\", \"reason\": \"stale\"}]",
              entry));
  assert_status(RIFFLE("rules", "diff", REPORTS, "--accept", accepted, before, after), 1);
  assert_count("//section[h3='A request that shows it']", 4);
  assert_count("//td/a[starts-with(@href, '#get/notes/')] | //*[@id='get/notes/{id}']", 2);
  const char *get = "//section[contains(h2, 'Newly allowed get')]";
  assert_contains(in_page(text_of("%s//span" CLASS("removed"), get)), "id == 'a'");
  assert_contains(in_page(text_of("%s//span" CLASS("added"), get)), "id == 'b'");
  assert_contains(in_page(text_of("%s/table", get)), "get notes/b");
  assert_contains(in_page("//section[span/@id='delete/notes/{id}']"), "Accepted: SAY WHY");
  assert_contains(in_page("//main/p"), "can be removed: list");
}

static void a_diff_shows_what_had_no_effect_or_is_unknown(void **state) {
  const char *wide = "}\nmatch /{all=**} {\nallow get;";
  const char *before = notes_rules("old.rules", text_of("allow get;\n%s", wide));
  const char *after = notes_rules("new.rules", text_of("allow get: if id == 'b';\n%s", wide));
  assert_contains(ON_GITHUB("rules", "diff", REPORTS, before, after).out,
                  "::warning file=new.rules,line=5,title=No effect");
  assert_contains(in_page("//section[contains(h2, 'No effect')]"), "/{all=**}");

  after = notes_rules("new.rules", "allow delete: if hashing.md5(id).toHexString() == "
                                   "'00000000000000000000000000000000';");
  assert_status(
      RIFFLE("rules", "diff", REPORTS, notes_rules("old.rules", "allow get: if false;"), after), 3);
  assert_contains(in_page("//section[span/@id='delete/notes/{id}']/p"), "Why: ");
  assert_contains(in_junit("//error/@message"), "inconclusive: ");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(waits_and_locks_are_drawn),
      cmocka_unit_test(rows_have_a_version_for_each_commit),
      cmocka_unit_test(many_actors_share_a_column_and_a_long_trace_keeps_its_end),
      cmocka_unit_test(a_stuck_trace_ends_with_the_calls_that_never_do),
      cmocka_unit_test(the_summary_puts_the_worst_first),
      cmocka_unit_test(outcomes_have_a_column_for_each_actor),
      cmocka_unit_test(rules_are_shown_with_their_coverage),
      cmocka_unit_test(a_diff_shows_each_witness_beside_its_lines),
      cmocka_unit_test(a_diff_shows_what_had_no_effect_or_is_unknown),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

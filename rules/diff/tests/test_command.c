/* `riffle rules diff` as reviewers call it. */
#include "rules/diff/report/markdown.h"
#include "rules/diff/tests/support_diff.h"

#define DIFF(...) RIFFLE("rules", "diff", __VA_ARGS__)

static const char *rules_file(const char *name, const char *body) {
  return scratch_file(name, rules_around(body));
}

static const char *strict(void) {
  return rules_file("strict.rules", "match /notes/{noteId} { allow read: if OLD.owner == UID; }");
}

static const char *lax(void) {
  return rules_file("lax.rules", "match /notes/{id} { allow read: if request.auth != null; }");
}

static void exits_by_direction(G_GNUC_UNUSED void **state) {
  Finished looser = DIFF(strict(), lax());
  assert_status(looser, 1);
  assert_contains(looser.out, "Newly allowed: get, list /notes/{id}");
  assert_status(DIFF(lax(), strict()), 0);
  assert_status(DIFF("--fail-on", "any", lax(), strict()), 1);
  assert_status(DIFF("--fail-on", "any", lax(), lax()), 0);
}

static void assert_refused(Finished finished, const char *cause) {
  assert_status(finished, 2);
  assert_contains(finished.err, cause);
}

static void refuses_what_it_cannot_compare(G_GNUC_UNUSED void **state) {
  assert_refused(DIFF(lax()), "two files");
  assert_refused(DIFF("--json", "--markdown", lax(), lax()), "choose one");
  assert_refused(DIFF("--fail-on", "all", lax(), lax()), "not 'all'");
  assert_refused(DIFF("--timeout", "0", lax(), lax()), "--timeout takes");
  assert_refused(DIFF("--max-memory", "0", lax(), lax()), "--max-memory takes");
  assert_refused(DIFF(lax(), rules_file("bad.rules", "match /a/{b} { allow get: if; }")),
                 "bad.rules:4:");
  assert_refused(
      DIFF(scratch_file("storage.rules", "service firebase.storage { match /b { allow read; } }"),
           lax()),
      "only Firestore rules");
  assert_refused(DIFF("--witness", scratch_path("no/folder.json"), strict(), lax()), "folder.json");
}

static void a_limit_is_unknown(G_GNUC_UNUSED void **state) {
  Finished hurried = DIFF("--timeout", "0.000001", lax(), strict());
  assert_status(hurried, 3);
  assert_contains(hurried.out, "time limit");
  Finished cramped = DIFF("--max-memory", "1", "--json", lax(), strict());
  assert_status(cramped, 3);
  assert_contains(json_text_at(cramped.json, "changes.0.unknown"), "memory limit");
}

static const char *entries_for(const char *before, const char *after) {
  return scratch_file("accepted.json",
                      json_text_at(DIFF("--json", before, after).json, "entries_to_accept"));
}

static void an_entry_passes_only_the_change_that_was_reviewed(G_GNUC_UNUSED void **state) {
  const char *form = "function edits() { return %s; } match /notes/{%s} { allow write: if "
                     "OLD.owner == UID || %s; }";
  const char *before = rules_file("a.rules", text_of(form, "false", "id", "false"));
  const char *after = rules_file("b.rules", text_of(form, "UID in OLD.editors", "id", "edits()"));
  const char *entries = entries_for(before, after);
  /* Users check fingerprints in, so this one must never change. */
  assert_contains(DIFF(before, after).out, "  {\"path\": \"/notes/{id}\", \"method\": \"update, "
                                           "delete\", \"fingerprint\": \"47d70dc6f1ee8f8");
  assert_status(DIFF("--accept", entries, before, after), 0);
  const char *renamed =
      rules_file("c.rules", text_of(form, "UID  in /* a */ OLD.editors", "note", "(edits())"));
  assert_status(DIFF("--accept", entries, before, renamed), 0);

  Finished wider = DIFF("--accept", entries, before,
                        rules_file("d.rules", text_of(form, "true", "id", "edits()")));
  assert_status(wider, 1);
  assert_contains(wider.out, "has no fingerprint, or that of other conditions");
  assert_status(DIFF("--accept", entries, "--timeout", "0.000001", before, after), 3);
  assert_status(DIFF("--accept", entries, "--max-memory", "1", before, after), 3);
}

static void an_accepted_write_hides_no_loosening_of_batches(G_GNUC_UNUSED void **state) {
  const char *form = "match /n/{id} { allow update: if UID == id || %s; } match /a/{id} { allow "
                     "create: if %s && get(DOCS/p/$(id)).data.on; }";
  const char *before = rules_file("a.rules", text_of(form, "false", "exists(DOCS/p/$(id))"));
  const char *reviewed =
      rules_file("b.rules", text_of(form, "UID == 'root'", "exists(DOCS/p/$(id))"));
  const char *later = rules_file("c.rules", text_of(form, "UID == 'root'", "true"));
  Finished run = DIFF("--accept", entries_for(before, reviewed), before, later);
  assert_status(run, 1);
  assert_contains(run.out, "Newly allowed in a large batch: create /a/{id}");
}

static void an_entry_without_a_fingerprint_opens_and_passes_nothing(G_GNUC_UNUSED void **state) {
  const char *entry = "{\"path\": \"/notes/{x}\", \"method\": \"%s\", \"reason\": \"<b> @all\"}";
  const char *first = scratch_file(
      "first.json", text_of("[%s, %s]", text_of(entry, "read"), text_of(entry, "write")));
  Finished unbound = DIFF("--json", "--accept", first, strict(), lax());
  assert_status(unbound, 1);
  assert_string_equal(json_text_at(unbound.json, "unused_acceptances.0.method"), "write");
  assert_contains(DIFF("--markdown", "--accept", first, strict(), lax()).out,
                  "it can be removed: write");
  const char *bound = scratch_file("bound.json", json_text_at(unbound.json, "entries_to_accept"));
  assert_contains(DIFF("--accept", bound, strict(), lax()).out, "<b> @all");
  Finished comment = DIFF("--markdown", "--accept", bound, strict(), lax());
  assert_status(comment, 0);
  assert_contains(comment.out, "**Accepted:** &#60;b&#62; @&#8203;all");
}

static void refuses_a_malformed_accept_file(G_GNUC_UNUSED void **state) {
  static const char *const MISTAKES[][2] = {
      {"{}", "must be a list"},
      {"[1]", "must be an object"},
      {"[{\"path\": \"/a/{b}\", \"method\": \"get\"}]", "needs a 'reason'"},
      {"[{\"path\": \"a\"}]", "such as /notes/{id}"},
      {"[{\"method\": \"get, reed\"}]", "'read'"},
      {"[{\"fingerprint\": 1}]", "needs a 'fingerprint'"},
      {"[{\"paht\": \"/a\"}]", "'path'"}};
  for (size_t i = 0; i < G_N_ELEMENTS(MISTAKES); i++)
    assert_refused(DIFF("--accept", scratch_file("bad.json", MISTAKES[i][0]), lax(), lax()),
                   MISTAKES[i][1]);
}

static void comments_on_an_edit_with_no_effect(G_GNUC_UNUSED void **state) {
  const char *form = "match /{all=**} { allow get; } match /s/{id} { allow get: if %s; }";
  const char *before = rules_file("a.rules", text_of(form, "id != '```'"));
  const char *after = rules_file("b.rules", text_of(form, "false"));
  assert_contains(DIFF(before, after).out, "No effect: get /s/{id}");
  Finished comment = DIFF("--markdown", before, after);
  assert_status(comment, 0);
  assert_contains(comment.out, "### No effect: get <code>/s/{id}</code>\n\n````diff\n");
}

static void cuts_a_long_comment(G_GNUC_UNUSED void **state) {
  g_autofree char *remark = g_strnfill(DIFF_MARKDOWN_MAX_BYTES, 'x');
  const char *wordy =
      rules_file("wordy.rules", text_of("match /notes/{id} { allow read; } // %s", remark));
  Finished comment = DIFF("--markdown", strict(), wordy);
  assert_contains(comment.out,
                  "| <code>/notes/{id}</code> | **looser** | **looser** | - | - | - |");
  assert_contains(comment.out, "1 more did not fit");
  assert_true(strlen(comment.out) < 65536);
}

static void saves_witnesses_that_fail_if_the_change_is_undone(G_GNUC_UNUSED void **state) {
  const char *form =
      "match /a/{id} { allow get, delete: if %s && get(DOCS/config/main).data.n == 1; }"
      "match /b/{id} { allow get: if %s && get(DOCS/config/main).data.n == 2; }";
  const char *before = rules_file("a.rules", text_of(form, "false", "false"));
  const char *after = rules_file("b.rules", text_of(form, "OLD.by == UID", "true"));
  assert_contains(DIFF("--witness", scratch_path("w.json"), before, after).err, "w-2.json");
  Finished kept =
      RIFFLE("rules", "test", "--json", scratch_path("w.json"), scratch_path("w-2.json"));
  assert_status(kept, 0);
  assert_contains(json_text_at(kept.json, "suites"), "loosened: delete /a/{id}");
  Finished undone = RIFFLE("rules", "test", "--json", "--rules", before, scratch_path("w.json"));
  assert_status(undone, 1);
  assert_null(strstr(json_text_at(undone.json, "suites"), "\"actual\":\"allow\""));
  assert_contains(DIFF("--witness", scratch_path("none.json"), before, before).err, "no witness");
}

static Finished in_repository(const char *script) {
  return RUN("sh", "-c", text_of("cd \"$1\" && riffle=$2 && %s", script), "sh", scratch_path(""),
             built("riffle"));
}

static void reads_either_side_from_git(G_GNUC_UNUSED void **state) {
  strict();
  lax();
  assert_status(in_repository("git init -q . && mkdir sub && cp strict.rules sub/f.rules && "
                              "printf 'a\\0b' >nul && head -c 300000 /dev/zero >huge && "
                              "git add sub lax.rules nul huge && cp lax.rules sub/f.rules && "
                              "git -c user.name=a -c user.email=a@b commit -qm first"),
                0);
  assert_status(in_repository("\"$riffle\" rules diff HEAD:sub/f.rules sub/f.rules"), 1);
  assert_status(in_repository("cd sub && \"$riffle\" rules diff f.rules HEAD:./f.rules"), 0);
  assert_status(in_repository("cd sub && ! \"$riffle\" rules diff --witness w.json HEAD:./f.rules "
                              "HEAD:lax.rules && \"$riffle\" rules test w.json"),
                0);
  Finished first = in_repository("\"$riffle\" rules diff HEAD:strict.rules strict.rules");
  assert_status(first, 1);
  assert_contains(first.out, "counts as denying everything");
  assert_refused(in_repository("\"$riffle\" rules diff strict.rules HEAD:strict.rules"),
                 "git says");
  assert_refused(in_repository("\"$riffle\" rules diff nowhere:lax.rules lax.rules"), "git says");
  assert_refused(in_repository("\"$riffle\" rules diff HEAD:nul lax.rules"), "not UTF-8");
  assert_refused(in_repository("\"$riffle\" rules diff HEAD:huge lax.rules"), "256 KiB");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(exits_by_direction),
      cmocka_unit_test(refuses_what_it_cannot_compare),
      cmocka_unit_test(a_limit_is_unknown),
      cmocka_unit_test(an_entry_passes_only_the_change_that_was_reviewed),
      cmocka_unit_test(an_accepted_write_hides_no_loosening_of_batches),
      cmocka_unit_test(an_entry_without_a_fingerprint_opens_and_passes_nothing),
      cmocka_unit_test(refuses_a_malformed_accept_file),
      cmocka_unit_test(comments_on_an_edit_with_no_effect),
      cmocka_unit_test(cuts_a_long_comment),
      cmocka_unit_test(saves_witnesses_that_fail_if_the_change_is_undone),
      cmocka_unit_test(reads_either_side_from_git)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

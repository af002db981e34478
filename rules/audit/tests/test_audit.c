/* `riffle rules audit`: its findings, its table and its command line. */
#include "rules/audit/audit.h"
#include "rules/diff/tests/support_diff.h"
#include "rules/tests/support_rules.h"

#include <string.h>

#define AUDIT(...) RIFFLE("rules", "audit", __VA_ARGS__)
#define FOLDER "rules/audit/tests/files/"

static RulesVerdict verdict_on(const json_t *witness, const Ruleset *file) {
  g_autofree char *text = json_dumps(witness, 0);
  g_auto(Problem) problem = {0};
  g_autoptr(Suite) suite = suite_parse("witness", text, strlen(text), &problem);
  assert_non_null(suite);
  assert_int_equal(suite->case_count, 1);
  return suite_judge(suite, suite->cases, file, NULL, NULL);
}

/* Nothing in it is unknown, and each witness has been judged again. */
static json_t *audit_new(const char *source) {
  g_autoptr(Ruleset) file = compiled_new(source);
  json_t *report = rules_audit_new(file, DIFF_DEFAULT_LIMITS);
  if (json_at(report, "unknowns.0")) fail_msg("%s\n%s", source, json_text_at(report, "unknowns.0"));
  size_t index = 0;
  json_t *finding = NULL;
  json_array_foreach(json_object_get(report, "findings"), index, finding) {
    assert_int_equal(verdict_on(json_at(finding, "witness"), file), RULES_ALLOW);
    if (!json_at(finding, "then")) continue;
    assert_int_equal(verdict_on(json_at(finding, "then"), file), RULES_ALLOW);
    g_autoptr(json_t) early =
        json_pack("{sOsO}", "documents", json_at(finding, "witness.documents"), "cases",
                  json_at(finding, "then.cases"));
    assert_int_equal(verdict_on(early, file), RULES_DENY);
  }
  return report;
}

static bool finds(json_t *report, const char *kind) {
  return strstr(json_text_at(report, "findings"), text_of("\"kind\":\"%s\"", kind)) != NULL;
}

static void agrees_with_the_reasoned_files(void **state) {
  g_autoptr(json_t) expected = json_load_file(FOLDER "expected.json", 0, NULL);
  assert_int_equal(json_object_size(expected), 4);
  const char *name = NULL;
  json_t *wanted = NULL;
  json_object_foreach(expected, name, wanted) {
    g_autoptr(json_t) report = audit_new(content_of(text_of(FOLDER "%s", name)));
    for (int has = 0; has < 2; has++) {
      const json_t *kinds = json_object_get(wanted, has ? "has" : "lacks");
      for (size_t i = 0; i < json_array_size(kinds); i++)
        assert_int_equal(finds(report, json_string_value(json_array_get(kinds, i))), has);
    }
  }
}

static void tells_strangers_from_members(void **state) {
  static const char *const ROWS[][2] = {
      {"request.time < timestamp.date(2090, 1, 1)", "anyone"},
      {"request.time < timestamp.date(2021, 1, 1)", "nobody"},
      {"request.auth != null", "any user"},
      {"NEW.by == UID", "any user"},
      {"UID in NEW.members", "any user"},
      {"!exists(DOCS/bans/$(UID))", "any user"},
      {"request.auth.token.email_verified", "any user"},
      {"request.auth.token.firebase.sign_in_provider != 'anonymous'", "any user"},
      {"request.auth.token.email.matches('.*@corp[.]com')", "any user"},
      {"request.auth.token.get('banned', false) == false", "any user"},
      {"request.auth.token.name == OLD.name", "any user"},
      {"getAfter(DOCS/m/$(UID)).data.of == id", "any user"},
      {"id.matches(UID + '|.*')", "any user"},
      {"exists(DOCS/domains/$(request.auth.token.email.replace('.*@', '')))", "any user"},
      {"request.auth.token.email_verified && request.auth.token.email.matches('.*@gmail[.]com')",
       "any user"},
      {"exists(DOCS/admins/$(request.auth.token.email.replace('[.]', ',')))", "some users"},
      {"exists(DOCS/teams/$(OLD.team)/members/$(UID))", "some users"},
      {"get(DOCS/teams/$(NEW.team)/members/$(UID)).data.role == 'editor'", "some users"},
      {"request.auth.token.email_verified && request.auth.token.email.matches('.*@corp[.]com')",
       "some users"},
      {"request.auth.token.admin == true", "some users"},
      {"request.auth.token[OLD.team] == 'admin' && OLD.team.matches('t-.*')", "some users"},
      {"request.auth.token.firebase.tenant == OLD.tenant", "some users"},
      {"UID == 'root' || request.auth.token.email in ['a@b.c']", "some users"},
      {"UID == id || OLD.by == UID || request.auth.token.email == OLD.email", "some users"},
      {"OLD.by == request.auth.token.email.lower()", "some users"},
      {"UID in OLD.members || OLD.roles[UID] == 'editor' || OLD.ids.hasAny([UID])", "some users"},
      {"NEW.members == OLD.members && UID in NEW.members", "some users"},
      {"!('by' in NEW.diff(OLD).affectedKeys()) && NEW.by == UID", "some users"},
      {"OLD.owner == DOCS/users/$(UID)", "some users"},
      {"exists(DOCS/admins/$(UID)) || UID in get(DOCS/teams/$(OLD.team)).data.members",
       "some users"},
      {"id == UID + '_' + OLD.n || id.split('_')[1] == UID", "some users"},
      {"id.matches(UID + '_.*')", "some users"},
      {"id.matches('.*' + UID + '.*')", "some users"},
      {"OLD.a == 1 && OLD.a == 2", "nobody"}};
  for (size_t i = 0; i < G_N_ELEMENTS(ROWS); i++) {
    const char *form =
        "match /c/{id} { allow update: if %s; } match /m/{id} { allow create: if UID == id; }";
    g_autoptr(json_t) report = audit_new(rules_around(text_of(form, ROWS[i][0])));
    const char *who = json_text_at(report, "table.0.update");
    if (strcmp(who, ROWS[i][1]) != 0) fail_msg("%s: %s", ROWS[i][0], who);
    assert_int_equal(finds(report, "stranger-write"), g_str_has_prefix(who, "any"));
    assert_int_equal(finds(report, "signed-out-write"), strcmp(who, "anyone") == 0);
  }
}

static const char *row_of(const json_t *report, size_t index) {
  const json_t *row = json_array_get(json_object_get(report, "table"), index);
  return text_of("%s, %s, %s, %s, %s", json_text(row, "get"), json_text(row, "list"),
                 json_text(row, "create"), json_text(row, "update"), json_text(row, "delete"));
}

static void a_row_has_what_wider_matches_grant(void **state) {
  g_autoptr(json_t) report = audit_new(rules_around(
      "match /a/{id} { allow get: if false; allow list: if OLD.by == UID; allow create: if "
      "resource.data.a; }"
      "match /b/{id} { allow delete: if request.auth != null && resource == null; allow list; }"
      "match /{all=**} { allow get: if request.auth != null; allow write: if false; }"));
  assert_string_equal(row_of(report, 0), "any user, some users, nobody, nobody, nobody");
  assert_string_equal(row_of(report, 1), "any user, anyone, nobody, nobody, some users");
  assert_string_equal(row_of(report, 2), "any user, nobody, nobody, nobody, nobody");
  assert_null(json_at(report, "findings.0"));
}

static void a_lookup_below_a_recursive_wildcard_names_its_member(void **state) {
  g_autoptr(json_t) report = audit_new(rules_around(
      "match /{parent=**}/notes/{id} { allow delete: if exists(DOCS/$(parent)/members/$(UID)); }"));
  assert_string_equal(row_of(report, 0), "nobody, nobody, nobody, nobody, some users");
}

static void finds_the_writes_that_promote(void **state) {
  static const char ROLE[] = "get(DOCS/u/$(UID)).data.role == 'admin'";
  static const struct {
    const char *write, *gate;
    bool promotes;
  } ROWS[] = {
      {"/u/{id} { allow create: if UID == id", ROLE, true},
      {"/u/{id} { allow update: if UID == id && NEW.keys().hasAll(['name'])", ROLE, true},
      {"/u/{id}/{rest=**} { allow write: if UID == id", ROLE, true},
      {"/{all=**} { allow create: if request.auth != null", ROLE, true},
      {"/u/{id} { allow delete: if UID == id", "!exists(DOCS/u/$(UID))", true},
      {"/v/{v}/members/{id} { allow create: if UID == id", "exists(DOCS/v/$(id)/members/$(UID))",
       true},
      {"/u/{id} { allow update: if UID == id", "get(DOCS/u/$(UID)).data.team == OLD.team", true},
      {"/u/{id} { allow create: if UID == id && NEW.role == 'user'", ROLE, false},
      {"/u/{id} { allow update: if UID == id && NEW.role == OLD.role", ROLE, false},
      {"/u/{id} { allow write: if request.auth.token.admin", ROLE, false},
      {"/u/{id} { allow write: if get(DOCS/u/$(UID)).data.role == 'admin'", ROLE, false},
      {"/u/{id} { allow write: if UID == id", "OLD.by == UID && exists(DOCS/u/$(UID))", false},
      {"/u/{id} { allow write: if UID == id", "get(DOCS/u/$(OLD.by)).data.public", false},
      {"/u/{id} { allow update: if UID == id && NEW.team == OLD.team",
       "get(DOCS/u/$(UID)).data.team == OLD.team", false},
      {"/u/{id} { allow update: if UID == id && NEW.diff(OLD).affectedKeys().hasOnly(['name'])",
       "OLD.team in get(DOCS/u/$(UID)).data.teams", false},
      {"/u/{id} { allow update: if UID == id && NEW.work.team == OLD.work.team",
       "get(DOCS/u/$(UID)).data.work.team in OLD.teams", false},
      {"/u/{id} { allow update: if UID == id && NEW.rank <= OLD.rank + 0.5",
       "get(DOCS/u/$(UID)).data.rank > 3", true},
      {"/u/{id} { allow update: if UID == id && NEW.rank == OLD.rank",
       "get(DOCS/u/$(UID)).data.rank >= OLD.rank", false},
      {"/t/{t}/m/{id} { allow create: if UID == id", "exists(DOCS/t/$(OLD.t)/m/$(UID))", true},
      {"/t/{t}/f/{f}/g/{id} { allow create", "UID in get(DOCS/t/$(OLD.t)).data.members", false},
      {"/p/{id} { allow write: if UID == id", ROLE, false}};
  for (size_t i = 0; i < G_N_ELEMENTS(ROWS); i++) {
    const char *body =
        text_of("match %s; } match /v/{id} { allow read: if %s; }", ROWS[i].write, ROWS[i].gate);
    g_autoptr(json_t) report = audit_new(rules_around(body));
    if (finds(report, "self-promotion") != ROWS[i].promotes)
      fail_msg("%s\n%s", body, json_text_at(report, "findings"));
  }
}

static void exits_by_what_it_finds(void **state) {
  assert_status(AUDIT(FOLDER "sound.rules"), 0);
  Finished open = AUDIT(FOLDER "self-promotion.rules");
  assert_status(open, 1);
  assert_contains(open.out, "  /crew/{uid}   nobody      nobody      some users  some users");
  assert_contains(open.out, "then       get vaults/");
  Finished hurried = AUDIT("--timeout", "0.000001", "--markdown", FOLDER "sound.rules");
  assert_status(hurried, 3);
  assert_contains(hurried.out, "**Why:** the time limit");
  Finished bad = AUDIT(scratch_file("bad.rules", rules_around("match /a/{b} { allow get: if; }")));
  assert_status(bad, 2);
  assert_contains(bad.err, "bad.rules:4:");
  assert_status(
      AUDIT(scratch_file("storage.rules", "service firebase.storage { match /b { allow read; } }")),
      2);
  assert_contains(AUDIT("a.rules", "b.rules").err, "one file");
}

static void audits_the_file_of_the_project(void **state) {
  scratch_file("my rules.rules", content_of(FOLDER "any-user.rules"));
  scratch_file("firebase.json", "{\"firestore\": {\"rules\": \"my rules.rules\"}}");
  Finished run = RUN("sh", "-c", "cd \"$1\" && \"$2\" rules audit --junit a.xml --html a.html",
                     "sh", scratch_path(""), built("riffle"));
  assert_status(run, 1);
  assert_contains(content_of(scratch_path("a.xml")), "message=\"A stranger can write\"");
  assert_contains(content_of(scratch_path("a.html")), "update <code>/recipes/{id}</code>");
  assert_status(AUDIT("--html", scratch_path("my rules.rules"), FOLDER "sound.rules"), 2);
}

static void an_entry_passes_only_the_rules_that_were_reviewed(void **state) {
  const char *form = "match /u/{id} { allow update: if %s; } match /v/{id} { allow get: if "
                     "get(DOCS/u/$(UID)).data.%s; }";
  const char *rules =
      scratch_file("a.rules", rules_around(text_of(form, "request.auth != null", "paid")));
  const char *entries =
      scratch_file("a.json", json_text_at(AUDIT("--json", rules).json, "entries_to_accept"));
  assert_status(AUDIT("--accept", entries, rules), 0);
  assert_status(AUDIT("--accept", entries, "--timeout", "0.000001", rules), 3);
  assert_status(AUDIT("--accept", entries,
                      scratch_file("b.rules", rules_around(text_of(form, "true", "paid")))),
                1);
  assert_status(
      AUDIT("--accept", entries,
            scratch_file("c.rules", rules_around(text_of(form, "request.auth != null", "admin")))),
      1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(agrees_with_the_reasoned_files),
      cmocka_unit_test(tells_strangers_from_members),
      cmocka_unit_test(a_row_has_what_wider_matches_grant),
      cmocka_unit_test(a_lookup_below_a_recursive_wildcard_names_its_member),
      cmocka_unit_test(finds_the_writes_that_promote),
      cmocka_unit_test(exits_by_what_it_finds),
      cmocka_unit_test(audits_the_file_of_the_project),
      cmocka_unit_test(an_entry_passes_only_the_rules_that_were_reviewed)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

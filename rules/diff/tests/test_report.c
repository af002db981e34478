/* What a comparison says, and in which order. */
#include "rules/diff/report/text.h"
#include "rules/diff/tests/support_diff.h"

#include <string.h>

static const char *text_on(const char *before, const char *after) {
  g_autoptr(json_t) report = diff_sources_new(rules_around(before), rules_around(after));
  g_autoptr(GString) text = g_string_new(NULL);
  diff_append_text(text, report, (TextStyle){0});
  return text_of("%s", text->str);
}

/* The list ends with NULL. */
static void assert_in_order(const char *text, const char *const *parts) {
  for (const char *at = text; *parts; parts++) {
    assert_contains(at, *parts);
    at = strstr(at, *parts) + strlen(*parts);
  }
}

static void the_worst_comes_first(void **state) {
  const char *form = "match /a/{id} { allow update: if %s; }\nmatch /b/{id} { allow get: if %s; }\n"
                     "match /c/{id} { allow get: if %s; }\nmatch /d/{id} { allow delete: if %s; }\n"
                     "match /e/{id} { allow get: if %s; }";
  const char *user = "request.auth != null";
  const char *text =
      text_on(text_of(form, "false", "false", "false", "false", "false"),
              text_of(form, "OLD.by == UID", "UID != '' && resource == null", user, user, "true"));
  assert_in_order(text, (const char *[]){"Worst: a signed-out caller can now get /e/{id}.",
                                         "/e/{id}", "/d/{id}", "/a/{id}", "allowed: get /e/",
                                         "allowed: delete /d/", "allowed: get /c/",
                                         "allowed: get /b/", "allowed: update /a/", NULL});
}

static void each_way_in_has_a_witness(void **state) {
  const char *pair = "rules/diff/tests/pairs/mild-witness-hides-grave";
  g_autoptr(json_t) report = diff_sources_new(content_of(text_of("%s/old.rules", pair)),
                                              content_of(text_of("%s/new.rules", pair)));
  assert_int_equal(json_array_size(json_at(report, "changes")), 2);
  assert_string_equal(json_text_at(report, "changes.0.via.text"), "resource == null");
  assert_contains(json_text_at(report, "changes.1.witness.documents"), "\"letters/");
  assert_contains(json_text_at(report, "changes.1.witness.documents"), "hq");
}

static void validation_is_no_way_in(void **state) {
  const char *form = "match /a/{id} { allow create: if %s && (!('a' in NEW) || NEW.a is int); }";
  assert_null(strstr(text_on(text_of(form, "UID == id"), text_of(form, "true")), "  via "));
}

static void the_caller_is_the_least_privileged(void **state) {
  const char *form = "match /a/{id} { allow update: if %s; }";
  const char *text = text_on(text_of(form, "false"), text_of(form, "UID in [OLD.by, NEW.by]"));
  assert_contains(text, "who        a stranger");
  text = text_on(text_of(form, "false"),
                 text_of(form, "true in [request.auth.token.get('admin', false), UID == id]"));
  assert_contains(text, "who        a user, \"alice\"\n");
}

static void a_function_is_quoted_once(void **state) {
  const char *form = "function may() {\n return %s; }\nmatch /a/{id} { allow read, write: if "
                     "may(); }\nmatch /b/{id} { allow get: if may(); }\nmatch /c/{id} { allow get: "
                     "if may() && %s; }";
  const char *text =
      text_on(text_of(form, "false", "true"), text_of(form, "UID == 'root'", "id != 'a'"));
  assert_in_order(text, (const char *[]){"allowed: get, list, create, update, delete /a/{id}",
                                         "== 'root'; }",
                                         "also       get /b/{id} by a user, such as: get b/",
                                         "allowed: get /c/{id}", "see above  may()", NULL});
  assert_null(strstr(strstr(text, "== 'root'; }") + 1, "== 'root'; }"));
}

static void new_collections_stand_apart(void **state) {
  const char *text =
      text_on("match /a/{id} { allow get: if false; }",
              "match /n/{id} { allow get: if UID == id; }\nmatch /a/{id} { allow get; }");
  assert_in_order(text, (const char *[]){"== Access added ==", "get /a/{id}",
                                         "== New collections ==", "get /n/{id}", NULL});
}

static void a_tightening_ends_with_what_stops_working(void **state) {
  const char *form = "match /a/{id} { allow read: if request.auth != null && %s; }";
  const char *text =
      text_on(text_of(form, "true"),
              text_of(form, "request.auth.token.firebase.sign_in_provider != 'anonymous'"));
  assert_true(g_str_has_suffix(
      text,
      "What stops working:\n  - get, list /a/{id} by an anonymous user, such as: get a/id1\n"));
  text = text_on(text_of(form, "true"), text_of(form, "request.auth.token.email_verified"));
  assert_contains(text, "by a user whose email is not verified");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(the_worst_comes_first),
                                     cmocka_unit_test(each_way_in_has_a_witness),
                                     cmocka_unit_test(validation_is_no_way_in),
                                     cmocka_unit_test(the_caller_is_the_least_privileged),
                                     cmocka_unit_test(a_function_is_quoted_once),
                                     cmocka_unit_test(new_collections_stand_apart),
                                     cmocka_unit_test(a_tightening_ends_with_what_stops_working)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

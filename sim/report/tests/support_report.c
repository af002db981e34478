#include "sim/report/tests/support_report.h"

const char CONTENDED[] =
    "\nlocal function bump(db) db:transaction(function(tx)\n"
    "  local n = tx:get('c/n').n\n"
    "  db:emit('read', n)\n"
    "  tx:set('c/n', {n = n + 1})\n"
    "end) end\n"
    "firestore { setup = function(db) db:set('c/n', {n = 0}) end, actors = {a = bump, b = bump},\n"
    "  invariants = {one = function(db) return #db:emitted('read') == 2, 'read again' end} }";

static const char *evaluate(const char *path, const char *xpath) {
  Finished xmllint = RUN("xmllint", "--nonet", "--xpath", text_of("string(%s)", xpath), path);
  assert_status(xmllint, 0);
  return text_of("%.*s", (int)strlen(xmllint.out) - 1, xmllint.out);
}

/* Empties the first element of that name. A second one would be an injection, and stays. */
static const char *without(const char *page, const char *name) {
  const char *start = strstr(page, text_of("<%s>", name));
  const char *end = strstr(page, text_of("</%s>", name));
  assert_true(start && end);
  return text_of("%.*s<%s>%s", (int)(start - page), page, name, end);
}

const char *in_page(const char *xpath) {
  const char *page = content_of(scratch_path("report.html"));
  return evaluate(scratch_file("page.xml", without(without(page, "style"), "script")), xpath);
}

const char *in_junit(const char *xpath) {
  return evaluate(scratch_path("report.xml"), xpath);
}

const char *notes_rules(const char *name, const char *allows) {
  return scratch_file(name, text_of("rules_version = '2';\nservice cloud.firestore {\n"
                                    "match /databases/{database}/documents {\n"
                                    "match /notes/{id} {\n%s\n}}}\n",
                                    allows));
}

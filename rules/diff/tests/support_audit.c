#include "rules/diff/tests/support_audit.h"

#include "sim/base/timestamp.h"

#include <string.h>

/* METHOD_COUNT for a request of which an audit says nothing. */
static Method method_of(const Suite *suite, bool *stored) {
  const SuiteCase *request = suite->cases;
  if (request->time < TIMESTAMP_SCENARIO_START || request->kind == CASE_VERIFY ||
      request->write_count > 1)
    return METHOD_COUNT;
  const riffle_value *path = request->writes ? request->writes->path : request->path;
  *stored = !path || riffle_find(suite->documents, path->text);
  if (!request->writes) return request->kind == CASE_GET ? METHOD_GET : METHOD_LIST;
  if (request->writes->kind == RIFFLE_DELETE) return METHOD_DELETE;
  if (*stored) return METHOD_UPDATE;
  return request->writes->kind == RIFFLE_UPDATE ? METHOD_COUNT : METHOD_CREATE;
}

/* The allow that grants the request, or NULL. */
static const Allow *granter_of(const Ruleset *file, const Suite *suite) {
  g_autofree bool *held = g_new0(bool, file->expr_count + file->allow_count);
  if (suite_judge_with(suite, suite->cases, (RulesRequest){file, .held = held}) != RULES_ALLOW)
    return NULL;
  size_t id = 0;
  while (!held[file->expr_count + id]) id++;
  return file->allows[id];
}

static bool is_about(const json_t *entry, const Allow *allow) {
  g_autoptr(GRegex) names = g_regex_new("\\{\\w+", 0, 0, NULL);
  g_autofree char *ours = g_regex_replace_literal(names, allow->match->path, -1, 0, "{", 0, NULL);
  g_autofree char *theirs =
      g_regex_replace_literal(names, json_text(entry, "match"), -1, 0, "{", 0, NULL);
  return strcmp(ours, theirs) == 0;
}

static const char *who_may(const json_t *report, const Allow *allow, Method method) {
  size_t index = 0;
  const json_t *row = NULL;
  json_array_foreach(json_object_get(report, "table"), index, row) {
    if (is_about(row, allow)) return json_text(row, method_name(method));
  }
  return "nobody";
}

static bool reports(const json_t *report, const char *kind, const Allow *allow, Method method) {
  static const char *const LISTS[] = {"findings", "unknowns"};
  for (size_t i = 0; i < G_N_ELEMENTS(LISTS); i++) {
    size_t index = 0;
    const json_t *entry = NULL;
    json_array_foreach(json_object_get(report, LISTS[i]), index, entry) {
      if (strcmp(json_text(entry, "kind"), kind) == 0 &&
          strcmp(json_text(entry, "method"), method_name(method)) == 0 && is_about(entry, allow))
        return true;
    }
  }
  return false;
}

const char *audit_refuted_by(const json_t *report, const Ruleset *file, const Suite *suite,
                             size_t *allowed) {
  bool stored = false;
  Method method = method_of(suite, &stored);
  const Allow *allow = method == METHOD_COUNT ? NULL : granter_of(file, suite);
  if (!allow) return NULL;
  ++*allowed;
  const char *who = who_may(report, allow, method);
  if (strcmp(who, "nobody") == 0) return "the audit says nobody";
  const riffle_value *auth = suite->cases->auth;
  bool is_stranger = strcmp(riffle_as_string(riffle_find(auth, "uid"), ""), AUDIT_STRANGER) == 0;
  if (!auth && method >= METHOD_CREATE && !reports(report, "signed-out-write", allow, method))
    return "the audit has no signed-out-write";
  if (is_stranger && stored && method > METHOD_CREATE &&
      !reports(report, "stranger-write", allow, method))
    return "the audit has no stranger-write";
  bool matters = stored || method == METHOD_CREATE;
  if (matters && (!auth || is_stranger) && strcmp(who, "some users") == 0)
    return "the audit says some users";
  return matters && !auth && strcmp(who, "any user") == 0 ? "the audit says any user" : NULL;
}

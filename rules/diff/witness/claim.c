#include "rules/diff/witness/claim.h"

#include "rules/diff/encode/callers.h"
#include "rules/suite/suite.h"

#include <string.h>

json_t *witness_case(const json_t *witness) {
  return json_array_get(json_object_get(witness, "cases"), 0);
}

/* The get, the query or the first write of a case. */
static const json_t *operation_of(const json_t *request) {
  const json_t *writes = json_object_get(request, "writes");
  return writes ? json_array_get(writes, 0) : request;
}

static json_t *document_of(const json_t *witness) {
  const char *path = json_text(operation_of(witness_case(witness)), "path");
  return json_object_get(json_object_get(witness, "documents"), path);
}

bool witness_meets_document(const json_t *witness) {
  return document_of(witness) || strcmp(json_text(witness_case(witness), "op"), "list") == 0;
}

static Suite *parse_new(const json_t *witness) {
  g_autofree char *text = json_dumps(witness, JSON_COMPACT);
  g_auto(Problem) problem = {0};
  return suite_parse("witness", text, strlen(text), &problem);
}

/* Callers ------------------------------------------------------------------------------------- */

static bool json_mentions(json_t *json, const char *name) {
  if (json_is_string(json)) return strstr(json_string_value(json), name) != NULL;
  const char *key = NULL;
  json_t *member = NULL;
  json_object_foreach(json, key, member) {
    if (strstr(key, name) || json_mentions(member, name)) return true;
  }
  for (size_t i = 0; i < json_array_size(json); i++) {
    if (json_mentions(json_array_get(json, i), name)) return true;
  }
  return false;
}

static bool rules_spell(const Ruleset *ruleset, const char *name) {
  if (!ruleset || !strstr(ruleset->source, name)) return false;
  for (size_t i = 0; i < ruleset->expr_count; i++) {
    const Expr *expr = ruleset->exprs[i];
    if (expr->kind == EXPR_LITERAL && strcmp(riffle_as_string(expr->literal, ""), name) == 0)
      return true;
  }
  return false;
}

/* Whether the rules, the request's path or filters, or `stored` name the caller. */
static bool is_named(Claim claim, const json_t *request, json_t *stored) {
  const json_t *auth = json_object_get(request, "auth");
  const json_t *token = json_object_get(auth, "token");
  const char *const names[] = {json_text(auth, "uid"), json_text(token, "email"),
                               json_text(token, "phone_number")};
  for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
    const char *name = names[i];
    if (!*name) continue;
    if (strstr(json_text(operation_of(request), "path"), name) || json_mentions(stored, name) ||
        json_mentions(json_object_get(request, "where"), name) ||
        rules_spell(claim.granting, name) || rules_spell(claim.denying, name))
      return true;
  }
  return false;
}

CallerRank witness_privilege(Claim claim, const json_t *witness) {
  const json_t *request = witness_case(witness);
  const json_t *auth = json_object_get(request, "auth");
  if (!json_is_object(auth)) return PRIVILEGE_SIGNED_OUT;
  json_t *token = json_object_get(auth, "token");
  const char *name = NULL;
  json_t *value = NULL;
  json_object_foreach(token, name, value) {
    if (!caller_claim_types(name) || json_object_get(value, "tenant")) return PRIVILEGE_CLAIMS;
  }
  const char *email = json_text(token, "email");
  bool vouched_for =
      json_is_true(json_object_get(token, "email_verified")) && *email && !caller_can_verify(email);
  return vouched_for || is_named(claim, request, json_object_get(witness, "documents"))
             ? PRIVILEGE_MEMBER
             : PRIVILEGE_STRANGER;
}

static bool meets_demand(Claim claim, const json_t *witness) {
  CallerRank most = claim.demand.privilege;
  CallerRank found = most == PRIVILEGE_CLAIMS ? most : witness_privilege(claim, witness);
  return (most == PRIVILEGE_STRANGER ? found == most : found <= most) &&
         (!claim.demand.existing || witness_meets_document(witness));
}

/* Verdicts ------------------------------------------------------------------------------------ */

static bool is_granted(Claim claim, const Suite *suite, RulesRequest asked) {
  const Way *way = claim.demand.way;
  size_t exprs = claim.granting->expr_count;
  g_autofree bool *held = way ? g_new0(bool, exprs + claim.granting->allow_count) : NULL;
  asked.held = held;
  if (suite_judge_with(suite, suite->cases, asked) != RULES_ALLOW) return false;
  for (size_t i = 0; way && i < way->length; i++) {
    if (!held[way->steps[i]->id]) return false;
  }
  return !way || held[exprs + way->allow->id];
}

/* The second case, by the same caller and at the same time, on these documents. */
static json_t *second_case_new(const json_t *witness, json_t *documents) {
  json_t *request = json_deep_copy(json_array_get(json_object_get(witness, "cases"), 1));
  json_object_set(request, "auth", json_object_get(witness_case(witness), "auth"));
  json_object_del(request, "time");
  json_object_set(request, "time", json_object_get(witness_case(witness), "time"));
  return json_pack("{sOs[o]}", "documents", documents, "cases", request);
}

json_t *witness_sequel_new(const json_t *witness) {
  g_autoptr(Suite) suite = parse_new(witness);
  const Write *write = suite->cases->writes;
  const riffle_value *before = riffle_find(suite->documents, write->path->text);
  const riffle_value *after = write_apply(suite->pool, write, before, suite->cases->time);
  g_autoptr(json_t) documents = json_deep_copy(json_object_get(witness, "documents"));
  if (after)
    json_object_set_new(documents, write->path->text, value_to_new_json(after));
  else
    json_object_del(documents, write->path->text);
  return second_case_new(witness, documents);
}

static RulesVerdict judge_json(const json_t *witness, RulesRequest asked) {
  g_autoptr(Suite) suite = parse_new(witness);
  return suite ? suite_judge_with(suite, suite->cases, asked) : RULES_INCONCLUSIVE;
}

static bool promotes(Claim claim, const json_t *witness, RulesRequest asked) {
  const json_t *request = witness_case(witness);
  g_autofree char *id = g_path_get_basename(json_text(operation_of(request), "path"));
  if (strcmp(id, json_text(json_object_get(request, "auth"), "uid")) != 0) return false;
  g_autoptr(json_t) before = second_case_new(witness, json_object_get(witness, "documents"));
  g_autoptr(json_t) after = witness_sequel_new(witness);
  return witness_meets_document(before) &&
         !is_named(claim, witness_case(before), document_of(before)) &&
         judge_json(before, asked) == RULES_DENY && judge_json(after, asked) == RULES_ALLOW;
}

static bool holds_when(Claim claim, const json_t *witness, const Suite *suite,
                       bool missing_is_error) {
  g_autoptr(GString) ours = g_string_new(NULL);
  g_autoptr(GString) theirs = g_string_new(NULL);
  RulesRequest asked = {claim.granting, .missing_is_error = missing_is_error};
  RulesRequest logged = asked;
  logged.lookups = ours;
  if (!is_granted(claim, suite, logged)) return false;
  if (claim.kind == CLAIM_PROMOTION) return promotes(claim, witness, asked);
  logged.ruleset = claim.denying;
  logged.lookups = theirs;
  RulesVerdict other = claim.denying ? suite_judge_with(suite, suite->cases, logged) : RULES_DENY;
  if (claim.kind == CLAIM_VERDICTS) return other == RULES_DENY;
  return (!claim.denying || other == RULES_ALLOW) && !g_string_equal(ours, theirs);
}

bool witness_confirm(Claim claim, const json_t *candidate) {
  if (!meets_demand(claim, candidate)) return false;
  g_autoptr(Suite) suite = parse_new(candidate);
  return suite &&
         (claim.missing == MISSING_IS_ERROR || holds_when(claim, candidate, suite, false)) &&
         (claim.missing == MISSING_IS_NULL || holds_when(claim, candidate, suite, true));
}

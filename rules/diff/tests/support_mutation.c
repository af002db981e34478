#include "rules/diff/tests/support_mutation.h"

#include "rules/audit/audit.h"
#include "rules/diff/tests/support_audit.h"
#include "rules/diff/tests/support_edits.h"
#include "rules/suite/suite.h"
#include "rules/tests/support_grammar.h"

#include <string.h>

enum {
  VARIANTS_OF_A_RECORDING = 60,
  VARIANTS_OF_A_WITNESS = 8,
  KEPT_WITNESSES = 3,
  MUTATIONS_TO_AN_AUDIT = 11,
  MAX_NESTING = 4
};

/* All but the last have recorded requests beside them. */
static const char *const APPLICATIONS[] = {"rules/tests/conformance/app-chat",
                                           "rules/tests/conformance/app-notes",
                                           "rules/tests/conformance/app-orders",
                                           "rules/tests/conformance/app-roles",
                                           "rules/lantern/before",
                                           "rules/lantern/hardened",
                                           "rules/diff/tests/marketplace"};

/* Requests ------------------------------------------------------------------------------------ */

typedef struct Subject {
  Ruleset *ruleset;
  GPtrArray *requests; /* Suites of one case */
  GRand *random;
  json_t *callers, *values, *keys; /* what requests are varied with */
} Subject;

/* Each value in `json`, and under `keys` each key. */
static void gather_parts(json_t *json, json_t *values, json_t *keys) {
  const char *key = NULL;
  json_t *member = NULL;
  json_object_foreach(json, key, member) {
    json_array_append_new(keys, json_string(key));
    json_array_append(values, member);
    gather_parts(member, values, keys);
  }
}

static json_t *any_of(GRand *random, const json_t *array) {
  return json_array_get(array, below(random, json_array_size(array)));
}

/* Removes, replaces or adds a member somewhere in a map. */
static void disturb(GRand *random, json_t *map, const json_t *values, const json_t *keys) {
  void *member = json_object_iter(map);
  for (size_t skip = below(random, json_object_size(map) + 1); member && skip; skip--)
    member = json_object_iter_next(map, member);
  json_t *value = member ? json_object_iter_value(member) : NULL;
  g_autofree char *key =
      g_strdup(member ? json_object_iter_key(member) : json_string_value(any_of(random, keys)));
  if (json_is_object(value) && below(random, MAX_NESTING))
    disturb(random, value, values, keys);
  else if (member && below(random, 3) == 0)
    json_object_del(map, key);
  else if (json_is_integer(value) && below(random, 2))
    json_object_set_new(
        map, key,
        below(random, 3) ? json_integer(json_integer_value(value) + g_rand_int_range(random, -2, 3))
                         : json_real(json_number_value(value)));
  else
    json_object_set_new(map, key, json_deep_copy(any_of(random, values)));
}

static void vary(const Subject *subject, json_t *suite) {
  static const char *const OPS[] = {"get", "delete", "list"};
  static const char *const FILTERS[] = {"==", "==", "!=", "<", ">=", "array-contains"};
  GRand *random = subject->random;
  json_t *request = json_array_get(json_object_get(suite, "cases"), 0);
  json_t *writes = json_object_get(request, "writes");
  json_t *data = json_object_get(writes ? any_of(random, writes) : request, "data");
  size_t choice = below(random, 8);
  if (choice == 0) {
    json_object_set(request, "auth", any_of(random, subject->callers));
  } else if (choice == 1 && !writes) {
    const char *op = PICK(random, OPS);
    json_object_del(request, "data");
    json_object_set_new(request, "op", json_string(op));
    if (op[0] != 'l') return;
    g_autofree char *collection = g_path_get_dirname(json_text(request, "path"));
    json_object_set_new(request, "path", json_string(collection));
    json_t *field = any_of(random, subject->keys);
    const char *filter = PICK(random, FILTERS);
    json_object_set_new(request, "where",
                        json_pack("[[OsO]]", field, filter, any_of(random, subject->values)));
  } else {
    disturb(random, data && choice > 4 ? data : json_object_get(suite, "documents"),
            subject->values, subject->keys);
  }
}

/* Adds each case of a suite, then as many random variants of it. Malformed ones are left out. */
static void add_requests(Subject *subject, const json_t *suite, size_t variants) {
  json_t *documents = json_object_get(suite, "documents");
  json_t *cases = json_object_get(suite, "cases");
  const char *path = NULL;
  size_t index = 0;
  json_t *member = NULL;
  json_object_foreach(documents, path, member) gather_parts(member, subject->values, subject->keys);
  json_array_foreach(cases, index, member) {
    gather_parts(json_object_get(member, "data"), subject->values, subject->keys);
    json_array_append(subject->callers, json_object_get(member, "auth"));
  }
  for (size_t i = 0; i < json_array_size(cases) * (variants + 1); i++) {
    g_autoptr(json_t) variant =
        json_pack("{sos[o]}", "documents", json_deep_copy(documents), "cases",
                  json_deep_copy(json_array_get(cases, i / (variants + 1))));
    for (size_t edits = i % (variants + 1) ? 1 + i % 3 : 0; edits; edits--) vary(subject, variant);
    g_autofree char *text = json_dumps(variant, JSON_COMPACT);
    g_auto(Problem) refusal = {0};
    Suite *parsed = suite_parse("request", text, strlen(text), &refusal);
    if (parsed) g_ptr_array_add(subject->requests, parsed);
  }
}

static Subject *subject_new(Ruleset *ruleset) {
  Subject *subject = g_new(Subject, 1);
  *subject = (Subject){ruleset,
                       g_ptr_array_new_with_free_func((GDestroyNotify)suite_free),
                       g_rand_new_with_seed(1),
                       json_pack("[n{ss}]", "uid", AUDIT_STRANGER),
                       json_pack("[nbbiifs[]{}]", true, false, 0, 1, 1.5, ""),
                       json_pack("[s]", "extra")};
  return subject;
}

static void subject_free(Subject *subject) {
  if (!subject) return;
  if (subject->ruleset) ruleset_free(subject->ruleset);
  g_ptr_array_unref(subject->requests);
  g_rand_free(subject->random);
  json_decref(subject->callers);
  json_decref(subject->values);
  json_decref(subject->keys);
  g_free(subject);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Subject, subject_free)

static Subject *application_new(const char *stem) {
  g_autofree char *rules_file = g_strconcat(stem, ".rules", NULL);
  g_autofree char *suite_file = g_strconcat(stem, ".json", NULL);
  g_auto(Problem) problem = {0};
  Subject *subject = subject_new(ruleset_load(rules_file, &problem));
  if (!subject->ruleset) g_error("%s: %s", rules_file, problem.message);
  g_autoptr(json_t) recorded = json_load_file(suite_file, 0, NULL);
  add_requests(subject, recorded, VARIANTS_OF_A_RECORDING);
  return subject;
}

/* `hidden` is the document that hide_literals_new fills, or NULL. */
static void add_generated_requests(Subject *subject, const Sample *sample, json_t *hidden) {
  for (size_t i = 0; i < sample->requests->len; i++) {
    g_autofree char *text = sample_new_suite(sample, i);
    g_autoptr(json_t) suite = json_loads(text, 0, NULL);
    if (hidden) json_object_set(json_object_get(suite, "documents"), "hidden/values", hidden);
    add_requests(subject, suite, 0);
  }
}

/* Trials -------------------------------------------------------------------------------------- */

typedef struct Trial {
  GRand *random;
  GString *story;
  Tally *tally;
  GString *log;
} Trial;

/* Whether the report leaves room for the request to fare differently, by direction and method. */
static bool is_foreseen(const json_t *report, const SuiteCase *request, bool loosens) {
  size_t index = 0;
  const json_t *change = NULL;
  json_array_foreach(json_object_get(report, "changes"), index, change) {
    const char *method = json_text(change, "method");
    CaseKind kind = strcmp(method, "get") == 0    ? CASE_GET
                    : strcmp(method, "list") == 0 ? CASE_LIST
                                                  : CASE_WRITES;
    bool lone_write = kind == CASE_WRITES && request->write_count == 1;
    if (diff_change_loosens(change) == loosens &&
        kind == (request->kind == CASE_VERIFY ? CASE_GET : request->kind) &&
        (!lone_write ||
         (request->writes->kind == RIFFLE_DELETE) == (strcmp(method, "delete") == 0)))
      return true;
  }
  return false;
}

static void note_contradiction(Trial trial, const char *what, guint request) {
  trial.tally->contradictions++;
  g_string_append_printf(trial.log, "CONTRADICTED: %s  by request %u: %s\n", trial.story->str,
                         request, what);
}

/* Under each reading of get() of a missing document. */
static void judge_twice(Trial trial, const json_t *report, const Ruleset *const files[2],
                        const Suite *suite, guint index) {
  for (int missing_is_error = 0; missing_is_error < 2; missing_is_error++) {
    RulesVerdict was = suite_judge_with(
        suite, suite->cases, (RulesRequest){files[0], .missing_is_error = missing_is_error});
    RulesVerdict is = suite_judge_with(
        suite, suite->cases, (RulesRequest){files[1], .missing_is_error = missing_is_error});
    if (was == is || was == RULES_INCONCLUSIVE || is == RULES_INCONCLUSIVE) continue;
    trial.tally->differences += !missing_is_error;
    if (!is_foreseen(report, suite->cases, is == RULES_ALLOW))
      note_contradiction(trial, rules_verdict_name(is), index);
  }
}

static void audit(Trial trial, const Subject *subject, const Ruleset *file) {
  g_autoptr(json_t) report = rules_audit_new(file, DIFF_DEFAULT_LIMITS);
  trial.tally->audits++;
  for (guint i = 0; i < subject->requests->len; i++) {
    const char *refuted =
        audit_refuted_by(report, file, subject->requests->pdata[i], &trial.tally->audited);
    if (refuted) note_contradiction(trial, refuted, i);
  }
}

static void compare(Trial trial, Subject *subject, const Ruleset *before, const Ruleset *after) {
  Tally *tally = trial.tally;
  g_autoptr(json_t) report = rules_diff_new(before, after, DIFF_DEFAULT_LIMITS);
  tally->mutations++;
  tally->proofs += json_is_false(json_object_get(report, "loosened")) +
                   json_is_false(json_object_get(report, "tightened"));
  const json_t *doubted = NULL;
  size_t index = 0;
  const json_t *change = NULL;
  json_array_foreach(json_object_get(report, "changes"), index, change) {
    const json_t *witness = json_object_get(change, "witness");
    if (!witness) doubted = change;
    if (witness && index < KEPT_WITNESSES) add_requests(subject, witness, VARIANTS_OF_A_WITNESS);
  }
  tally->unknown += doubted != NULL;
  if (doubted)
    g_string_append_printf(trial.log, "unknown: %s  %s %s %s: %s\n", trial.story->str,
                           json_text(doubted, "direction"), json_text(doubted, "method"),
                           json_text(doubted, "match"), json_text(doubted, "unknown"));
  for (guint i = 0; i < subject->requests->len; i++, tally->requests++)
    judge_twice(trial, report, (const Ruleset *[]){before, after}, subject->requests->pdata[i], i);
  if (tally->mutations % MUTATIONS_TO_AN_AUDIT == 1) audit(trial, subject, after);
}

static void try_mutation(Trial trial, Subject *subject) {
  g_autoptr(Ruleset) earlier =
      below(trial.random, 3) ? NULL : mutate(trial.random, subject->ruleset, trial.story);
  const Ruleset *before = earlier ? earlier : subject->ruleset;
  g_autoptr(Ruleset) after = mutate(trial.random, before, trial.story);
  compare(trial, subject, before, after);
}

/* A condition against `false`, or against `true`: its one request then refutes any wrong fact. */
static void try_hiding(Trial trial, Subject *subject, const Sample *sample) {
  const Ruleset *ruleset = subject->ruleset;
  const Expr *condition = NULL;
  while (!condition)
    condition = ruleset->allows[below(trial.random, ruleset->allow_count)]->condition;
  g_autoptr(json_t) fields = json_object();
  g_autoptr(GString) pins = g_string_new(NULL);
  g_autofree char *hidden = hide_literals_new(trial.random, ruleset, condition, fields, pins);
  add_generated_requests(subject, sample, fields);
  for (int open = 0; open < 2; open++) {
    g_autofree char *text =
        g_strdup_printf(open ? "(%strue) ? (%s) : true" : "%s(%s)", pins->str, hidden);
    g_autoptr(Ruleset) before = rewrite(ruleset, condition, open ? "!false" : "!true", trial.story);
    g_autoptr(Ruleset) after = rewrite(ruleset, condition, text, trial.story);
    if (before && after) compare(trial, subject, before, after);
  }
}

static void try_generated(Trial trial, Corpus corpus, guint32 seed) {
  g_auto(Sample) sample = sample_generate(seed);
  g_auto(Problem) refusal = {0};
  g_autoptr(Subject) subject =
      subject_new(ruleset_compile("original", sample.rules->str, sample.rules->len, &refusal));
  if (!subject->ruleset) return;
  if (corpus == CORPUS_HIDDEN) {
    try_hiding(trial, subject, &sample);
  } else {
    add_generated_requests(subject, &sample, NULL);
    try_mutation(trial, subject);
  }
}

Tally mutation_run(Corpus corpus, guint32 first_seed, guint32 count, GString *log) {
  Tally tally = {0};
  Subject *applications[G_N_ELEMENTS(APPLICATIONS)] = {0};
  for (guint32 seed = first_seed; seed < first_seed + count; seed++) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GString) story = g_string_new(NULL);
    Trial trial = {random, story, &tally, log};
    size_t which = seed % G_N_ELEMENTS(APPLICATIONS);
    g_string_printf(story, "seed %u, %s\n", seed,
                    corpus == CORPUS_APPLICATIONS ? APPLICATIONS[which] : "generated");
    if (corpus != CORPUS_APPLICATIONS) {
      try_generated(trial, corpus, seed);
      continue;
    }
    if (!applications[which]) applications[which] = application_new(APPLICATIONS[which]);
    try_mutation(trial, applications[which]);
  }
  for (size_t i = 0; i < G_N_ELEMENTS(applications); i++) subject_free(applications[i]);
  return tally;
}

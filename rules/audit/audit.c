#include "rules/audit/audit.h"

#include "rules/audit/promotion.h"
#include "rules/diff/accepted.h"
#include "rules/diff/entries.h"
#include "rules/diff/question.h"
#include "rules/diff/revision.h"
#include "rules/lint/overlap.h"

#include <string.h>

typedef enum Hole {
  HOLE_SIGNED_OUT_WRITE,
  HOLE_STRANGER_WRITE,
  HOLE_SELF_PROMOTION,
  HOLE_COUNT
} Hole;
static const char *const KINDS[] = {"signed-out-write", "stranger-write", "self-promotion"};

/* What is known of one cell. */
typedef struct Answer {
  DiffFinding holes[HOLE_COUNT];
  size_t opened;     /* the cell that a promotion opens */
  const char *who;   /* for the table */
  DiffFinding doubt; /* why that is "unknown" */
} Answer;

typedef struct Audit {
  Workers workers;
  size_t cell_count;
  Answer *answers;
  GArray *gates;
  json_t *report;
} Audit;

/* The questions ------------------------------------------------------------------------------- */

/* A get of a missing document shows nothing, and a stranger's delete of one does no harm. */
static Question question_of(Worker *worker, const Cell *cell, CallerRank privilege) {
  bool existing = cell->method == METHOD_GET
                      ? privilege != PRIVILEGE_CLAIMS
                      : cell->method == METHOD_DELETE && privilege == PRIVILEGE_STRANGER;
  return (Question){cell,
                    SIDE_NEW,
                    worker_limits(worker),
                    {privilege, existing, .upcoming = true},
                    .plain = true};
}

static void ask_of_writes(Worker *worker, size_t index, void *context) {
  Answer *answer = &((Audit *)context)->answers[index];
  const Cell *cell = edits_cell(worker->edits, index);
  if (cell->method < METHOD_CREATE) return;
  Logic *logic = worker_logic(worker);
  answer->holes[HOLE_SIGNED_OUT_WRITE] =
      question_ask(logic, question_of(worker, cell, PRIVILEGE_SIGNED_OUT));
  if (cell->method != METHOD_CREATE)
    answer->holes[HOLE_STRANGER_WRITE] =
        question_ask(logic, question_of(worker, cell, PRIVILEGE_STRANGER));
}

static void ask_of_promotion(Worker *worker, size_t index, void *context) {
  Audit *audit = context;
  Answer *answer = &audit->answers[index];
  const Cell *cell = edits_cell(worker->edits, index);
  if (cell->method >= METHOD_CREATE && grants_may_hold(cell->own[SIDE_NEW]))
    answer->holes[HOLE_SELF_PROMOTION] =
        promotion_ask(worker, index, audit->gates, &answer->opened);
}

/* The grants that count for a row: all but those of narrower matches, which have rows of their own.
 */
static GPtrArray *row_grants_new(const Cell *cell, bool *own_only) {
  GPtrArray *grants = g_ptr_array_new();
  *own_only = true;
  for (guint i = 0; i < cell->nearby[SIDE_NEW]->len; i++) {
    Grant *grant = cell->nearby[SIDE_NEW]->pdata[i];
    if (grant_is_refusal(grant)) continue;
    bool own = g_ptr_array_find(cell->own[SIDE_NEW], grant, NULL);
    Overlap overlap = overlap_of(cell->match, grant->allow->match, cell->files[SIDE_NEW]->version);
    if (!own && overlap.shared && overlap.first_only && !overlap.second_only) continue;
    g_ptr_array_add(grants, grant);
    *own_only &= own;
  }
  return grants;
}

/* The answer to the same question from the search for holes, or NULL. */
static const DiffFinding *known_answer(const Answer *answer, Method method, CallerRank privilege) {
  if (privilege == PRIVILEGE_SIGNED_OUT && method >= METHOD_CREATE)
    return &answer->holes[HOLE_SIGNED_OUT_WRITE];
  return privilege == PRIVILEGE_STRANGER && method > METHOD_CREATE
             ? &answer->holes[HOLE_STRANGER_WRITE]
             : NULL;
}

static void ask_who(Worker *worker, size_t index, void *context) {
  static const struct {
    CallerRank privilege;
    const char *who;
  } LEVELS[] = {{PRIVILEGE_SIGNED_OUT, "anyone"},
                {PRIVILEGE_STRANGER, "any user"},
                {PRIVILEGE_CLAIMS, "some users"}};
  Answer *answer = &((Audit *)context)->answers[index];
  const Cell *cell = edits_cell(worker->edits, index);
  bool own_only = true;
  g_autoptr(GPtrArray) grants = row_grants_new(cell, &own_only);
  answer->who = "nobody";
  for (size_t i = 0; i < G_N_ELEMENTS(LEVELS); i++) {
    Question question = question_of(worker, cell, LEVELS[i].privilege);
    question.grants = grants;
    question.rough = true;
    const DiffFinding *known = known_answer(answer, cell->method, LEVELS[i].privilege);
    bool asks = !known || (!own_only && !known->witness);
    g_auto(DiffFinding) asked =
        asks ? question_ask(worker_logic(worker), question) : (DiffFinding){0};
    const DiffFinding *finding = asks ? &asked : known;
    if (finding_is_proof(finding)) continue;
    answer->who = finding->witness ? LEVELS[i].who : "unknown";
    if (asked.doubt)
      answer->doubt = (DiffFinding){NULL, g_steal_pointer(&asked.doubt), asked.limited};
    return;
  }
}

/* The document -------------------------------------------------------------------------------- */

/* A promotion is reported with the first gate that it opens, so all that it may open count. */
static void set_fingerprint(const Audit *audit, json_t *entry, size_t index) {
  Edits *edits = audit->workers.each[0].edits;
  bool promotes = strcmp(json_text(entry, "kind"), KINDS[HOLE_SELF_PROMOTION]) == 0;
  g_autoptr(GString) text = g_string_new(promotes ? "promotion " : "access ");
  g_string_append(text, json_object_get(entry, "witness") ? "found " : "unknown ");
  for (guint i = 0; promotes && i < audit->gates->len; i++) {
    const Gate *gate = &g_array_index(audit->gates, Gate, i);
    if (promotion_may_open(edits_cell(edits, index), gate))
      cell_append_digests(text, edits_cell(edits, gate->cell));
  }
  cell_append_digests(text, edits_cell(edits, index));
  entries_set_fingerprint(entry, text->str);
}

/* The allows that may grant the cell's requests. */
static void add_excerpts(GArray *excerpts, const Cell *cell) {
  for (guint i = 0; i < cell->own[SIDE_NEW]->len; i++) {
    const Grant *grant = cell->own[SIDE_NEW]->pdata[i];
    if (!grant_is_refusal(grant))
      g_array_append_vals(excerpts, &(Excerpt){.span = grant->allow->span}, 1);
  }
}

static void set_sequel(const Audit *audit, json_t *entry, json_t *witness, size_t opened) {
  const Cell *cell = edits_cell(audit->workers.each[0].edits, opened);
  g_autoptr(GArray) excerpts = g_array_new(false, false, sizeof(Excerpt));
  add_excerpts(excerpts, cell);
  json_t *sequel = witness_sequel_new(witness);
  json_object_set_new(witness_case(sequel), "name", json_string("the request gained"));
  json_object_set_new(entry, "then", sequel);
  json_object_set_new(entry, "gains",
                      json_pack("{sossso}", "match", text_to_new_json(cell->match->path), "method",
                                method_name(cell->method), "lines",
                                entries_lines_new(cell->files[SIDE_NEW], (Excerpt *)excerpts->data,
                                                  excerpts->len)));
  json_array_remove(json_object_get(witness, "cases"), 1);
}

static void add_entry(const Audit *audit, size_t index, const char *kind,
                      const DiffFinding *finding) {
  if (finding_is_proof(finding)) return;
  const Cell *cell = edits_cell(audit->workers.each[0].edits, index);
  const Claim claim = {cell->files[SIDE_NEW], .demand = DEMAND_NOTHING};
  g_autoptr(GArray) excerpts = g_array_new(false, false, sizeof(Excerpt));
  add_excerpts(excerpts, cell);
  json_t *entry =
      json_pack("{sssossso}", "kind", kind, "match", text_to_new_json(cell->match->path), "method",
                method_name(cell->method), "lines",
                entries_lines_new(claim.granting, (Excerpt *)excerpts->data, excerpts->len));
  if (finding->witness) entries_set_witness(entry, claim, finding->witness, kind, "allow");
  if (finding->witness && kind == KINDS[HOLE_SELF_PROMOTION])
    set_sequel(audit, entry, finding->witness, audit->answers[index].opened);
  if (finding->doubt) json_object_set_new(entry, "unknown", text_to_new_json(finding->doubt));
  if (finding->limited) json_object_set_new(entry, "limit_reached", json_true());
  set_fingerprint(audit, entry, index);
  json_array_append_new(json_object_get(audit->report, finding->witness ? "findings" : "unknowns"),
                        entry);
}

static int rank_of_finding(const json_t *finding) {
  enum { OF_A_KIND = 100 };
  int kind = 0;
  while (kind + 1 < (int)G_N_ELEMENTS(KINDS) &&
         strcmp(KINDS[kind], json_text(finding, "kind")) != 0)
    kind++;
  return kind * OF_A_KIND + entries_rank(finding);
}

static void write_report(const Audit *audit) {
  json_t *table = json_object_get(audit->report, "table");
  for (size_t i = 0; i < audit->cell_count; i++) {
    const Answer *answer = &audit->answers[i];
    for (Hole hole = 0; hole < HOLE_COUNT; hole++)
      add_entry(audit, i, KINDS[hole], &answer->holes[hole]);
    add_entry(audit, i, "who", &answer->doubt);
    const Cell *cell = edits_cell(audit->workers.each[0].edits, i);
    if (cell->method == 0)
      json_array_append_new(table, json_pack("{so}", "match", text_to_new_json(cell->match->path)));
    json_object_set_new(json_array_get(table, json_array_size(table) - 1),
                        method_name(cell->method), json_string(answer->who));
  }
  entries_sort(json_object_get(audit->report, "findings"), rank_of_finding);
  json_t *assumptions = json_object_get(audit->report, "assumptions");
  json_array_append_new(assumptions,
                        json_string("the server's clock is between the years 2026 and 8999"));
  json_array_append_new(
      assumptions,
      json_string("a stranger has no uid, email address or phone number that is stored or in "
                  "the rules, and no verified address at a private domain"));
  json_array_append_new(assumptions, json_string("no promotion rests on the difference between 1 "
                                                 "and 1.0, or on a reference to another database"));
}

json_t *rules_audit_new(const Ruleset *file, DiffLimits limits) {
  /* What a file allows is what it newly allows after one that denies everything. */
  g_autoptr(Ruleset) nothing = revision_empty_new("nothing");
  Audit audit = {workers_start(nothing, file, limits),
                 .report = json_pack("{sisos[]s[]s[]so}", "version", 1, "file",
                                     text_to_new_json(file->file), "findings", "unknowns", "table",
                                     "assumptions", entries_assumptions_new())};
  audit.cell_count = edits_cell_count(audit.workers.each[0].edits);
  audit.answers = g_new0(Answer, audit.cell_count);
  workers_run(&audit.workers, audit.cell_count, ask_of_writes, &audit);
  audit.gates = promotion_gates_new(&audit.workers.each[0]);
  workers_run(&audit.workers, audit.cell_count, ask_of_promotion, &audit);
  workers_run(&audit.workers, audit.cell_count, ask_who, &audit);
  write_report(&audit);
  for (Answer *answer = audit.answers; answer < audit.answers + audit.cell_count; answer++) {
    for (Hole hole = 0; hole < HOLE_COUNT; hole++) finding_clear(&answer->holes[hole]);
    finding_clear(&answer->doubt);
  }
  g_free(audit.answers);
  g_array_unref(audit.gates);
  workers_clear(&audit.workers);
  return audit.report;
}

json_t *audit_entries_new(const json_t *report) {
  json_t *entries = json_copy(json_object_get(report, "findings"));
  json_array_extend(entries, json_object_get(report, "unknowns"));
  return entries;
}

void audit_accept(const json_t *entries, json_t *report) {
  g_autoptr(json_t) items = audit_entries_new(report);
  accepted_apply(entries, items, report);
}

Status audit_entry_status(const json_t *entry) {
  if (json_object_get(entry, "accepted")) return STATUS_PASS;
  return json_object_get(entry, "witness") ? STATUS_FAIL : STATUS_INCONCLUSIVE;
}

Status audit_status(const json_t *report) {
  g_autoptr(json_t) entries = audit_entries_new(report);
  Status status = STATUS_PASS;
  for (size_t i = 0; i < json_array_size(entries); i++)
    status = status_combine(status, audit_entry_status(json_array_get(entries, i)));
  return status;
}

#include "rules/diff/diff.h"

#include "rules/diff/accepted.h"
#include "rules/diff/batch/batch.h"
#include "rules/diff/entries.h"
#include "rules/diff/ways.h"

#include <string.h>

/* Past this many matches and methods that lose access, each gets one witness. */
enum { MAX_DETAILED_TIGHTENINGS = 20 };

/* By the side that grants. */
static const char *const DIRECTIONS[] = {[SIDE_OLD] = "tightened", [SIDE_NEW] = "loosened"};

/* What is known of one cell in one direction. */
typedef struct Answer {
  DiffFinding finding;
  GArray *ways;  /* of WayFinding, once there is a witness */
  bool of_batch; /* the finding is about the lookups that a batch or a query shares */
} Answer;

typedef struct Comparison {
  Workers workers;
  size_t cell_count;
  Side granting;               /* in the questions under way */
  Answer *answers[SIDE_COUNT]; /* by the side that grants, and by cell */
  json_t *report;
} Comparison;

/* The questions ------------------------------------------------------------------------------- */

static Question question_of(Worker *worker, size_t index, Side granting) {
  return (Question){edits_cell(worker->edits, index), granting, worker_limits(worker),
                    .demand = DEMAND_NOTHING};
}

static void ask_of_cell(Worker *worker, size_t index, void *context) {
  Comparison *comparison = context;
  Question question = question_of(worker, index, comparison->granting);
  if (cell_is_untouched(question.cell, NULL) ||
      !grants_may_hold(question.cell->own[question.granting]))
    return;
  comparison->answers[question.granting][index].finding =
      question_ask(worker_logic(worker), question);
}

static void ask_of_ways(Worker *worker, size_t index, void *context) {
  Comparison *comparison = context;
  Answer *answer = &comparison->answers[comparison->granting][index];
  if (answer->finding.witness && !answer->of_batch)
    answer->ways = ways_find_new(worker, question_of(worker, index, comparison->granting),
                                 answer->finding.witness);
}

static size_t count_witnessed(const Comparison *comparison) {
  size_t count = 0;
  for (size_t i = 0; i < comparison->cell_count; i++)
    count += comparison->answers[comparison->granting][i].finding.witness != NULL;
  return count;
}

/*
 * Once a lone write is newly denied, so are batches, and there is nothing to add. A write that is
 * newly allowed may be accepted, and must then hide no other loosening.
 */
static void ask_of_batches(Comparison *comparison) {
  Answer *answers = comparison->answers[comparison->granting];
  bool denies_write = false;
  for (size_t i = 0; comparison->granting == SIDE_OLD && i < comparison->cell_count; i++)
    denies_write |= edits_is_write(i) && answers[i].finding.witness;
  g_autofree bool *settled = g_new0(bool, comparison->cell_count);
  g_autofree DiffFinding *findings = g_new0(DiffFinding, comparison->cell_count);
  for (size_t i = 0; i < comparison->cell_count; i++)
    settled[i] = !finding_is_proof(&answers[i].finding) || (denies_write && edits_is_write(i));
  batch_ask(&comparison->workers, comparison->granting, settled, findings);
  for (size_t i = 0; i < comparison->cell_count; i++) {
    if (!finding_is_proof(&findings[i])) answers[i] = (Answer){findings[i], .of_batch = true};
  }
}

/* What loosens matters most, so it has the time first, and the verdicts go before the details. */
static void ask_questions(Comparison *comparison) {
  for (int side = SIDE_NEW; side >= SIDE_OLD; side--) {
    comparison->granting = (Side)side;
    workers_run(&comparison->workers, comparison->cell_count, ask_of_cell, comparison);
    ask_of_batches(comparison);
  }
  for (int side = SIDE_NEW; side >= SIDE_OLD; side--) {
    comparison->granting = (Side)side;
    if (side == SIDE_OLD && count_witnessed(comparison) > MAX_DETAILED_TIGHTENINGS) break;
    workers_run(&comparison->workers, comparison->cell_count, ask_of_ways, comparison);
  }
}

/* The document -------------------------------------------------------------------------------- */

static json_t *entry_new(const Edits *edits, const Cell *cell) {
  return json_pack("{sosssoso}", "match", text_to_new_json(cell->match->path), "method",
                   method_name(cell->method), "old_lines",
                   entries_cell_lines_new(edits, cell, SIDE_OLD), "new_lines",
                   entries_cell_lines_new(edits, cell, SIDE_NEW));
}

/* What a batch can do depends on every write, so all of them are the change. */
static void set_fingerprint(json_t *change, Edits *edits, size_t index, bool of_batch) {
  g_autoptr(GString) text = g_string_new(NULL);
  bool of_writes = of_batch && edits_is_write(index);
  for (size_t i = 0; of_writes && i < edits_cell_count(edits); i++) {
    const Cell *cell = edits_cell(edits, i);
    if (cell->method >= METHOD_CREATE) cell_append_digests(text, cell);
  }
  cell_append_digests(text, edits_cell(edits, index));
  entries_set_fingerprint(change, text->str);
}

static json_t *via_new(const Ruleset *file, const Expr *alternative) {
  g_autoptr(GString) text = g_string_new(NULL);
  ruleset_append_source(text, file, alternative->span);
  return json_pack("{siso}", "line", alternative->span.line, "text", text_to_new_json(text->str));
}

static void add_changes(Comparison *comparison, size_t index, Side granting) {
  const Answer *answer = &comparison->answers[granting][index];
  Edits *edits = comparison->workers.each[0].edits;
  json_t *changes = json_object_get(comparison->report, "changes");
  g_autoptr(json_t) common = json_pack("{ss}", "direction", DIRECTIONS[granting]);
  json_object_update_new(common, entry_new(edits, edits_cell(edits, index)));
  set_fingerprint(common, edits, index, answer->of_batch);
  const Cell *cell = edits_cell(edits, index);
  if (cell->is_new) json_object_set_new(common, "new_match", json_true());
  if (answer->of_batch) json_object_set_new(common, "shared_lookups", json_true());
  if (answer->finding.doubt) {
    json_object_set_new(common, "unknown", text_to_new_json(answer->finding.doubt));
    if (answer->finding.limited) json_object_set_new(common, "limit_reached", json_true());
    json_array_append(changes, common);
    return;
  }
  const Claim claim = {cell->files[granting], cell->files[!granting], .demand = DEMAND_NOTHING};
  for (guint i = 0; i < (answer->ways ? answer->ways->len : 1); i++) {
    WayFinding way = answer->ways ? g_array_index(answer->ways, WayFinding, i)
                                  : (WayFinding){answer->finding.witness, NULL};
    json_t *change = json_copy(common);
    if (way.alternative)
      json_object_set_new(change, "via", via_new(claim.granting, way.alternative));
    entries_set_witness(change, claim, way.witness, DIRECTIONS[granting],
                        granting == SIDE_NEW ? "allow" : "deny");
    json_array_append_new(changes, change);
  }
}

/* What only a batch's lookups change comes after all that lone requests show. */
static int rank_of_change(const json_t *change) {
  enum { OF_A_BATCH = 100, OF_A_TIGHTENING = 1000 };
  return entries_rank(change) + (json_object_get(change, "shared_lookups") ? OF_A_BATCH : 0) +
         (diff_change_loosens(change) ? 0 : OF_A_TIGHTENING);
}

/* True if a witness was found, false if there is proof that none exists, else null. */
static json_t *outcome_of(const Answer *answers, size_t count) {
  json_t *outcome = json_false();
  for (const Answer *answer = answers; answer < answers + count; answer++) {
    if (answer->finding.witness) return json_true();
    if (answer->finding.doubt) outcome = json_null();
  }
  return outcome;
}

static const char *verdict_name(const json_t *loosened, const json_t *tightened) {
  if (json_is_null(loosened) || json_is_null(tightened)) return "unknown";
  if (json_is_true(loosened)) return json_is_true(tightened) ? "incomparable" : "looser";
  return json_is_true(tightened) ? "tighter" : "equivalent";
}

static void add_ineffective(Comparison *comparison, const Cell *cell) {
  Worker *worker = &comparison->workers.each[0];
  const Allow *override = question_find_override(worker_logic(worker), cell, worker_limits(worker));
  if (!override) return;
  json_t *entry = entry_new(worker->edits, cell);
  json_object_set_new(
      entry, "granted_by",
      json_pack("{soso}", "match", text_to_new_json(override->match->path), "lines",
                entries_lines_new(cell->files[SIDE_NEW], &(Excerpt){.span = override->span}, 1)));
  json_array_append_new(json_object_get(comparison->report, "ineffective"), entry);
}

static void add_to_table(Comparison *comparison, size_t index) {
  const Cell *cell = edits_cell(comparison->workers.each[0].edits, index);
  json_t *table = json_object_get(comparison->report, "table");
  if (cell->method == 0)
    json_array_append_new(table, json_pack("{so}", "match", text_to_new_json(cell->match->path)));
  const char *verdict = verdict_name(outcome_of(&comparison->answers[SIDE_NEW][index], 1),
                                     outcome_of(&comparison->answers[SIDE_OLD][index], 1));
  bool idle = strcmp(verdict, "equivalent") == 0;
  if (idle && !cell_has_edits(cell)) verdict = "unedited";
  json_object_set_new(json_array_get(table, json_array_size(table) - 1), method_name(cell->method),
                      json_string(verdict));
  if (idle && cell_has_edits(cell)) add_ineffective(comparison, cell);
}

static void write_report(Comparison *comparison) {
  json_t *report = comparison->report;
  for (int side = SIDE_NEW; side >= SIDE_OLD; side--) {
    const Answer *answers = comparison->answers[side];
    json_object_set_new(report, DIRECTIONS[side], outcome_of(answers, comparison->cell_count));
    for (size_t i = 0; i < comparison->cell_count; i++) {
      if (!finding_is_proof(&answers[i].finding)) add_changes(comparison, i, (Side)side);
    }
  }
  entries_sort(json_object_get(report, "changes"), rank_of_change);
  for (size_t i = 0; i < comparison->cell_count; i++) add_to_table(comparison, i);
  const char *verdict =
      verdict_name(json_object_get(report, "loosened"), json_object_get(report, "tightened"));
  json_object_set_new(report, "verdict", json_string(verdict));
  json_t *assumptions = json_object_get(report, "assumptions");
  json_array_append_new(assumptions,
                        json_string("the server's clock is between the years 1970 and 8999"));
  json_array_append_new(
      assumptions,
      json_string("a batch or query that one file allows stays within its 20 lookups there"));
  json_array_append_new(
      assumptions,
      json_string("no query uses up its lookups by reading one missing document again and again"));
}

json_t *rules_diff_new(const Ruleset *before, const Ruleset *after, DiffLimits limits) {
  Comparison comparison = {
      workers_start(before, after, limits),
      .report = json_pack("{sisnsbsbsosos[]s[]s[]so}", "version", 1, "verdict", "loosened", false,
                          "tightened", false, "old", text_to_new_json(before->file), "new",
                          text_to_new_json(after->file), "changes", "ineffective", "table",
                          "assumptions", entries_assumptions_new())};
  comparison.cell_count = edits_cell_count(comparison.workers.each[0].edits);
  for (Side side = 0; side < SIDE_COUNT; side++)
    comparison.answers[side] = g_new0(Answer, comparison.cell_count);
  ask_questions(&comparison);
  write_report(&comparison);
  for (Side side = 0; side < SIDE_COUNT; side++) {
    for (size_t i = 0; i < comparison.cell_count; i++) {
      finding_clear(&comparison.answers[side][i].finding);
      g_clear_pointer(&comparison.answers[side][i].ways, g_array_unref);
    }
    g_free(comparison.answers[side]);
  }
  workers_clear(&comparison.workers);
  return comparison.report;
}

bool diff_change_loosens(const json_t *change) {
  return strcmp(json_text(change, "direction"), DIRECTIONS[SIDE_NEW]) == 0;
}

void diff_accept(const json_t *entries, json_t *report) {
  g_autoptr(json_t) loosenings = json_array();
  size_t index = 0;
  json_t *change = NULL;
  json_array_foreach(json_object_get(report, "changes"), index, change) {
    if (diff_change_loosens(change)) json_array_append(loosenings, change);
  }
  accepted_apply(entries, loosenings, report);
}

Status diff_change_status(const json_t *change, bool on_any) {
  if (json_object_get(change, "accepted") || !(on_any || diff_change_loosens(change)))
    return STATUS_PASS;
  return json_object_get(change, "witness") ? STATUS_FAIL : STATUS_INCONCLUSIVE;
}

Status diff_status(const json_t *report, bool on_any) {
  Status status = STATUS_PASS;
  size_t index = 0;
  const json_t *change = NULL;
  json_array_foreach(json_object_get(report, "changes"), index, change) {
    status = status_combine(status, diff_change_status(change, on_any));
  }
  return status;
}

#include "rules/diff/batch/batch.h"

#include "rules/diff/batch/assembly.h"
#include "rules/diff/batch/drift.h"
#include "rules/diff/batch/strain.h"
#include "rules/diff/witness/renaming.h"
#include "rules/diff/witness/witness.h"
#include "rules/eval/lookup.h"

enum { MAX_COPIES = RULES_MAX_LOOKUPS_PER_REQUEST + 1, MAX_VICTIMS = 8, MAX_DRIFTS_TRIED = 4 };

/* The witness, shrunk, and copies of it that write other documents. `serial` keeps their ids apart.
 */
static json_t *copies_new(Claim claim, const json_t *rough, size_t serial, int64_t deadline) {
  enum { SERIAL_STEP = 100 };
  g_autoptr(json_t) witness = json_deep_copy(rough);
  claim.missing = MISSING_IS_EITHER;
  if (!witness_confirm(claim, witness)) claim.missing = MISSING_IS_NULL;
  witness_shrink(claim, witness, deadline);
  json_t *copies = json_array();
  for (size_t i = 1; i <= MAX_COPIES; i++)
    json_array_append_new(copies,
                          witness_renamed_new(claim, witness, serial * SERIAL_STEP + i, false));
  return copies;
}

typedef struct Drift {
  DiffFinding any, dearer;
} Drift;

typedef struct Inquiry {
  Worker *worker;
  Side granting;
  const bool *settled;
  Drift *drifts; /* by cell */
  Claim claim;
  const Match *queried; /* NULL for a batch */
  Strain strain;        /* once surveyed */
  json_t *victims;      /* once looked for: an array of copies for each */
  DiffFinding shortage; /* any doubt about there being a victim */
  size_t drifts_tried;
} Inquiry;

static void find_drift(const Inquiry *inquiry, Worker *worker, size_t index) {
  Drift *drift = &inquiry->drifts[index];
  drift->any = drift_ask(worker, (DriftQuestion){index, inquiry->granting, .kind = DRIFT_ANY});
  if (!finding_is_proof(&drift->any))
    drift->dearer =
        drift_ask(worker, (DriftQuestion){index, inquiry->granting, .kind = DRIFT_DEARER});
}

static void find_drift_of_write(Worker *worker, size_t index, void *context) {
  const Inquiry *inquiry = context;
  if (edits_is_write(index) && !inquiry->settled[index]) find_drift(inquiry, worker, index);
}

static const Strain *strain_of(Inquiry *inquiry) {
  if (!inquiry->strain.cells)
    inquiry->strain = strain_survey(inquiry->worker, inquiry->granting, inquiry->queried);
  return &inquiry->strain;
}

static void find_victims(Inquiry *inquiry) {
  if (inquiry->victims) return;
  const Strain *strain = strain_of(inquiry);
  const Claim claim = {inquiry->claim.denying, NULL, DEMAND_NOTHING, .kind = CLAIM_LOOKUPS};
  json_t *victims = inquiry->victims = json_array();
  for (guint i = 0; i < strain->cells->len && json_array_size(victims) < MAX_VICTIMS; i++) {
    DiffFinding victim = strain_find_victim(
        inquiry->worker, strain, g_array_index(strain->cells, size_t, i), SHORTAGE_OF_BATCH);
    if (victim.witness)
      json_array_append_new(victims, copies_new(claim, victim.witness, json_array_size(victims) + 1,
                                                inquiry->worker->deadline));
    finding_merge(&inquiry->shortage, victim);
  }
}

static DiffFinding doubt_about_lookups(const Inquiry *inquiry) {
  if (inquiry->queried)
    return (DiffFinding){.doubt = g_strdup_printf("the edit changes the lookups that each value of "
                                                  "an 'in' makes, and a query has only %d",
                                                  RULES_MAX_LOOKUPS_PER_REQUEST)};
  return (DiffFinding){.doubt =
                           g_strdup_printf("the edit changes the lookups that this write makes, "
                                           "and a batch has only %d, or %d for one write",
                                           RULES_MAX_LOOKUPS_PER_REQUEST, RULES_MAX_LOOKUPS)};
}

/* For a write that may use up more of a batch's lookups under the denying file. */
static DiffFinding ask_of_dearer(Inquiry *inquiry, const DiffFinding *drift) {
  Claim drifting = inquiry->claim;
  drifting.kind = CLAIM_LOOKUPS;
  g_autoptr(json_t) copies =
      drift->witness ? copies_new(drifting, drift->witness, 0, inquiry->worker->deadline) : NULL;
  json_t *batch = assembly_new(inquiry->claim, NULL, copies);
  if (batch) return (DiffFinding){.witness = batch};
  find_victims(inquiry);
  if (finding_is_proof(&inquiry->shortage)) return (DiffFinding){0};
  for (size_t i = 0; copies && !batch && i < json_array_size(inquiry->victims); i++) {
    const json_t *victims = json_array_get(inquiry->victims, i);
    batch = assembly_new(inquiry->claim, json_array_get(copies, 0), victims);
    if (!batch) batch = assembly_new(inquiry->claim, json_array_get(victims, 0), copies);
  }
  if (batch) return (DiffFinding){.witness = batch};
  const DiffFinding *limit = drift->limited ? drift : &inquiry->shortage;
  return limit->limited ? (DiffFinding){NULL, g_strdup(limit->doubt), true}
                        : doubt_about_lookups(inquiry);
}

static bool has_needy_write(Inquiry *inquiry) {
  const Strain *strain = strain_of(inquiry);
  for (guint i = 0; i < strain->heavy->len; i++) {
    g_auto(DiffFinding) victim = strain_find_victim(
        inquiry->worker, strain, g_array_index(strain->heavy, size_t, i), SHORTAGE_OF_WRITE);
    if (!finding_is_proof(&victim)) return true;
  }
  return false;
}

static DiffFinding ask_of_cell(Inquiry *inquiry, size_t index) {
  const DiffFinding *dearer = &inquiry->drifts[index].dearer;
  GHashTable *collections = finding_is_proof(dearer) ? strain_of(inquiry)->asked_and_read : NULL;
  g_auto(DiffFinding) reads = {0};
  if (collections && g_hash_table_size(collections) > 0)
    reads = drift_ask(inquiry->worker,
                      (DriftQuestion){index, inquiry->granting, DRIFT_READS, collections});
  const DiffFinding *drift = collections ? &reads : dearer;
  if (finding_is_proof(drift)) return (DiffFinding){0};
  inquiry->drifts_tried++;
  return ask_of_dearer(inquiry, drift);
}

static DiffFinding ask_of_writes(Inquiry *inquiry, size_t count, size_t *cell) {
  DiffFinding result = {0};
  size_t first_drifting = count;
  for (size_t i = 0; i < count && !result.witness; i++) {
    if (!edits_is_write(i) || finding_is_proof(&inquiry->drifts[i].any)) continue;
    first_drifting = MIN(first_drifting, i);
    bool no_shortage = inquiry->victims && finding_is_proof(&inquiry->shortage);
    if (no_shortage || inquiry->drifts_tried == MAX_DRIFTS_TRIED) break;
    DiffFinding finding = ask_of_cell(inquiry, i);
    if (finding.witness || (finding.doubt && !result.doubt)) *cell = i;
    finding_merge(&result, finding);
  }
  if (first_drifting == count || !finding_is_proof(&result) || !has_needy_write(inquiry))
    return result;
  *cell = first_drifting;
  DiffFinding late = search_check_time(inquiry->worker->deadline);
  return late.doubt ? late : doubt_about_lookups(inquiry);
}

static void inquiry_clear(Inquiry *inquiry) {
  strain_clear(&inquiry->strain);
  json_decref(inquiry->victims);
  finding_clear(&inquiry->shortage);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Inquiry, inquiry_clear)

/* A query that has few documents to name never runs out, so its drift needs no solver. */
static DiffFinding ask_of_query(const Inquiry *common, size_t index) {
  const Cell *cell = edits_cell(common->worker->edits, index);
  if (common->settled[index] || !drift_concerns(cell, common->granting) ||
      cell_is_untouched(cell, NULL))
    return (DiffFinding){0};
  g_auto(Inquiry) inquiry = *common;
  inquiry.queried = cell->match;
  if (!strain_of(&inquiry)->unbounded) return (DiffFinding){0};
  find_drift(&inquiry, inquiry.worker, index);
  return finding_is_proof(&inquiry.drifts[index].any) ? (DiffFinding){0}
                                                      : ask_of_cell(&inquiry, index);
}

void batch_ask(Workers *workers, Side granting, const bool *settled, DiffFinding *findings) {
  Worker *worker = &workers->each[0];
  size_t count = edits_cell_count(worker->edits);
  if (count == 0) return;
  const Ruleset *const *files = edits_cell(worker->edits, 0)->files;
  g_autofree Drift *drifts = g_new0(Drift, count);
  g_auto(Inquiry)
      inquiry = {worker, granting, settled, drifts,
                 .claim = {files[granting], files[!granting], .demand = DEMAND_NOTHING}};
  for (size_t i = METHOD_LIST; i < count; i += METHOD_COUNT)
    findings[i] = ask_of_query(&inquiry, i);
  workers_run(workers, count, find_drift_of_write, &inquiry);
  size_t cell = 0;
  DiffFinding of_writes = ask_of_writes(&inquiry, count, &cell);
  if (!finding_is_proof(&of_writes)) findings[cell] = of_writes;
  for (size_t i = 0; i < count; i++) {
    finding_clear(&drifts[i].any);
    finding_clear(&drifts[i].dearer);
  }
}

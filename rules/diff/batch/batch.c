#include "rules/diff/batch/batch.h"

#include "rules/diff/batch/drift.h"
#include "rules/diff/batch/strain.h"
#include "rules/diff/witness/renaming.h"
#include "rules/diff/witness/witness.h"
#include "rules/eval/lookup.h"

enum { MAX_COPIES = RULES_MAX_LOOKUPS_PER_REQUEST + 1, MAX_VICTIMS = 8, MAX_DRIFTS_TRIED = 4 };

/* Building a batch ---------------------------------------------------------------------------- */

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

static json_t *write_of_new(const json_t *request) {
  static const char *const KEYS[] = {"op", "path", "data", "merge"};
  json_t *write = json_object();
  for (size_t i = 0; i < G_N_ELEMENTS(KEYS); i++)
    json_object_set(write, KEYS[i], json_object_get(request, KEYS[i]));
  return write;
}

static void add_to_batch(json_t *batch, const json_t *witness) {
  static const char *const SHARED[] = {"auth", "time", "database"};
  g_autoptr(json_t) copy = json_deep_copy(witness);
  json_t *request = witness_case(batch);
  const json_t *added = witness_case(copy);
  json_object_update_recursive(json_object_get(batch, "documents"),
                               json_object_get(copy, "documents"));
  g_autoptr(json_t) shared = json_object();
  for (size_t i = 0; i < G_N_ELEMENTS(SHARED); i++) {
    json_t *member = json_object_get(added, SHARED[i]);
    if (!json_is_null(member)) json_object_set(shared, SHARED[i], member);
  }
  json_object_update_recursive(request, shared);
  json_t *writes = json_object_get(request, "writes");
  if (json_object_get(added, "writes"))
    json_array_extend(writes, json_object_get(added, "writes"));
  else
    json_array_append_new(writes, write_of_new(added));
}

/* The shortest batch that bears out the claim, of one `single` and some `copies`; or NULL. */
static json_t *fill_batch_new(Claim claim, const json_t *single, const json_t *copies) {
  g_autoptr(json_t) batch =
      json_pack("{s{}s[{sssnsss[]ss}]}", "documents", "cases", "name", "witness", "auth", "op",
                "batch", "writes", "expect", "allow");
  if (single) add_to_batch(batch, single);
  for (size_t i = 0; i < json_array_size(copies); i++) {
    add_to_batch(batch, json_array_get(copies, i));
    if (witness_confirm(claim, batch)) return g_steal_pointer(&batch);
  }
  return NULL;
}

/* The questions ------------------------------------------------------------------------------- */

typedef struct Drift {
  DiffFinding any, dearer;
} Drift;

typedef struct Inquiry {
  Worker *worker;
  Side granting;
  const bool *settled;
  Drift *drifts; /* by cell */
  Claim claim;
  Strain strain;        /* once surveyed */
  json_t *victims;      /* once looked for: an array of copies for each */
  DiffFinding shortage; /* any doubt about there being a victim */
  size_t drifts_tried;
} Inquiry;

static void ask_of_drift(Worker *worker, size_t index, void *context) {
  Inquiry *inquiry = context;
  Drift *drift = &inquiry->drifts[index];
  if (inquiry->settled[index]) return;
  drift->any = drift_ask(worker, (DriftQuestion){index, inquiry->granting, .kind = DRIFT_ANY});
  if (!finding_is_proof(&drift->any))
    drift->dearer =
        drift_ask(worker, (DriftQuestion){index, inquiry->granting, .kind = DRIFT_DEARER});
}

static const Strain *strain_of(Inquiry *inquiry) {
  if (!inquiry->strain.cells) inquiry->strain = strain_survey(inquiry->worker, inquiry->granting);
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

static DiffFinding doubt_about_lookups(void) {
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
  json_t *batch = fill_batch_new(inquiry->claim, NULL, copies);
  if (batch) return (DiffFinding){.witness = batch};
  find_victims(inquiry);
  if (finding_is_proof(&inquiry->shortage)) return (DiffFinding){0};
  for (size_t i = 0; copies && !batch && i < json_array_size(inquiry->victims); i++) {
    const json_t *victims = json_array_get(inquiry->victims, i);
    batch = fill_batch_new(inquiry->claim, json_array_get(copies, 0), victims);
    if (!batch) batch = fill_batch_new(inquiry->claim, json_array_get(victims, 0), copies);
  }
  if (batch) return (DiffFinding){.witness = batch};
  const DiffFinding *limit = drift->limited ? drift : &inquiry->shortage;
  return limit->limited ? (DiffFinding){NULL, g_strdup(limit->doubt), true} : doubt_about_lookups();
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

static DiffFinding ask_of_cells(Inquiry *inquiry, size_t count, size_t *cell) {
  DiffFinding result = {0};
  size_t first_drifting = count;
  for (size_t i = 0; i < count && !result.witness; i++) {
    if (finding_is_proof(&inquiry->drifts[i].any)) continue;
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
  return late.doubt ? late : doubt_about_lookups();
}

DiffFinding batch_ask(Workers *workers, Side granting, const bool *settled, size_t *cell) {
  Worker *worker = &workers->each[0];
  size_t count = edits_cell_count(worker->edits);
  if (count == 0) return (DiffFinding){0};
  const Ruleset *const *files = edits_cell(worker->edits, 0)->files;
  Inquiry inquiry = {worker, granting, settled, g_new0(Drift, count),
                     .claim = {files[granting], files[!granting], .demand = DEMAND_NOTHING}};
  workers_run(workers, count, ask_of_drift, &inquiry);
  DiffFinding result = ask_of_cells(&inquiry, count, cell);
  for (size_t i = 0; i < count; i++) {
    finding_clear(&inquiry.drifts[i].any);
    finding_clear(&inquiry.drifts[i].dearer);
  }
  g_free(inquiry.drifts);
  strain_clear(&inquiry.strain);
  json_decref(inquiry.victims);
  finding_clear(&inquiry.shortage);
  return result;
}

#include "rules/diff/batch/drift.h"

#include "rules/diff/encode/paths.h"
#include "rules/diff/encode/verdict.h"
#include "rules/diff/forms.h"

bool drift_concerns(const Cell *cell, Side granting) {
  return cell->method != METHOD_GET && cell->traits & TRAIT_LOOKUP &&
         grants_may_hold(cell->own[granting]);
}

const char *drift_collection_of(Encoder *encoder, Term path) {
  g_autoptr(GPtrArray) segments = g_ptr_array_new();
  Term rest = path_known_segments(encoder, path, segments);
  if (term_tag(encoder->logic, rest) != TAG_PATH_END || segments->len < 2) return "";
  const Symbol *collection = segments->pdata[segments->len - 2];
  return collection->constant ? collection->constant->text : "";
}

/* Whether the verdict pays for a lookup of this document and kind. */
static Term pays_for(Logic *z, const Verdict *verdict, Term path, bool reads_fields) {
  Term pays = term_false(z);
  for (const Fetch *fetch = verdict->fetches; fetch < verdict->fetches + verdict->fetch_count;
       fetch++) {
    if (fetch->reads_fields == reads_fields)
      pays = ANY(z, pays, ALL(z, fetch->counts, term_equal(z, fetch->path, path)));
  }
  return pays;
}

/* How often it reads a missing document, for which it pays each time. */
static Term waste_of(Encoder *encoder, const Verdict *verdict) {
  Logic *z = encoder->logic;
  Term *ones = ARENA_NEW(encoder->arena, Term, verdict->fetch_count);
  size_t count = 0;
  for (const Fetch *fetch = verdict->fetches; fetch < verdict->fetches + verdict->fetch_count;
       fetch++) {
    Term wasted =
        ALL(z, fetch->counts, term_not(z, document_exists(encoder, fetch->path, MOMENT_BEFORE)));
    if (fetch->reads_fields) ones[count++] = term_if(z, wasted, term_int(z, 1), term_int(z, 0));
  }
  return term_sum(z, ones, count);
}

static Term costs_more(Encoder *encoder, const Verdict *verdict, const Verdict *other) {
  Logic *z = encoder->logic;
  Term ours = waste_of(encoder, verdict);
  Term theirs = waste_of(encoder, other);
  Term more = ours == theirs ? term_false(z) : term_less(z, theirs, ours);
  for (size_t i = 0; i < verdict->fetch_count; i++) {
    const Fetch *fetch = &verdict->fetches[i];
    const Fetch *twin = i < other->fetch_count ? &other->fetches[i] : NULL;
    if (twin && twin->counts == fetch->counts && twin->path == fetch->path &&
        twin->reads_fields == fetch->reads_fields)
      continue;
    more = ANY(
        z, more,
        ALL(z, fetch->counts, term_not(z, pays_for(z, other, fetch->path, fetch->reads_fields))));
  }
  return more;
}

static Term reads_alone(Encoder *encoder, const Verdict *verdict, const Verdict *other,
                        GHashTable *collections) {
  Logic *z = encoder->logic;
  Term any = term_false(z);
  for (const Fetch *fetch = verdict->fetches; fetch < verdict->fetches + verdict->fetch_count;
       fetch++) {
    const char *collection = drift_collection_of(encoder, fetch->path);
    bool counts = !*collection || g_hash_table_contains(collections, collection) ||
                  g_hash_table_contains(collections, "");
    if (!fetch->reads_fields || !counts) continue;
    Term paid =
        ANY(z, pays_for(z, other, fetch->path, true), pays_for(z, verdict, fetch->path, false));
    any = ANY(z, any, ALL(z, fetch->counts, term_not(z, paid)));
  }
  return any;
}

/* Whether the granting file lets the write through without some lookup that the other needs. */
static Term needs_more(Encoder *encoder, const Request *request, Claim claim) {
  Logic *z = encoder->logic;
  Term ours =
      verdict_of(encoder, request, claim.granting, (Setting){.budget = BUDGET_SPENT}).allowed;
  Term theirs =
      verdict_of(encoder, request, claim.denying, (Setting){.budget = BUDGET_SPENT}).allowed;
  return ours == theirs ? term_false(z) : ALL(z, ours, term_not(z, theirs));
}

static DiffFinding ask_of_form(Worker *worker, DriftQuestion question, const Cell *cell,
                               Form form) {
  Logic *z = worker_logic(worker);
  SolverLimits limits = worker_limits(worker);
  DiffFinding late = search_check_time(limits.deadline);
  if (late.doubt) return late;
  g_autoptr(Encoder) encoder = form_encoder_new(z, limits, cell, form);
  Request request = request_of(encoder, form_route(encoder, cell, form, "segment"), cell->method);
  Claim claim = {cell->files[question.granting], cell->files[!question.granting], DEMAND_NOTHING,
                 .kind = CLAIM_LOOKUPS};
  const Setting unlimited = {.budget = BUDGET_HELPED};
  Verdict ours = verdict_of(encoder, &request, claim.granting, unlimited);
  Verdict theirs = verdict_of(encoder, &request, claim.denying, unlimited);
  Term drifts =
      question.kind == DRIFT_READS
          ? reads_alone(encoder, &ours, &theirs, question.collections)
          : ANY(z, costs_more(encoder, &theirs, &ours), needs_more(encoder, &request, claim));
  if (question.kind == DRIFT_ANY) drifts = ANY(z, drifts, costs_more(encoder, &ours, &theirs));
  Term formula =
      ALL(z, request.possible, form_is_elsewhere(encoder, cell, &request.route), ours.allowed,
          theirs.allowed, verdict_by_any(encoder, &ours, cell->own[question.granting]), drifts);
  return search_run(
      encoder, (Goal){claim, formula, {{&request, cell->match}}, limits.deadline, .rough = true});
}

DiffFinding drift_ask(Worker *worker, DriftQuestion question) {
  const Cell *cell = edits_cell(worker->edits, question.cell);
  DiffFinding result = {0};
  if (!drift_concerns(cell, question.granting) || cell_is_untouched(cell, NULL)) return result;
  g_autoptr(GArray) forms = forms_new(cell, FORMS_EDITED);
  for (guint i = 0; i < forms->len && !result.witness && !result.limited; i++)
    finding_merge(&result, ask_of_form(worker, question, cell, g_array_index(forms, Form, i)));
  return result;
}

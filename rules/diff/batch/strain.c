#include "rules/diff/batch/strain.h"

#include "rules/diff/batch/drift.h"
#include "rules/diff/encode/collection_facts.h"
#include "rules/diff/encode/paths.h"
#include "rules/diff/encode/verdict.h"
#include "rules/diff/forms.h"
#include "rules/eval/lookup.h"

#include <string.h>

typedef struct Survey {
  Strain strain;
  Encoder *encoder;
  GHashTable *shared[2];      /* by whether fields are read: the paths that all writes share */
  GHashTable *collections[2]; /* likewise, the collections of all lookups */
} Survey;

/* A write that shares nothing but its caller with others. */
static Request other_request(Encoder *encoder, const Cell *cell, Form form) {
  encoder->traits |= cell->traits;
  return request_of(encoder, form_route(encoder, cell, form, "other segment"), cell->method);
}

static Verdict denying_verdict(Encoder *encoder, const Cell *cell, const Request *request,
                               Side granting) {
  return verdict_of(encoder, request, cell->files[!granting], (Setting){.budget = BUDGET_HELPED});
}

static void survey_cell(Survey *survey, const Cell *cell, size_t index) {
  Encoder *encoder = survey->encoder;
  Strain *strain = &survey->strain;
  bool varies = false;
  bool heavy = false;
  guint reads = g_hash_table_size(survey->shared[true]);
  g_autoptr(GArray) forms = forms_new(cell, FORMS_ALL);
  for (guint i = 0; i < forms->len; i++) {
    Form form = g_array_index(forms, Form, i);
    encoder->operations = 0;
    Request request = other_request(encoder, cell, form);
    Verdict verdict = denying_verdict(encoder, cell, &request, strain->granting);
    bool cut_short = encoder->operations > ENCODER_MAX_OPERATIONS;
    heavy |= cut_short || verdict.fetch_count > RULES_MAX_LOOKUPS;
    varies |= cut_short;
    for (const Fetch *fetch = verdict.fetches; fetch < verdict.fetches + verdict.fetch_count;
         fetch++) {
      if (fetch->counts == term_false(encoder->logic)) continue;
      g_hash_table_add(survey->collections[fetch->reads_fields],
                       (void *)drift_collection_of(encoder, fetch->path));
      if (request_shares(encoder, &request, fetch->path))
        g_hash_table_add(survey->shared[fetch->reads_fields], fetch->path);
      else
        varies = true;
    }
  }
  strain->unbounded |= varies;
  g_array_insert_val(strain->cells, varies ? 0 : strain->cells->len, index);
  if (strain->of_query) return;
  if (heavy) g_array_append_val(strain->heavy, index);
  if (g_hash_table_size(survey->shared[true]) > reads) g_array_append_val(strain->readers, index);
}

static void find_asked_and_read(Survey *survey) {
  for (int reads = 0; reads < 2; reads++) {
    GHashTable *others = survey->collections[!reads];
    GHashTableIter each;
    void *name = NULL;
    for (g_hash_table_iter_init(&each, survey->collections[reads]);
         g_hash_table_iter_next(&each, &name, NULL);) {
      if (g_hash_table_contains(others, name) || g_hash_table_contains(others, ""))
        g_hash_table_add(survey->strain.asked_and_read, g_strdup(name));
    }
  }
}

/* The id of the collection that holds its documents, or NULL if a wildcard may stand for that. */
static const char *last_collection(const Match *match) {
  size_t count = match->segment_count;
  bool named = count >= 2 && match->segments[count - 2].kind == SEGMENT_LITERAL &&
               match->segments[count - 1].kind != SEGMENT_RECURSIVE;
  return named ? match->segments[count - 2].text : NULL;
}

static bool may_be_same(const char *a, const char *b) {
  return !a || !b || strcmp(a, b) == 0;
}

/* False only if the cell's requests cannot be part of the batch, or of the query. */
static bool may_take_part(const Cell *cell, const Match *queried) {
  if (!queried || cell->method != METHOD_LIST) return !queried && cell->method >= METHOD_CREATE;
  return may_be_same(match_collection(cell->match), match_collection(queried)) &&
         may_be_same(last_collection(cell->match), last_collection(queried)) &&
         (match_is_recursive(cell->match) || match_is_recursive(queried) ||
          cell->match->segment_count == queried->segment_count);
}

Strain strain_survey(Worker *worker, Side granting, const Match *queried) {
  g_autoptr(Encoder) encoder = encoder_new(worker_logic(worker), worker_limits(worker));
  g_autoptr(GHashTable) shared_asks = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) shared_reads = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) asked = g_hash_table_new(g_str_hash, g_str_equal);
  g_autoptr(GHashTable) read = g_hash_table_new(g_str_hash, g_str_equal);
  Survey survey = {{granting, queried != NULL, false, g_array_new(false, false, sizeof(size_t)),
                    g_array_new(false, false, sizeof(size_t)),
                    g_array_new(false, false, sizeof(size_t)),
                    g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)},
                   encoder,
                   {shared_asks, shared_reads},
                   {asked, read}};
  for (size_t i = 0; i < edits_cell_count(worker->edits); i++) {
    const Cell *cell = edits_cell(worker->edits, i);
    if (may_take_part(cell, queried) && drift_concerns(cell, granting))
      survey_cell(&survey, cell, i);
  }
  survey.strain.unbounded |= g_hash_table_size(shared_asks) + g_hash_table_size(shared_reads) >
                             RULES_MAX_LOOKUPS_PER_REQUEST;
  find_asked_and_read(&survey);
  return survey.strain;
}

void strain_clear(Strain *strain) {
  g_clear_pointer(&strain->cells, g_array_unref);
  g_clear_pointer(&strain->readers, g_array_unref);
  g_clear_pointer(&strain->heavy, g_array_unref);
  g_clear_pointer(&strain->asked_and_read, g_hash_table_unref);
}

/* With few documents to name, a batch runs out only by reading a missing one again and again. A
 * query is assumed not to. */
static Term may_run_out(Worker *worker, Encoder *encoder, const Strain *strain) {
  Logic *z = encoder->logic;
  Term any_missing = term_bool(z, strain->unbounded);
  for (guint i = 0; !strain->unbounded && i < strain->readers->len; i++) {
    const Cell *cell = edits_cell(worker->edits, g_array_index(strain->readers, size_t, i));
    g_autoptr(GArray) forms = forms_new(cell, FORMS_ALL);
    for (guint j = 0; j < forms->len; j++) {
      Request request = other_request(encoder, cell, g_array_index(forms, Form, j));
      Verdict verdict = denying_verdict(encoder, cell, &request, strain->granting);
      for (const Fetch *fetch = verdict.fetches; fetch < verdict.fetches + verdict.fetch_count;
           fetch++) {
        if (fetch->reads_fields && fetch->counts != term_false(z))
          any_missing = ANY(z, any_missing,
                            term_not(z, document_exists(encoder, fetch->path, MOMENT_BEFORE)));
      }
    }
  }
  return any_missing;
}

static DiffFinding find_in_form(Worker *worker, const Strain *strain, size_t index,
                                Shortage shortage, Form form) {
  Logic *z = worker_logic(worker);
  SolverLimits limits = worker_limits(worker);
  DiffFinding late = search_check_time(limits.deadline);
  if (late.doubt) return late;
  g_autoptr(Encoder) encoder = form_encoder_new(z, limits, edits_cell(worker->edits, index), form);
  Term short_of =
      shortage == SHORTAGE_OF_BATCH ? may_run_out(worker, encoder, strain) : term_true(z);
  const Cell *cell = edits_cell(worker->edits, index);
  Request request = request_of(encoder, form_route(encoder, cell, form, "segment"), cell->method);
  Claim claim = {cell->files[strain->granting], NULL, DEMAND_NOTHING, .kind = CLAIM_LOOKUPS};
  const Ruleset *denying = cell->files[!strain->granting];
  const Setting unlimited = {.budget = BUDGET_HELPED};
  Verdict ours = verdict_of(encoder, &request, claim.granting, unlimited);
  Verdict theirs =
      verdict_of(encoder, &request, denying,
                 (Setting){.budget = shortage == SHORTAGE_OF_BATCH ? BUDGET_SPENT : BUDGET_OWN});
  Term formula =
      ALL(z, request.possible, form_is_elsewhere(encoder, cell, &request.route), short_of,
          ours.allowed, verdict_by_any(encoder, &ours, cell->own[strain->granting]),
          term_not(z, theirs.allowed), verdict_of(encoder, &request, denying, unlimited).allowed);
  if (shortage == SHORTAGE_OF_WRITE) {
    /* No file allows this write alone, so it has no witness, and a model is doubt enough. */
    solver_assume(encoder->solver, formula);
    collection_facts_seed(encoder);
    bool impossible = encoder->operations <= ENCODER_MAX_OPERATIONS &&
                      solver_check(encoder->solver) == ANSWER_IMPOSSIBLE;
    return (DiffFinding){.doubt = impossible ? NULL : g_strdup("a write may need over 10 lookups")};
  }
  claim.granting = denying;
  return search_run(
      encoder, (Goal){claim, formula, {{&request, cell->match}}, limits.deadline, .rough = true});
}

DiffFinding strain_find_victim(Worker *worker, const Strain *strain, size_t cell,
                               Shortage shortage) {
  g_autoptr(GArray) forms = forms_new(edits_cell(worker->edits, cell), FORMS_ALL);
  DiffFinding result = {0};
  for (guint i = 0; i < forms->len && !result.witness && !result.limited; i++)
    finding_merge(&result,
                  find_in_form(worker, strain, cell, shortage, g_array_index(forms, Form, i)));
  return result;
}

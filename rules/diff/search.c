#include "rules/diff/search.h"

#include "rules/diff/encode/callers.h"
#include "rules/diff/encode/collection_facts.h"
#include "rules/diff/encode/filters.h"
#include "rules/diff/encode/inputs.h"
#include "rules/diff/encode/numbers.h"
#include "rules/diff/encode/paths.h"
#include "rules/diff/encode/strings.h"
#include "rules/diff/encode/times.h"
#include "rules/diff/encode/verdict.h"
#include "rules/diff/witness/guess.h"
#include "rules/diff/witness/witness.h"

enum {
  MAX_ROUNDS = 60,
  ROUNDS_BEFORE_GUESSES_LEAD = 6,
  MAX_RULED_OUT = 12,
  MAX_ROUNDS_TO_IMPROVE = 4,
  MAX_QUOTED_CHARACTERS = 100
};

static const char *const LIMITS[] = {
    [ANSWER_OUT_OF_TIME] = "the time limit was reached (--timeout)",
    [ANSWER_OUT_OF_MEMORY] = "the memory limit was reached (--max-memory)",
    [ANSWER_GAVE_UP] = "the solver gave up"};

void finding_clear(DiffFinding *finding) {
  json_decref(finding->witness);
  g_free(finding->doubt);
  *finding = (DiffFinding){0};
}

bool finding_is_proof(const DiffFinding *finding) {
  return !finding->witness && !finding->doubt;
}

bool finding_merge(DiffFinding *best, DiffFinding next) {
  bool better =
      !best->witness && (next.witness || !best->doubt || (next.limited && !best->limited));
  finding_clear(better ? best : &next);
  if (better) *best = next;
  return best->witness != NULL;
}

static DiffFinding limit_reached(SolverAnswer answer) {
  return (DiffFinding){.doubt = g_strdup(LIMITS[answer]), .limited = true};
}

DiffFinding search_check_time(int64_t deadline) {
  return g_get_monotonic_time() < deadline ? (DiffFinding){0} : limit_reached(ANSWER_OUT_OF_TIME);
}

typedef struct Search {
  Goal goal;
  Encoder *encoder;
  const Request *request, *sequel;
  json_t *witness;
  size_t clumsiness;
  bool needs_null;  /* the witness holds only where get() of a missing document is null */
  bool needs_error; /* some request would be one if that were an error */
  unsigned round;
  unsigned last_round;
  unsigned ruled_out;
  const Note *suspect; /* an operation that a model had wrong */
} Search;

static bool confirms(const Search *search, const json_t *candidate, Missing missing) {
  Claim claim = search->goal.claim;
  claim.missing = missing;
  return witness_confirm(claim, candidate);
}

static void keep_witness(Search *search, json_t *candidate) {
  Claim claim = search->goal.claim;
  bool needs_null = !confirms(search, candidate, MISSING_IS_ERROR);
  claim.missing = needs_null ? MISSING_IS_NULL : MISSING_IS_EITHER;
  witness_shrink(claim, candidate, search->goal.deadline);
  if (!search->witness) search->last_round = search->round + MAX_ROUNDS_TO_IMPROVE;
  size_t clumsiness = witness_clumsiness(candidate) + (needs_null ? G_MAXINT : 0);
  if (!clumsiness) search->last_round = search->round;
  if (search->witness && search->clumsiness <= clumsiness) return;
  json_decref(search->witness);
  search->witness = json_incref(candidate);
  search->clumsiness = clumsiness;
  search->needs_null = needs_null;
}

static void try_candidate(Search *search, Reading *reading) {
  Encoder *encoder = search->encoder;
  g_autoptr(json_t) candidate =
      candidate_new(reading, search->goal.subjects, search->sequel ? 2 : 1);
  if (confirms(search, candidate, MISSING_IS_NULL)) {
    if (!search->goal.rough) {
      keep_witness(search, candidate);
      return;
    }
    search->witness = g_steal_pointer(&candidate);
    search->last_round = search->round;
  } else if (!search->needs_error && !solver_holds(encoder->solver, missing_is_null(encoder)) &&
             confirms(search, candidate, MISSING_IS_ERROR)) {
    search->needs_error = true;
    solver_assume(encoder->solver, missing_is_null(encoder));
  }
}

/* A witness that reads no missing document holds on every emulator. */
static void prefer_stored_documents(Encoder *encoder) {
  const Note *lookup = NULL;
  EACH_NOTE(lookup, encoder, NOTE_LOOKUP) {
    Term exists =
        document_exists(encoder, symbol_content(encoder, lookup->a, RULE_PATH), MOMENT_BEFORE);
    solver_prefer(encoder->solver, PRIORITY_REPLAYABLE,
                  term_implies(encoder->logic, lookup->position, exists));
  }
}

static void refine(Search *search, Reading *reading) {
  Encoder *encoder = search->encoder;
  const Request *request = search->request;
  if (search->round == ROUNDS_BEFORE_GUESSES_LEAD) solver_favour_guesses(encoder->solver);
  spelling_refine(reading->spelling);
  const Note *suspect = guess_operations(reading, search->round);
  if (suspect) search->suspect = suspect;
  /* Less is known of the values in a query, so a query decides. */
  bool then_lists = search->sequel && search->sequel->method == METHOD_LIST;
  inputs_refine(encoder, then_lists ? search->sequel : request);
  if (search->witness) inputs_prefer_a_change(encoder, request);
  if (search->needs_null) prefer_stored_documents(encoder);
  numbers_refine(encoder, search->round);
  times_refine(encoder, search->round);
  strings_refine(encoder);
  paths_refine(encoder);
  filters_refine(encoder);
  verdict_refine_batch(encoder, request, search->goal.claim.granting);
  collection_facts_refine(encoder);
  callers_restrict(encoder, request, search->goal.claim.demand, search->sequel);
}

/* Asks for a model in which some test comes out another way. */
static void rule_out_model(Search *search) {
  Encoder *encoder = search->encoder;
  Logic *z = encoder->logic;
  Term differs = term_false(z);
  const Note *test = NULL;
  EACH_NOTE(test, encoder, NOTE_TEST)
  differs = ANY(z, differs,
                solver_holds(encoder->solver, test->term) ? term_not(z, test->term) : test->term);
  solver_assume(encoder->solver, differs);
  search->ruled_out++;
}

static char *describe_doubt_new(const Search *search) {
  static const NoteKind FALLBACKS[] = {NOTE_OPAQUE, NOTE_TEST};
  const Note *suspect = search->suspect;
  for (size_t i = 0; !suspect && i < G_N_ELEMENTS(FALLBACKS); i++) {
    const GPtrArray *notes = search->encoder->notes[FALLBACKS[i]];
    if (notes->len) suspect = notes->pdata[notes->len - 1];
  }
  if (!suspect) return g_strdup("no request could be built for this path");
  g_autoptr(GString) source = g_string_new(NULL);
  ruleset_append_source(source, suspect->file, suspect->expr->span);
  g_autofree char *quoted =
      g_utf8_substring(source->str, 0, MIN(g_utf8_strlen(source->str, -1), MAX_QUOTED_CHARACTERS));
  return g_strdup_printf("neither a proof nor a witness was found %s %s (%s:%d)",
                         search->suspect ? "because of" : "near", quoted, suspect->file->file,
                         suspect->expr->span.line);
}

static DiffFinding conclude(const Search *search, SolverAnswer answer) {
  if (search->witness) return (DiffFinding){.witness = search->witness};
  if (answer > ANSWER_MODEL) return limit_reached(answer);
  if (search->needs_error)
    return (DiffFinding){.doubt =
                             g_strdup("there is such a request only if get() of a missing document "
                                      "is an error, as in older emulators; Google documents null")};
  if (answer == ANSWER_IMPOSSIBLE && !search->ruled_out) return (DiffFinding){0};
  return (DiffFinding){.doubt = describe_doubt_new(search)};
}

static DiffFinding run_rounds(Search *search) {
  Encoder *encoder = search->encoder;
  SolverAnswer answer = ANSWER_MODEL;
  for (; search->round <= search->last_round && search->ruled_out <= MAX_RULED_OUT;
       search->round++) {
    if (encoder->operations > ENCODER_MAX_OPERATIONS) break;
    answer = solver_check(encoder->solver);
    if (answer != ANSWER_MODEL) break;
    size_t progress = solver_progress(encoder->solver);
    g_autoptr(Spelling) spelling = spelling_new(encoder, search->ruled_out);
    Reading reading = {encoder, spelling, READING_MAX_VALUES};
    try_candidate(search, &reading);
    if (search->round == search->last_round) break;
    refine(search, &reading);
    if (solver_progress(encoder->solver) != progress) continue;
    if (search->witness) break;
    rule_out_model(search);
  }
  return conclude(search, answer);
}

DiffFinding search_run(Encoder *encoder, Goal goal) {
  if (encoder->operations > ENCODER_MAX_OPERATIONS)
    return (DiffFinding){
        .doubt = g_strdup_printf("with functions inlined, the conditions have over %d operations",
                                 ENCODER_MAX_OPERATIONS)};
  if (goal.formula == term_false(encoder->logic)) return (DiffFinding){0};
  Search search = {goal, encoder, goal.subjects[0].request, goal.subjects[1].request,
                   .last_round = MAX_ROUNDS};
  const Request *request = search.request;
  solver_assume(encoder->solver, goal.formula);
  /* What is at stake shows best on a document that is there. */
  if (request->path && request->method != METHOD_CREATE)
    solver_prefer(encoder->solver, PRIORITY_REPLAYABLE,
                  document_exists(encoder, request->path, MOMENT_BEFORE));
  collection_facts_seed(encoder);
  callers_restrict(encoder, request, goal.claim.demand, search.sequel);
  return run_rounds(&search);
}

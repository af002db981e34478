#include "rules/diff/question.h"

#include "rules/diff/encode/collection_facts.h"
#include "rules/diff/encode/filters.h"
#include "rules/diff/encode/inputs.h"
#include "rules/diff/encode/numbers.h"
#include "rules/diff/encode/strings.h"
#include "rules/diff/encode/times.h"
#include "rules/diff/encode/verdict.h"
#include "rules/diff/witness/candidate.h"
#include "rules/diff/witness/guess.h"
#include "rules/eval/lookup.h"

#include <string.h>

enum {
  MAX_ROUNDS = 60,
  ROUNDS_BEFORE_GUESSES_LEAD = 6,
  MAX_RULED_OUT = 12,
  MAX_ROUNDS_TO_IMPROVE = 4,
  MAX_SPELLED_GAP = 8,
  MAX_QUOTED_CHARACTERS = 100
};
enum { SHORTEST_ROUTE = RULE_DOCUMENTS_ROOT_SEGMENTS + 2 };

void finding_clear(DiffFinding *finding) {
  json_decref(g_steal_pointer(&finding->witness));
  g_free(g_steal_pointer(&finding->doubt));
}

/* Forms of path ------------------------------------------------------------------------------- */

typedef struct Form {
  View view;
  size_t length;
  size_t gap;
  const Ruleset *helped; /* the file under which a batch spares the write some lookups, or NULL */
} Form;

static void add_forms(GArray *forms, const Cell *cell, View view) {
  const Match *match = cell->match;
  size_t length = SHORTEST_ROUTE + (view == VIEW_GROUP);
  if (match_prefix_length(match) == match->segment_count) {
    Form only = {view, match->segment_count, 0, NULL};
    if (view != VIEW_GROUP && only.length >= length && only.length % 2)
      g_array_append_val(forms, only);
    return;
  }
  size_t fixed = 0;
  size_t prefix = RULE_DOCUMENTS_ROOT_SEGMENTS;
  size_t suffix = view == VIEW_GROUP ? 3 : 2;
  for (Side side = 0; side < SIDE_COUNT; side++) {
    for (guint i = 0; i < cell->nearby[side]->len; i++) {
      const Match *other = ((const Grant *)cell->nearby[side]->pdata[i])->allow->match;
      size_t before = match_prefix_length(other);
      if (before == other->segment_count) {
        fixed = MAX(fixed, before);
      } else {
        prefix = MAX(prefix, before);
        suffix = MAX(suffix, other->segment_count - before - 1);
      }
    }
  }
  for (bool last = false; !last; length += 2) {
    last = length > fixed && length > prefix + suffix;
    Form form = {view, length, last ? prefix : 0, NULL};
    if (length + 1 >= match->segment_count) g_array_append_val(forms, form);
  }
}

/* The forms that the paths of the cell's match can have, the most everyday first. */
static GArray *forms_new(const Cell *cell) {
  GArray *forms = g_array_new(false, false, sizeof(Form));
  if (cell->method == METHOD_LIST) {
    add_forms(forms, cell, VIEW_QUERY);
    add_forms(forms, cell, VIEW_GROUP);
  }
  add_forms(forms, cell, VIEW_DOCUMENT);
  return forms;
}

static Request pose(Encoder *encoder, const Cell *cell, Form form, Verdict *verdicts) {
  Route route = route_through(encoder, cell->match, form.view, form.length, form.gap);
  Request request = request_of(encoder, route, cell->method);
  solver_assume(encoder->solver, request.possible);
  for (Side side = 0; side < SIDE_COUNT; side++)
    verdicts[side] =
        verdict_of(encoder, &request, cell->files[side], cell->files[side] == form.helped);
  return request;
}

/* The search ---------------------------------------------------------------------------------- */

typedef struct Search {
  Question question;
  Contrast contrast;
  Encoder *encoder;
  Request request;
  json_t *witness;
  unsigned round;
  unsigned last_round;
  unsigned ruled_out;
  const Note *suspect; /* an operation that a model had wrong */
} Search;

static void try_candidate(Search *search, Reading *reading) {
  g_autoptr(json_t) candidate =
      candidate_new(reading, &search->request, search->question.cell->match);
  if (!witness_confirm(search->contrast, candidate)) return;
  witness_shrink(search->contrast, candidate, search->question.limits.deadline);
  if (!search->witness) search->last_round = search->round + MAX_ROUNDS_TO_IMPROVE;
  size_t clumsiness = witness_clumsiness(candidate);
  if (!clumsiness) search->last_round = search->round;
  if (search->witness && witness_clumsiness(search->witness) <= clumsiness) return;
  json_decref(search->witness);
  search->witness = g_steal_pointer(&candidate);
}

static void refine(Search *search, Reading *reading) {
  Encoder *encoder = search->encoder;

  if (search->round == ROUNDS_BEFORE_GUESSES_LEAD) solver_favour_guesses(encoder->solver);
  spelling_refine(reading->spelling);
  const Note *suspect = guess_operations(reading, search->round);
  if (suspect) search->suspect = suspect;
  inputs_refine(encoder, &search->request);
  if (search->witness) inputs_prefer_a_change(encoder, &search->request);
  numbers_refine(encoder, search->round);
  times_refine(encoder, search->round);
  strings_refine(encoder);
  filters_refine(encoder);
  verdict_refine_batch(encoder, &search->request, search->contrast.granting);
  collection_facts_refine(encoder);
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

/* Returns the doubt that is left, or NULL if there is a witness or a proof. */
static char *run_search_new(Search *search) {
  static const char *const LIMITS[] = {
      [ANSWER_OUT_OF_TIME] = "the time limit was reached (--timeout)",
      [ANSWER_OUT_OF_MEMORY] = "the memory limit was reached (--max-memory)",
      [ANSWER_GAVE_UP] = "the solver gave up"};
  Encoder *encoder = search->encoder;
  for (; search->round <= search->last_round && search->ruled_out <= MAX_RULED_OUT;
       search->round++) {
    if (encoder->operations > ENCODER_MAX_OPERATIONS) break;
    SolverAnswer answer = solver_check(encoder->solver);
    if (answer == ANSWER_IMPOSSIBLE && !search->ruled_out) return NULL;
    if (answer == ANSWER_IMPOSSIBLE) break;
    if (answer != ANSWER_MODEL) return search->witness ? NULL : g_strdup(LIMITS[answer]);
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
  return search->witness ? NULL : describe_doubt_new(search);
}

/* Sets `*may_overflow` from the granting file's verdict. */
static DiffFinding solve(Logic *z, Question question, Form form, bool *may_overflow) {
  const Cell *cell = question.cell;
  Side granting = question.granting;
  if (g_get_monotonic_time() >= question.limits.deadline)
    return (DiffFinding){.doubt = g_strdup("the time limit was reached (--timeout)")};
  g_autoptr(Encoder) encoder = encoder_new(z, question.limits);
  Verdict verdicts[SIDE_COUNT];
  Search search = {question,
                   {cell->files[granting], cell->files[!granting]},
                   encoder,
                   pose(encoder, cell, form, verdicts),
                   .last_round = MAX_ROUNDS};
  if (encoder->operations > ENCODER_MAX_OPERATIONS)
    return (DiffFinding){
        .doubt = g_strdup_printf("with functions inlined, the conditions have over %d operations",
                                 ENCODER_MAX_OPERATIONS)};
  *may_overflow = verdicts[granting].may_overflow;
  Term by_cell = term_false(z);
  for (guint i = 0; i < cell->own[granting]->len; i++)
    by_cell =
        ANY(z, by_cell,
            verdicts[granting].grants[((const Grant *)cell->own[granting]->pdata[i])->allow->id]);
  Term difference =
      ALL(z, by_cell, verdicts[granting].allowed, term_not(z, verdicts[!granting].allowed));
  if (difference == term_false(z) || verdicts[SIDE_OLD].allowed == verdicts[SIDE_NEW].allowed)
    return (DiffFinding){0};
  solver_assume(encoder->solver, difference);
  collection_facts_seed(encoder);
  char *doubt = run_search_new(&search);
  return (DiffFinding){search.witness, doubt};
}

/* A write that alone runs out of lookups may get through in a batch, so a proof must cover that. */
static DiffFinding ask_of_form(Logic *z, Question question, Form form) {
  bool may_overflow = false;
  DiffFinding finding = solve(z, question, form, &may_overflow);
  if (finding.witness || finding.doubt || !may_overflow || question.cell->method < METHOD_CREATE)
    return finding;
  form.helped = question.cell->files[question.granting];
  finding = solve(z, question, form, &may_overflow);
  if (!finding.doubt) return finding;
  finding_clear(&finding);
  return (DiffFinding){
      .doubt = g_strdup_printf(
          "the write can need over %d lookups, and then the other writes of its batch decide",
          RULES_MAX_LOOKUPS)};
}

/* No witness can be built in a gap, so where one leaves doubt longer paths are spelled out. */
static DiffFinding ask_of_form_and_longer(Logic *z, Question question, Form form) {
  DiffFinding finding = ask_of_form(z, question, form);
  for (size_t more = 2; form.gap && finding.doubt && more <= MAX_SPELLED_GAP; more += 2) {
    g_auto(DiffFinding) longer =
        ask_of_form(z, question, (Form){form.view, form.length + more, 0, NULL});
    if (!longer.witness) continue;
    finding_clear(&finding);
    finding.witness = g_steal_pointer(&longer.witness);
  }
  return finding;
}

/* Only requests to (default) are encoded, and to those such a match would seem to do nothing. */
static bool names_other_database(const Match *match) {
  const Segment *segments = match->segments;
  return match->segment_count > 1 && strcmp(segments[0].text, "databases") == 0 &&
         segments[1].kind == SEGMENT_LITERAL && strcmp(segments[1].text, "(default)") != 0;
}

DiffFinding question_ask(Logic *logic, Question question) {
  const Match *match = question.cell->match;
  if (names_other_database(match) && cell_has_edits_in(question.cell, question.granting))
    return (DiffFinding){.doubt = g_strdup_printf("only the database (default) is compared, not %s",
                                                  match->segments[1].text)};
  g_autoptr(GArray) forms = forms_new(question.cell);
  DiffFinding result = {0};
  for (guint i = 0; i < forms->len && question.cell->own[question.granting]->len; i++) {
    DiffFinding finding = ask_of_form_and_longer(logic, question, g_array_index(forms, Form, i));
    if (finding.witness) {
      finding_clear(&result);
      return finding;
    }
    if (!result.doubt) result.doubt = g_steal_pointer(&finding.doubt);
    finding_clear(&finding);
  }
  return result;
}

/* Overridden edits ---------------------------------------------------------------------------- */

/* Whether one of the edited grants holds, or one of the others. NULL if there are none. */
static Term any_grant(Logic *z, const GPtrArray *grants, const Verdict *verdict, bool edited) {
  Term any = NULL;
  for (guint i = 0; i < grants->len; i++) {
    const Grant *grant = grants->pdata[i];
    if (grant->edited == edited)
      any = ANY(z, any ? any : term_false(z), verdict->grants[grant->allow->id]);
  }
  return any;
}

static const Allow *find_override_in_form(Logic *z, const Cell *cell, SolverLimits limits,
                                          Form form) {
  g_autoptr(Encoder) encoder = encoder_new(z, limits);
  Verdict verdicts[SIDE_COUNT];
  pose(encoder, cell, form, verdicts);
  Term before = any_grant(z, cell->own[SIDE_OLD], &verdicts[SIDE_OLD], true);
  Term after = any_grant(z, cell->own[SIDE_NEW], &verdicts[SIDE_NEW], true);
  const GPtrArray *nearby = cell->nearby[SIDE_NEW];
  Term others = any_grant(z, nearby, &verdicts[SIDE_NEW], false);
  if (!others) return NULL;
  solver_assume(encoder->solver, ALL(z, others, before ? before : term_true(z),
                                     after ? term_not(z, after) : term_true(z)));
  collection_facts_seed(encoder);
  if (encoder->operations > ENCODER_MAX_OPERATIONS || solver_check(encoder->solver) != ANSWER_MODEL)
    return NULL;
  const Grant *const *grant = (const Grant *const *)nearby->pdata;
  while ((*grant)->edited ||
         !solver_holds(encoder->solver, verdicts[SIDE_NEW].grants[(*grant)->allow->id]))
    grant++;
  return (*grant)->allow;
}

const Allow *question_find_override(Logic *logic, const Cell *cell, SolverLimits limits) {
  g_autoptr(GArray) forms = forms_new(cell);
  const Allow *allow = NULL;
  for (guint i = 0; i < forms->len && !allow && g_get_monotonic_time() < limits.deadline; i++)
    allow = find_override_in_form(logic, cell, limits, g_array_index(forms, Form, i));
  return allow;
}

#include "rules/diff/question.h"

#include "rules/diff/encode/collection_facts.h"
#include "rules/diff/encode/verdict.h"
#include "rules/diff/forms.h"
#include "rules/eval/lookup.h"

enum { MAX_SPELLED_GAP = 8 };

/* How a form is put to the solver. */
typedef enum Framing {
  FRAMING_EXACT,
  FRAMING_HELPED, /* a batch spares the write some lookups under the granting file */
  FRAMING_LOOSE   /* only the allows that name no collection count, and only those that grant */
} Framing;

Claim question_claim(Question question) {
  const Ruleset *const *files = question.cell->files;
  return (Claim){files[question.granting], files[!question.granting], .demand = question.demand};
}

static const GPtrArray *grants_of(Question question) {
  return question.grants ? question.grants : question.cell->own[question.granting];
}

/* Sets `*may_overflow` if the granting file has more places that look up than a write may use. */
static DiffFinding solve(Logic *z, Question question, Form form, Framing framing,
                         bool *may_overflow) {
  const Cell *cell = question.cell;
  DiffFinding late = search_check_time(question.limits.deadline);
  if (late.doubt) return late;
  g_autoptr(Encoder) encoder = form_encoder_new(z, question.limits, cell, form);
  encoder->signed_out = question.demand.privilege == PRIVILEGE_SIGNED_OUT;
  Request request = request_of(encoder, form_route(encoder, cell, form, "segment"), cell->method);
  Goal goal = {question_claim(question), .subjects = {{&request, cell->match}},
               .deadline = question.limits.deadline,
               .rough = question.rough || framing == FRAMING_LOOSE};
  Setting setting = {framing == FRAMING_EXACT ? BUDGET_OWN : BUDGET_HELPED,
                     .way = question.demand.way};
  Verdict granting = verdict_of(encoder, &request, goal.claim.granting, setting);
  *may_overflow = granting.fetch_count > RULES_MAX_LOOKUPS;
  goal.formula = ALL(z, request.possible, verdict_by_any(encoder, &granting, grants_of(question)),
                     granting.allowed, granting.takes_way);
  if (framing == FRAMING_LOOSE) {
    goal.claim.denying = NULL;
    solver_prefer(encoder->solver, PRIORITY_BUILDABLE,
                  form_is_elsewhere(encoder, cell, &request.route));
  } else if (goal.formula != term_false(z)) {
    Term other = verdict_of(encoder, &request, goal.claim.denying, (Setting){0}).allowed;
    Term denied = other == granting.allowed ? term_false(z) : term_not(z, other);
    goal.formula = ALL(z, goal.formula, denied, form_is_elsewhere(encoder, cell, &request.route));
  }
  return search_run(encoder, goal);
}

/* A write that alone runs out of lookups may get through in a batch, so a proof must cover that. */
static DiffFinding ask_of_form(Logic *z, Question question, Form form) {
  bool may_overflow = false;
  DiffFinding finding = solve(z, question, form, FRAMING_EXACT, &may_overflow);
  if (!finding_is_proof(&finding) || !may_overflow || question.cell->method < METHOD_CREATE)
    return finding;
  finding = solve(z, question, form, FRAMING_HELPED, &may_overflow);
  if (!finding.doubt || finding.limited) return finding;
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
    Form longer = form;
    longer.length += more;
    longer.gap = 0;
    finding_merge(&finding, ask_of_form(z, question, longer));
  }
  return finding;
}

/* Whether no request in any top collection can be granted at all, which spares asking of each. */
static bool is_never_granted(Logic *z, Question question, const GArray *forms) {
  bool splits = false;
  for (guint i = 0; i < forms->len; i++) splits |= g_array_index(forms, Form, i).collection != NULL;
  for (guint i = 0; splits && i < forms->len; i++) {
    Form form = g_array_index(forms, Form, i);
    bool ignored = false;
    if (form.collection) continue;
    g_auto(DiffFinding) finding = solve(z, question, form, FRAMING_LOOSE, &ignored);
    if (!finding_is_proof(&finding)) return false;
  }
  return splits;
}

DiffFinding question_ask(Logic *logic, Question question) {
  DiffFinding result = {0};
  if (!grants_may_hold(grants_of(question))) return result;
  g_autoptr(GArray) forms =
      forms_new(question.cell, question.plain ? FORMS_EDITED : FORMS_EDITED_AND_VERIFIES);
  if (is_never_granted(logic, question, forms)) return result;
  for (guint i = 0; i < forms->len && !result.witness && !result.limited; i++)
    finding_merge(&result, ask_of_form_and_longer(logic, question, g_array_index(forms, Form, i)));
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
  g_autoptr(Encoder) encoder = form_encoder_new(z, limits, cell, form);
  Request request = request_of(encoder, form_route(encoder, cell, form, "segment"), cell->method);
  solver_assume(encoder->solver, request.possible);
  Verdict verdicts[SIDE_COUNT];
  for (Side side = 0; side < SIDE_COUNT; side++)
    verdicts[side] = verdict_of(encoder, &request, cell->files[side], (Setting){0});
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
  g_autoptr(GArray) forms = forms_new(cell, FORMS_EDITED);
  const Allow *allow = NULL;
  for (guint i = 0; i < forms->len && !allow && g_get_monotonic_time() < limits.deadline; i++) {
    /* A catch-all is a default, which the allows of one collection are meant to override. */
    Form form = g_array_index(forms, Form, i);
    if (!form.collection) allow = find_override_in_form(logic, cell, limits, form);
  }
  return allow;
}

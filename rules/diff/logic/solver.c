#include "rules/diff/logic/solver.h"

#include <string.h>

enum { MEGABYTE = 1024 * 1024, MICROSECONDS_PER_MILLISECOND = 1000 };

typedef struct Preference {
  Priority priority;
  Term wish;
  Term selector; /* implies the wish; NULL until the solver has been told so */
} Preference;

struct Solver {
  Logic *logic;
  Z3_context z3;
  SolverLimits limits;
  Z3_solver solver; /* made on the first check, which many questions never need */
  Z3_model model;
  GHashTable *values; /* term to its value in `model` */
  GHashTable *facts;
  GHashTable *wishes;
  GPtrArray *pending; /* facts that the solver has not been told */
  GArray *preferences;
  size_t progress;
  bool favours_guesses;
};

Solver *solver_new(Logic *logic, SolverLimits limits) {
  Solver *solver = g_new0(Solver, 1);
  *solver = (Solver){.logic = logic,
                     .z3 = logic_context(logic),
                     .limits = limits,
                     .values = g_hash_table_new(NULL, NULL),
                     .facts = g_hash_table_new(NULL, NULL),
                     .wishes = g_hash_table_new(NULL, NULL),
                     .pending = g_ptr_array_new(),
                     .preferences = g_array_new(false, false, sizeof(Preference))};
  return solver;
}

void solver_free(Solver *solver) {
  if (solver->model) Z3_model_dec_ref(solver->z3, solver->model);
  if (solver->solver) Z3_solver_dec_ref(solver->z3, solver->solver);
  g_hash_table_unref(solver->values);
  g_hash_table_unref(solver->facts);
  g_hash_table_unref(solver->wishes);
  g_ptr_array_unref(solver->pending);
  g_array_unref(solver->preferences);
  g_free(solver);
}

static bool is_news(Solver *solver, GHashTable *known, Term formula) {
  if (formula == term_true(solver->logic) || !g_hash_table_add(known, formula)) return false;
  if (solver->model && !solver_holds(solver, formula)) solver->progress++;
  return true;
}

void solver_assume(Solver *solver, Term fact) {
  if (is_news(solver, solver->facts, fact)) g_ptr_array_add(solver->pending, fact);
}

void solver_prefer(Solver *solver, Priority priority, Term wish) {
  Preference preference = {priority, wish, NULL};
  if (wish != term_false(solver->logic) && is_news(solver, solver->wishes, wish))
    g_array_append_val(solver->preferences, preference);
}

void solver_favour_guesses(Solver *solver) {
  solver->favours_guesses = true;
}

static int strength(const Solver *solver, const Preference *preference) {
  return solver->favours_guesses && preference->priority == PRIORITY_READABLE
             ? PRIORITY_GUESS - 1
             : (int)preference->priority;
}

size_t solver_progress(const Solver *solver) {
  return solver->progress;
}

static void set_option(Solver *solver, Z3_params options, const char *name, unsigned value) {
  Z3_params_set_uint(solver->z3, options, Z3_mk_string_symbol(solver->z3, name), value);
}

static void configure(Solver *solver, int64_t milliseconds) {
  Z3_context z3 = solver->z3;
  Z3_params options = Z3_mk_params(z3);
  Z3_params_inc_ref(z3, options);
  set_option(solver, options, "timeout", (unsigned)CLAMP(milliseconds, 1, G_MAXINT));
  /* Without this a model leaves terms out, and reading them back gives arbitrary values. */
  set_option(solver, options, "relevancy", 0);
  set_option(solver, options, "arith.solver", 2);
  /* Ctrl-C should end the program, not one question. */
  Z3_params_set_bool(z3, options, Z3_mk_string_symbol(z3, "ctrl_c"), false);
  Z3_solver_set_params(z3, solver->solver, options);
  Z3_params_dec_ref(z3, options);
}

static void start(Solver *solver) {
  /* Z3 survives passing this mark, unlike its hard limit. It has no such setting for one solver. */
  g_autofree char *bytes = g_strdup_printf("%u", solver->limits.megabytes * MEGABYTE);
  Z3_global_param_set("memory_high_watermark", bytes);
  solver->solver = Z3_mk_simple_solver(solver->z3);
  Z3_solver_inc_ref(solver->z3, solver->solver);
}

static SolverAnswer check_assuming(Solver *solver, const GPtrArray *assumptions) {
  int64_t left = solver->limits.deadline - g_get_monotonic_time();
  if (left <= 0) return ANSWER_OUT_OF_TIME;
  configure(solver, left / MICROSECONDS_PER_MILLISECOND + 1);
  Z3_lbool result = Z3_solver_check_assumptions(solver->z3, solver->solver, assumptions->len,
                                                (const Term *)assumptions->pdata);
  if (result != Z3_L_UNDEF) return result == Z3_L_TRUE ? ANSWER_MODEL : ANSWER_IMPOSSIBLE;
  if (g_get_monotonic_time() >= solver->limits.deadline) return ANSWER_OUT_OF_TIME;
  const char *reason = Z3_solver_get_reason_unknown(solver->z3, solver->solver);
  return strstr(reason, "mem") ? ANSWER_OUT_OF_MEMORY : ANSWER_GAVE_UP;
}

/* Drops the weakest preference of the conflict just found. False if the facts alone conflict. */
static bool concede(Solver *solver) {
  Z3_ast_vector core = Z3_solver_get_unsat_core(solver->z3, solver->solver);
  Z3_ast_vector_inc_ref(solver->z3, core);
  g_autoptr(GHashTable) blamed = g_hash_table_new(NULL, NULL);
  for (unsigned i = 0; i < Z3_ast_vector_size(solver->z3, core); i++)
    g_hash_table_add(blamed, Z3_ast_vector_get(solver->z3, core, i));
  Z3_ast_vector_dec_ref(solver->z3, core);
  Preference *preferences = (Preference *)solver->preferences->data;
  Preference *weakest = NULL;
  for (guint i = 0; i < solver->preferences->len; i++) {
    if (g_hash_table_contains(blamed, preferences[i].selector) &&
        (!weakest || strength(solver, &preferences[i]) < strength(solver, weakest)))
      weakest = &preferences[i];
  }
  if (weakest) g_array_remove_index(solver->preferences, (guint)(weakest - preferences));
  return weakest != NULL;
}

static void select_preferences(Solver *solver, GPtrArray *selectors) {
  g_ptr_array_set_size(selectors, 0);
  for (guint i = 0; i < solver->preferences->len; i++) {
    Preference *preference = &g_array_index(solver->preferences, Preference, i);
    if (!preference->selector) {
      g_autofree char *name = g_strdup_printf("wish %u", term_id(solver->logic, preference->wish));
      preference->selector = term_variable(solver->logic, name, SORT_BOOL);
      Z3_solver_assert(solver->z3, solver->solver,
                       term_implies(solver->logic, preference->selector, preference->wish));
    }
    g_ptr_array_add(selectors, preference->selector);
  }
}

SolverAnswer solver_check(Solver *solver) {
  if (g_hash_table_contains(solver->facts, term_false(solver->logic))) return ANSWER_IMPOSSIBLE;
  if (!solver->solver) start(solver);
  for (guint i = 0; i < solver->pending->len; i++)
    Z3_solver_assert(solver->z3, solver->solver, solver->pending->pdata[i]);
  g_ptr_array_set_size(solver->pending, 0);
  /* A proof needs no preferences, so ask without them first. */
  g_autoptr(GPtrArray) selectors = g_ptr_array_new();
  SolverAnswer answer = check_assuming(solver, selectors);
  if (answer != ANSWER_MODEL) return answer;
  do {
    select_preferences(solver, selectors);
    answer = check_assuming(solver, selectors);
  } while (answer == ANSWER_IMPOSSIBLE && concede(solver));
  if (answer != ANSWER_MODEL) return answer;
  if (solver->model) Z3_model_dec_ref(solver->z3, solver->model);
  solver->model = Z3_solver_get_model(solver->z3, solver->solver);
  Z3_model_inc_ref(solver->z3, solver->model);
  g_hash_table_remove_all(solver->values);
  return answer;
}

bool solver_has_model(const Solver *solver) {
  return solver->model != NULL;
}

Term solver_value(Solver *solver, Term term) {
  Term value = g_hash_table_lookup(solver->values, term);
  if (value) return value;
  Z3_model_eval(solver->z3, solver->model, term, true, &value);
  g_hash_table_insert(solver->values, term, value);
  return value;
}

bool solver_holds(Solver *solver, Term formula) {
  return solver_value(solver, formula) == term_true(solver->logic);
}

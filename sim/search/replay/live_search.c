#include "sim/search/replay/live_search.h"

#include <limits.h>

/* How long to look for a violation where no search could end in a pass. */
enum { SCHEDULES_WITHOUT_HOPE = 1000 };

typedef struct LiveSearch {
  Executor *executor;
  Findings *findings;
  const SearchOptions *options;
  Progress progress;
  Findings of_model;
  bool model_is_complete;
} LiveSearch;

static StoreGap gap_of(const LiveSearch *search, StoreGapKind kind) {
  Store *store = search->executor->system->store;
  return store->gap ? store->gap(store, kind) : (StoreGap){0};
}

static bool goes_on(const LiveSearch *search) {
  return !search->executor->system->control->halt && !findings_end_search(search->findings);
}

/* Returns whether it has switched actors at every point that the store offers and that matters. */
static bool run_pass(LiveSearch *search, unsigned switches, uint64_t max_schedules) {
  const SearchOptions *options = search->options;
  Store *store = search->executor->system->store;
  store->hurries = switches == 0;
  for (;;) {
    const unsigned lessons = store->lessons;
    Pruning pruning = {.eager = !options->unreduced && !options->without[REDUCTION_EAGER_STEPS],
                       .symmetry = !options->unreduced && !options->without[REDUCTION_SYMMETRY],
                       .hurries = !options->unreduced,
                       .switches = switches,
                       .max_schedules = max_schedules};
    g_free(search->progress.schedules);
    search->progress = enumerate(search->executor, search->findings, &pruning);
    if (!pruning.hurries) return true;
    if (store->hurries) return !gap_of(search, STORE_GAP_HURRIED).reason;
    if (pruning.left_out || store->lessons == lessons || !goes_on(search)) return !pruning.left_out;
  }
}

/* The model must have each of the server's outcomes, and with `exactly` no other. */
static bool outcomes_agree(const LiveSearch *search, bool exactly) {
  GHashTable *shown = search->findings->outcomes;
  GHashTable *modelled = search->of_model.outcomes;
  GHashTableIter each;
  g_hash_table_iter_init(&each, shown);
  for (void *outcome; g_hash_table_iter_next(&each, &outcome, NULL);) {
    if (!g_hash_table_contains(modelled, outcome)) return false;
  }
  return !exactly || g_hash_table_size(shown) == g_hash_table_size(modelled);
}

/* A server gives one of the orders that SQL leaves open, so the model may know more outcomes. */
static bool model_adds_nothing(LiveSearch *search, bool only_open_gaps) {
  findings_drop_known(&search->of_model, search->findings->findings);
  if (!search->model_is_complete || search->of_model.findings->len) return false;
  for (size_t i = 0; i < search->findings->scenario->routines[TASK_REACHABLE].count; i++) {
    if (search->of_model.reached[i] != search->findings->reached[i]) return false;
  }
  return outcomes_agree(search, !only_open_gaps || search->options->outcomes);
}

static StoreGap worst_gap(const LiveSearch *search, bool switched_everywhere) {
  StoreGap gap = gap_of(search, STORE_GAP_HIDDEN);
  if (!gap.reason) gap = gap_of(search, STORE_GAP_OPEN);
  return gap.reason || switched_everywhere ? gap : gap_of(search, STORE_GAP_HURRIED);
}

static void halt_for_gap(LiveSearch *search, StoreGap gap) {
  SearchControl *control = search->executor->system->control;
  const Scenario *scenario = search->findings->scenario;
  search->progress.complete = false;
  if (control->halt == STATUS_ERROR || findings_end_search(search->findings)) return;
  g_autofree char *limit =
      control->halt ? g_strconcat("; ", control->problem.message, NULL) : g_strdup("");
  control->halt = STATUS_PASS;
  problem_clear(&control->problem);
  control_halt(control, STATUS_INCONCLUSIVE, gap.file ? gap.file : scenario->file,
               gap.file ? gap.line : scenario->line, "%s%s", gap.reason, limit);
}

/* Returns whether the gaps that remain are closed by the model's word. */
static bool close_gaps(LiveSearch *search, bool switched_everywhere) {
  static const unsigned SWITCHES[] = {1, UINT_MAX};
  for (size_t pass = 0;; pass++) {
    const StoreGap gap = worst_gap(search, switched_everywhere);
    const bool has_hidden = gap_of(search, STORE_GAP_HIDDEN).reason;
    if (!gap.reason) return false;
    if (goes_on(search) && search->progress.complete &&
        model_adds_nothing(search, switched_everywhere && !has_hidden))
      return true;
    if (!goes_on(search) || switched_everywhere || !search->progress.complete ||
        pass == G_N_ELEMENTS(SWITCHES)) {
      halt_for_gap(search, gap);
      return false;
    }
    const bool may_pass =
        !worst_gap(search, true).reason ||
        (!has_hidden && search->model_is_complete && !search->of_model.findings->len);
    switched_everywhere = run_pass(search, SWITCHES[pass], may_pass ? 0 : SCHEDULES_WITHOUT_HOPE);
  }
}

Progress live_search(Executor *executor, Findings *findings, const SearchOptions *options,
                     ModelSearch model, bool *needed_model) {
  LiveSearch search = {.executor = executor,
                       .findings = findings,
                       .options = options,
                       .of_model = findings_make(findings->scenario, findings->thorough)};
  const bool switched_everywhere = run_pass(&search, 0, 0);
  if (goes_on(&search) && worst_gap(&search, switched_everywhere).reason) {
    search.model_is_complete = !options->unreduced && model.run(model.context, &search.of_model);
    *needed_model = close_gaps(&search, switched_everywhere);
  }
  findings_clear(&search.of_model);
  return search.progress;
}

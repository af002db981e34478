/* Tries the search with its boldest reductions first, and again without those that do not hold. */
#include "sim/search/search.h"

#include "sim/base/pool.h"
#include "sim/search/actor/id_audit.h"
#include "sim/search/semantics/split.h"
#include "sim/search/verdict.h"
#include "sim/search/work.h"

/* Copies that need more states than this for each are not independent, and symmetry does better. */
enum { SPLIT_STATES_EACH = 32 };

const char *const REDUCTION_NAMES[] = {"symmetry",        "eager-steps",
                                       "independence",    "checkpoints",
                                       "merged-results",  "merged-histories",
                                       "skipped-waits",   "skipped-pauses",
                                       "statement-cache", "step-cache",
                                       "still-clock",     "opaque-ids",
                                       "split-copies",    NULL};

/* Whether the search may have gone as it did only because its ids were placeholders. */
static bool was_misled(const Work *work) {
  const SearchControl *cause = work->control->halt ? work->control : &work->halted;
  return work->used_placeholders && !work->control->heartbeat->stop &&
         (work->failed_audit || (cause->halt && !cause->outgrown));
}

/*
 * NULL if it has to be done again in another way. If the scenario has been split, `whole` is the
 * original, and nothing but a pass will do; else it is NULL.
 */
static json_t *attempt_new_report(const SearchRequest *wanted, bool opaque_ids,
                                  const Scenario *whole) {
  const Scenario *scenario = wanted->scenario;
  g_autoptr(Habits) habits = habits_new(scenario);
  Work work = {.wanted = wanted,
               .habits = habits,
               .opaque_ids = opaque_ids,
               .only_proves = whole,
               .control = wanted->control,
               .report = verdict_new_report(scenario->name, scenario->file),
               .findings = findings_make(scenario, scenario->expected || wanted->options.outcomes)};
  verdict_add_actors(work.report, whole ? whole : scenario);
  Status status = wanted->options.replay ? work_replay(&work) : work_explore(&work);
  const bool misled = was_misled(&work);
  if (work.failed_audit && !misled) status = STATUS_INCONCLUSIVE;
  verdict_add_progress(work.report, &work.progress, &work.findings, wanted->options.outcomes);
  const SearchControl *cause = work.control->halt ? work.control : &work.halted;
  status = status_combine(status, cause->halt);
  verdict_close(work.report, status, &cause->problem);
  problem_clear(&work.halted.problem);
  findings_clear(&work.findings);
  serial_ends_free(work.serial);
  g_free(work.progress.schedules);
  if (!misled && !work.control->wants_split && (!whole || status == STATUS_PASS))
    return work.report;
  json_decref(work.report);
  return NULL;
}

/* A pass with the copies told apart, or NULL if there is none within a few states for each. */
static json_t *split_new_report(const SearchRequest *wanted, bool opaque_ids) {
  SearchControl *control = wanted->control;
  const Scenario scenario = split_scenario(wanted->scenario, pool_arena(wanted->pool));
  SearchRequest split = *wanted;
  split.scenario = &scenario;
  const uint64_t max_states = control->max_states;
  const uint64_t budget = SPLIT_STATES_EACH * scenario.routines[TASK_ACTOR].count;
  if (!max_states || max_states > budget) control->max_states = budget;
  json_t *report = attempt_new_report(&split, opaque_ids, wanted->scenario);
  control->max_states = max_states;
  return report;
}

static void start_afresh(SearchControl *control) {
  control_resume(control, NULL);
  control->outgrown = control->wants_split = control->finishing = false;
}

/* NULL if it has to be done again with real ids. */
static json_t *first_new_report(const SearchRequest *wanted, bool opaque_ids) {
  const SearchOptions *options = &wanted->options;
  Scenario scenario = *wanted->scenario;
  scenario.may_split = !options->without[REDUCTION_SPLIT_COPIES] &&
                       !options->without[REDUCTION_INDEPENDENCE] && !options->unreduced &&
                       !options->replay && !options->samples && !options->outcomes &&
                       !wanted->stores.open_server && split_suits(&scenario);
  SearchRequest hopeful = *wanted;
  hopeful.scenario = &scenario;
  json_t *report = attempt_new_report(&hopeful, opaque_ids, NULL);
  if (!wanted->control->wants_split) return report;
  start_afresh(wanted->control);
  report = split_new_report(wanted, opaque_ids);
  if (report) return report;
  start_afresh(wanted->control);
  return attempt_new_report(wanted, opaque_ids, NULL);
}

json_t *search_to_new_report(const SearchRequest *wanted) {
  const SearchOptions *options = &wanted->options;
  const bool opaque_ids = !options->without[REDUCTION_OPAQUE_IDS] && !options->replay &&
                          !options->samples && !scenario_compares_data(wanted->scenario) &&
                          id_audit_suits(wanted->scenario);
  json_t *report = first_new_report(wanted, opaque_ids);
  if (report) return report;
  control_resume(wanted->control, NULL);
  return attempt_new_report(wanted, false, NULL);
}

json_t *search_new_halted_report(const char *name, const char *file, Status status,
                                 const Problem *problem) {
  json_t *report = verdict_new_report(name, file);
  verdict_close(report, status, problem);
  return report;
}

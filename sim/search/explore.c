/*
 * The order of work: search, make each counterexample short and simple, then play it again on a
 * fresh store that leaves nothing out. Only what that last execution shows is reported.
 */
#include "sim/search/replay/follow.h"
#include "sim/search/replay/live_search.h"
#include "sim/search/replay/sample.h"
#include "sim/search/replay/simplify.h"
#include "sim/search/replay/trace.h"
#include "sim/search/verdict.h"
#include "sim/search/work.h"

#include <gmp.h>

/* A real server may settle a race otherwise the next time. */
enum { CONFIRM_TRIES = 5 };
/* Past this, the model is not asked about what a server left out. */
enum { SECOND_OPINION_STATES = 2000000 };

static void end_search(Work *work) {
  if (work->control->halt == STATUS_INCONCLUSIVE) control_resume(work->control, &work->halted);
}

static bool has_time(const Work *work) {
  return !work->control->halt && !work->control->finishing;
}

static bool has_circling(const Findings *findings) {
  for (guint i = 0; i < findings->findings->len; i++) {
    if (((const Finding *)findings->findings->pdata[i])->circling) return true;
  }
  return false;
}

static void search_graph(Work *work) {
  g_autoptr(System) system = work_open_system(work, FAST_MODEL);
  if (!system) return;
  g_autoptr(ReducedSearch) reduced =
      reduced_search_new(system, &work->wanted->options, work->serial);
  work->progress = reduced_search_explore(reduced, &work->findings);
  work_audit_ids(work, reduced, system, work->progress.complete || has_circling(&work->findings));
  work_add_assumptions(work, system, reduced_search_assumption(reduced));
  work->may_conflict |= !reduced_search_saw_no_conflict(reduced);
  if (work->only_proves && work->findings.findings->len)
    control_halt(work->control, STATUS_INCONCLUSIVE, NULL, 0, "there is no proof");
  end_search(work);
  if (work->halted.outgrown) {
    g_autofree char *advice = reduced_search_new_advice(reduced);
    json_object_set_new(work->report, "advice", text_to_new_json(advice));
  }
  if (has_time(work) && !work->halted.halt)
    reduced_search_shorten(reduced, &work->findings, &work->progress);
  work_audit_ids(work, reduced, system, false);
  work_ignore_reached_limit(work);
}

/* What keeps the model from an answer is no problem of a search on a server. */
static bool ask_model(void *context, Findings *findings) {
  const Work *work = context;
  SearchControl *control = work->control;
  const uint64_t max_states = control->max_states;
  if (!max_states || max_states > SECOND_OPINION_STATES)
    control->max_states = SECOND_OPINION_STATES;
  g_autoptr(System) system = work_open_system(work, FAST_MODEL);
  g_autoptr(ReducedSearch) reduced =
      system ? reduced_search_new(system, &work->wanted->options, work->serial) : NULL;
  const Progress progress = reduced ? reduced_search_explore(reduced, findings) : (Progress){0};
  const bool complete = progress.complete && !control->halt;
  g_free(progress.schedules);
  control->max_states = max_states;
  if (!control->heartbeat->stop) control_resume(control, NULL);
  return complete;
}

static void search_executions(Work *work, Executor *executor) {
  const SearchOptions *options = &work->wanted->options;
  bool needed_model = false;
  if (options->samples)
    work->progress = sample(executor, &work->findings, options->samples, options->seed);
  else if (executor->system->store->live)
    work->progress = live_search(executor, &work->findings, options, (ModelSearch){ask_model, work},
                                 &needed_model);
  else
    work->progress = enumerate(executor, &work->findings, &(Pruning){0});
  work_add_assumptions(work, executor->system,
                       needed_model
                           ? "where the server cannot be stopped or steered, it does no more "
                             "than the model, which was searched too"
                           : NULL);
  if (options->samples && !findings_end_search(&work->findings))
    control_halt(work->control, STATUS_INCONCLUSIVE, NULL, 0,
                 "a sample of schedules proves nothing");
  end_search(work);
}

static bool raises_without_a_race(Executor *executor, const Violation *violation, bool backwards) {
  g_autoptr(Execution) execution = execution_new(executor, false);
  if (execution) follow_turns(execution, backwards);
  for (guint i = 0; execution && i < execution->occurrences->len; i++) {
    if (g_array_index(execution->occurrences, Occurrence, i).violation.message ==
        violation->message)
      return true;
  }
  return false;
}

/* An error of the language that needs no race, and no order of the actors, is a plain mistake. */
static void refuse_mistake(const Work *work, Executor *executor, const Violation *violation) {
  if (violation->runtime_error &&
      !violation_has_expected_message(work->wanted->scenario, violation) &&
      raises_without_a_race(executor, violation, false) &&
      raises_without_a_race(executor, violation, true))
    control_halt(work->control, STATUS_ERROR, violation->file, violation->line, "%s",
                 violation->message);
}

static bool confirm(const Work *work, Executor *executor, const Finding *finding) {
  g_autoptr(Execution) execution = execution_new(executor, true);
  g_auto(Problem) misfit = {0};
  if (!execution || !follow_moves(execution, finding->moves, true, &misfit)) return false;
  const Occurrence *occurrence =
      execution_find_occurrence(execution, &work->findings, &finding->violation);
  if (!occurrence && !finding->circling) return false;
  json_t *violation =
      verdict_add_violation(work->report, occurrence ? &occurrence->violation : &finding->violation,
                            trace_to_new_json(execution, execution->moves->len));
  json_object_set_new(violation, "shortest", json_boolean(finding->shortest));
  return true;
}

static void confirm_findings(const Work *work, StoreChoice store_choice) {
  if (work->findings.findings->len == 0) return;
  g_autoptr(Executor) executor =
      work_open_executor(work, work_open_system(work, store_choice), false);
  for (guint i = 0; executor && i < work->findings.findings->len; i++) {
    const Finding *finding = work->findings.findings->pdata[i];
    int tries = store_choice == SERVER ? CONFIRM_TRIES : 1;
    while (tries && !confirm(work, executor, finding)) tries--;
    if (tries == 0)
      control_halt(
          work->control, STATUS_ERROR, finding->violation.file, finding->violation.line,
          "a schedule broke '%s' once, but not when run again: the setup or a check is not "
          "deterministic, or a checkpoint leaves something out",
          finding->violation.name);
  }
}

/* Searches, and adds to the report each violation that is not among the `known` findings. */
static void find_violations(Work *work, const GPtrArray *known) {
  const SearchOptions *options = &work->wanted->options;
  StoreChoice store_choice = options->unreduced ? PLAIN_MODEL : FAST_MODEL;
  if (work->wanted->stores.open_server) store_choice = SERVER;
  work_gather_serial_outcomes(work, store_choice);
  const bool on_graph = store_choice == FAST_MODEL && !options->samples;
  if (on_graph) search_graph(work);
  if (on_graph && (work->findings.findings->len == 0 || work->failed_audit || work->only_proves))
    return;
  if (store_choice == FAST_MODEL) store_choice = CACHING_MODEL;
  Executor *executor =
      work_open_executor(work, work_open_system(work, store_choice), store_choice == CACHING_MODEL);
  if (!executor) return;
  work->may_conflict |= !on_graph;
  if (!on_graph) search_executions(work, executor);
  if (known) findings_drop_known(&work->findings, known);
  for (guint i = 0; i < work->findings.findings->len && has_time(work); i++) {
    Finding *finding = work->findings.findings->pdata[i];
    refuse_mistake(work, executor, &finding->violation);
    work_ignore_reached_limit(work);
    if (store_choice != SERVER) simplify(executor, &work->findings, finding);
    work_ignore_reached_limit(work);
  }
  executor_free(executor);
  confirm_findings(work, store_choice);
}

static void add_progress(Progress *total, const Progress *more) {
  mpz_t sum;
  mpz_t addend;
  mpz_init_set_str(sum, total->schedules ? total->schedules : "0", 10);
  mpz_init_set_str(addend, more->schedules ? more->schedules : "0", 10);
  mpz_add(sum, sum, addend);
  total->schedules = mpz_get_str(g_realloc(total->schedules, mpz_sizeinbase(sum, 10) + 2), 10, sum);
  total->states += more->states;
  mpz_clears(sum, addend, NULL);
}

/* The setup draws ids too, so the other order of ids takes a whole search of its own. */
static void search_with_reversed_ids(Work *work) {
  const SearchRequest *wanted = work->wanted;
  Scenario scenario = *wanted->scenario;
  scenario.reversed_ids = true;
  SearchRequest reversed = *wanted;
  reversed.scenario = &scenario;
  Progress first = work->progress;
  g_autoptr(GPtrArray) known = findings_take(&work->findings);
  work->wanted = &reversed;
  work->progress = (Progress){0};
  find_violations(work, known);
  work->wanted = wanted;
  add_progress(&work->progress, &first);
  g_free(first.schedules);
}

static void report_habits(const Work *work) {
  if (!habits_refuse_slips(work->habits, work->control)) return;
  g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
  habits_list_notes(work->habits, notes);
  if (!work->may_conflict)
    g_ptr_array_add(
        notes,
        g_strdup(
            "no two actors ever conflicted: none changed or locked anything that another used"));
  for (guint i = 0; i < notes->len; i++)
    verdict_add_sentence(work->report, "notes", notes->pdata[i]);
}

Status work_explore(Work *work) {
  find_violations(work, NULL);
  const bool varies_ids = work->gave_ids && !(work->wanted->scenario->assume & ASSUME_ONE_DRAW);
  if (work->failed_audit) return STATUS_INCONCLUSIVE;
  if (varies_ids && work->progress.complete && !findings_end_search(&work->findings))
    search_with_reversed_ids(work);
  if (work->progress.complete) work->wanted->program->methods->reset(work->wanted->program);
  Status status = verdict_decide(work->report, &work->findings, work->progress.complete);
  if (status == STATUS_PASS) report_habits(work);
  return status;
}

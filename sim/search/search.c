/*
 * The order of work: search, make each counterexample short and simple, then play it again on a
 * fresh store that leaves nothing out. Only what that last execution shows is reported.
 */
#include "sim/search/search.h"

#include "sim/base/pool.h"
#include "sim/search/actor/id_audit.h"
#include "sim/search/graph/reduced_search.h"
#include "sim/search/replay/cross_check.h"
#include "sim/search/replay/follow.h"
#include "sim/search/replay/live_search.h"
#include "sim/search/replay/sample.h"
#include "sim/search/replay/simplify.h"
#include "sim/search/replay/trace.h"
#include "sim/search/semantics/split.h"
#include "sim/search/verdict.h"

#include <gmp.h>

/* A real server may settle a race otherwise the next time. */
enum { CONFIRM_TRIES = 5 };
/* Past this, the model is not asked about what a server left out. */
enum { SECOND_OPINION_STATES = 2000000 };
/* Copies that need more states than this for each are not independent, and symmetry does better. */
enum { SPLIT_STATES_EACH = 32 };

const char *const REDUCTION_NAMES[] = {"symmetry",        "eager-steps",
                                       "independence",    "checkpoints",
                                       "merged-results",  "merged-histories",
                                       "skipped-waits",   "skipped-pauses",
                                       "statement-cache", "step-cache",
                                       "still-clock",     "opaque-ids",
                                       "split-copies",    NULL};

typedef struct Work {
  const SearchRequest *wanted;
  SearchControl *control;
  json_t *report;
  Findings findings;
  SerialEnds *serial; /* NULL unless the scenario asks for `serial` */
  Progress progress;
  SearchControl halted; /* why the search itself ended early */
  Habits *habits;
  bool gave_ids;
  bool opaque_ids;  /* the graph search may use placeholders */
  bool only_proves; /* a report is of no use unless it is a pass */
  bool used_placeholders, failed_audit;
  bool may_conflict; /* two actors did, or the search could not tell */
} Work;

typedef enum StoreChoice {
  FAST_MODEL,    /* with every shortcut, for the graph search */
  CACHING_MODEL, /* with those that are never withdrawn, for many executions */
  PLAIN_MODEL,
  SERVER
} StoreChoice;

static System *open_system(const Work *work, StoreChoice store_choice) {
  const SearchRequest *wanted = work->wanted;
  const Stores *stores = &wanted->stores;
  const bool *without = wanted->options.without;
  StoreShortcuts shortcuts = {
      .forget_unread = store_choice == FAST_MODEL,
      .opaque_ids = store_choice == FAST_MODEL && work->opaque_ids,
      .still_clock = store_choice == FAST_MODEL && !without[REDUCTION_STILL_CLOCK],
      .cache = store_choice != PLAIN_MODEL && !without[REDUCTION_STATEMENT_CACHE],
      .skip_pauses = store_choice == FAST_MODEL && !without[REDUCTION_SKIPPED_PAUSES],
      .skip_waits = store_choice == FAST_MODEL && !without[REDUCTION_SKIPPED_WAITS]};
  if (work->control->halt) return NULL;
  Store *store = store_choice == SERVER
                     ? stores->open_server(stores->context, &work->control->problem)
                     : stores->open_model(stores->context, shortcuts, &work->control->problem);
  control_adopt_problem(work->control, wanted->scenario->file, wanted->scenario->line);
  if (!store) return NULL;
  System *system =
      system_new(wanted->scenario, wanted->program, store, wanted->pool, work->control);
  if (system) system->habits = work->habits;
  return system;
}

static Executor *open_executor(const Work *work, System *system, bool cache) {
  return executor_new(system, (CheckerOptions){.cache = cache, .serial = work->serial});
}

/* A violation is confirmed with real ids, but the absence of others rests on the audit. */
static void audit_ids(Work *work, ReducedSearch *reduced, const System *system, bool is_needed) {
  if (!id_audit_is_due(system->store, system->pool)) return;
  work->used_placeholders = true;
  if (!is_needed || work->control->halt) return;
  work->failed_audit |= !reduced_search_audit_ids(reduced);
}

/* Returns whether a program took a seed. */
static bool search_serially(Work *work, StoreChoice store_choice) {
  System *opened = open_system(work, store_choice);
  if (!opened) return false;
  opened->habits = NULL;
  if (store_choice == FAST_MODEL) {
    g_autoptr(System) system = opened;
    g_autoptr(ReducedSearch) reduced = reduced_search_new(system, &work->wanted->options, NULL);
    reduced_search_serial_ends(reduced, work->serial);
    audit_ids(work, reduced, system, true);
    return system->gave_seeds;
  }
  g_autoptr(Executor) executor =
      executor_new(opened, (CheckerOptions){.outcomes_only = true, .serial = work->serial});
  g_auto(Findings) unused = findings_make(work->wanted->scenario, true);
  executor->serial = true;
  Pruning pruning = {.symmetry = store_choice == SERVER &&
                                 !work->wanted->options.without[REDUCTION_SYMMETRY]};
  g_free(enumerate(executor, &unused, &pruning).schedules);
  return opened->gave_seeds;
}

static void gather_serial_outcomes(Work *work, StoreChoice store_choice) {
  const SearchRequest *wanted = work->wanted;
  if (!wanted->scenario->serial) return;
  serial_ends_free(work->serial);
  work->serial = serial_ends_new(wanted->pool, wanted->scenario);
  Scenario scenario = serial_scenario(wanted->scenario);
  SearchRequest serial = *wanted;
  serial.scenario = &scenario;
  work->wanted = &serial;
  const bool gave_seeds = search_serially(work, store_choice);
  /* Runs with other ids show which parts of an outcome are generated. */
  const IdSupply last = gave_seeds ? IDS_ALL_MOVED : IDS_OF_STORE_MOVED;
  while (scenario_compares_data(&scenario) && scenario.id_supply++ < last)
    search_serially(work, store_choice);
  work->wanted = wanted;
}

static void add_assumptions(Work *work, const System *system, const char *own) {
  g_autoptr(GPtrArray) sentences = g_ptr_array_new();
  system->store->methods->assumptions(system->store, sentences);
  work->wanted->program->methods->assumptions(work->wanted->program, sentences);
  work->gave_ids |= system->gave_ids;
  if (system->gave_ids)
    g_ptr_array_add(sentences, system->scenario->assume & ASSUME_ONE_DRAW
                                   ? "nothing depends on how generated ids sort"
                                   : "generated ids sort in one order or its reverse");
  if (own) g_ptr_array_add(sentences, (char *)own);
  for (guint i = 0; i < sentences->len; i++)
    verdict_add_sentence(work->report, "assumptions", sentences->pdata[i]);
}

/* A limit may cut the polishing of a counterexample short, but an error is an error. */
static void ignore_reached_limit(const Work *work) {
  if (work->control->halt == STATUS_INCONCLUSIVE) control_resume(work->control, NULL);
}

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
  g_autoptr(System) system = open_system(work, FAST_MODEL);
  if (!system) return;
  g_autoptr(ReducedSearch) reduced =
      reduced_search_new(system, &work->wanted->options, work->serial);
  work->progress = reduced_search_explore(reduced, &work->findings);
  audit_ids(work, reduced, system, work->progress.complete || has_circling(&work->findings));
  add_assumptions(work, system, reduced_search_assumption(reduced));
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
  audit_ids(work, reduced, system, false);
  ignore_reached_limit(work);
}

/* What keeps the model from an answer is no problem of a search on a server. */
static bool ask_model(void *context, Findings *findings) {
  const Work *work = context;
  SearchControl *control = work->control;
  const uint64_t max_states = control->max_states;
  if (!max_states || max_states > SECOND_OPINION_STATES)
    control->max_states = SECOND_OPINION_STATES;
  g_autoptr(System) system = open_system(work, FAST_MODEL);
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
  add_assumptions(work, executor->system,
                  needed_model ? "where the server cannot be stopped or steered, it does no more "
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
  g_autoptr(Executor) executor = open_executor(work, open_system(work, store_choice), false);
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
  gather_serial_outcomes(work, store_choice);
  const bool on_graph = store_choice == FAST_MODEL && !options->samples;
  if (on_graph) search_graph(work);
  if (on_graph && (work->findings.findings->len == 0 || work->failed_audit || work->only_proves))
    return;
  if (store_choice == FAST_MODEL) store_choice = CACHING_MODEL;
  Executor *executor =
      open_executor(work, open_system(work, store_choice), store_choice == CACHING_MODEL);
  if (!executor) return;
  work->may_conflict |= !on_graph;
  if (!on_graph) search_executions(work, executor);
  if (known) findings_drop_known(&work->findings, known);
  for (guint i = 0; i < work->findings.findings->len && has_time(work); i++) {
    Finding *finding = work->findings.findings->pdata[i];
    refuse_mistake(work, executor, &finding->violation);
    ignore_reached_limit(work);
    if (store_choice != SERVER) simplify(executor, &work->findings, finding);
    ignore_reached_limit(work);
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

static Status run_search(Work *work) {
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

/* Replays ----------------------------------------------------------------------------------- */

/* NULL if it halts, as it does when the schedule does not fit. */
static Execution *replay_on(const Work *work, Executor *executor) {
  const Scenario *scenario = work->wanted->scenario;
  g_auto(Problem) misfit = {0};
  bool unfinished = false;
  g_autoptr(Execution) execution = executor ? execution_new(executor, true) : NULL;
  if (!execution) return NULL;
  g_autoptr(GArray) moves =
      schedule_parse_new(executor->system, work->wanted->options.replay, &unfinished, &misfit);
  if (!moves || !follow_moves(execution, moves, unfinished, &misfit))
    control_halt(work->control, STATUS_ERROR, scenario->file, scenario->line, "%s", misfit.message);
  return work->control->halt ? NULL : g_steal_pointer(&execution);
}

/* Whether actors that can still move will nonetheless never finish. */
static bool is_circling(const Work *work, const Execution *execution) {
  System *system = execution->executor->system;
  if (execution->occurrences->len || execution_is_finished(execution) || system->store->live)
    return false;
  g_autoptr(ReducedSearch) reduced = reduced_search_new(system, &work->wanted->options, NULL);
  bool stuck = reduced_search_is_stuck_after(reduced, execution->moves);
  ignore_reached_limit(work);
  return stuck;
}

static Status report_replay(Work *work, const Execution *execution) {
  add_assumptions(work, execution->executor->system, NULL);
  execution_report(execution, &work->findings);
  for (guint i = 0; i < work->findings.findings->len; i++) {
    const Finding *finding = work->findings.findings->pdata[i];
    verdict_add_violation(work->report, &finding->violation,
                          trace_to_new_json(execution, finding->moves->len));
  }
  json_t *trace = trace_to_new_json(execution, execution->moves->len);
  json_object_set_new(work->report, "replay", trace);
  Violation stuck = violation_of_stuck(work->wanted->scenario);
  if (is_circling(work, execution)) verdict_add_violation(work->report, &stuck, json_incref(trace));
  work->progress = (Progress){.states = execution->moves->len + 1, .schedules = g_strdup("1")};
  if (json_array_size(json_object_get(work->report, "violations"))) return STATUS_FAIL;
  control_halt(work->control, STATUS_INCONCLUSIVE, NULL, 0,
               "this schedule breaks nothing, and one schedule proves nothing");
  return STATUS_INCONCLUSIVE;
}

static void record_model_problem(const Work *work) {
  json_object_set_new(work->report, "model_problem",
                      text_to_new_json(work->control->problem.message));
  control_resume(work->control, NULL);
}

static Status report_comparison(Work *work, const Execution *server, const Execution *model) {
  if (!server) return STATUS_INCONCLUSIVE;
  if (model)
    json_object_set_new(work->report, "differences", cross_check_new_differences(server, model));
  return report_replay(work, server);
}

/*
 * A schedule may have been found on the model or on a server, whose steps are not quite the same.
 * The one on which it breaks something leads, and failing that the one that it fits.
 */
static Status replay_on_server(Work *work, Executor *model, const Execution *on_model) {
  if (!model) record_model_problem(work);
  control_resume(work->control, NULL);
  gather_serial_outcomes(work, SERVER);
  g_autoptr(Executor) server = open_executor(work, open_system(work, SERVER), false);
  if (!server) return STATUS_INCONCLUSIVE;
  const bool pauses = server->system->store->pauses;
  g_autoptr(Execution) leader =
      on_model && on_model->occurrences->len ? NULL : replay_on(work, server);
  if (on_model && !(leader && leader->occurrences->len)) {
    g_clear_pointer(&leader, execution_free);
    if (work->control->halt == STATUS_ERROR) control_resume(work->control, NULL);
    g_autoptr(Execution) follower = cross_check_new_execution(server, on_model, pauses);
    return report_comparison(work, follower, on_model);
  }
  g_autoptr(Execution) follower =
      leader && model ? cross_check_new_execution(model, leader, pauses) : NULL;
  if (leader && model && !follower) record_model_problem(work);
  return report_comparison(work, leader, follower);
}

static Status run_replay(Work *work) {
  gather_serial_outcomes(work, FAST_MODEL);
  g_autoptr(Executor) executor = open_executor(work, open_system(work, PLAIN_MODEL), false);
  g_autoptr(Execution) execution = replay_on(work, executor);
  if (work->wanted->stores.open_server && !work->control->heartbeat->stop)
    return replay_on_server(work, executor, execution);
  return execution ? report_replay(work, execution) : STATUS_INCONCLUSIVE;
}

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
  Status status = wanted->options.replay ? run_replay(&work) : run_search(&work);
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

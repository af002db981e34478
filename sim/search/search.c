/*
 * The order of work: search, make each counterexample short and simple, then play it again on a
 * store with no shortcuts. Only what that last walk shows is reported.
 */
#include "sim/search/search.h"

#include "sim/search/graph/survey.h"
#include "sim/search/replay/enumerate.h"
#include "sim/search/replay/follow.h"
#include "sim/search/replay/mirror.h"
#include "sim/search/replay/sample.h"
#include "sim/search/replay/simplify.h"
#include "sim/search/replay/trace.h"
#include "sim/search/verdict.h"

/* A real server may settle a race otherwise the next time. */
enum { CONFIRM_TRIES = 5 };

const char *const REDUCTION_NAMES[] = {"symmetry",        "eager-steps",    "independence",
                                       "checkpoints",     "merged-results", "skipped-waits",
                                       "statement-cache", "step-cache",     NULL};

typedef struct Work {
  const Inquiry *inquiry;
  Guard *guard;
  json_t *report;
  Ledger ledger;
  Ledger serial; /* holds the outcomes of running the actors one after another */
  Extent extent;
  Guard halted; /* why the search itself ended early */
} Work;

typedef enum Ground { FAST_MODEL, PLAIN_MODEL, SERVER } Ground;

static Stage *open_stage(const Work *work, Ground ground) {
  const Inquiry *inquiry = work->inquiry;
  const Stores *stores = &inquiry->stores;
  const bool *without = inquiry->options.without;
  StoreShortcuts shortcuts = {.cache = ground == FAST_MODEL && !without[REDUCTION_STATEMENT_CACHE],
                              .skip_waits =
                                  ground == FAST_MODEL && !without[REDUCTION_SKIPPED_WAITS]};
  if (work->guard->halt) return NULL;
  Store *store = ground == SERVER
                     ? stores->open_server(stores->context, &work->guard->problem)
                     : stores->open_model(stores->context, shortcuts, &work->guard->problem);
  guard_adopt_problem(work->guard, inquiry->scenario->file, inquiry->scenario->line);
  return store ? stage_new(inquiry->scenario, inquiry->program, store, inquiry->pool, work->guard)
               : NULL;
}

static GHashTable *allowed_outcomes(const Work *work) {
  return work->inquiry->scenario->serial ? work->serial.outcomes : NULL;
}

static Trail *open_trail(const Work *work, Stage *stage, bool cache) {
  return trail_new(stage,
                   (JudgeOptions){.cache = cache, .serial_outcomes = allowed_outcomes(work)});
}

static void gather_serial_outcomes(Work *work, Ground ground) {
  if (!work->inquiry->scenario->serial) return;
  g_hash_table_remove_all(work->serial.outcomes);
  if (ground == FAST_MODEL) {
    g_autoptr(Stage) stage = open_stage(work, ground);
    g_autoptr(Survey) survey = stage ? survey_new(stage, &work->inquiry->options, NULL) : NULL;
    if (survey) survey_serial_outcomes(survey, &work->serial);
    return;
  }
  g_autoptr(Trail) trail =
      trail_new(open_stage(work, ground), (JudgeOptions){.outcomes_only = true});
  if (!trail) return;
  trail->serial = true;
  g_free(enumerate(trail, &work->serial, false).schedules);
}

static void add_assumptions(const Work *work, const Stage *stage, const char *own) {
  g_autoptr(GPtrArray) sentences = g_ptr_array_new();
  stage->store->methods->assumptions(stage->store, sentences);
  work->inquiry->program->methods->assumptions(work->inquiry->program, sentences);
  if (stage->gave_ids) g_ptr_array_add(sentences, "nothing depends on how generated ids sort");
  if (own) g_ptr_array_add(sentences, (char *)own);
  for (guint i = 0; i < sentences->len; i++)
    json_array_append_new(json_object_get(work->report, "assumptions"),
                          text_to_new_json(sentences->pdata[i]));
}

/* A limit may cut the polishing of a counterexample short, but an error is an error. */
static void forgive_limits(const Work *work) {
  if (work->guard->halt == STATUS_INCONCLUSIVE) guard_resume(work->guard, NULL);
}

static void end_search(Work *work) {
  if (work->guard->halt == STATUS_INCONCLUSIVE) guard_resume(work->guard, &work->halted);
}

static bool has_time(const Work *work) {
  return !work->guard->halt && !work->guard->finishing;
}

static void search_graph(Work *work, Stage *stage) {
  g_autoptr(Survey) survey = survey_new(stage, &work->inquiry->options, allowed_outcomes(work));
  work->extent = survey_explore(survey, &work->ledger);
  add_assumptions(work, stage, survey_assumption(survey));
  end_search(work);
  if (work->halted.outgrown) {
    g_autofree char *advice = survey_new_advice(survey);
    json_object_set_new(work->report, "advice", text_to_new_json(advice));
  }
  if (has_time(work) && !work->halted.halt) survey_shorten(survey, &work->ledger, &work->extent);
  forgive_limits(work);
}

static void search_walks(Work *work, Trail *trail) {
  const SearchOptions *options = &work->inquiry->options;
  bool eager = !options->unreduced && !options->without[REDUCTION_EAGER_STEPS];
  work->extent = options->samples ? sample(trail, &work->ledger, options->samples, options->seed)
                                  : enumerate(trail, &work->ledger, eager);
  add_assumptions(work, trail->stage, NULL);
  if (options->samples && !ledger_is_satisfied(&work->ledger))
    guard_halt(work->guard, STATUS_INCONCLUSIVE, NULL, 0, "a sample of schedules proves nothing");
  end_search(work);
}

static bool slips_in_turn(Trail *trail, const Breach *breach, bool backwards) {
  g_autoptr(Walk) walk = walk_new(trail, false);
  if (walk) follow_turns(walk, backwards);
  for (guint i = 0; walk && i < walk->incidents->len; i++) {
    if (g_array_index(walk->incidents, Incident, i).breach.message == breach->message) return true;
  }
  return false;
}

/* An error of the language that needs no race, and no order of the actors, is a plain mistake. */
static void refuse_mistake(const Work *work, Trail *trail, const Breach *breach) {
  if (breach->slip && !breach_has_expected_message(work->inquiry->scenario, breach) &&
      slips_in_turn(trail, breach, false) && slips_in_turn(trail, breach, true))
    guard_halt(work->guard, STATUS_ERROR, breach->file, breach->line, "%s", breach->message);
}

static bool confirm(const Work *work, Trail *trail, const Finding *finding) {
  g_autoptr(Walk) walk = walk_new(trail, true);
  g_auto(Problem) misfit = {0};
  if (!walk || !follow_moves(walk, finding->moves, true, &misfit)) return false;
  const Incident *incident = walk_find_incident(walk, &work->ledger, &finding->breach);
  if (!incident && !finding->circling) return false;
  json_t *violation =
      verdict_add_violation(work->report, incident ? &incident->breach : &finding->breach,
                            trace_to_new_json(walk, walk->moves->len));
  json_object_set_new(violation, "shortest", json_boolean(finding->shortest));
  return true;
}

static void confirm_findings(const Work *work, Ground ground) {
  if (work->ledger.findings->len == 0) return;
  g_autoptr(Trail) trail = open_trail(work, open_stage(work, ground), false);
  for (guint i = 0; trail && i < work->ledger.findings->len; i++) {
    const Finding *finding = work->ledger.findings->pdata[i];
    int tries = ground == SERVER ? CONFIRM_TRIES : 1;
    while (tries && !confirm(work, trail, finding)) tries--;
    if (tries == 0)
      guard_halt(work->guard, STATUS_ERROR, finding->breach.file, finding->breach.line,
                 "a schedule broke '%s' once, but not when run again: the setup or a check is not "
                 "deterministic, or a checkpoint leaves something out",
                 finding->breach.name);
  }
}

static Status run_search(Work *work) {
  const SearchOptions *options = &work->inquiry->options;
  Ground ground = options->unreduced ? PLAIN_MODEL : FAST_MODEL;
  if (work->inquiry->stores.open_server) ground = SERVER;
  gather_serial_outcomes(work, ground);
  Trail *trail = open_trail(work, open_stage(work, ground), ground == FAST_MODEL);
  if (!trail) return STATUS_INCONCLUSIVE;
  if (ground == FAST_MODEL && !options->samples)
    search_graph(work, trail->stage);
  else
    search_walks(work, trail);
  for (guint i = 0; i < work->ledger.findings->len && has_time(work); i++) {
    Finding *finding = work->ledger.findings->pdata[i];
    refuse_mistake(work, trail, &finding->breach);
    forgive_limits(work);
    if (ground != SERVER) simplify(trail, &work->ledger, finding);
    forgive_limits(work);
  }
  trail_free(trail);
  confirm_findings(work, ground == SERVER ? SERVER : PLAIN_MODEL);
  return verdict_weigh(work->report, &work->ledger, work->extent.complete);
}

/* Replays ----------------------------------------------------------------------------------- */

/* NULL if it halts, as it does when the schedule does not fit. */
static Walk *replay_on(const Work *work, Trail *trail) {
  const Scenario *scenario = work->inquiry->scenario;
  g_auto(Problem) misfit = {0};
  bool unfinished = false;
  g_autoptr(Walk) walk = trail ? walk_new(trail, true) : NULL;
  if (!walk) return NULL;
  g_autoptr(GArray) moves =
      schedule_parse_new(trail->stage, work->inquiry->options.replay, &unfinished, &misfit);
  if (!moves || !follow_moves(walk, moves, unfinished, &misfit))
    guard_halt(work->guard, STATUS_ERROR, scenario->file, scenario->line, "%s", misfit.message);
  return work->guard->halt ? NULL : g_steal_pointer(&walk);
}

/* Whether actors that can still move will nonetheless never finish. */
static bool is_circling(const Work *work, const Walk *walk) {
  Stage *stage = walk->trail->stage;
  if (walk->incidents->len || walk_is_finished(walk) || stage->store->live) return false;
  g_autoptr(Survey) survey = survey_new(stage, &work->inquiry->options, NULL);
  bool stuck = survey_is_stuck_after(survey, walk->moves);
  forgive_limits(work);
  return stuck;
}

static Status report_replay(Work *work, const Walk *walk) {
  add_assumptions(work, walk->trail->stage, NULL);
  walk_report(walk, &work->ledger);
  for (guint i = 0; i < work->ledger.findings->len; i++) {
    const Finding *finding = work->ledger.findings->pdata[i];
    verdict_add_violation(work->report, &finding->breach,
                          trace_to_new_json(walk, finding->moves->len));
  }
  json_t *trace = trace_to_new_json(walk, walk->moves->len);
  json_object_set_new(work->report, "replay", trace);
  Breach stuck = judge_stuck(work->inquiry->scenario);
  if (is_circling(work, walk)) verdict_add_violation(work->report, &stuck, json_incref(trace));
  work->extent = (Extent){.states = walk->moves->len + 1, .schedules = g_strdup("1")};
  if (json_array_size(json_object_get(work->report, "violations"))) return STATUS_FAIL;
  guard_halt(work->guard, STATUS_INCONCLUSIVE, NULL, 0,
             "this schedule breaks nothing, and one schedule proves nothing");
  return STATUS_INCONCLUSIVE;
}

static void excuse_model(const Work *work) {
  json_object_set_new(work->report, "model_problem",
                      text_to_new_json(work->guard->problem.message));
  guard_resume(work->guard, NULL);
}

static Status report_comparison(Work *work, const Walk *server, const Walk *model) {
  if (!server) return STATUS_INCONCLUSIVE;
  if (model)
    json_object_set_new(work->report, "differences", mirror_new_differences(server, model));
  return report_replay(work, server);
}

/*
 * A schedule may have been found on the model or on a server, whose steps are not quite the same.
 * The one on which it breaks something leads, and failing that the one that it fits.
 */
static Status replay_on_server(Work *work, Trail *model, const Walk *on_model) {
  if (!model) excuse_model(work);
  guard_resume(work->guard, NULL);
  gather_serial_outcomes(work, SERVER);
  g_autoptr(Trail) server = open_trail(work, open_stage(work, SERVER), false);
  if (!server) return STATUS_INCONCLUSIVE;
  const bool pauses = server->stage->store->pauses;
  g_autoptr(Walk) leader = on_model && on_model->incidents->len ? NULL : replay_on(work, server);
  if (on_model && !(leader && leader->incidents->len)) {
    g_clear_pointer(&leader, walk_free);
    if (work->guard->halt == STATUS_ERROR) guard_resume(work->guard, NULL);
    g_autoptr(Walk) follower = mirror_new_walk(server, on_model, pauses);
    return report_comparison(work, follower, on_model);
  }
  g_autoptr(Walk) follower = leader && model ? mirror_new_walk(model, leader, pauses) : NULL;
  if (leader && model && !follower) excuse_model(work);
  return report_comparison(work, leader, follower);
}

static Status run_replay(Work *work) {
  gather_serial_outcomes(work, FAST_MODEL);
  g_autoptr(Trail) trail = open_trail(work, open_stage(work, PLAIN_MODEL), false);
  g_autoptr(Walk) walk = replay_on(work, trail);
  if (work->inquiry->stores.open_server && !work->guard->pulse->stop)
    return replay_on_server(work, trail, walk);
  return walk ? report_replay(work, walk) : STATUS_INCONCLUSIVE;
}

json_t *search_to_new_report(const Inquiry *inquiry) {
  const Scenario *scenario = inquiry->scenario;
  Work work = {.inquiry = inquiry,
               .guard = inquiry->guard,
               .report = verdict_new_report(scenario->name, scenario->file),
               .ledger = ledger_make(scenario, scenario->expected || inquiry->options.outcomes),
               .serial = ledger_make(scenario, true)};
  Status status = inquiry->options.replay ? run_replay(&work) : run_search(&work);
  verdict_add_extent(work.report, &work.extent, &work.ledger, inquiry->options.outcomes);
  const Guard *cause = work.guard->halt ? work.guard : &work.halted;
  verdict_close(work.report, status_combine(status, cause->halt), &cause->problem);
  problem_clear(&work.halted.problem);
  ledger_clear(&work.ledger);
  ledger_clear(&work.serial);
  g_free(work.extent.schedules);
  return work.report;
}

json_t *search_new_halted_report(const char *name, const char *file, Status status,
                                 const Problem *problem) {
  json_t *report = verdict_new_report(name, file);
  verdict_close(report, status, problem);
  return report;
}

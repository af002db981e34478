/* --replay: one given schedule, on the model and perhaps on a server beside it. */
#include "sim/search/replay/cross_check.h"
#include "sim/search/replay/follow.h"
#include "sim/search/replay/trace.h"
#include "sim/search/verdict.h"
#include "sim/search/work.h"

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
  work_ignore_reached_limit(work);
  return stuck;
}

static Status report_replay(Work *work, const Execution *execution) {
  work_add_assumptions(work, execution->executor->system, NULL);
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
  work_gather_serial_outcomes(work, SERVER);
  g_autoptr(Executor) server = work_open_executor(work, work_open_system(work, SERVER), false);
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

Status work_replay(Work *work) {
  work_gather_serial_outcomes(work, FAST_MODEL);
  g_autoptr(Executor) executor =
      work_open_executor(work, work_open_system(work, PLAIN_MODEL), false);
  g_autoptr(Execution) execution = replay_on(work, executor);
  if (work->wanted->stores.open_server && !work->control->heartbeat->stop)
    return replay_on_server(work, executor, execution);
  return execution ? report_replay(work, execution) : STATUS_INCONCLUSIVE;
}

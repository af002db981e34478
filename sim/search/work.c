#include "sim/search/work.h"

#include "sim/search/actor/id_audit.h"
#include "sim/search/replay/enumerate.h"
#include "sim/search/verdict.h"

System *work_open_system(const Work *work, StoreChoice store_choice) {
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

Executor *work_open_executor(const Work *work, System *system, bool cache) {
  return executor_new(system, (CheckerOptions){.cache = cache, .serial = work->serial});
}

void work_audit_ids(Work *work, ReducedSearch *reduced, const System *system, bool is_needed) {
  if (!id_audit_is_due(system->store, system->pool)) return;
  work->used_placeholders = true;
  if (!is_needed || work->control->halt) return;
  work->failed_audit |= !reduced_search_audit_ids(reduced);
}

/* Returns whether a program took a seed. */
static bool search_serially(Work *work, StoreChoice store_choice) {
  System *opened = work_open_system(work, store_choice);
  if (!opened) return false;
  opened->habits = NULL;
  if (store_choice == FAST_MODEL) {
    g_autoptr(System) system = opened;
    g_autoptr(ReducedSearch) reduced = reduced_search_new(system, &work->wanted->options, NULL);
    reduced_search_serial_ends(reduced, work->serial);
    work_audit_ids(work, reduced, system, true);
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

void work_gather_serial_outcomes(Work *work, StoreChoice store_choice) {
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

void work_add_assumptions(Work *work, const System *system, const char *own) {
  g_autoptr(GPtrArray) sentences = g_ptr_array_new();
  system->store->methods->assumptions(system->store, sentences);
  work->wanted->program->methods->assumptions(work->wanted->program, sentences);
  work->gave_ids |= system->gave_ids;
  if (system->gave_ids)
    g_ptr_array_add(sentences, system->scenario->assume & ASSUME_ONE_DRAW
                                   ? "nothing depends on how generated ids sort"
                                   : "generated ids sort in one order or its reverse");
  if (scenario_compares_data(system->scenario))
    g_ptr_array_add(sentences, "it does not matter which actor got which generated id or time");
  if (own) g_ptr_array_add(sentences, (char *)own);
  for (guint i = 0; i < sentences->len; i++)
    verdict_add_sentence(work->report, "assumptions", sentences->pdata[i]);
}

void work_ignore_reached_limit(const Work *work) {
  if (work->control->halt == STATUS_INCONCLUSIVE) control_resume(work->control, NULL);
}

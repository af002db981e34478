/* One attempt at the report of a scenario. Only the files of this folder use it. */
#ifndef SIM_SEARCH_WORK_H
#define SIM_SEARCH_WORK_H

#include "sim/search/graph/reduced_search.h"
#include "sim/search/replay/execution.h"
#include "sim/search/search.h"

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

/* NULL if it halts. */
System *work_open_system(const Work *work, StoreChoice store_choice);
/* Takes the system over. NULL if that is NULL, or if it halts. */
Executor *work_open_executor(const Work *work, System *system, bool cache);

/* A violation is confirmed with real ids, but the absence of others rests on the audit. */
void work_audit_ids(Work *work, ReducedSearch *reduced, const System *system, bool is_needed);
/* Fills in `serial`, if the scenario asks for it. */
void work_gather_serial_outcomes(Work *work, StoreChoice store_choice);
/* Adds to the report those of the store and of the actors, and `own` unless it is NULL. */
void work_add_assumptions(Work *work, const System *system, const char *own);
/* A limit may cut the polishing of a counterexample short, but an error is an error. */
void work_ignore_reached_limit(const Work *work);

/* explore.c and follow_schedule.c: each fills in the report. */
Status work_explore(Work *work);
Status work_replay(Work *work);

#endif

/* The threads that share the questions about a pair of files, and the time that they may take. */
#ifndef RULES_DIFF_WORKERS_H
#define RULES_DIFF_WORKERS_H

#include "rules/diff/diff.h"
#include "rules/diff/edits.h"
#include "rules/diff/logic/solver.h"

/* The number is fixed, since a witness depends on what its solver was asked before. */
enum { WORKER_COUNT = 2 };

typedef struct Worker {
  Edits *edits;
  Logic *logic; /* made when first needed */
  int64_t deadline;
  unsigned megabytes;
} Worker;

typedef struct Workers {
  Worker each[WORKER_COUNT];
} Workers;

/* The files must outlast the result. */
Workers workers_start(const Ruleset *before, const Ruleset *after, DiffLimits limits);
void workers_clear(Workers *workers);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Workers, workers_clear)

typedef void WorkerJob(Worker *worker, size_t index, void *context);

/* Runs the job for each index below `count`, always on the same worker, and waits for all. */
void workers_run(Workers *workers, size_t count, WorkerJob *job, void *context);

Logic *worker_logic(Worker *worker);

/* For the next question. One hard question must leave time for the others. */
SolverLimits worker_limits(const Worker *worker);

#endif

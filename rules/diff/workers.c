#include "rules/diff/workers.h"

/* A question gets this share of the time that is left. */
enum { TIME_SHARES = 4 };

typedef struct Shift {
  Worker *worker;
  size_t first, count;
  WorkerJob *job;
  void *context;
} Shift;

Workers workers_start(const Ruleset *before, const Ruleset *after, DiffLimits limits) {
  int64_t deadline = g_get_monotonic_time() + (int64_t)(limits.seconds * G_USEC_PER_SEC);
  Workers workers;
  for (size_t i = 0; i < WORKER_COUNT; i++)
    workers.each[i] = (Worker){edits_new(before, after), NULL, deadline, limits.megabytes};
  return workers;
}

void workers_clear(Workers *workers) {
  for (size_t i = 0; i < WORKER_COUNT; i++) {
    g_clear_pointer(&workers->each[i].edits, edits_free);
    g_clear_pointer(&workers->each[i].logic, logic_free);
  }
}

static void *work(void *context) {
  const Shift *shift = context;
  for (size_t i = shift->first; i < shift->count; i += WORKER_COUNT)
    shift->job(shift->worker, i, shift->context);
  return NULL;
}

void workers_run(Workers *workers, size_t count, WorkerJob *job, void *context) {
  Shift shifts[WORKER_COUNT];
  GThread *threads[WORKER_COUNT];
  for (size_t i = 0; i < WORKER_COUNT; i++) {
    shifts[i] = (Shift){&workers->each[i], i, count, job, context};
    if (i > 0) threads[i] = g_thread_new(NULL, work, &shifts[i]);
  }
  work(&shifts[0]);
  for (size_t i = 1; i < WORKER_COUNT; i++) g_thread_join(threads[i]);
}

Logic *worker_logic(Worker *worker) {
  if (!worker->logic) worker->logic = logic_new();
  return worker->logic;
}

SolverLimits worker_limits(const Worker *worker) {
  int64_t now = g_get_monotonic_time();
  return (SolverLimits){now + (worker->deadline - now) / TIME_SHARES, worker->megabytes};
}

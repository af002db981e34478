/* What a child of `riffle run` does: it loads one file, and lists its scenarios or searches one. */
#ifndef SIM_CLI_WORKER_H
#define SIM_CLI_WORKER_H

#include "sim/cli/run_options.h"
#include "sim/stores/firestore/firestore.h"
#include "sim/stores/postgres/postgres.h"

/* The drivers for real servers, which only riffle-full has. */
typedef struct Servers {
  Store *(*postgres)(riffle_pool *pool, const char *url, const PostgresOptions *options,
                     Problem *problem);
  Store *(*firestore)(riffle_pool *pool, const char *url, const FirestoreOptions *options,
                      Problem *problem);
} Servers;

typedef struct ScenarioWorker ScenarioWorker;

/* Loads the file. If that fails, the control has halted. */
ScenarioWorker *worker_new(const RunOptions *options, const Servers *servers, const char *file,
                           SearchControl *control);
void worker_free(ScenarioWorker *worker);

/*
 * An object with the keys of riffle.params that were `read` and the `modules` that were loaded, and
 * then either the `scenarios` of the file, each with its `name` (in base64, as it may be any bytes)
 * and `line`, or a `report` and the `lcov` of its rules. A file that cannot be loaded gives a
 * report.
 */
json_t *worker_new_reply(ScenarioWorker *worker, const WorkItem *item, SearchControl *control);

#endif

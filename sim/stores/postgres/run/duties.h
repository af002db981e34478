/*
 * What constraints do after a statement or at a commit, as PostgreSQL's AFTER triggers would: the
 * checks and actions of foreign keys, and the checks of deferrable unique keys.
 */
#ifndef SIM_STORES_POSTGRES_RUN_DUTIES_H
#define SIM_STORES_POSTGRES_RUN_DUTIES_H

#include "sim/stores/postgres/run/run.h"

/* For a row that has been written. `suspect` marks the indexes where it may be a duplicate. */
void duties_queue(Run *run, const Table *table, const Row *before, const Row *after,
                  const bool *suspect);
/* Queues again those that the transaction has deferred. */
void duties_recall(Run *run);
/* Does or defers all that are queued, and any that those bring about. */
bool duties_discharge(Run *run);

#endif

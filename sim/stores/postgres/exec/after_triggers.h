/*
 * What constraints do after a statement or at a commit, as PostgreSQL's AFTER triggers would: the
 * checks and actions of foreign keys, and the checks of deferrable unique keys.
 */
#ifndef SIM_STORES_POSTGRES_EXEC_AFTER_TRIGGERS_H
#define SIM_STORES_POSTGRES_EXEC_AFTER_TRIGGERS_H

#include "sim/stores/postgres/exec/executor.h"

/* For a row that has been written. `suspect` marks the indexes where it may be a duplicate. */
void after_triggers_queue(PgExec *exec, const Table *table, const Row *before, const Row *after,
                          const bool *suspect);
/* Queues again those that the transaction has deferred. */
void after_triggers_requeue_deferred(PgExec *exec);
/* Does or defers all that are queued, and any that those bring about. */
bool after_triggers_fire(PgExec *exec);

#endif

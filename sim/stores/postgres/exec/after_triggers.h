/*
 * What constraints do after a statement or at a commit, as PostgreSQL's AFTER triggers would: the
 * checks and actions of foreign keys, and the checks of deferrable unique keys. The
 * schema's own AFTER triggers wait in the same queue.
 */
#ifndef SIM_STORES_POSTGRES_EXEC_AFTER_TRIGGERS_H
#define SIM_STORES_POSTGRES_EXEC_AFTER_TRIGGERS_H

#include "sim/stores/postgres/exec/partition.h"

typedef enum AfterTriggerKind {
  AFTER_TRIGGER_UNIQUE,   /* `after` may be a duplicate */
  AFTER_TRIGGER_PARENT,   /* `after` needs a parent */
  AFTER_TRIGGER_CHILDREN, /* `before` was a parent, and has become `after` or NULL */
  AFTER_TRIGGER_DEFINED,  /* by the schema: see triggers.h */
  AFTER_TRIGGER_DONE      /* or taken back */
} AfterTriggerKind;

/* For a row that has been written. `suspect` marks the indexes where it may be a duplicate. */
void after_triggers_queue(PgExec *exec, const Table *table, const Row *before, const Row *after,
                          const bool *suspect);
/* For a row of a partition: the foreign keys that refer to the tables above it. */
void after_triggers_queue_ancestors(PgExec *exec, StoredRow before, StoredRow after);

/* Queues again those that the transaction has deferred. */
void after_triggers_requeue_deferred(PgExec *exec);
/* Does or defers all that are queued, and any that those bring about. */
bool after_triggers_fire(PgExec *exec);

#endif

/* When the triggers of a schema fire. Those that come AFTER wait in the queue of after_triggers.h.
 */
#ifndef SIM_STORES_POSTGRES_EXEC_TRIGGERS_H
#define SIM_STORES_POSTGRES_EXEC_TRIGGERS_H

#include "sim/stores/postgres/exec/language.h"

/* What a command does to a table. */
typedef struct TableWrite {
  const Table *table;
  TriggerEvent event;
  const int *slots; /* that an UPDATE sets */
  size_t slot_count;
  struct TriggerRoute *route; /* if the command names a partitioned table above `table` */
} TableWrite;

/* The way of one row from the table that a command names to a partition. */
typedef struct TriggerRoute {
  const TableWrite *named;
  const Table *partition; /* an UPDATE that moves the row changes this */
  bool stays;             /* the row may not move */
} TriggerRoute;

/* Fires the triggers BEFORE the statement, unless the command has done so for this kind of write.
 */
void triggers_begin_statement(PgExec *exec, const TableWrite *write);
/* Queues those AFTER it, in place of any that still wait. */
void triggers_end_statement(PgExec *exec, const TableWrite *write);

/* Whether the table has a trigger BEFORE each row of this kind, so that a row is locked first. */
bool triggers_precede_rows(const TableWrite *write);
/* Fires them. Returns the cells to write, or for a DELETE the old ones; NULL leaves the row alone.
 */
Datum triggers_before_row(PgExec *exec, const TableWrite *write, const Row *before, Datum cells);
/* Queues those AFTER a row that has been written. Its constraints are queued from `first` on. */
void triggers_after_row(PgExec *exec, const TableWrite *write, const Row *before, const Row *after,
                        guint first);

/* Adds to the transition tables of a write. Either of the cells may be NULL. */
void triggers_note_transition(PgExec *exec, const TableWrite *write, Datum old_cells,
                              Datum new_cells);
/* Runs one from the queue. */
void triggers_fire_queued(PgExec *exec, const Table *table, const PgTrigger *trigger,
                          const AfterTrigger *queued);

#endif

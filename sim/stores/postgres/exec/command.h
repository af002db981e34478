/* The stack of commands in a statement, and the subtransactions that cut it back. */
#ifndef SIM_STORES_POSTGRES_EXEC_COMMAND_H
#define SIM_STORES_POSTGRES_EXEC_COMMAND_H

#include "sim/stores/postgres/exec/executor.h"

/* Makes `command` the innermost. It reads by the snapshot around it, until exec_command. */
void command_open(PgExec *exec, PgCommand *command);
/* Ends the innermost, also after an error. */
void command_close(PgExec *exec);

/* Takes the plan's locks on tables, and checks that the transaction may do what it does. */
void command_begin_plan(PgExec *exec, const Plan *plan);
/* Runs what is left of its writing CTEs, and fires the triggers that wait for its end. */
void command_finish_plan(PgExec *exec);

/* The innermost command that has a snapshot, or NULL. */
const PgCommand *command_with_snapshot(const PgExec *exec);
/* Whether a command around the innermost reads or writes the table. */
bool command_outer_uses(const PgExec *exec, Oid table);

/* Notes that the innermost command has replaced or removed a row. */
void command_retire(PgExec *exec, const Row *row);
/* Whether a command inside the innermost has done so, since that took its snapshot. */
bool command_lost_row(const PgExec *exec, const Row *row);

/* Where the statement stood as a subtransaction began. */
typedef struct Subtransaction {
  unsigned pushes;
  size_t retirements;
} Subtransaction;

Subtransaction subtransaction_begin(PgExec *exec);
void subtransaction_commit(PgExec *exec);
/*
 * Takes the run's error into `*error`, and undoes all that was done since `begun`. False, with
 * nothing changed, if the run has stopped for a reason that no handler could catch.
 */
bool subtransaction_abort(PgExec *exec, Subtransaction begun, PgError *error);

#endif

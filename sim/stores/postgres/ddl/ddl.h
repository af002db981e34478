/*
 * Schema statements, and TRUNCATE. docs/postgres-schemas.md says what is supported.
 *
 * Only the setup changes the schema. It is alone, so a statement edits the step's catalog and rows
 * directly, and the rollback that follows an error undoes whatever it had done. An actor may run
 * TRUNCATE, and a statement that finds nothing to do; any other is refused.
 */
#ifndef SIM_STORES_POSTGRES_DDL_DDL_H
#define SIM_STORES_POSTGRES_DDL_DDL_H

#include "sim/stores/postgres/exec/executor.h"

/* Whether the statement is one for ddl_execute. That includes SELECT INTO. */
bool ddl_handles(const Node *statement);
/* Whether it is the setup's UPDATE or DELETE of an empty table, and so can change nothing. */
bool ddl_backfills_nothing(const PgExec *exec, const Node *statement);
/* The name of a command that only the setup may send, or NULL for any other. */
const char *ddl_needs_setup(const Node *statement);

/*
 * Runs it as the body of a PgStatementKey, in a transaction that has begun, and returns the number
 * of rows affected. It takes its own locks and checks that the transaction may write. Nothing of
 * the tree is kept.
 */
int64_t ddl_execute(PgExec *exec, const Node *statement);

#endif

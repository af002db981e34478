/* The statements that steer a transaction or a connection: BEGIN, SAVEPOINT, SET and their like. */
#ifndef SIM_STORES_POSTGRES_CALL_CONTROL_H
#define SIM_STORES_POSTGRES_CALL_CONTROL_H

#include "sim/stores/postgres/engine/step.h"

/* COMMIT only marks the transaction as ending. */
void control_transaction(PgStep *step, const PgQuery__TransactionStmt *statement);

/* Opens a transaction block like the one that has just ended, for AND CHAIN. */
void control_chain(PgStep *step, const Transaction *ended);

/* Whether the statement may be sent in a transaction that has failed. */
bool control_ends_failure(const Node *statement);

/* SET and RESET. */
void control_set(PgStep *step, const PgQuery__VariableSetStmt *statement);

/* The one row of SHOW. */
const riffle_value *control_show(PgStep *step, const PgQuery__VariableShowStmt *statement);

void control_discard(PgStep *step, const PgQuery__DiscardStmt *statement, bool in_block);

#endif

/* The statements, other than queries, that may have to wait. The subject of each is a Statement. */
#ifndef SIM_STORES_POSTGRES_CALL_UTILITY_H
#define SIM_STORES_POSTGRES_CALL_UTILITY_H

#include "sim/stores/postgres/exec/effect_log.h"

PgStatementBody utility_lock_table;
PgStatementBody utility_set_constraints;
/* VACUUM and ANALYZE, which only take their locks. */
PgStatementBody utility_vacuum;
PgStatementBody utility_ddl;
/* The checks that were deferred to the commit. It has no subject. */
PgStatementBody utility_deferred;
PgStatementBody utility_do;

/* Whether a function may hold this statement, which is no query. */
bool utility_suits_function(const Node *statement);
/* Runs such a statement, and returns the number of rows that it affects. */
int64_t utility_in_function(PgExec *exec, const Node *statement);

#endif

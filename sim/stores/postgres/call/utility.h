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

/* Runs a statement of a function that is no query, and sets its count. False if it is refused. */
bool utility_in_function(PgExec *exec, const Node *statement, int64_t *count);

#endif

/* SELECT, INSERT, UPDATE, DELETE and CALL, as statements. */
#ifndef SIM_STORES_POSTGRES_CALL_QUERY_H
#define SIM_STORES_POSTGRES_CALL_QUERY_H

#include "sim/stores/postgres/exec/effect_log.h"

bool query_handles(const Node *statement);

/* The subject is a Statement. The result is its rows as the caller gets them, or their number. */
PgStatementBody query_perform;

#endif

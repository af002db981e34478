/* SELECT, INSERT, UPDATE and DELETE, as jobs. */
#ifndef SIM_STORES_POSTGRES_CALL_QUERY_H
#define SIM_STORES_POSTGRES_CALL_QUERY_H

#include "sim/stores/postgres/run/trace.h"

bool query_handles(const Node *statement);

/* The subject is a Statement. The result is its rows as the caller gets them, or their number. */
JobBody query_perform;

#endif

/* The jobs, other than queries, that may have to wait. The subject of each is a Statement. */
#ifndef SIM_STORES_POSTGRES_CALL_UTILITY_H
#define SIM_STORES_POSTGRES_CALL_UTILITY_H

#include "sim/stores/postgres/run/trace.h"

JobBody utility_lock_table;
JobBody utility_set_constraints;
/* VACUUM and ANALYZE, which only take their locks. */
JobBody utility_vacuum;
JobBody utility_ddl;
/* The checks that were deferred to the commit. It has no subject. */
JobBody utility_deferred;

#endif

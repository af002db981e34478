/* The SQL functions that depend on the state: the clock, sequences, advisory locks, settings. */
#ifndef SIM_STORES_POSTGRES_EXEC_ROUTINES_H
#define SIM_STORES_POSTGRES_EXEC_ROUTINES_H

#include "sim/stores/postgres/types/routine.h"

/* Their host is the PgExecutor. */
extern const PgRoutine STORE_ROUTINES[];

#endif

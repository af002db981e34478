/* The SQL functions that depend on the state: the clock, sequences, advisory locks, settings. */
#ifndef SIM_POSTGRES_RUN_ROUTINES_H
#define SIM_POSTGRES_RUN_ROUTINES_H

#include "sim/postgres/types/routine.h"

/* Their host is the Runner. */
extern const Routine STORE_ROUTINES[];

#endif

/* The SQL functions that depend on the state: the clock, sequences, advisory locks, settings. */
#ifndef SIM_STORES_POSTGRES_EXEC_ROUTINES_H
#define SIM_STORES_POSTGRES_EXEC_ROUTINES_H

#include "sim/stores/postgres/types/routine.h"

/* Their host is the PgExecutor. */
extern const PgRoutine STORE_ROUTINES[];

/* Between regclass or its like, and a text or an oid. */
RoutineBody routine_convert_reference;
/* to_regclass and its like, which give NULL for a name that means nothing. */
RoutineBody routine_find_reference;
/* What follows RETURNS in the definition of the function with an oid. */
RoutineBody routine_function_result;
/* Whether the search path finds the object with an oid. */
RoutineBody routine_is_visible;

#endif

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
RoutineBody routine_format_type, routine_index_definition, routine_constraint_definition;
RoutineBody routine_current_schemas;
/* One of the facts about the server that never change, by the routine's name. */
RoutineBody routine_server_fact;
/* pg_get_expr, since the catalogs hold expressions as text. */
RoutineBody routine_first_argument;

#endif

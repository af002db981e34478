/* The tables of built-in routines, and what their bodies share. */
#ifndef SIM_STORES_POSTGRES_TYPES_BUILTIN_H
#define SIM_STORES_POSTGRES_TYPES_BUILTIN_H

#include "sim/stores/postgres/types/number.h"
#include "sim/stores/postgres/types/routine.h"

extern const PgRoutine AGGREGATE_ROUTINES[];
extern const PgRoutine ARRAY_ROUTINES[];
extern const PgRoutine BIT_ROUTINES[];
extern const PgRoutine BYTES_ROUTINES[];
extern const PgRoutine FORMAT_ROUTINES[];
extern const PgRoutine JSON_BUILD_ROUTINES[];
extern const PgRoutine JSON_EDIT_ROUTINES[];
extern const PgRoutine JSON_READ_ROUTINES[];
extern const PgRoutine MATH_ROUTINES[];
extern const PgRoutine NETWORK_ROUTINES[];
extern const PgRoutine PATTERN_ROUTINES[];
extern const PgRoutine RANGE_ROUTINES[];
extern const PgRoutine TEXT_ROUTINES[];
extern const PgRoutine TIME_ROUTINES[];
extern const PgRoutine TIME_FIELD_ROUTINES[];

/* Results of the call's type. Each is NULL, with an error, if it is out of range or too large. */
Datum result_integer(const RoutineCall *call, Wide integer);
Datum result_text(const RoutineCall *call, const GString *text);
Datum result_list(const RoutineCall *call, const GPtrArray *items);
/* The bytes from `start` up to `end`, as a string or a bytea. */
Datum result_slice(const RoutineCall *call, const char *start, const char *end);

/* An argument that may have been left out. */
Datum optional_arg(const RoutineCall *call, size_t index);

#endif

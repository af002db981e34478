/* The tables of built-in routines, and what their bodies share. */
#ifndef SIM_STORES_POSTGRES_TYPES_BUILTIN_H
#define SIM_STORES_POSTGRES_TYPES_BUILTIN_H

#include "sim/stores/postgres/types/number.h"
#include "sim/stores/postgres/types/routine.h"

extern const Routine AGGREGATE_ROUTINES[];
extern const Routine ARRAY_ROUTINES[];
extern const Routine BYTES_ROUTINES[];
extern const Routine FORMAT_ROUTINES[];
extern const Routine JSON_BUILD_ROUTINES[];
extern const Routine JSON_EDIT_ROUTINES[];
extern const Routine JSON_READ_ROUTINES[];
extern const Routine MATH_ROUTINES[];
extern const Routine PATTERN_ROUTINES[];
extern const Routine TEXT_ROUTINES[];
extern const Routine TIME_ROUTINES[];
extern const Routine TIME_FIELD_ROUTINES[];

/* Results of the call's type. Each is NULL, with an error, if it is out of range or too large. */
Datum result_integer(const RoutineCall *call, Wide integer);
Datum result_text(const RoutineCall *call, const GString *text);
Datum result_list(const RoutineCall *call, const GPtrArray *items);
/* The bytes from `start` up to `end`, as a string or a bytea. */
Datum result_slice(const RoutineCall *call, const char *start, const char *end);

/* An argument that may have been left out. */
Datum optional_arg(const RoutineCall *call, size_t index);

#endif

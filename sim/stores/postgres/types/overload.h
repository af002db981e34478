/* Chooses among the routines of one name, by the rules of PostgreSQL's "Type Conversion" chapter.
 */
#ifndef SIM_STORES_POSTGRES_TYPES_OVERLOAD_H
#define SIM_STORES_POSTGRES_TYPES_OVERLOAD_H

#include "sim/stores/postgres/types/formula.h"

typedef struct Overload {
  const PgRoutine *routine;
  const PgType *result; /* NULL for a record whose columns the query must list */
  const char *column;   /* the name that the routine gives its one result column, or NULL */
  /* What to convert each argument to. Where any type will do, an unknown one stays unknown. */
  const PgType *parameters[FORMULA_MAX_ARGS];
} Overload;

typedef enum OverloadVerdict {
  OVERLOAD_FOUND,
  OVERLOAD_NO_SUCH_NAME,
  OVERLOAD_NO_MATCH,
  OVERLOAD_AMBIGUOUS,
  OVERLOAD_UNDETERMINED /* no argument says which type T is */
} OverloadVerdict;

/* Looks among the built-in routines and `extra`. There are at most FORMULA_MAX_ARGS arguments. */
OverloadVerdict overload_resolve(riffle_pool *pool, const PgRoutine *extra, const char *name,
                                 const PgType *const *types, size_t count, Overload *overload);

#endif

/*
 * A routine is one overload of a function, an operator or an aggregate. Those that depend only on
 * their arguments are built in. The store supplies the rest, in a table of the same form:
 *
 *   {"nextval", "regclass", "int8", next_value, ROUTINE_VOLATILE},
 *   {"pg_advisory_lock", "int4 int4", "void", lock_pair, ROUTINE_VOLATILE},
 *   {"now", "", "timestamptz", transaction_start, ROUTINE_STABLE},
 *
 * It must have now(), on which CURRENT_DATE and its like are built.
 */
#ifndef SIM_STORES_POSTGRES_TYPES_ROUTINE_H
#define SIM_STORES_POSTGRES_TYPES_ROUTINE_H

#include "sim/stores/postgres/types/datum.h"

typedef struct PgRoutine PgRoutine;

typedef struct RoutineCall {
  const PgRoutine *routine;
  riffle_pool *pool;
  PgError *error;
  void *host;         /* as given to bridge_new */
  const PgType *type; /* of the result */
  size_t count;
  const Datum *args;
  const PgType *const *types;
} RoutineCall;

/* Returns the result; void is the empty string. An error in call->error stops the statement. */
typedef Datum RoutineBody(const RoutineCall *call);

typedef enum RoutineFlag {
  ROUTINE_STABLE = 1,     /* reads the store's state, but gives one answer within a statement */
  ROUTINE_VOLATILE = 2,   /* must run each time it is reached */
  ROUTINE_LAX = 4,        /* is called with NULL arguments too, where others just give NULL */
  ROUTINE_SET = 8,        /* returns a list of results, one for each row */
  ROUTINE_AGGREGATE = 16, /* each argument is the list of its values in the group */
  ROUTINE_WITHIN = 32,    /* an aggregate whose last argument comes from WITHIN GROUP */
  ROUTINE_WINDOW = 64,    /* needs OVER */
  ROUTINE_NATIVE = 128,   /* has no body, since SQLite's function of that name does the same */
  ROUTINE_RUNNING = 256,  /* an aggregate whose result can stand in for the values it came from */
  ROUTINE_GIVES_SERIAL = 1 << 20, /* a value of the sequence that it is given, or else of any */
  ROUTINE_DRAWS_UUID = 1 << 21,
  ROUTINE_PARSES = 1 << 12 /* reads its result from text, so the domains in it have to be checked */
} RoutineFlag;

struct PgRoutine {
  const char *name; /* NULL ends a table */
  /*
   * Type names between spaces, such as "int4 text[]"; a final "..." repeats the last one. "T" and
   * "T[]" are converted to one type T. "array", "enum", "record" and "element" (any known type) are
   * taken as they are, and fix T. "any" takes anything, and "scalar" anything but an array.
   * "range" fixes T too, and "subtype" is the type of its bounds.
   */
  const char *parameters;
  const char *result; /* a type name, or the fields of a record as "key:text value:jsonb" */
  RoutineBody *body;  /* NULL for one that PostgreSQL has and riffle refuses */
  unsigned flags;
  int variant; /* for a body that serves several routines */
};

#endif

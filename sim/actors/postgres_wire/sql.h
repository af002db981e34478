/* What the protocol needs to know of a statement, without running it. */
#ifndef SIM_ACTORS_POSTGRES_WIRE_SQL_H
#define SIM_ACTORS_POSTGRES_WIRE_SQL_H

#include "riffle.h"
#include "sim/base/problem.h"

typedef enum SqlKind {
  SQL_EMPTY,
  SQL_QUERY, /* SELECT, INSERT, UPDATE or DELETE, which only the store can describe */
  SQL_SHOW,
  SQL_BEGIN,
  SQL_COMMIT,
  SQL_ROLLBACK,
  SQL_ROLLBACK_TO,
  SQL_DISCARD_ALL,
  SQL_OTHER,
  /* The wire carries these out by itself. */
  SQL_DEALLOCATE,
  SQL_INTERVAL_STYLE
} SqlKind;

typedef struct Sql {
  const riffle_value *text;
  SqlKind kind;
  const char *tag; /* of CommandComplete, without its count */
  const char
      *name;   /* the setting of SHOW, the statement of DEALLOCATE ("" for all), or the style */
  bool counts; /* its tag ends with a count */
  bool chains;
  size_t parameter_count;
} Sql;

/*
 * The statements of a text, as a GArray of Sql; or NULL, with a problem. `savepoints` is a list of
 * the names with long numbers in them that have been seen. Such a name may hold an address, so it
 * is replaced by its place in that list.
 */
GArray *sql_split_new(riffle_pool *pool, const char *text, GPtrArray *savepoints, Problem *problem);

#endif

/*
 * What running a statement in one piece on a server could hide, judged from its tokens and the
 * catalogs. Any doubt counts against the statement.
 *
 * A statement needs no stop if it has one moment that others can notice: a snapshot, a lock on one
 * row by key, one key that it claims, or one advisory lock. For one row by key, a commit between
 * the snapshot and the lock is the same as a commit during a wait for that lock. Where it has
 * several moments, gates.h says which of them a gate separates.
 */
#ifndef SIM_STORES_POSTGRES_SERVER_HAZARDS_H
#define SIM_STORES_POSTGRES_SERVER_HAZARDS_H

#include "sim/stores/postgres_server/facts.h"

typedef struct Hazards {
  bool needs_stops; /* others could notice a step of theirs in the middle of it */
  bool locks;       /* it locks or writes a row */
  bool reads_clock;
  bool runs_code;  /* of a function, a trigger or a DO block */
  char *hidden;    /* why gates are not at every such point, as a clause; or NULL */
  bool picks_rows; /* its answer rests on an open order, however few rows it has */
  bool may_rerun;  /* a plan could run its locking subquery again */
  bool is_random;
  bool is_sorted;  /* its ORDER BY has no ties */
  GStrv sort_keys; /* otherwise the columns with which that begins */
} Hazards;

Hazards *hazards_new(const Facts *facts, const char *sql);
void hazards_free(Hazards *hazards);

#endif

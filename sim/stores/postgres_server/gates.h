/*
 * Stops a statement between its rows.
 *
 * A gate is a function that waits for an advisory lock, which the control connection holds for each
 * actor. A CHECK constraint calls it before each row is inserted or updated. Triggers call it where
 * a statement would lock a row before that, before each row is deleted, and before each row's
 * foreign keys are checked. A wrapping query calls it around each row that a SELECT locks. None of
 * them changes which locks the statement takes.
 *
 * The lock's second key counts up, so that one opening lets one row through. Gates stop a
 * connection only while the control connection also holds its key 0.
 */
#ifndef SIM_STORES_POSTGRES_SERVER_GATES_H
#define SIM_STORES_POSTGRES_SERVER_GATES_H

#include "sim/stores/postgres_server/scratch.h"

/* The gates of one connection. */
typedef struct Gates {
  bool shut;
  int turns;
} Gates;

/* Creates the functions. */
bool gates_create(const Scratch *scratch, Problem *problem);

/* Puts gates on the tables that the setup has made. They stop nobody until `gates_shut`. */
bool gates_fit(const Scratch *scratch, Problem *problem);

/* A locking SELECT that stops at a gate before its first row and after each. */
char *gates_new_select(const Scratch *scratch, const char *select);

/* Says whether gates are to stop the connection from now on. */
bool gates_shut(const Scratch *scratch, const PGconn *link, Gates *gates, bool shut,
                Problem *problem);

/* Lets the connection through the gate that has stopped it. */
bool gates_turn(const Scratch *scratch, const PGconn *link, Gates *gates, Problem *problem);

/* Forgets the gates of every connection. */
bool gates_reset(const Scratch *scratch, Problem *problem);

#endif

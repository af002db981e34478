/*
 * Stops a statement between its rows, for granularity = "row".
 *
 * A gate is a function that waits for an advisory lock, which the control connection holds for each
 * actor. A CHECK constraint calls it before each row is inserted or updated, a trigger before each
 * is deleted, and a wrapping query after each that a SELECT locks. None of them changes which locks
 * the statement takes. The lock's second key counts up, so that one opening lets one row through.
 */
#ifndef SIM_STORES_POSTGRES_SERVER_GATES_H
#define SIM_STORES_POSTGRES_SERVER_GATES_H

#include "sim/stores/postgres_server/scratch.h"

/* Creates the functions. */
bool gates_create(const Scratch *scratch, Problem *problem);

/* Puts gates on the tables that the setup has made. They stop nobody until `gates_shut`. */
bool gates_fit(const Scratch *scratch, Problem *problem);

/* A locking SELECT that stops at a gate after each row. */
char *gates_new_select(const Scratch *scratch, const char *select);

/* Makes gates stop this connection. If one has stopped it, it goes on to the next. */
bool gates_shut(const Scratch *scratch, const PGconn *link, int *turns, Problem *problem);

#endif

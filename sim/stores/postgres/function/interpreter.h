/*
 * Runs SQL functions, PL/pgSQL, triggers and DO blocks. docs/postgres-design.md has the design
 * note.
 *
 * A function is a part of the statement that calls it, and touches the state only through that
 * statement's effects. So its variables are in no state: they follow from the effect log, as all
 * else does when a statement runs again from its start.
 */
#ifndef SIM_STORES_POSTGRES_FUNCTION_INTERPRETER_H
#define SIM_STORES_POSTGRES_FUNCTION_INTERPRETER_H

#include "sim/stores/postgres/exec/executor.h"

typedef struct Interpreter Interpreter;

/* Becomes the executor's language. Free it before the executor. */
Interpreter *interpreter_new(PgExecutor *executor);
void interpreter_free(Interpreter *interpreter);

#endif

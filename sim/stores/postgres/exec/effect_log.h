/*
 * A statement is a function of the answers that its effects get. An effect log is the list of those
 * so far, interned, so it is at once the statement's place in the state and a node of a trie:
 *
 *   (statement, parameters) -lock table-> . -snapshot-> . -fetch-+-row A-> . -lock row-> ... result
 *                                                                +-row B-> ...
 *
 * Each node remembers what came next. A known path is followed without SQLite, by performing its
 * effects on the step. Where the path is new, or nothing may be cached, the statement runs again
 * from its start and is given the old answers. That is also how it resumes after a wait. So that it
 * need not do so after every pause, it first runs ahead on a copy of the step, as if nobody else
 * moved.
 */
#ifndef SIM_STORES_POSTGRES_EXEC_EFFECT_LOG_H
#define SIM_STORES_POSTGRES_EXEC_EFFECT_LOG_H

#include "sim/stores/postgres/exec/executor.h"

typedef struct PgStatementKey PgStatementKey;

/* Returns the result. `subject` is what the caller has made of the statement's text. */
typedef const riffle_value *PgStatementBody(PgExec *exec, const PgStatementKey *key, void *subject);

/* All that a statement depends on but its effects, together with the connection's Names. */
struct PgStatementKey {
  PgStatementBody *perform;
  const riffle_value *text;
  const riffle_value *parameters;
  uint32_t statement; /* its index in the text */
  uint32_t op;        /* a riffle_op */
};

/* Starts or resumes the statement. Returns its result, unless the step halts. */
const riffle_value *effect_log_execute(PgExecutor *executor, PgStep *step,
                                       const PgStatementKey *key, void *subject);

/*
 * Gives an effect its old answer, or performs it and moves the call's effect log on. Where a
 * handler may catch it, an effect's error is an answer too: it fails the run, and not the step.
 */
const void *effect_log_answer(PgExec *exec, const Effect *effect);

/* For a wait that has just ended with an error: hands that to the statement, if it has a handler.
 */
void effect_log_interrupt(PgStep *step);

#endif

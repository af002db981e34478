/*
 * A statement is a function of the answers that its effects get. A trace is the list of those so
 * far, interned, so it is at once the statement's place in the state and a node of a trie:
 *
 *   (statement, parameters) -lock table-> . -snapshot-> . -fetch-+-row A-> . -lock row-> ... result
 *                                                                +-row B-> ...
 *
 * Each node remembers what came next. A known path is followed without SQLite, by performing its
 * effects on the world. Where the path is new, or nothing may be cached, the statement runs again
 * from its start and is given the old answers. That is also how it resumes after a wait.
 */
#ifndef SIM_STORES_POSTGRES_RUN_TRACE_H
#define SIM_STORES_POSTGRES_RUN_TRACE_H

#include "sim/stores/postgres/run/run.h"

typedef struct Job Job;

/* Returns the result. `subject` is what the caller has made of the job's text. */
typedef const riffle_value *JobBody(Run *run, const Job *job, void *subject);

/* All that a statement depends on but its effects, together with the connection's Names. */
struct Job {
  JobBody *perform;
  const riffle_value *text;
  const riffle_value *parameters;
  uint32_t statement; /* its index in the text */
  uint32_t op;        /* a riffle_op */
};

/* Starts or resumes the job. Returns its result, unless the world halts. */
const riffle_value *trace_run(Runner *runner, World *world, const Job *job, void *subject);

/* Performs an effect for a traced run, and moves the call's trace on. */
const void *trace_extend(World *world, const Effect *effect);

#endif

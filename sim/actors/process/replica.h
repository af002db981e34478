/* A process with its wire, taken from one turn to the next. Nothing here blocks. */
#ifndef SIM_ACTORS_PROCESS_REPLICA_H
#define SIM_ACTORS_PROCESS_REPLICA_H

#include "sim/actors/process/process.h"
#include "sim/search/actor/run.h"

/* What all the runs of one actor share. */
typedef struct ReplicaContext {
  riffle_pool *pool;
  SearchControl *control;
  const WireMethods *wire;
  const Routine *routine;
  Launch *launch;
} ReplicaContext;

typedef struct Replica Replica;

/* Starts the program. `number` tells this run from the scenario's others. NULL if that halts. */
Replica *replica_new(const ReplicaContext *context, ProcessStart start, unsigned number);
void replica_free(Replica *replica);

/*
 * Runs the replicas side by side until each has come to its next turn. False if the control halts,
 * as it does for a program that misbehaves.
 */
bool replicas_settle(Replica *const *replicas, size_t count);

/* The turn of a settled replica. Its calls last as long as the pool. */
const Turn *replica_turn(const Replica *replica);
/* Whether two settled runs did the same. Error output may differ. */
bool replica_turns_equal(const Turn *a, const Turn *b);

/* Answers one call of that turn, and sets the wall clock. */
void replica_answer(Replica *replica, size_t connection, const riffle_answer *answer,
                    riffle_time now);

/* Whether it came to that turn only after waiting for a timer, with no call under way. */
bool replica_has_paused(const Replica *replica);
/* Whether a command has ended with more output than its result. */
bool replica_omits_output(const Replica *replica);

uint64_t replica_bytes(Replica *replica);

#endif

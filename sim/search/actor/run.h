/* One execution of a task's real code: answers in, the next request out. */
#ifndef SIM_SEARCH_ACTOR_RUN_H
#define SIM_SEARCH_ACTOR_RUN_H

#include "sim/search/actor/control.h"
#include "sim/search/scenario.h"

typedef enum TurnKind { TURN_CALL, TURN_ENDED, TURN_CRASHED } TurnKind;

/* A request on one of an actor's connections, which the actor numbers from 0. */
typedef struct PendingCall {
  size_t connection;
  riffle_request request;
} PendingCall;

/* The pool's one copy of these calls, which are in rising order of connection. */
const PendingCall *pending_calls_intern(riffle_pool *pool, const PendingCall *calls, size_t count);

/* What a task does next. */
typedef struct Turn {
  TurnKind kind;
  bool on_previous;               /* the call is on an `always` check's second handle */
  riffle_request request;         /* of a call */
  const riffle_value *checkpoint; /* [file, line, values] of the last one before a call, or NULL */
  const PendingCall *calls; /* interned, if the turn is a run_await; `request` is then the first */
  size_t call_count;
  Ending ending;
} Turn;

/* Whether a task that took one turn can be said to have repeated the other. */
bool turn_equals(const Turn *a, const Turn *b);
bool turn_is_error(const Turn *turn);

/* What to give a run at this turn when `connection` gets `answer`. */
riffle_answer turn_answer(riffle_pool *pool, const Turn *turn, size_t connection,
                          riffle_answer answer);

/* What all runs of a scenario share. */
typedef struct Runner {
  riffle_pool *pool;
  Program *program;
  riffle_store store;
  SearchControl *control;
  GPtrArray *spare_fibers;
} Runner;

void runner_clear(Runner *runner);

typedef struct Run Run;

/*
 * For the code of a multiplexed actor: suspends it until any one of these calls is answered, and
 * says which. They are in rising order of connection. Each that is not answered must be passed
 * again, unchanged, until it is; only for a call that cannot wait may the others be left out.
 * RIFFLE_OP_CLOSE closes a connection, and a call through the actor's handle goes on connection 0.
 * When the actor ends or crashes, all its connections are closed.
 */
riffle_answer run_await(Run *run, const PendingCall *calls, size_t count, size_t *connection);

/* The same for one request to the environment, for which the handle has no function. */
riffle_answer run_call(Run *run, const riffle_request *request);

Run *run_new(Runner *runner, Task task);
/* A run may be dropped at any turn. */
void run_free(Run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_free)

/*
 * Runs to the next turn, which lasts until the next call. The first `answer` is NULL. Halts, and
 * returns NULL, if the task misuses its handle or changes the program's variables.
 */
const Turn *run_advance(Run *run, const riffle_answer *answer);

/* The two halves of run_advance: running the code, and checking that it changed no shared variable.
 * The check is slow, so a history that has passed it once may skip it.
 */
const Turn *run_repeat(Run *run, const riffle_answer *answer);
bool run_left_variables_alone(const Run *run);

#endif

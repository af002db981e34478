/*
 * One schedule, played from the start on the real code with nothing merged or remembered. Replays,
 * samples and the unreduced search are made of executions.
 */
#ifndef SIM_SEARCH_REPLAY_EXECUTION_H
#define SIM_SEARCH_REPLAY_EXECUTION_H

#include "sim/search/actor/trie.h"
#include "sim/search/semantics/enabled.h"
#include "sim/search/semantics/findings.h"
#include "sim/search/semantics/schedule.h"

/* What executions of one system share. */
typedef struct Executor {
  System *system;
  Checker *checker;
  Trie *trie;  /* only to notice code that is not deterministic */
  bool serial; /* an actor that has begun runs to its end */
  bool used;
} Executor;

/* The executor owns the system, whose store must take no shortcut that it could withdraw. */
Executor *executor_new(System *system, CheckerOptions options);
void executor_free(Executor *executor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Executor, executor_free)

typedef struct RunningActor {
  Task task;
  const char *name;
  Run *run;
  TrieNode *node;
  Turn turn;

  bool in_flight;
  uint32_t calls_answered;
} RunningActor;

/* A violation, and after how many moves it showed. */
typedef struct Occurrence {
  Violation violation;
  size_t moves;
} Occurrence;

/* What a move did, for a trace. */
typedef struct TraceStep {
  Move move;
  riffle_request request;
  uint32_t call; /* how many of the actor's calls were answered before it */
  bool resumed;  /* the call was already in flight */
  bool answered;
  riffle_answer answer;
  const char *choice;        /* as in StoreSuccessor */
  const riffle_value *lines; /* likewise */
  Turn next;
  StoreState state; /* after it */
  bool blockers[STORE_MAX_SESSIONS];
} TraceStep;

typedef struct Execution {
  Executor *executor;
  World world;
  const void *sessions[STORE_MAX_SESSIONS];
  RunningActor *actors; /* one for each session */
  GArray *moves;
  GArray *occurrences;
  GArray *steps; /* NULL unless tracing */
  const EndResult *end_result;
} Execution;

/* An execution in the start state, or NULL if the setup or an actor halts the search. */
Execution *execution_new(Executor *executor, bool tracing);
void execution_free(Execution *execution);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Execution, execution_free)

Mover execution_mover(const Execution *execution, uint32_t actor);

/* Whether the actor has a move without a fault. */
bool execution_can_move(Execution *execution, uint32_t actor);
/* Replaces `moves` with those of this kind that the actor can make now. */
void execution_list_moves_of(Execution *execution, uint32_t actor, Fault fault, GArray *moves);
/* Replaces `moves` with all that can be made now. */
void execution_list_moves(Execution *execution, GArray *moves);

/* False if the move cannot be made, or halts. */
bool execution_take(Execution *execution, Move move);

/* Makes the actor's first move without a fault. False if it has none. */
bool execution_step(Execution *execution, uint32_t actor);
/* Makes the next move without a fault, by the last mover if it can. False if there is none. */
bool execution_continue(Execution *execution);

bool execution_has_finished(const Execution *execution, uint32_t actor);
bool execution_is_finished(const Execution *execution);

/* If only a fault could follow, checks the end or notes that the actors are stuck, and says so.
 */
bool execution_conclude(Execution *execution);

/* Marks the actors that keep this one waiting. */
void execution_blockers(const Execution *execution, uint32_t actor, size_t connection,
                        bool *blockers);

/* The first occurrence that counts as this violation, or NULL. */
const Occurrence *execution_find_occurrence(const Execution *execution, const Findings *findings,
                                            const Violation *violation);

void execution_report(const Execution *execution, Findings *findings);

#endif

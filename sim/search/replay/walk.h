/*
 * One schedule, played from the start on the real code with nothing merged or remembered. Replays,
 * samples and the unreduced search are made of walks.
 */
#ifndef SIM_SEARCH_REPLAY_WALK_H
#define SIM_SEARCH_REPLAY_WALK_H

#include "sim/search/actor/trie.h"
#include "sim/search/semantics/ledger.h"
#include "sim/search/semantics/schedule.h"

/* What walks of one stage share. */
typedef struct Trail {
  Stage *stage;
  Judge *judge;
  Trie *trie;  /* only to notice code that is not deterministic */
  bool serial; /* an actor that has begun runs to its end */
  bool used;
} Trail;

/* The trail owns the stage. */
Trail *trail_new(Stage *stage, JudgeOptions options);
void trail_free(Trail *trail);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trail, trail_free)

typedef struct Player {
  Task task;
  const char *name;
  Run *run;
  Node *node;
  Turn turn;
  bool started;
  bool in_flight;
  uint32_t calls_answered;
} Player;

/* A breach, and after how many moves it showed. */
typedef struct Incident {
  Breach breach;
  size_t moves;
} Incident;

/* What a move did, for a trace. */
typedef struct Step {
  Move move;
  riffle_request request;
  uint32_t call; /* how many of the actor's calls were answered before it */
  bool resumed;  /* the call was already in flight */
  bool answered;
  riffle_answer answer;
  Turn next;
  StoreState state; /* after it */
  bool blockers[STORE_MAX_SESSIONS];
} Step;

typedef struct Walk {
  Trail *trail;
  World world;
  const void *sessions[STORE_MAX_SESSIONS];
  Player *players; /* one for each session */
  GArray *moves;
  GArray *incidents;
  GArray *steps; /* NULL unless tracing */
  const Finale *finale;
} Walk;

/* NULL if it halts. */
Walk *walk_new(Trail *trail, bool tracing);
void walk_free(Walk *walk);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Walk, walk_free)

/* How many results a move has now; 0 if it cannot be made. */
size_t walk_branches(Walk *walk, uint32_t actor, Fault fault);

/* Replaces `moves` with all that can be made now. */
void walk_list_moves(Walk *walk, GArray *moves);

/* False if the move cannot be made, or halts. */
bool walk_take(Walk *walk, Move move);

/* Makes the next move without a fault, by the last mover if it can. False if there is none. */
bool walk_on(Walk *walk);

bool walk_has_finished(const Walk *walk, uint32_t actor);
bool walk_is_finished(const Walk *walk);

/* If only a fault could follow, judges the end or notes that the actors are stuck, and says so. */
bool walk_conclude(Walk *walk);

/* Marks the actors that keep this one waiting. */
void walk_blockers(const Walk *walk, uint32_t actor, bool *blockers);

/* The first incident that counts as this breach, or NULL. */
const Incident *walk_find_incident(const Walk *walk, const Ledger *ledger, const Breach *breach);

void walk_report(const Walk *walk, Ledger *ledger);

#endif

/*
 * A scenario on one store, after its setup: the transition system that every way of searching
 * shares. It says what a move does to the world; enabled.h says which moves there are.
 */
#ifndef SIM_SEARCH_SEMANTICS_SYSTEM_H
#define SIM_SEARCH_SEMANTICS_SYSTEM_H

#include "sim/base/arena.h"
#include "sim/search/actor/run.h"
#include "sim/search/semantics/environment.h"
#include "sim/search/semantics/habits.h"
#include "sim/stores/store.h"

/* A state without the actors' own part of it. */
typedef struct World {
  StoreState store;
  const Environment *environment;
} World;

/* One result of a move. */
typedef struct Transition {
  World world;
  bool answered;
  bool published; /* a commit, an emit or an advance: the `always` checks are due */
  riffle_answer answer;
  const StoreEvent *events;
  size_t event_count;
  const char *choice;        /* as in StoreSuccessor */
  uint32_t skipped_pauses;   /* likewise */
  const riffle_value *lines; /* likewise */
} Transition;

typedef struct Transitions {
  const Transition *items;
  size_t count;
} Transitions;

/* One of the scenario's actors. Trigger deliveries take the slots after theirs. */
typedef struct ActorSlot {
  const Routine *routine;
  const char *name; /* "checker#2" */
} ActorSlot;

typedef struct System {
  const Scenario *scenario;
  riffle_pool *pool;
  SearchControl *control;
  Store *store;
  Runner runner;
  const ActorSlot *actor_slots;
  size_t actor_count;
  size_t width;    /* the most connections that a multiplexed actor has had, or 0 without one */
  bool runs_alone; /* the setup or a check is running, in a world of one plain slot */
  World start;
  const riffle_value *start_contents; /* only if the scenario compares all the data */
  bool restart; /* the store has withdrawn a shortcut, so what was explored is void */
  bool gave_ids, gave_seeds;
  bool still_clock;      /* as in StoreStep */
  bool read_sequence;    /* by the latest check */
  Habits *habits;        /* where to note what the scenario's code does, or NULL */
  Footprint *inspection; /* where to note what a check reads, or NULL */
  Arena *scratch;
  GArray *effects;
} System;

/* Runs the setup, on a store that it then owns. NULL if that halts. */
System *system_new(const Scenario *scenario, Program *program, Store *store, riffle_pool *pool,
                   SearchControl *control);
void system_free(System *system);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(System, system_free)

/* Empties the store and runs the setup again. */
bool system_set_up(System *system);

StorePhase system_phase(const System *system, const World *world, size_t slot);

/* An actor, as far as its next move is concerned. */
typedef struct Mover {
  size_t slot;
  const Routine *routine;
  const Turn *turn;
  bool unstarted;    /* none of its calls has been answered */
  StorePhase phase;  /* the latest in the order of StorePhase among its connections */
  size_t connection; /* the one that is to move */
} Mover;

/* The request that the move sends: the actor's own, or the closing of its connection. */
const riffle_request *system_request(Mover mover, Fault fault);

/*
 * The results of an enabled move, which last until the next call on the system; none if it is
 * blocked or halts. A redelivery only spends its budget: adding the slot is the caller's part.
 */
Transitions system_move(System *system, const World *world, Mover mover, Fault fault,
                        Footprint *footprint);

/* Runs a check or `observe` to its end, alone. Halts, and returns false, if it raises an error. */
bool system_inspect(System *system, Task task, const World *world, const World *previous,
                    Ending *ending);

/* To be called where no actor can ever finish. Sets `restart` if a shortcut may be to blame. */
void system_doubt_stuck(System *system);

/* What the actors have done to the data, as changes_between gives it. */
const riffle_value *system_changes(System *system, const World *world);

/* Halts unless a schedule may have this many actors and deliveries. */
bool system_has_room(System *system, size_t count, const Routine *newcomer);

#endif

/*
 * When one step wakes several waiters that want the same thing, the server picks the winner, and
 * riffle cannot make it pick another. Such a race counts as explored once each contender has been
 * seen to win it, in schedules that differ only in the order in which they came to wait. That order
 * does not matter if they had seen the same commits and drawn from no sequence. Copies of an actor
 * that have done the same are one contender.
 */
#ifndef SIM_STORES_POSTGRES_SERVER_RACES_H
#define SIM_STORES_POSTGRES_SERVER_RACES_H

#include "sim/stores/postgres_server/wait_graph.h"

typedef struct Races Races;

Races *races_new(void);
void races_free(Races *races);

/*
 * Compares the wait graph with its waits before it settled. `history` is a hash of all answers so
 * far, and `contenders` has for each slot a hash of its actor and of all that it has done.
 */
void races_note(Races *races, const WaitGraph *wait_graph, const Wait *before, uint64_t history,
                const uint64_t *contenders, Problem *problem);

/* A win counts once the winner has taken its next step, as the search then follows that branch. */
void races_follow(Races *races, size_t slot);
void races_restart(Races *races);

bool races_are_explored(const Races *races);
/* Whether a step has woken several waiters. */
bool races_could_hide(const Races *races);

#endif

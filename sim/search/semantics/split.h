/*
 * The copies of a riffle.times take their ids from one series, so each draw orders them. A scenario
 * that is split has an actor for each copy, with a series of its own. It has no symmetry, but its
 * copies can be independent.
 */
#ifndef SIM_SEARCH_SEMANTICS_SPLIT_H
#define SIM_SEARCH_SEMANTICS_SPLIT_H

#include "sim/base/arena.h"
#include "sim/search/actor/control.h"
#include "sim/search/scenario.h"

/* Whether a pass of the split scenario would be a pass of this one, and needs no trace. */
bool split_suits(const Scenario *scenario);

/* The actor has drawn an id. If it has many copies and the scenario `may_split`, this halts. */
void split_note_draw(const Scenario *scenario, const Routine *actor, SearchControl *control);

/* The actors that stand for one riffle.times are neighbours, and share the address of a name. */
Scenario split_scenario(const Scenario *scenario, Arena *arena);

#endif

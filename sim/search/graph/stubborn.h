/*
 * Partial-order reduction by stubborn sets. docs/architecture.md has the argument.
 *
 * A set of actors is stubborn in a state if one of them can move, and nothing that the others may
 * do while the set stands still conflicts with a member's next step. Any schedule from there to an
 * end can then be reordered so that a member moves first.
 */
#ifndef SIM_SEARCH_GRAPH_STUBBORN_H
#define SIM_SEARCH_GRAPH_STUBBORN_H

#include "sim/search/graph/graph.h"
#include "sim/search/semantics/enabled.h"

enum { SLOT_SET_WORDS = (STORE_MAX_SESSIONS + 63) / 64 };

typedef struct SlotSet {
  uint64_t words[SLOT_SET_WORDS];
} SlotSet;

static inline bool slot_set_has(const SlotSet *set, size_t slot) {
  return set->words[slot / 64] >> slot % 64 & 1;
}

static inline void slot_set_add(SlotSet *set, size_t slot) {
  set->words[slot / 64] |= UINT64_C(1) << slot % 64;
}

/*
 * Finds a small stubborn set in a state that has these moves and no urgent session. Returns false
 * if it finds none that leaves out an actor who can move, or if it halts.
 */
bool stubborn_choose(Graph *graph, const uint32_t *state, const EnabledMove *moves, size_t count,
                     SlotSet *chosen);

/*
 * The actor's next step, if it has just one result and that actor is a stubborn set by itself. No
 * fault may be left to come. `nodes` has the id of each slot's trie node.
 */
const CachedStep *stubborn_lone_step(Graph *graph, WorldNode *world_node, const uint32_t *nodes,
                                     size_t slot);

#endif

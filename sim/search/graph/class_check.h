/*
 * The proof that a search lost nothing by merging histories.
 *
 * The search goes on from a state with the first histories that reach it. This check then carries
 * every other history that reached it along the same edges, runs the real code on each, and sees
 * that it makes the same calls. Actors share nothing, so each is checked by itself: the cost is the
 * sum of their histories, where the search without merging has their product. No code runs on
 * answers that it cannot get.
 */
#ifndef SIM_SEARCH_GRAPH_CLASS_CHECK_H
#define SIM_SEARCH_GRAPH_CLASS_CHECK_H

#include "sim/search/actor/trie.h"

typedef struct ClassCheck ClassCheck;

ClassCheck *class_check_new(Trie *trie);
void class_check_free(ClassCheck *check);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ClassCheck, class_check_free)

/* In an EdgeRoute's origins: the slot has the trie node of this id, whatever there was before. */
#define ORIGIN_NODE UINT32_C(0x80000000)

/* What an edge does to the actors. */
typedef struct EdgeRoute {
  size_t mover;
  size_t twins;                        /* how many slots from `mover` on it stands for */
  const riffle_answer *const *answers; /* that the mover gets */
  size_t answer_count;
  const uint32_t *origins; /* for each slot of the target, its slot in the source */
  size_t slots;
} EdgeRoute;

/* A small number that stands for the route. */
uint32_t class_check_route(ClassCheck *check, const EdgeRoute *route);

/*
 * Records an edge. States are named by numbers that are at least their count of slots apart, and
 * the first state has an edge from 0. Add the edges of a state after those of the states that it
 * led to.
 */
void class_check_add_edge(ClassCheck *check, uint32_t source, uint32_t route, uint32_t target);

/* Whether the merging was right. If not, the trie now knows why. False too if code halts. */
bool class_check_run(ClassCheck *check, size_t largest_name);

#endif

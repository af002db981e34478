/*
 * The store's side of the state graph. A world node is a world whose interchangeable sessions are
 * sorted. It remembers what each request does to it, so the store runs once for each, however many
 * states share the world node:
 *
 *   world node --slot 0--> step (SELECT ...) --> successor: next world node, order of slots, answer
 *         |                step (COMMIT)     --> successor
 *         `-slot 1-------> step (UPDATE ...) --> no successors: blocked
 */
#ifndef SIM_SEARCH_GRAPH_WORLD_CACHE_H
#define SIM_SEARCH_GRAPH_WORLD_CACHE_H

#include "sim/search/actor/trie.h"
#include "sim/search/graph/conflicts.h"
#include "sim/search/semantics/checker.h"

typedef struct WorldNode WorldNode;

/* Where a world went when it was sorted. */
typedef struct Sorting {
  WorldNode *world_node;
  const uint8_t *order; /* slot i of the world node was slot order[i]; NULL if none moved */
} Sorting;

typedef struct Successor {
  Sorting to;
  const riffle_answer *answer; /* NULL while the call is in flight */
  const Violations *violations;
  const StoreEvent *events;
  size_t event_count;
  uint16_t branch; /* among the results of its connection's move */
  uint8_t connection;
  uint32_t skipped_pauses;
} Successor;

typedef struct CachedStep {
  const struct CachedStep *next[2]; /* by the next bit of `call`, so that a lookup is short */
  uint32_t call;
  uint8_t fault;
  bool invisible; /* to other actors, while the clock stands still */
  bool makes_urgent;
  int blocker;            /* as in Footprint */
  StepAccesses *accesses; /* NULL unless the options have `conflicts` */
  size_t count;
  Successor successors[];
} CachedStep;

struct WorldNode {
  uint32_t id;
  bool has_urgent;
  bool has_faults;
  bool has_twins;
  World world;
  struct {
    const CachedStep *steps;
    StorePhase phase;
    bool twin; /* interchangeable with the slot before, and with the same session */
  } slots[];
};

typedef struct WorldCacheOptions {
  bool symmetry;
  bool cache;
  Conflicts *conflicts; /* where to intern the footprints of steps, or NULL */
} WorldCacheOptions;

typedef struct WorldCache WorldCache;

WorldCache *world_cache_new(System *system, Trie *trie, Checker *checker,
                            WorldCacheOptions options);
void world_cache_free(WorldCache *worlds);

/* World nodes by id. */
const GPtrArray *world_cache_nodes(const WorldCache *worlds);

Sorting world_cache_sort(WorldCache *worlds, const World *world);

/* What an offered move does, if the world node remembers. */
static inline const CachedStep *world_node_step(const WorldNode *world_node, size_t slot,
                                                const TrieNode *node, Fault fault) {
  const CachedStep *cached = world_node->slots[slot].steps;
  for (uint32_t bits = node->call; cached && (cached->call != node->call || cached->fault != fault);
       bits /= 2)
    cached = cached->next[bits % 2];
  return cached;
}

/* Asks the store. NULL if it halts. */
const CachedStep *world_cache_add_step(WorldCache *worlds, WorldNode *world_node, size_t slot,
                                       const TrieNode *node, Fault fault);

static inline Mover node_mover(const WorldNode *world_node, size_t slot, const TrieNode *node) {
  return (Mover){
      slot, node->task.routine, &node->turn, node->is_root, world_node->slots[slot].phase, 0};
}

#endif

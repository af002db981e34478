/*
 * The state graph, and with it the reductions that decide which edges a state has.
 *
 * A state is a vector of words: a world node, then a trie node for each slot.
 *
 * - Symmetry. Interchangeable actors are sorted by session and node, and of equal ones only the
 *   first moves. Its edges weigh as much as all of theirs.
 * - Eager steps. A step that no other actor can tell has happened is taken at once and alone. One
 *   that enters a checkpoint is not, or a loop of such steps could shut the others out.
 *   The same goes for a step whose actor is a stubborn set by itself.
 * - Merged histories. States are compared by the leaders of their nodes; see classes.h.
 * - Stubborn sets. Only the actors of one such set move; see stubborn.h.
 */
#ifndef SIM_SEARCH_GRAPH_GRAPH_H
#define SIM_SEARCH_GRAPH_GRAPH_H

#include "sim/search/graph/class_check.h"
#include "sim/search/graph/classes.h"
#include "sim/search/graph/futures.h"
#include "sim/search/graph/world_cache.h"
#include "sim/search/semantics/schedule.h"

/* Which edges to follow. It may change between searches of one graph. */
typedef struct EdgePolicy {
  bool eager;
  bool clock_moves; /* the graph sets this on seeing an `advance` */
  bool serial;      /* an actor that has begun runs to its end */
  bool stubborn;
} EdgePolicy;

typedef struct Graph {
  System *system;
  Trie *trie;
  Checker *checker;
  WorldCache *worlds;
  Futures *futures;             /* NULL without stubborn sets */
  Classes *classes;             /* NULL while histories are not merged */
  ClassCheck *class_check;      /* of the search under way, if it has `classes` */
  const GPtrArray *nodes_by_id; /* the trie's and the world nodes' own, kept at hand */
  const GPtrArray *worlds_by_id;
  GPtrArray *answers; /* scratch for the class check */
  EdgePolicy policy;
  bool assumed_still_clock;
  bool must_repeat;       /* the search, on the same graph: its futures or its classes were wrong */
  bool classes_misled;    /* the search, in a way that a better guess may not mend */
  unsigned wrong_guesses; /* of classes */
  const Routine *last_trigger; /* to have fired */
} Graph;

/* Whether a reduction has turned out to be unsound here, so that a search must start again. */
bool graph_must_restart(const Graph *graph);

typedef struct Edge {
  uint32_t offset; /* of the target among the words */
  uint32_t key;    /* of the same with leaders in place of nodes, by which it is compared */
  uint32_t hash;   /* of that */
  uint32_t route;  /* for the class check */
  uint32_t branch;
  uint8_t length; /* of the target */
  uint8_t slot;
  uint8_t landing; /* the mover's slot in the target */
  uint8_t weight;
  uint8_t deliveries;    /* that it starts */
  uint8_t length_of_run; /* how many further steps of the mover it takes in */
  bool resumes;          /* the mover's call was in flight already */
  Fault fault;
  uint32_t record; /* for the search's own use */
  const Violations *violations;
} Edge;

/* A stack of edges, with the states that they lead to. */
typedef struct Edges {
  Edge *items;
  size_t count;
  size_t capacity;
  uint32_t *words;
  size_t word_count;
  size_t word_capacity;
} Edges;

void edges_clear(Edges *edges);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Edges, edges_clear)

/* Drops the edges from `count` on. */
void edges_truncate(Edges *edges, size_t count);

/* Pushes an edge to the state after `moves`, or to the first state if that is NULL. */
bool graph_start(Graph *graph, const GArray *moves, Edges *edges);

/*
 * Pushes the edges of a state, which must not lie among the words of `edges`. `partial` tells
 * whether a stubborn set may have left some out.
 */
bool graph_expand(Graph *graph, const uint32_t *state, Edges *edges, bool *partial);

/* Pushes the edges that were left out of a state whose own begin at `first` and are the last. */
bool graph_expand_rest(Graph *graph, const uint32_t *state, Edges *edges, size_t first);

/* What an enabled move does. NULL if it halts. */
const CachedStep *graph_step(Graph *graph, WorldNode *world_node, size_t slot, const TrieNode *node,
                             Fault fault);

/* Appends the moves that make up a path of edges from the first state. */
bool graph_retrace(Graph *graph, const Edge *path, size_t count, GArray *moves);

static inline WorldNode *graph_world(const Graph *graph, const uint32_t *state) {
  return graph->worlds_by_id->pdata[*state];
}

static inline const TrieNode *graph_node(const Graph *graph, const uint32_t *state, size_t slot) {
  return graph->nodes_by_id->pdata[state[slot + 1]];
}

/* Whether the actor in a slot is in all ways like the one before. */
static inline bool graph_repeats_previous(const Graph *graph, const uint32_t *state, size_t slot) {
  return graph_world(graph, state)->slots[slot].twin &&
         graph_node(graph, state, slot)->leader == graph_node(graph, state, slot - 1)->leader;
}

/* What there is to say about a state. */
typedef struct StateReport {
  bool finished;               /* by every actor */
  bool stuck;                  /* it is not finished, and only a fault can follow */
  const EndResult *end_result; /* of a finished state without errors */
  GArray *violations;          /* of Violation; the caller makes it once, and it is refilled */
} StateReport;

/* Checks a state whose edges are these. */
bool graph_check_state(Graph *graph, Checker *checker, const uint32_t *state, const Edge *edges,
                       size_t count, StateReport *state_report);

#endif

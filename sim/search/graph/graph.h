/*
 * The state graph, and with it the reductions that decide which edges a state has.
 *
 * A state is a vector of words: a world node, then a trie node for each slot.
 *
 * - Symmetry. Interchangeable actors are sorted by session and node, and of equal ones only the
 *   first moves. Its edges weigh as much as all of theirs.
 * - Eager steps. A step that no other actor can tell has happened is taken at once and alone. One
 *   that enters a checkpoint is not, or a loop of such steps could shut the others out.
 * - Ranks. Actors of a higher rank wait until all of a lower one have finished. independence.h
 *   says when that is sound.
 */
#ifndef SIM_SEARCH_GRAPH_GRAPH_H
#define SIM_SEARCH_GRAPH_GRAPH_H

#include "sim/search/graph/world_cache.h"
#include "sim/search/semantics/schedule.h"

/* Which edges to follow. It may change between searches of one graph. */
typedef struct Policy {
  bool eager;
  bool clock_moves;     /* the graph sets this on seeing an `advance` */
  bool serial;          /* an actor that has begun runs to its end */
  const uint8_t *ranks; /* for each actor routine, or NULL */
  /* A probe moves only one rank, and notes a footprint for each routine and one for deliveries. */
  Footprint *const *footprints;
  uint8_t probed_rank;
} Policy;

typedef struct Graph {
  System *system;
  Trie *trie;
  Checker *checker;
  WorldCache *worlds;
  const GPtrArray *nodes_by_id; /* the trie's and the world nodes' own, kept at hand */
  const GPtrArray *worlds_by_id;
  Policy policy;
  bool assumed_still_clock;
  bool rank_is_stuck;          /* and so may be hiding all that the later ranks would do */
  const Routine *last_trigger; /* to have fired */
} Graph;

/* Whether a reduction has turned out to be unsound here, so that a search must start again. */
bool graph_must_restart(const Graph *graph);

typedef struct Edge {
  uint32_t offset; /* of the target among the words */
  uint32_t hash;
  uint32_t branch;
  uint8_t length; /* of the target */
  uint8_t slot;
  uint8_t landing; /* the mover's slot in the target */
  uint8_t weight;
  uint8_t deliveries; /* that it starts */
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

/* Pushes the edges of a state, which must not lie among the words of `edges`. */
bool graph_expand(Graph *graph, const uint32_t *state, Edges *edges);

/* Appends the moves that make up a path of edges from the first state. */
bool graph_retrace(Graph *graph, const Edge *path, size_t count, GArray *moves);

size_t graph_state_length(const Graph *graph, const uint32_t *state);
const TrieNode *graph_node(const Graph *graph, const uint32_t *state, size_t slot);

/* What there is to say about a state. */
typedef struct StateReport {
  bool finished;               /* by every actor */
  const EndResult *end_result; /* of a finished state without errors */
  GArray *violations;          /* of Violation; the caller makes it once, and it is refilled */
} StateReport;

/* Checks a state whose edges are these. */
bool graph_check_state(Graph *graph, Checker *checker, const uint32_t *state, const Edge *edges,
                       size_t count, StateReport *state_report);

#endif

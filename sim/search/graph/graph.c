#include "sim/search/graph/graph.h"

#include "sim/base/pool.h"
#include "sim/base/word_set.h"
#include "sim/search/graph/stubborn.h"
#include "sim/search/semantics/enabled.h"

/* Node marks. A request that was visible when first seen is not asked about again. */
enum { MARK_VISIBLE = 1, MARK_SEEN_EAGER };

/* Follows the real actors through the sortings, to turn edges back into moves. */
typedef struct Tracker {
  uint32_t actors[STORE_MAX_SESSIONS];
  uint32_t next_actor;
  GArray *moves;      /* or NULL */
  GPtrArray *answers; /* that the mover gets, or NULL */
} Tracker;

/* A state while an edge is being taken. */
typedef struct Cursor {
  WorldNode *world_node;
  size_t slot; /* the mover's, or STORE_MAX_SESSIONS once it has gone */
  size_t deliveries;
  Tracker *tracker;
  uint32_t nodes[STORE_MAX_SESSIONS];
} Cursor;

static TrieNode *node_of(const Graph *graph, uint32_t id) {
  return graph->nodes_by_id->pdata[id];
}

static size_t slot_count(const WorldNode *world_node) {
  return world_node->world.store.count;
}

static bool has_finished(const WorldNode *world_node, size_t slot, const TrieNode *node) {
  return !node->call && world_node->slots[slot].phase == STORE_IDLE;
}

bool graph_must_restart(const Graph *graph) {
  return graph->system->restart || (graph->assumed_still_clock && graph->policy.clock_moves);
}

/* Taking an edge ---------------------------------------------------------------------------- */

static void permute(uint32_t *items, const uint8_t *order, size_t count) {
  uint32_t before[STORE_MAX_SESSIONS];
  memcpy(before, items, count * sizeof *items);
  for (size_t slot = 0; slot < count; slot++) items[slot] = before[order[slot]];
}

static void enter(Cursor *cursor, Sorting sorting) {
  cursor->world_node = sorting.world_node;
  if (!sorting.order) return;
  size_t count = slot_count(sorting.world_node);
  permute(cursor->nodes, sorting.order, count);
  if (cursor->tracker) permute(cursor->tracker->actors, sorting.order, count);
  const uint8_t *mover = memchr(sorting.order, (int)cursor->slot, count);
  if (mover) cursor->slot = (size_t)(mover - sorting.order);
}

static void swap_with_previous(Cursor *cursor, size_t slot) {
  uint32_t node = cursor->nodes[slot];
  cursor->nodes[slot] = cursor->nodes[slot - 1];
  cursor->nodes[slot - 1] = node;
  if (cursor->slot == slot || cursor->slot == slot - 1) cursor->slot = 2 * slot - 1 - cursor->slot;
  if (!cursor->tracker) return;
  uint32_t actor = cursor->tracker->actors[slot];
  cursor->tracker->actors[slot] = cursor->tracker->actors[slot - 1];
  cursor->tracker->actors[slot - 1] = actor;
}

/* Among equals the mover goes first, so that it is the one that moves next. */
static void sort_twins(const Graph *graph, Cursor *cursor) {
  const WorldNode *world_node = cursor->world_node;
  const uint32_t *nodes = cursor->nodes;
  for (size_t slot = 1; world_node->has_twins && slot < slot_count(world_node); slot++) {
    for (size_t at = slot; at && world_node->slots[at].twin; at--) {
      const uint32_t own = node_of(graph, nodes[at])->leader;
      const uint32_t previous = node_of(graph, nodes[at - 1])->leader;
      if (own > previous || (own == previous && at != cursor->slot)) break;
      swap_with_previous(cursor, at);
    }
  }
}

static bool add_delivery(Graph *graph, Cursor *cursor, size_t *count, Task task,
                         const TrieNode *cause) {
  if (!system_has_room(graph->system, *count + 1, task.routine)) return false;
  const TrieNode *root = trie_root(graph->trie, task);
  if (!root) return false;
  if (graph->futures) futures_note_link(graph->futures, cause, root);
  if (cursor->tracker) cursor->tracker->actors[*count] = cursor->tracker->next_actor++;
  cursor->nodes[(*count)++] = root->id;
  cursor->deliveries++;
  graph->last_trigger = task.routine;
  return true;
}

/* Gives a slot to each new delivery, and takes away those of deliveries that are over. */
static bool update_deliveries(Graph *graph, Cursor *cursor, const Successor *successor,
                              const TrieNode *mover, Fault fault) {
  const Routine *triggers = graph->system->scenario->routines[TASK_TRIGGER].items;

  World world = cursor->world_node->world;
  size_t count = world.store.count;
  const void *sessions[STORE_MAX_SESSIONS] = {0};
  memcpy(sessions, world.store.sessions, count * sizeof *sessions);
  if (fault == FAULT_REDELIVERY && !add_delivery(graph, cursor, &count, mover->task, mover))
    return false;
  for (const StoreEvent *event = successor->events;
       event < successor->events + successor->event_count; event++) {
    Task task = {.routine = &triggers[event->trigger], .argument = event->data};
    if (!add_delivery(graph, cursor, &count, task, mover)) return false;
  }
  size_t kept = graph->system->actor_count;
  for (size_t slot = kept; slot < count; slot++) {
    const TrieNode *node = node_of(graph, cursor->nodes[slot]);
    bool over = !node->call && !sessions[slot] && !turn_is_error(&node->turn) &&
                !node->turn.ending.hidden_error;
    if (cursor->slot == slot) cursor->slot = over ? STORE_MAX_SESSIONS : kept;
    if (over) continue;
    sessions[kept] = sessions[slot];
    if (cursor->tracker) cursor->tracker->actors[kept] = cursor->tracker->actors[slot];
    cursor->nodes[kept++] = node->id;
  }
  world.store = (StoreState){world.store.shared, sessions, kept};
  enter(cursor, world_cache_sort(graph->worlds, &world));
  return true;
}

static bool take_successor(Graph *graph, Cursor *cursor, const CachedStep *cached,
                           uint32_t branch) {
  const Successor *successor = &cached->successors[branch];
  TrieNode *mover = node_of(graph, cursor->nodes[cursor->slot]);
  if (cursor->tracker && cursor->tracker->moves) {
    Move move = {cursor->tracker->actors[cursor->slot], cached->fault, successor->branch,
                 successor->connection};
    const Move to_pause = {.actor = move.actor, .connection = move.connection};
    for (size_t i = 0; i < successor->skipped_pauses; i++)
      g_array_append_val(cursor->tracker->moves, to_pause);
    g_array_append_val(cursor->tracker->moves, move);
  }
  const bool answered = successor->answer && mover->call && cached->fault != FAULT_CRASH;
  const TrieNode *next = mover;
  if (cached->fault == FAULT_CRASH)
    next = trie_crashed(graph->trie, mover->task.routine);
  else if (answered)
    next = trie_child(graph->trie, mover, successor->answer);
  if (!next) return false;
  if (answered && cursor->tracker && cursor->tracker->answers)
    g_ptr_array_add(cursor->tracker->answers, (void *)successor->answer);
  if (cached->fault == FAULT_CRASH && graph->futures)
    futures_note_link(graph->futures, mover, next);
  if (mover->turn.request.op == RIFFLE_OP_ADVANCE) graph->policy.clock_moves = true;
  cursor->nodes[cursor->slot] = next->id;
  bool delivery = cursor->slot >= graph->system->actor_count;
  enter(cursor, successor->to);
  return !(delivery || successor->event_count) ||
         update_deliveries(graph, cursor, successor, mover, cached->fault);
}

const CachedStep *graph_step(Graph *graph, WorldNode *world_node, size_t slot, const TrieNode *node,
                             Fault fault) {
  const CachedStep *cached = world_node_step(world_node, slot, node, fault);
  const bool is_new = !cached;
  if (is_new) cached = world_cache_add_step(graph->worlds, world_node, slot, node, fault);
  if (!cached || !graph->futures) return cached;
  futures_note_step(graph->futures, node, cached->accesses);
  if (is_new && cached->count && !fault)
    futures_note_usual_step(graph->futures, node, world_node->world.store.sessions[slot],
                            cached->accesses);
  return cached;
}

/* The actor's next step, if it may be taken eagerly. A fault could come in place of any step.
 */
static const CachedStep *eager_step(Graph *graph, WorldNode *world_node, size_t slot,
                                    TrieNode *node) {
  if (node->mark == MARK_VISIBLE || !node->call) return NULL;
  if (!graph->policy.eager || world_node->has_urgent || world_node->has_faults) return NULL;
  bool reads_clock = request_reads_clock(&node->turn.request);
  if (reads_clock && graph->policy.clock_moves) return NULL;
  const CachedStep *cached = graph_step(graph, world_node, slot, node, FAULT_NONE);
  bool eager = cached && cached->invisible;
  for (size_t i = 0; eager && i < cached->count; i++) {
    const TrieNode *child = trie_child(graph->trie, node, cached->successors[i].answer);
    eager = child && !child->is_merge && !cached->successors[i].violations;
  }
  if (!node->mark) node->mark = eager ? MARK_SEEN_EAGER : MARK_VISIBLE;
  graph->assumed_still_clock |= eager && reads_clock;
  return eager ? cached : NULL;
}

/* The mover's next step, if no state need be kept before it. */
static const CachedStep *step_in_run(Graph *graph, Cursor *cursor) {
  if (cursor->slot == STORE_MAX_SESSIONS) return NULL;
  WorldNode *world_node = cursor->world_node;
  TrieNode *node = node_of(graph, cursor->nodes[cursor->slot]);
  const CachedStep *cached = eager_step(graph, world_node, cursor->slot, node);
  if (cached) return cached->count == 1 ? cached : NULL;
  const EdgePolicy *policy = &graph->policy;
  if (!policy->eager || !policy->stubborn || !node->call || node->is_merge ||
      world_node->has_faults || world_node->has_urgent)
    return NULL;
  cached = stubborn_lone_step(graph, world_node, cursor->nodes, cursor->slot);
  return cached && !cached->successors->violations && !cached->successors->event_count ? cached
                                                                                       : NULL;
}

static bool end_edge(Graph *graph, Cursor *cursor) {
  if (graph->classes) classes_take_in(graph->classes);
  sort_twins(graph, cursor);
  return !graph->system->control->halt;
}

/* One move, and a run of the mover's steps after it, whose length it puts in the edge. */
static bool take_edge(Graph *graph, Cursor *cursor, const CachedStep *cached, Edge *edge) {
  bool taken = take_successor(graph, cursor, cached, edge->branch);
  for (; taken && edge->length_of_run < UINT8_MAX && (cached = step_in_run(graph, cursor));
       edge->length_of_run++)
    taken = take_successor(graph, cursor, cached, 0);
  return end_edge(graph, cursor);
}

/* The edges of a state ---------------------------------------------------------------------- */

void edges_clear(Edges *edges) {
  g_free(edges->items);
  g_free(edges->words);
}

void edges_truncate(Edges *edges, size_t count) {
  if (count < edges->count) edges->word_count = edges->items[count].offset;
  edges->count = count;
}

/* The cursor's tracker has followed the first `known` slots of the source, and the mover's answers.
 */
static uint32_t route_of(const Graph *graph, const Cursor *cursor, const Edge *edge, size_t known) {
  const Tracker *tracker = cursor->tracker;
  uint32_t origins[STORE_MAX_SESSIONS];
  for (size_t slot = 0; slot < slot_count(cursor->world_node); slot++) {
    const bool is_new =
        tracker->actors[slot] >= known || (slot == cursor->slot && edge->fault == FAULT_CRASH);
    origins[slot] = is_new ? ORIGIN_NODE | cursor->nodes[slot] : tracker->actors[slot];
  }
  const GPtrArray *answers = tracker->answers;
  return class_check_route(
      graph->class_check,
      &(EdgeRoute){edge->slot, known ? edge->weight : 0,
                   answers ? (const riffle_answer *const *)answers->pdata : NULL,
                   answers ? answers->len : 0, origins, slot_count(cursor->world_node)});
}

static void push_edge(const Graph *graph, Edges *edges, const Cursor *cursor, Edge edge) {
  size_t length = slot_count(cursor->world_node) + 1;
  if (edges->count == edges->capacity) {
    edges->capacity = edges->capacity * 2 + 1;
    edges->items = g_renew(Edge, edges->items, edges->capacity);
  }
  if (edges->word_count + 2 * length > edges->word_capacity) {
    edges->word_capacity = (edges->word_count + length) * 2;
    edges->words = g_renew(uint32_t, edges->words, edges->word_capacity);
  }
  uint32_t *state = edges->words + edges->word_count;
  state[0] = cursor->world_node->id;
  memcpy(state + 1, cursor->nodes, (length - 1) * sizeof *state);
  edge.offset = edge.key = (uint32_t)edges->word_count;
  if (graph->classes) {
    edge.key = (uint32_t)(edges->word_count += length);
    state[length] = state[0];
    for (size_t i = 1; i < length; i++) state[length + i] = node_of(graph, state[i])->leader;
  }
  edge.hash = word_set_hash(edges->words + edge.key, length);
  edge.length = (uint8_t)length;
  edge.deliveries = (uint8_t)cursor->deliveries;
  edge.landing = (uint8_t)cursor->slot;
  edges->word_count += length;
  edges->items[edges->count++] = edge;
}

/* A state being expanded. */
typedef struct Expansion {
  WorldNode *world_node;
  const uint32_t *nodes;
  EnabledMove moves[MAX_ENABLED_MOVES];
  size_t count;
} Expansion;

static bool push_edges(Graph *graph, const Expansion *origin, size_t slot, const CachedStep *cached,
                       size_t weight, Edges *edges) {
  if (!cached) return false;
  for (uint32_t branch = 0; branch < cached->count; branch++) {
    const size_t slots = slot_count(origin->world_node);
    Cursor cursor;
    Tracker tracker;
    cursor.world_node = origin->world_node;
    cursor.slot = slot;
    cursor.deliveries = 0;
    cursor.tracker = graph->class_check ? &tracker : NULL;
    memcpy(cursor.nodes, origin->nodes, slots * sizeof *cursor.nodes);
    if (cursor.tracker) {
      for (tracker.next_actor = 0; tracker.next_actor < slots; tracker.next_actor++)
        tracker.actors[tracker.next_actor] = tracker.next_actor;
      tracker.moves = NULL;
      tracker.answers = graph->answers;
      tracker.answers->len = 0;
    }

    Edge edge = {.branch = branch,
                 .slot = (uint8_t)slot,
                 .weight = (uint8_t)weight,
                 .resumes = origin->world_node->slots[slot].phase >= STORE_IN_FLIGHT,
                 .fault = cached->fault,
                 .violations = cached->successors[branch].violations};
    if (!take_edge(graph, &cursor, cached, &edge)) return false;
    if (cursor.tracker) edge.route = route_of(graph, &cursor, &edge, slots);
    push_edge(graph, edges, &cursor, edge);
  }
  return true;
}

static void list_moves(const Graph *graph, const uint32_t *state, Expansion *origin) {
  Mover movers[STORE_MAX_SESSIONS];
  WorldNode *world_node = origin->world_node = graph_world(graph, state);
  origin->nodes = state + 1;
  for (size_t slot = 0; slot < slot_count(world_node); slot++)
    movers[slot] = node_mover(world_node, slot, graph_node(graph, state, slot));
  origin->count = enabled_moves(&world_node->world, movers, graph->policy.serial, origin->moves);
}

/* Pushes the edges of the slots that are, or are not, in a set. Twins go together. */
static bool push_moves(Graph *graph, const Expansion *origin, const SlotSet *set, bool members,
                       Edges *edges) {
  const size_t slots = slot_count(origin->world_node);
  for (const EnabledMove *move = origin->moves; move < origin->moves + origin->count; move++) {
    const size_t slot = move->slot;
    if (graph_repeats_previous(graph, origin->nodes - 1, slot)) continue;
    bool is_member = slot_set_has(set, slot);
    size_t weight = 1;
    for (; slot + weight < slots && graph_repeats_previous(graph, origin->nodes - 1, slot + weight);
         weight++)
      is_member |= slot_set_has(set, slot + weight);
    if (is_member != members) continue;
    const CachedStep *cached = graph_step(graph, origin->world_node, slot,
                                          node_of(graph, origin->nodes[slot]), move->fault);
    if (!push_edges(graph, origin, slot, cached, weight, edges)) return false;
  }
  return !graph->system->control->halt;
}

bool graph_expand(Graph *graph, const uint32_t *state, Edges *edges, bool *partial) {
  Expansion origin;
  list_moves(graph, state, &origin);
  *partial = graph->policy.stubborn && !origin.world_node->has_urgent;
  for (const EnabledMove *move = origin.moves; move < origin.moves + origin.count; move++) {
    TrieNode *node = node_of(graph, origin.nodes[move->slot]);
    if (node->mark == MARK_VISIBLE) continue;
    const CachedStep *cached = eager_step(graph, origin.world_node, move->slot, node);
    if (cached) return push_edges(graph, &origin, move->slot, cached, 1, edges);
  }
  SlotSet chosen = {0};
  *partial = *partial && stubborn_choose(graph, state, origin.moves, origin.count, &chosen);
  return *partial ? push_moves(graph, &origin, &chosen, true, edges)
                  : push_moves(graph, &origin, &(SlotSet){0}, false, edges);
}

bool graph_expand_rest(Graph *graph, const uint32_t *state, Edges *edges, size_t first) {
  Expansion origin;
  list_moves(graph, state, &origin);
  SlotSet moved = {0};
  for (size_t i = first; i < edges->count; i++) slot_set_add(&moved, edges->items[i].slot);
  return push_moves(graph, &origin, &moved, false, edges);
}

/* Between edges and moves ------------------------------------------------------------------- */

static bool begin(Graph *graph, Cursor *cursor, Tracker *tracker, GArray *moves) {
  const System *system = graph->system;
  *tracker = (Tracker){.next_actor = (uint32_t)system->actor_count, .moves = moves};
  *cursor = (Cursor){.world_node = world_cache_sort(graph->worlds, &system->start).world_node,
                     .tracker = tracker};
  for (uint32_t slot = 0; slot < system->actor_count; slot++) {
    const TrieNode *root =
        trie_root(graph->trie, (Task){.routine = system->actor_slots[slot].routine});
    if (!root) return false;
    cursor->nodes[slot] = root->id;
    tracker->actors[slot] = slot;
  }
  return true;
}

static const CachedStep *step_at(Graph *graph, const Cursor *cursor, Fault fault) {
  return graph_step(graph, cursor->world_node, cursor->slot,
                    node_of(graph, cursor->nodes[cursor->slot]), fault);
}

bool graph_retrace(Graph *graph, const Edge *path, size_t count, GArray *moves) {
  Cursor cursor;
  Tracker tracker;
  if (!begin(graph, &cursor, &tracker, moves)) return false;
  for (const Edge *edge = path; edge < path + count; edge++) {
    cursor.slot = edge->slot;
    for (size_t i = 0; i <= edge->length_of_run; i++) {
      const CachedStep *cached = step_at(graph, &cursor, i ? FAULT_NONE : edge->fault);
      if (!cached || !take_successor(graph, &cursor, cached, i ? 0 : edge->branch)) return false;
    }
    if (!end_edge(graph, &cursor)) return false;
  }
  return true;
}

bool graph_start(Graph *graph, const GArray *moves, Edges *edges) {
  g_autoptr(GArray) taken = moves_new();
  Cursor cursor;
  Tracker tracker;
  if (!begin(graph, &cursor, &tracker, taken)) return false;
  for (guint i = 0; moves && i < moves->len; i++) {
    const Move *move = &g_array_index(moves, Move, i);
    size_t count = slot_count(cursor.world_node);
    for (cursor.slot = 0; cursor.slot < count && tracker.actors[cursor.slot] != move->actor;)
      cursor.slot++;
    const CachedStep *cached = cursor.slot < count ? step_at(graph, &cursor, move->fault) : NULL;
    uint32_t branch = 0;
    while (cached && branch < cached->count &&
           (cached->successors[branch].branch != move->branch ||
            cached->successors[branch].connection != move->connection))
      branch++;
    if (!cached || branch == cached->count || !take_successor(graph, &cursor, cached, branch))
      return false;
  }
  sort_twins(graph, &cursor);
  const World *start = &graph->system->start;
  Edge edge = {.weight = 1, .violations = checker_check_step(graph->checker, start, start, NULL)};
  if (graph->class_check) edge.route = route_of(graph, &cursor, &edge, 0);
  push_edge(graph, edges, &cursor, edge);
  return !graph->system->control->halt;
}

bool graph_check_state(Graph *graph, Checker *checker, const uint32_t *state, const Edge *edges,
                       size_t count, StateReport *state_report) {
  const WorldNode *world_node = graph_world(graph, state);
  const Turn *turns[STORE_MAX_SESSIONS];
  GArray *violations = state_report->violations;
  if (violations->len) g_array_set_size(violations, 0);
  *state_report = (StateReport){.finished = true, .violations = violations};
  for (size_t slot = 0; slot < slot_count(world_node); slot++) {
    const TrieNode *node = graph_node(graph, state, slot);
    turns[slot] = &node->turn;
    state_report->finished &= has_finished(world_node, slot, node);
    if (node->call || !turn_is_error(&node->turn)) continue;
    Violation error = violation_of_error(graph->system->pool, node->task.routine, &node->turn);
    g_array_append_val(violations, error);
  }
  if (state_report->finished) {
    state_report->end_result = checker_check_end(checker, &world_node->world, turns);
    const Violations *final =
        state_report->end_result ? state_report->end_result->violations : NULL;
    if (final) g_array_append_vals(violations, final->items, (guint) final->count);
    return !graph->system->control->halt;
  }
  for (const Edge *edge = edges; edge < edges + count; edge++) {
    if (edge->fault == FAULT_NONE) return true;
  }
  state_report->stuck = true;
  Violation stuck = violation_of_stuck(graph->system->scenario);
  g_array_append_val(violations, stuck);
  return true;
}

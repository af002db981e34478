#include "sim/search/graph/graph.h"

#include "sim/base/pool.h"
#include "sim/base/word_set.h"

/* Node marks. A request that was visible when first seen is not asked about again. */
enum { MARK_VISIBLE = 1, MARK_SEEN_EAGER };

/* Follows the real actors through the sortings, to turn edges back into moves. */
typedef struct Tracker {
  uint32_t actors[STORE_MAX_SESSIONS];
  uint32_t next_actor;
  GArray *moves;
} Tracker;

/* A state while an edge is being taken. */
typedef struct Cursor {
  Place *place;
  size_t slot; /* the mover's, or STORE_MAX_SESSIONS once it has gone */
  size_t deliveries;
  Tracker *tracker;
  uint32_t nodes[STORE_MAX_SESSIONS];
} Cursor;

static Node *node_of(const Graph *graph, uint32_t id) {
  return graph->nodes_by_id->pdata[id];
}

static Place *place_of(const Graph *graph, const uint32_t *state) {
  return graph->places_by_id->pdata[*state];
}

static size_t slot_count(const Place *place) {
  return place->world.store.count;
}

size_t graph_state_length(const Graph *graph, const uint32_t *state) {
  return slot_count(place_of(graph, state)) + 1;
}

const Node *graph_node(const Graph *graph, const uint32_t *state, size_t slot) {
  return node_of(graph, state[slot + 1]);
}

static bool has_finished(const Place *place, size_t slot, const Node *node) {
  return !node->call && !place->world.store.sessions[slot];
}

bool graph_is_void(const Graph *graph) {
  return graph->stage->restart || graph->rank_is_stuck ||
         (graph->assumed_still_clock && graph->policy.clock_moves);
}

/* Taking an edge ---------------------------------------------------------------------------- */

static void permute(uint32_t *items, const uint8_t *order, size_t count) {
  uint32_t before[STORE_MAX_SESSIONS];
  memcpy(before, items, count * sizeof *items);
  for (size_t slot = 0; slot < count; slot++) items[slot] = before[order[slot]];
}

static void enter(Cursor *cursor, Sorting sorting) {
  cursor->place = sorting.place;
  if (!sorting.order) return;
  size_t count = slot_count(sorting.place);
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
static void sort_twins(Cursor *cursor) {
  const Place *place = cursor->place;
  const uint32_t *nodes = cursor->nodes;
  for (size_t slot = 1; place->has_twins && slot < slot_count(place); slot++) {
    for (size_t at = slot; at && place->slots[at].twin; at--) {
      if (nodes[at] > nodes[at - 1] || (nodes[at] == nodes[at - 1] && at != cursor->slot)) break;
      swap_with_previous(cursor, at);
    }
  }
}

static Footprint *footprint_of(const Graph *graph, const Routine *routine) {
  if (!graph->policy.footprints) return NULL;
  size_t deliveries = graph->stage->scenario->routines[TASK_ACTOR].count;
  return graph->policy.footprints[routine->kind == TASK_ACTOR ? routine->index : deliveries];
}

static bool add_delivery(Graph *graph, Cursor *cursor, size_t *count, Task task,
                         const Routine *cause) {
  if (!stage_admits(graph->stage, *count + 1, task.routine)) return false;
  const Node *root = trie_root(graph->trie, task);
  if (!root) return false;
  /* Deliveries share one footprint, so all who cause them belong together. */
  const riffle_value *deliveries = riffle_float(graph->stage->pool, 0);
  footprint_note(footprint_of(graph, cause), deliveries, NULL, ACCESS_WRITE);
  footprint_note(footprint_of(graph, task.routine), deliveries, NULL, ACCESS_WRITE);
  if (cursor->tracker) cursor->tracker->actors[*count] = cursor->tracker->next_actor++;
  cursor->nodes[(*count)++] = root->id;
  cursor->deliveries++;
  graph->last_trigger = task.routine;
  return true;
}

/* Gives a slot to each new delivery, and takes away those of deliveries that are over. */
static bool reseat(Graph *graph, Cursor *cursor, const Arc *arc, const Node *mover, Fault fault) {
  const Routine *triggers = graph->stage->scenario->routines[TASK_TRIGGER].items;
  const Routine *cause = mover->task.routine;
  World world = cursor->place->world;
  size_t count = world.store.count;
  const void *sessions[STORE_MAX_SESSIONS] = {0};
  memcpy(sessions, world.store.sessions, count * sizeof *sessions);
  if (fault == FAULT_REDELIVERY && !add_delivery(graph, cursor, &count, mover->task, cause))
    return false;
  for (const StoreEvent *event = arc->events; event < arc->events + arc->event_count; event++) {
    Task task = {&triggers[event->trigger], event->data};
    if (!add_delivery(graph, cursor, &count, task, cause)) return false;
  }
  size_t kept = graph->stage->seat_count;
  for (size_t slot = kept; slot < count; slot++) {
    const Node *node = node_of(graph, cursor->nodes[slot]);
    bool over = !node->call && !sessions[slot] && !turn_is_error(&node->turn);
    if (cursor->slot == slot) cursor->slot = over ? STORE_MAX_SESSIONS : kept;
    if (over) continue;
    sessions[kept] = sessions[slot];
    if (cursor->tracker) cursor->tracker->actors[kept] = cursor->tracker->actors[slot];
    cursor->nodes[kept++] = node->id;
  }
  world.store = (StoreState){world.store.shared, sessions, kept};
  enter(cursor, places_sort(graph->places, &world));
  return true;
}

static bool take_arc(Graph *graph, Cursor *cursor, const Entry *entry, uint32_t branch) {
  const Arc *arc = &entry->arcs[branch];
  Node *mover = node_of(graph, cursor->nodes[cursor->slot]);
  if (cursor->tracker) {
    Move move = {cursor->tracker->actors[cursor->slot], entry->fault, branch};
    g_array_append_val(cursor->tracker->moves, move);
  }
  const Node *next = mover;
  if (entry->fault == FAULT_CRASH)
    next = trie_crashed(graph->trie, mover->task.routine);
  else if (arc->answer && mover->call)
    next = trie_child(graph->trie, mover, arc->answer);
  if (!next) return false;
  if (mover->turn.request.op == RIFFLE_OP_ADVANCE) graph->policy.clock_moves = true;
  cursor->nodes[cursor->slot] = next->id;
  bool delivery = cursor->slot >= graph->stage->seat_count;
  enter(cursor, arc->to);
  return !(delivery || arc->event_count) || reseat(graph, cursor, arc, mover, entry->fault);
}

static const Entry *entry_of(Graph *graph, Place *place, size_t slot, const Node *node,
                             Fault fault) {
  const Entry *entry = place_entry(place, slot, node, fault);
  if (entry) return entry;
  return places_add_entry(graph->places, place, slot, node, fault,
                          footprint_of(graph, node->task.routine));
}

/* The actor's next step, if it may be taken eagerly. A fault could come in place of any step. */
static const Entry *eager_entry(Graph *graph, Place *place, size_t slot, Node *node) {
  if (node->mark == MARK_VISIBLE || !node->call) return NULL;
  if (!graph->policy.eager || place->has_urgent || place->has_faults) return NULL;
  riffle_op op = node->turn.request.op;
  bool reads_clock = op != RIFFLE_OP_CHOOSE && op != RIFFLE_OP_NEW_ID;
  if (reads_clock && graph->policy.clock_moves) return NULL;
  const Entry *entry = entry_of(graph, place, slot, node, FAULT_NONE);
  bool eager = entry && entry->invisible;
  for (size_t i = 0; eager && i < entry->count; i++) {
    const Node *child = trie_child(graph->trie, node, entry->arcs[i].answer);
    eager = child && !child->is_merge && !entry->arcs[i].breaches;
  }
  if (!node->mark) node->mark = eager ? MARK_SEEN_EAGER : MARK_VISIBLE;
  graph->assumed_still_clock |= eager && reads_clock;
  return eager ? entry : NULL;
}

/* One move, and the mover's eager steps after it. */
static bool take_edge(Graph *graph, Cursor *cursor, const Entry *entry, uint32_t branch) {
  bool taken = take_arc(graph, cursor, entry, branch);
  while (taken && cursor->slot < STORE_MAX_SESSIONS) {
    Node *node = node_of(graph, cursor->nodes[cursor->slot]);
    entry = eager_entry(graph, cursor->place, cursor->slot, node);
    if (!entry || entry->count > 1) break;
    taken = take_arc(graph, cursor, entry, 0);
  }
  sort_twins(cursor);
  return !graph->stage->guard->halt;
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

static void push_edge(Edges *edges, const Cursor *cursor, Edge edge) {
  size_t length = slot_count(cursor->place) + 1;
  if (edges->count == edges->capacity) {
    edges->capacity = edges->capacity * 2 + 1;
    edges->items = g_renew(Edge, edges->items, edges->capacity);
  }
  if (edges->word_count + length > edges->word_capacity) {
    edges->word_capacity = (edges->word_count + length) * 2;
    edges->words = g_renew(uint32_t, edges->words, edges->word_capacity);
  }
  uint32_t *state = edges->words + edges->word_count;
  state[0] = cursor->place->id;
  memcpy(state + 1, cursor->nodes, (length - 1) * sizeof *state);
  edge.offset = (uint32_t)edges->word_count;
  edge.hash = word_set_hash(state, length);
  edge.length = (uint8_t)length;
  edge.deliveries = (uint8_t)cursor->deliveries;
  edge.landing = (uint8_t)cursor->slot;
  edges->word_count += length;
  edges->items[edges->count++] = edge;
}

/* A state being expanded. */
typedef struct Origin {
  Place *place;
  const uint32_t *nodes;
  size_t serial_slot; /* the only one that may move, or STORE_MAX_SESSIONS */
  uint8_t rank;
} Origin;

static bool push_edges(Graph *graph, const Origin *origin, size_t slot, const Entry *entry,
                       size_t weight, Edges *edges) {
  if (!entry) return false;
  for (uint32_t branch = 0; branch < entry->count; branch++) {
    Cursor cursor;
    cursor.place = origin->place;
    cursor.slot = slot;
    cursor.deliveries = 0;
    cursor.tracker = NULL;
    memcpy(cursor.nodes, origin->nodes, slot_count(origin->place) * sizeof *cursor.nodes);
    if (!take_edge(graph, &cursor, entry, branch)) return false;
    push_edge(edges, &cursor,
              (Edge){.branch = branch,
                     .slot = (uint8_t)slot,
                     .weight = (uint8_t)weight,
                     .fault = entry->fault,
                     .breaches = entry->arcs[branch].breaches});
  }
  return true;
}

static Origin origin_of(const Graph *graph, const uint32_t *state) {
  const Policy *policy = &graph->policy;
  Origin origin = {place_of(graph, state), state + 1, STORE_MAX_SESSIONS, UINT8_MAX};
  for (size_t slot = 0; (policy->ranks || policy->serial) && slot < slot_count(origin.place);
       slot++) {
    const Node *node = node_of(graph, origin.nodes[slot]);
    if (has_finished(origin.place, slot, node)) continue;
    if (policy->serial && (!node->is_root || origin.place->world.store.sessions[slot]))
      origin.serial_slot = slot;
    if (policy->ranks && slot < graph->stage->seat_count)
      origin.rank = MIN(origin.rank, policy->ranks[node->task.routine->index]);
  }
  if (policy->footprints) origin.rank = policy->probed_rank;
  return origin;
}

static bool may_move(const Graph *graph, const Origin *origin, size_t slot) {
  if (origin->place->has_urgent) return origin->place->slots[slot].urgent;
  if (origin->serial_slot < STORE_MAX_SESSIONS) return slot == origin->serial_slot;
  return !graph->policy.ranks || slot >= graph->stage->seat_count ||
         graph->policy.ranks[graph->stage->seats[slot].routine->index] == origin->rank;
}

static bool push_moves(Graph *graph, const Origin *origin, size_t slot, size_t weight,
                       Edges *edges) {
  Place *place = origin->place;
  const Node *node = node_of(graph, origin->nodes[slot]);
  if (has_finished(place, slot, node)) return true;
  for (Fault fault = FAULT_NONE; fault < (place->has_faults ? FAULT_KINDS : FAULT_ABORT); fault++) {
    if (fault && !stage_offers(graph->stage, &place->world, node_mover(slot, node), fault))
      continue;
    if (!push_edges(graph, origin, slot, entry_of(graph, place, slot, node, fault), weight, edges))
      return false;
  }
  return true;
}

bool graph_expand(Graph *graph, const uint32_t *state, Edges *edges) {
  const Origin origin = origin_of(graph, state);
  const size_t count = slot_count(origin.place);
  for (size_t slot = 0; slot < count; slot++) {
    Node *node = node_of(graph, origin.nodes[slot]);
    if (node->mark == MARK_VISIBLE || !may_move(graph, &origin, slot)) continue;
    const Entry *entry = eager_entry(graph, origin.place, slot, node);
    if (entry) return push_edges(graph, &origin, slot, entry, 1, edges);
  }
  for (size_t slot = 0, weight = 0; slot < count; slot += weight) {
    weight = 1;
    while (slot + weight < count && origin.place->slots[slot + weight].twin &&
           origin.nodes[slot + weight] == origin.nodes[slot])
      weight++;
    if (may_move(graph, &origin, slot) && !push_moves(graph, &origin, slot, weight, edges))
      return false;
  }
  return !graph->stage->guard->halt;
}

/* Between edges and moves ------------------------------------------------------------------- */

static bool begin(Graph *graph, Cursor *cursor, Tracker *tracker, GArray *moves) {
  const Stage *stage = graph->stage;
  *tracker = (Tracker){.next_actor = (uint32_t)stage->seat_count, .moves = moves};
  *cursor = (Cursor){.place = places_sort(graph->places, &stage->start).place, .tracker = tracker};
  for (uint32_t slot = 0; slot < stage->seat_count; slot++) {
    const Node *root = trie_root(graph->trie, (Task){stage->seats[slot].routine, NULL});
    if (!root) return false;
    cursor->nodes[slot] = root->id;
    tracker->actors[slot] = slot;
  }
  return true;
}

static const Entry *entry_at(Graph *graph, const Cursor *cursor, Fault fault) {
  return entry_of(graph, cursor->place, cursor->slot, node_of(graph, cursor->nodes[cursor->slot]),
                  fault);
}

bool graph_retrace(Graph *graph, const Edge *path, size_t count, GArray *moves) {
  Cursor cursor;
  Tracker tracker;
  if (!begin(graph, &cursor, &tracker, moves)) return false;
  for (const Edge *edge = path; edge < path + count; edge++) {
    cursor.slot = edge->slot;
    const Entry *entry = entry_at(graph, &cursor, edge->fault);
    if (!entry || !take_edge(graph, &cursor, entry, edge->branch)) return false;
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
    size_t count = slot_count(cursor.place);
    for (cursor.slot = 0; cursor.slot < count && tracker.actors[cursor.slot] != move->actor;)
      cursor.slot++;
    const Entry *entry = cursor.slot < count ? entry_at(graph, &cursor, move->fault) : NULL;
    if (!entry || move->branch >= entry->count || !take_arc(graph, &cursor, entry, move->branch))
      return false;
  }
  sort_twins(&cursor);
  const World *start = &graph->stage->start;
  push_edge(edges, &cursor,
            (Edge){.weight = 1, .breaches = judge_step(graph->judge, start, start)});
  return !graph->stage->guard->halt;
}

bool graph_judge(Graph *graph, Judge *judge, const uint32_t *state, const Edge *edges, size_t count,
                 Standing *standing) {
  const Place *place = place_of(graph, state);
  const Turn *turns[STORE_MAX_SESSIONS];
  GArray *breaches = standing->breaches;
  if (breaches->len) g_array_set_size(breaches, 0);
  *standing = (Standing){.finished = true, .breaches = breaches};
  for (size_t slot = 0; slot < slot_count(place); slot++) {
    const Node *node = graph_node(graph, state, slot);
    turns[slot] = &node->turn;
    standing->finished &= has_finished(place, slot, node);
    if (node->call || !turn_is_error(&node->turn)) continue;
    Breach error = judge_error(graph->stage->pool, node->task.routine, &node->turn);
    g_array_append_val(breaches, error);
  }
  if (standing->finished) {
    standing->finale = judge_end(judge, &place->world, turns);
    const Breaches *final = standing->finale ? standing->finale->breaches : NULL;
    if (final) g_array_append_vals(breaches, final->items, (guint) final->count);
    return !graph->stage->guard->halt;
  }
  for (const Edge *edge = edges; edge < edges + count; edge++) {
    if (edge->fault == FAULT_NONE) return true;
  }
  Breach stuck = judge_stuck(graph->stage->scenario);
  g_array_append_val(breaches, stuck);
  return true;
}

#include "sim/search/graph/shortest.h"

#include "sim/base/word_set.h"

/* A state's payload: of the shortest ways to it, one with the fewest switches of actor. */
typedef struct Way {
  uint32_t parent; /* 0 before the first state */
  uint32_t switches;
  uint32_t branch;
  uint8_t slot;
  uint8_t landing;
  uint8_t fault;
} Way;

typedef struct Target {
  Finding *finding;
  bool found;
  Way way;
} Target;

typedef struct Sweep {
  Graph *graph;
  Ledger *ledger;
  WordSet visited;
  Edges edges;
  GArray *targets;
  Standing standing;
} Sweep;

static Way *way_to(const Sweep *sweep, uint32_t record) {
  return (Way *)word_set_payload(&sweep->visited, record);
}

static void consider(Sweep *sweep, const Breach *breaches, size_t count, Way way) {
  for (guint i = 0; count && i < sweep->targets->len; i++) {
    Target *target = &g_array_index(sweep->targets, Target, i);
    if (target->found && target->way.switches <= way.switches) continue;
    for (size_t j = 0; j < count; j++) {
      if (ledger_confuses(sweep->ledger, &target->finding->breach, &breaches[j]))
        *target = (Target){target->finding, true, way};
    }
  }
}

/* States from `level` on are those of the next level, to which a better way may yet be found. */
static void arrive(Sweep *sweep, const Edge *edge, Way way, size_t level) {
  if (edge->breaches) consider(sweep, edge->breaches->items, edge->breaches->count, way);
  const uint32_t *state = sweep->edges.words + edge->offset;
  uint32_t record = word_set_find(&sweep->visited, state, edge->length, edge->hash);
  if (record && (record < level || way_to(sweep, record)->switches <= way.switches)) return;
  if (!record) record = word_set_add(&sweep->visited, state, edge->length, edge->hash);
  *way_to(sweep, record) = way;
}

static bool visit(Sweep *sweep, uint32_t record, size_t level) {
  const uint32_t *state = word_set_key(&sweep->visited, record);
  Edges *edges = &sweep->edges;
  edges_truncate(edges, 0);
  if (!guard_allows(sweep->graph->stage->guard) || !graph_expand(sweep->graph, state, edges) ||
      !graph_judge(sweep->graph, sweep->graph->judge, state, edges->items, edges->count,
                   &sweep->standing))
    return false;
  const Way here = *way_to(sweep, record);
  consider(sweep, (Breach *)sweep->standing.breaches->data, sweep->standing.breaches->len, here);
  for (const Edge *edge = edges->items; edge < edges->items + edges->count; edge++) {
    uint32_t switches = here.switches + (here.parent && edge->slot != here.landing);
    arrive(sweep, edge,
           (Way){record, switches, edge->branch, edge->slot, edge->landing, (uint8_t)edge->fault},
           level);
  }
  return !graph_is_void(sweep->graph);
}

static void adopt_way(Sweep *sweep, const Target *target) {
  size_t length = 0;
  for (Way way = target->way; way.parent; way = *way_to(sweep, way.parent)) length++;
  g_autofree Edge *path = g_new(Edge, length);
  size_t at = length;
  for (Way way = target->way; at > 0; way = *way_to(sweep, way.parent))
    path[--at] = (Edge){.slot = way.slot, .fault = way.fault, .branch = way.branch};
  g_autoptr(GArray) moves = moves_new();
  if (!graph_retrace(sweep->graph, path, length, moves)) return;
  g_array_unref(target->finding->moves);
  target->finding->moves = g_steal_pointer(&moves);
  target->finding->shortest = true;
}

static void settle_targets(Sweep *sweep) {
  for (guint i = sweep->targets->len; i-- > 0;) {
    const Target *target = &g_array_index(sweep->targets, Target, i);
    if (!target->found) continue;
    adopt_way(sweep, target);
    g_array_remove_index(sweep->targets, i);
  }
}

static void sweep_levels(Sweep *sweep, size_t max_states) {
  if (!graph_start(sweep->graph, NULL, &sweep->edges)) return;
  arrive(sweep, sweep->edges.items, (Way){0}, 0);
  settle_targets(sweep);
  WordSet *visited = &sweep->visited;
  for (uint32_t record = 1; sweep->targets->len && record < visited->used;) {
    for (size_t level = visited->used; record < level;) {
      if (visited->count > max_states || !visit(sweep, record, level)) return;
      record += (uint32_t)(visited->payload_length +
                           graph_state_length(sweep->graph, word_set_key(visited, record)));
    }
    settle_targets(sweep);
  }
}

void shortest_improve(Graph *graph, Ledger *ledger, size_t max_states) {
  g_autoptr(GArray) targets = g_array_new(FALSE, FALSE, sizeof(Target));
  g_autoptr(GArray) breaches = g_array_new(FALSE, FALSE, sizeof(Breach));
  const Policy policy = graph->policy;
  /* Every step must count as one, and ranks would put whole parties before an early violation. */
  graph->policy.eager = false;
  for (guint i = 0; i < ledger->findings->len; i++) {
    Target target = {.finding = ledger->findings->pdata[i]};
    if (target.finding->circling) continue;
    if (!target.finding->breach.at_end) graph->policy.ranks = NULL;
    g_array_append_val(targets, target);
  }
  Sweep sweep = {.graph = graph,
                 .ledger = ledger,
                 .visited = word_set_make(sizeof(Way) / sizeof(uint32_t)),
                 .targets = targets,
                 .standing = {.breaches = breaches}};
  graph->assumed_still_clock = false;
  if (targets->len) sweep_levels(&sweep, max_states);
  word_set_clear(&sweep.visited);
  edges_clear(&sweep.edges);
  graph->policy = policy;
}

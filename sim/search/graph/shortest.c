#include "sim/search/graph/shortest.h"

#include "sim/base/word_set.h"

/* A state's payload: of the shortest ways to it, one with the fewest switches of actor. */
typedef struct Path {
  uint32_t parent; /* 0 before the first state */
  uint32_t switches;
  uint32_t branch;
  uint8_t slot;
  uint8_t landing;
  uint8_t fault;
} Path;

typedef struct Target {
  Finding *finding;
  bool found;
  Path way;
} Target;

typedef struct BreadthFirst {
  Graph *graph;
  Findings *findings;
  WordSet visited;
  Edges edges;
  GArray *targets;
  StateReport state_report;
} BreadthFirst;

static Path *way_to(const BreadthFirst *search, uint32_t record) {
  return (Path *)word_set_payload(&search->visited, record);
}

static void consider(BreadthFirst *search, const Violation *violations, size_t count, Path way) {
  for (guint i = 0; count && i < search->targets->len; i++) {
    Target *target = &g_array_index(search->targets, Target, i);
    if (target->found && target->way.switches <= way.switches) continue;
    for (size_t j = 0; j < count; j++) {
      if (findings_count_as_one(search->findings, &target->finding->violation, &violations[j]))
        *target = (Target){target->finding, true, way};
    }
  }
}

/* States from `level` on are those of the next level, to which a better way may yet be found. */
static void arrive(BreadthFirst *search, const Edge *edge, Path way, size_t level) {
  if (edge->violations) consider(search, edge->violations->items, edge->violations->count, way);
  const uint32_t *state = search->edges.words + edge->offset;
  uint32_t record = word_set_find(&search->visited, state, edge->length, edge->hash);
  if (record && (record < level || way_to(search, record)->switches <= way.switches)) return;
  if (!record) record = word_set_add(&search->visited, state, edge->length, edge->hash);
  *way_to(search, record) = way;
}

static bool visit(BreadthFirst *search, uint32_t record, size_t level) {
  const uint32_t *state = word_set_key(&search->visited, record);
  Edges *edges = &search->edges;
  edges_truncate(edges, 0);
  if (!control_may_continue(search->graph->system->control) ||
      !graph_expand(search->graph, state, edges) ||
      !graph_check_state(search->graph, search->graph->checker, state, edges->items, edges->count,
                         &search->state_report))
    return false;
  const Path here = *way_to(search, record);
  consider(search, (Violation *)search->state_report.violations->data,
           search->state_report.violations->len, here);
  for (const Edge *edge = edges->items; edge < edges->items + edges->count; edge++) {
    uint32_t switches = here.switches + (here.parent && edge->slot != here.landing);
    arrive(search, edge,
           (Path){record, switches, edge->branch, edge->slot, edge->landing, (uint8_t)edge->fault},
           level);
  }
  return !graph_must_restart(search->graph);
}

static void adopt_way(BreadthFirst *search, const Target *target) {
  size_t length = 0;
  for (Path way = target->way; way.parent; way = *way_to(search, way.parent)) length++;
  g_autofree Edge *path = g_new(Edge, length);
  size_t at = length;
  for (Path way = target->way; at > 0; way = *way_to(search, way.parent))
    path[--at] = (Edge){.slot = way.slot, .fault = way.fault, .branch = way.branch};
  g_autoptr(GArray) moves = moves_new();
  if (!graph_retrace(search->graph, path, length, moves)) return;
  g_array_unref(target->finding->moves);
  target->finding->moves = g_steal_pointer(&moves);
  target->finding->shortest = true;
}

static void settle_targets(BreadthFirst *search) {
  for (guint i = search->targets->len; i-- > 0;) {
    const Target *target = &g_array_index(search->targets, Target, i);
    if (!target->found) continue;
    adopt_way(search, target);
    g_array_remove_index(search->targets, i);
  }
}

static void search_levels(BreadthFirst *search, size_t max_states) {
  if (!graph_start(search->graph, NULL, &search->edges)) return;
  arrive(search, search->edges.items, (Path){0}, 0);
  settle_targets(search);
  WordSet *visited = &search->visited;
  for (uint32_t record = 1; search->targets->len && record < visited->used;) {
    for (size_t level = visited->used; record < level;) {
      if (visited->count > max_states || !visit(search, record, level)) return;
      record += (uint32_t)(visited->payload_length +
                           graph_state_length(search->graph, word_set_key(visited, record)));
    }
    settle_targets(search);
  }
}

void shortest_improve(Graph *graph, Findings *findings, size_t max_states) {
  g_autoptr(GArray) targets = g_array_new(FALSE, FALSE, sizeof(Target));
  g_autoptr(GArray) violations = g_array_new(FALSE, FALSE, sizeof(Violation));
  const Policy policy = graph->policy;
  /* Every step must count as one, and ranks would put whole parties before an early violation. */
  graph->policy.eager = false;
  for (guint i = 0; i < findings->findings->len; i++) {
    Target target = {.finding = findings->findings->pdata[i]};
    if (target.finding->circling) continue;
    if (!target.finding->violation.at_end) graph->policy.ranks = NULL;
    g_array_append_val(targets, target);
  }
  BreadthFirst search = {.graph = graph,
                         .findings = findings,
                         .visited = word_set_make(sizeof(Path) / sizeof(uint32_t)),
                         .targets = targets,
                         .state_report = {.violations = violations}};
  graph->assumed_still_clock = false;
  if (targets->len) search_levels(&search, max_states);
  word_set_clear(&search.visited);
  edges_clear(&search.edges);
  graph->policy = policy;
}

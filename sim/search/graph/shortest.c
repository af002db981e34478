#include "sim/search/graph/shortest.h"

#include "sim/base/word_set.h"

/* A state's payload: of the shortest ways to it, one with the fewest switches of actor. */
typedef struct Path {
  uint32_t parent; /* 0 before the first state */
  uint32_t calls;
  uint32_t switches;
  uint32_t branch;
  uint8_t slot;
  uint8_t landing;
  uint8_t fault;
  bool queued;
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
  GArray *queues[2]; /* the records to visit, by the parity of their calls */
  GArray *targets;
  StateReport state_report;
} BreadthFirst;

static Path *way_to(const BreadthFirst *search, uint32_t record) {
  return (Path *)word_set_payload(&search->visited, record);
}

static bool is_better(const Path *a, const Path *b) {
  return a->calls < b->calls || (a->calls == b->calls && a->switches < b->switches);
}

static void consider(BreadthFirst *search, const Violation *violations, size_t count, Path way) {
  for (guint i = 0; count && i < search->targets->len; i++) {
    Target *target = &g_array_index(search->targets, Target, i);
    if (target->found && !is_better(&way, &target->way)) continue;
    for (size_t j = 0; j < count; j++) {
      if (findings_count_as_one(search->findings, &target->finding->violation, &violations[j]))
        *target = (Target){target->finding, true, way};
    }
  }
}

/* A state to which a better way is found is visited again. */
static void arrive(BreadthFirst *search, const Edge *edge, Path way) {
  if (edge->violations) consider(search, edge->violations->items, edge->violations->count, way);
  const uint32_t *state = search->edges.words + edge->offset;
  uint32_t record = word_set_find(&search->visited, state, edge->length, edge->hash);
  if (record && !is_better(&way, way_to(search, record))) return;
  if (!record) record = word_set_add(&search->visited, state, edge->length, edge->hash);
  way.queued = true;
  *way_to(search, record) = way;
  g_array_append_val(search->queues[way.calls % 2], record);
}

static bool visit(BreadthFirst *search, uint32_t record) {
  if (!way_to(search, record)->queued) return true;
  way_to(search, record)->queued = false;
  bool partial = false;
  const uint32_t *state = word_set_key(&search->visited, record);
  Edges *edges = &search->edges;
  edges_truncate(edges, 0);
  if (!control_may_continue(search->graph->system->control) ||
      !graph_expand(search->graph, state, edges, &partial) ||
      !graph_check_state(search->graph, search->graph->checker, state, edges->items, edges->count,
                         &search->state_report))
    return false;
  const Path here = *way_to(search, record);
  consider(search, (Violation *)search->state_report.violations->data,
           search->state_report.violations->len, here);
  for (const Edge *edge = edges->items; edge < edges->items + edges->count; edge++) {
    uint32_t switches = here.switches + (here.parent && edge->slot != here.landing);
    arrive(search, edge,
           (Path){record, here.calls + !edge->resumes, switches, edge->branch, edge->slot,
                  edge->landing, (uint8_t)edge->fault, false});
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

static void settle_targets(BreadthFirst *search, uint32_t calls) {
  for (guint i = search->targets->len; i-- > 0;) {
    const Target *target = &g_array_index(search->targets, Target, i);
    if (!target->found || target->way.calls > calls) continue;
    adopt_way(search, target);
    g_array_remove_index(search->targets, i);
  }
}

static void search_levels(BreadthFirst *search, size_t max_states) {
  if (!graph_start(search->graph, NULL, &search->edges)) return;
  arrive(search, search->edges.items, (Path){0});
  for (uint32_t calls = 0; search->targets->len; calls++) {
    GArray *queue = search->queues[calls % 2];
    const bool is_last = queue->len == 0;
    for (guint i = 0; i < queue->len; i++) {
      if (search->visited.count > max_states || !visit(search, g_array_index(queue, uint32_t, i)))
        return;
    }
    g_array_set_size(queue, 0);
    settle_targets(search, calls);
    if (is_last) return;
  }
}

void shortest_improve(Graph *graph, Findings *findings, size_t max_states, bool stubborn) {
  g_autoptr(GArray) even = g_array_new(FALSE, FALSE, sizeof(uint32_t));
  g_autoptr(GArray) odd = g_array_new(FALSE, FALSE, sizeof(uint32_t));
  g_autoptr(GArray) targets = g_array_new(FALSE, FALSE, sizeof(Target));
  g_autoptr(GArray) violations = g_array_new(FALSE, FALSE, sizeof(Violation));
  const EdgePolicy policy = graph->policy;
  /* Every call must count. */
  graph->policy.eager = false;
  graph->policy.stubborn = stubborn;
  for (guint i = 0; i < findings->findings->len; i++) {
    Finding *finding = findings->findings->pdata[i];
    if (finding->shortest || finding->circling || (stubborn && !finding->violation.at_end))
      continue;
    g_array_append_val(targets, (Target){.finding = finding});
  }
  BreadthFirst search = {.graph = graph,
                         .findings = findings,
                         .visited = word_set_make(sizeof(Path) / sizeof(uint32_t)),
                         .queues = {even, odd},
                         .targets = targets,
                         .state_report = {.violations = violations}};

  if (targets->len) search_levels(&search, max_states);
  word_set_clear(&search.visited);
  edges_clear(&search.edges);
  const bool clock_moves = graph->policy.clock_moves;
  graph->policy = policy;
  graph->policy.clock_moves = clock_moves;
}

/*
 * Two things are worked out on the way back up. The number of schedules from a state is the sum
 * over its edges. And Tarjan's algorithm finds the strongly connected components: one that only a
 * fault can leave, and that is not an end, is where the actors are stuck.
 */
#include "sim/search/graph/explore.h"

#include "sim/base/word_set.h"

#include <gmp.h>

enum { MAX_DEPTH = 100000 };

/* The futures are checked at this many states, and again each time that the number has doubled. */
enum { FIRST_REVIEW = 256 };

/* A state's payload: its count of schedules, as a stretch of the limbs. */
enum { PAYLOAD_SIZE, PAYLOAD_OFFSET, PAYLOAD_LENGTH };
/* In the size: the state's component is not complete yet. */
#define OPEN UINT32_C(0x80000000)

typedef struct Frame {
  uint32_t record;
  uint32_t lowest; /* the earliest open state that it is known to reach */
  size_t first_edge;
  size_t next_edge;
  size_t actors; /* and deliveries, on the way here */
  bool escapes;  /* it, or a later state of its component, is an end or leads out */
  bool is_end;
  bool partial; /* a stubborn set has left edges out */
} Frame;

typedef struct Search {
  Graph *graph;
  ExploreOptions options;
  WordSet visited;
  Edges edges;
  Frame *frames;
  size_t depth;
  GArray *open; /* records whose frame is gone but whose component is not complete */
  GArray *limbs;
  StateReport state_report;
  bool reached_end;
  size_t next_review;
} Search;

static Edge *edge_under_way(const Search *search, size_t depth) {
  return &search->edges.items[search->frames[depth].next_edge - 1];
}

/* The histories with which the search came to a frame. They last until an edge is pushed. */
static const uint32_t *state_at(const Search *search, size_t depth) {
  return search->edges.words + edge_under_way(search, depth - 1)->offset;
}

/* Pushes the top frame's edges, or those that a stubborn set left out. */
static bool expand(Search *search, bool rest) {
  Frame *frame = &search->frames[search->depth - 1];
  uint32_t state[STORE_MAX_SESSIONS + 1];
  memcpy(state, state_at(search, search->depth - 1),
         edge_under_way(search, search->depth - 2)->length * sizeof *state);
  frame->partial = false;
  return rest ? graph_expand_rest(search->graph, state, &search->edges, frame->first_edge)
              : graph_expand(search->graph, state, &search->edges, &frame->partial);
}

/* Whether all that the stubborn sets have relied on so far is still thought to be true. */
static bool futures_hold(Graph *graph) {
  graph->must_repeat |= graph->policy.stubborn && !futures_update(graph->futures);
  return !graph->must_repeat;
}

/* Frame 0 stands before the first state, and holds the edge to it. */
static void note_violation(Search *search, const Violation *violation, size_t depth,
                           bool circling) {
  if (graph_must_restart(search->graph)) return;
  Finding *finding = findings_note_violation(search->options.findings, violation);
  /* A path can be retraced only from the start state. */
  if (!finding || search->options.from) return;
  finding->circling = circling;
  g_autofree Edge *path = g_new(Edge, depth);
  for (size_t i = 1; i < depth; i++) path[i - 1] = *edge_under_way(search, i);
  graph_retrace(search->graph, path, depth - 1, finding->moves);
}

static void check_state(Search *search, Frame *frame) {
  StateReport *state_report = &search->state_report;
  if (!graph_check_state(search->graph, search->options.checker,
                         state_at(search, search->depth - 1),
                         search->edges.items + frame->first_edge,
                         search->edges.count - frame->first_edge, state_report))
    return;
  frame->is_end = state_report->finished;
  frame->escapes = state_report->finished;
  search->reached_end |= state_report->finished;
  if (state_report->end_result)
    findings_note_end_result(search->options.findings, state_report->end_result);
  if (state_report->stuck) system_doubt_stuck(search->graph->system);
  for (guint i = 0; i < state_report->violations->len; i++)
    note_violation(search, &g_array_index(state_report->violations, Violation, i),
                   search->depth - 1, false);
}

static void halt_endless_schedule(const Search *search) {
  const Frame *frame = &search->frames[search->depth - 1];
  const TrieNode *node = graph_node(search->graph, word_set_key(&search->visited, frame->record),
                                    edge_under_way(search, search->depth - 1)->slot);
  control_halt(
      search->graph->system->control, STATUS_INCONCLUSIVE, node->turn.request.file,
      node->turn.request.line,
      "a schedule has passed %d steps, and %s is still making calls; does it loop for ever?",
      MAX_DEPTH, node->task.routine->title);
}

static void descend(Search *search, Edge *edge) {
  if (!control_may_grow_to(search->graph->system->control, search->visited.count + 1)) return;
  if (search->depth == MAX_DEPTH) {
    halt_endless_schedule(search);
    return;
  }
  size_t actors = search->frames[search->depth - 1].actors + edge->deliveries;
  if (!system_has_room(search->graph->system, actors, search->graph->last_trigger)) return;
  uint32_t record = edge->record =
      word_set_add(&search->visited, search->edges.words + edge->key, edge->length, edge->hash);
  word_set_payload(&search->visited, record)[PAYLOAD_SIZE] = OPEN;
  Frame *frame = &search->frames[search->depth++];
  *frame = (Frame){record, record, search->edges.count, search->edges.count, actors, false,
                   false,  false};
  if (!expand(search, false)) return;
  for (size_t i = frame->first_edge; i < search->edges.count; i++)
    word_set_prefetch(&search->visited, search->edges.items[i].hash);
  if (search->options.findings) check_state(search, frame);
  if (search->visited.count < search->next_review) return;
  search->next_review *= 2;
  if (futures_hold(search->graph) && search->options.wants_classes)
    search->graph->must_repeat =
        search->options.wants_classes(search->options.context, search->visited.count);
}

static void follow_next_edge(Search *search) {
  Frame *frame = &search->frames[search->depth - 1];
  Edge *edge = &search->edges.items[frame->next_edge++];
  if (edge->fault && search->options.from) return;
  for (size_t i = 0; search->options.findings && edge->violations && i < edge->violations->count;
       i++)
    note_violation(search, &edge->violations->items[i], search->depth, false);
  edge->record =
      word_set_find(&search->visited, search->edges.words + edge->key, edge->length, edge->hash);
  if (!edge->record) {
    descend(search, edge);
  } else if (word_set_payload(&search->visited, edge->record)[PAYLOAD_SIZE] & OPEN) {
    frame->lowest = MIN(frame->lowest, edge->record);
    /* An actor that every stubborn set of a cycle left out would never move. */
    if (frame->partial) expand(search, true);
  } else {
    frame->escapes |= edge->fault == FAULT_NONE;
  }
}

static void count_schedules(Search *search, const Frame *frame) {
  uint32_t *total = word_set_payload(&search->visited, frame->record);
  const Edge *first = search->edges.items + frame->first_edge;
  const Edge *last = search->edges.items + frame->next_edge;
  /* The first limb is a 1, which every end shares. */
  uint32_t size = frame->is_end;
  size_t terms = frame->is_end;
  for (const Edge *edge = first; edge < last; edge++) {
    const uint32_t *term = edge->record ? word_set_payload(&search->visited, edge->record) : total;
    if (!(term[PAYLOAD_SIZE] & ~OPEN)) continue;
    size = MAX(size, term[PAYLOAD_SIZE] & ~OPEN);
    terms += edge->weight;
    total[PAYLOAD_OFFSET] = term[PAYLOAD_OFFSET];
  }
  if (terms > 1) {
    guint offset = total[PAYLOAD_OFFSET] = search->limbs->len;
    mp_limb_t *limbs = (mp_limb_t *)g_array_set_size(search->limbs, offset + size + 1)->data;
    limbs[offset] = frame->is_end;
    for (const Edge *edge = first; edge < last; edge++) {
      const uint32_t *term =
          edge->record ? word_set_payload(&search->visited, edge->record) : total;
      uint32_t length = term[PAYLOAD_SIZE] & ~OPEN;
      if (!length) continue;
      mp_limb_t *sum = limbs + offset;
      mp_limb_t carry = mpn_addmul_1(sum, limbs + term[PAYLOAD_OFFSET], length, edge->weight);
      if (carry) mpn_add_1(sum + length, sum + length, size + 1 - length, carry);
    }
    size += limbs[offset + size] != 0;
    search->limbs->len = offset + size;
  }
  total[PAYLOAD_SIZE] |= size;
}

static void close_component(Search *search, const Frame *root) {
  word_set_payload(&search->visited, root->record)[PAYLOAD_SIZE] &= ~OPEN;
  GArray *open = search->open;
  for (; open->len && g_array_index(open, uint32_t, open->len - 1) > root->record; open->len--) {
    uint32_t member = g_array_index(open, uint32_t, open->len - 1);
    word_set_payload(&search->visited, member)[PAYLOAD_SIZE] &= ~OPEN;
  }
  if (root->escapes || !search->options.findings || !futures_hold(search->graph)) return;
  /* A wrong class can close a loop that the real code would leave. */
  if (search->graph->classes) {
    search->graph->classes_misled = search->graph->must_repeat = true;
    return;
  }
  system_doubt_stuck(search->graph->system);
  Violation stuck = violation_of_stuck(search->graph->system->scenario);
  note_violation(search, &stuck, search->depth, true);
}

static void log_edges(const Search *search, const Frame *frame) {
  ClassCheck *check = search->graph->class_check;
  for (size_t i = frame->first_edge; check && i < frame->next_edge; i++) {
    const Edge *edge = &search->edges.items[i];
    class_check_add_edge(check, frame->record, edge->route, edge->record);
  }
}

/* After a complete search: whether all the histories that it merged behave alike. */
static bool classes_hold(const Search *search) {
  Graph *graph = search->graph;
  if (!graph->classes || !classes_merge_any(graph->classes)) return true;
  log_edges(search, search->frames);
  if (class_check_run(graph->class_check, search->visited.used)) return true;
  graph->must_repeat = true;
  graph->wrong_guesses++;
  return false;
}

/* `finished` says that all the frame's edges have been followed. */
static void ascend(Search *search, bool finished) {
  const Frame *frame = &search->frames[--search->depth];
  Frame *parent = &search->frames[search->depth - 1];
  count_schedules(search, frame);
  log_edges(search, frame);
  edges_truncate(&search->edges, frame->first_edge);
  if (!finished) return;
  if (frame->lowest == frame->record) {
    close_component(search, frame);
    parent->escapes |= edge_under_way(search, search->depth - 1)->fault == FAULT_NONE;
    return;
  }
  g_array_append_val(search->open, frame->record);
  parent->lowest = MIN(parent->lowest, frame->lowest);
  parent->escapes |= frame->escapes;
}

static bool must_stop(const Search *search) {
  const Findings *findings = search->options.findings;
  return search->graph->system->control->halt || graph_must_restart(search->graph) ||
         search->graph->must_repeat || (findings && findings_end_search(findings)) ||
         (search->options.from && search->reached_end) ||
         (search->options.max_states && search->visited.count > search->options.max_states);
}

static char *total_to_new_text(const Search *search) {
  uint32_t record = search->edges.count ? search->edges.items[0].record : 0;
  if (!record) return g_strdup("0");
  const uint32_t *payload = word_set_payload(&search->visited, record);
  mpz_t total;
  mpz_roinit_n(total, &g_array_index(search->limbs, mp_limb_t, payload[PAYLOAD_OFFSET]),
               payload[PAYLOAD_SIZE] & ~OPEN);
  return mpz_get_str(g_malloc(mpz_sizeinbase(total, 10) + 2), 10, total);
}

Progress explore(Graph *graph, ExploreOptions options) {
  g_autofree Frame *frames = g_new(Frame, MAX_DEPTH);
  g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(uint32_t));
  g_autoptr(GArray) limbs = g_array_new(FALSE, TRUE, sizeof(mp_limb_t));
  g_autoptr(GArray) violations = g_array_new(FALSE, FALSE, sizeof(Violation));
  g_array_append_vals(limbs, &(mp_limb_t){1}, 1);
  Search search = {.graph = graph,
                   .options = options,
                   .visited = word_set_make(PAYLOAD_LENGTH),
                   .frames = frames,
                   .depth = 1,
                   .open = open,
                   .limbs = limbs,
                   .next_review = MAX(FIRST_REVIEW, options.first_review),
                   .state_report = {.violations = violations}};
  frames[0] = (Frame){.actors = graph->system->actor_count};
  g_autoptr(ClassCheck) class_check = graph->classes ? class_check_new(graph->trie) : NULL;
  graph->class_check = class_check;
  bool started = graph_start(graph, options.from, &search.edges);
  if (started) follow_next_edge(&search);
  while (search.depth > 1 && !must_stop(&search)) {
    if (frames[search.depth - 1].next_edge < search.edges.count)
      follow_next_edge(&search);
    else
      ascend(&search, true);
  }
  bool complete = started && search.depth == 1 && !graph->system->control->halt &&
                  !graph_must_restart(graph) && !graph->must_repeat && futures_hold(graph) &&
                  classes_hold(&search);
  while (search.depth > 1) ascend(&search, false);
  Progress progress = {complete, search.reached_end, search.visited.count,
                       total_to_new_text(&search)};
  graph->class_check = NULL;
  word_set_clear(&search.visited);
  edges_clear(&search.edges);
  return progress;
}

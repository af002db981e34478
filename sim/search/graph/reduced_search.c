#include "sim/search/graph/reduced_search.h"

#include "sim/search/graph/independence.h"
#include "sim/search/graph/shortest.h"

enum { SHORTEST_SPARE_STATES = 300000, SHORTEST_STATES_FACTOR = 4 };

struct ReducedSearch {
  const SearchOptions *options;
  Graph graph;
  uint8_t ranks[STORE_MAX_SESSIONS];
};

ReducedSearch *reduced_search_new(System *system, const SearchOptions *options,
                                  SerialEnds *serial) {
  const bool *without = options->without;
  TrieOptions merges = {.merge_endings = !without[REDUCTION_MERGED_RESULTS],
                        .merge_checkpoints = !without[REDUCTION_CHECKPOINTS]};
  CheckerOptions checking = {.cache = !without[REDUCTION_STEP_CACHE], .serial = serial};
  ReducedSearch *reduced = g_new0(ReducedSearch, 1);
  reduced->options = options;
  reduced->graph = (Graph){.system = system,
                           .trie = trie_new(&system->runner, merges),
                           .checker = checker_new(system, checking)};
  return reduced;
}

void reduced_search_free(ReducedSearch *reduced) {
  if (!reduced) return;
  if (reduced->graph.worlds) world_cache_free(reduced->graph.worlds);
  trie_free(reduced->graph.trie);
  checker_free(reduced->graph.checker);
  g_free(reduced);
}

static void reset_graph(ReducedSearch *reduced) {
  const bool *without = reduced->options->without;
  Graph *graph = &reduced->graph;
  if (graph->worlds) world_cache_free(graph->worlds);
  graph->worlds = world_cache_new(graph->system, graph->trie, graph->checker,
                                  (WorldCacheOptions){.symmetry = !without[REDUCTION_SYMMETRY],
                                                      .cache = !without[REDUCTION_STEP_CACHE]});
  graph->nodes_by_id = trie_nodes(graph->trie);
  graph->worlds_by_id = world_cache_nodes(graph->worlds);
  graph->policy =
      (Policy){.eager = !without[REDUCTION_EAGER_STEPS], .clock_moves = graph->policy.clock_moves};
  graph->assumed_still_clock = graph->rank_is_stuck = false;
  graph->system->restart = false;
}

static Progress explore_soundly(ReducedSearch *reduced, ExploreOptions options, bool serial) {
  Graph *graph = &reduced->graph;
  bool split = !reduced->options->without[REDUCTION_INDEPENDENCE] && !options.from;
  Progress progress = {0};
  do {
    g_free(progress.schedules);
    reset_graph(reduced);
    if (split && independence_rank(graph, reduced->ranks)) graph->policy.ranks = reduced->ranks;
    graph->policy.serial = serial;
    graph->policy.eager &= !serial;
    progress = explore(graph, options);
    split &= !graph->rank_is_stuck;
  } while (graph_must_restart(graph) && !graph->system->control->halt);
  if (!graph->system->control->halt && !trie_audit(graph->trie)) progress.complete = false;
  return progress;
}

Progress reduced_search_explore(ReducedSearch *reduced, Findings *findings) {
  return explore_soundly(reduced, (ExploreOptions){reduced->graph.checker, findings, NULL}, false);
}

void reduced_search_serial_ends(ReducedSearch *reduced, SerialEnds *ends) {
  System *system = reduced->graph.system;
  g_autoptr(Checker) checker =
      checker_new(system, (CheckerOptions){.cache = true, .outcomes_only = true, .serial = ends});
  g_auto(Findings) unused = findings_make(system->scenario, true);
  g_free(explore_soundly(reduced, (ExploreOptions){checker, &unused, NULL}, true).schedules);
}

bool reduced_search_is_stuck_after(ReducedSearch *reduced, const GArray *moves) {
  System *system = reduced->graph.system;
  g_autoptr(Checker) checker =
      checker_new(system, (CheckerOptions){.cache = true, .outcomes_only = true});
  g_auto(Findings) unused = findings_make(system->scenario, true);
  Progress progress = explore_soundly(reduced, (ExploreOptions){checker, &unused, moves}, false);
  g_free(progress.schedules);
  return progress.complete && !progress.reached_end;
}

void reduced_search_shorten(ReducedSearch *reduced, Findings *findings, const Progress *progress) {
  shortest_improve(&reduced->graph, findings,
                   SHORTEST_SPARE_STATES + SHORTEST_STATES_FACTOR * progress->states);
}

const char *reduced_search_assumption(const ReducedSearch *reduced) {
  const riffle_value *checkpoint = trie_merging_checkpoint(reduced->graph.trie);
  if (!checkpoint) return NULL;
  return riffle_format(reduced->graph.system->pool,
                       "each checkpoint, such as the one at %s:%d, lists all that its actor "
                       "depends on (spot-checked, not proved)",
                       riffle_as_string(checkpoint->items[0], "?"),
                       (int)checkpoint->items[1]->integer)
      ->text;
}

char *reduced_search_new_advice(const ReducedSearch *reduced) {
  const System *system = reduced->graph.system;
  const Routines *actors = &system->scenario->routines[TASK_ACTOR];
  size_t histories[STORE_MAX_SESSIONS] = {0};
  const GPtrArray *nodes = reduced->graph.nodes_by_id;
  size_t largest = 0;
  for (size_t i = 0; i < nodes->len; i++) {
    const Routine *routine = ((const TrieNode *)nodes->pdata[i])->task.routine;
    if (routine->kind == TASK_ACTOR && ++histories[routine->index] > histories[largest])
      largest = routine->index;
  }
  size_t world_count = reduced->graph.worlds_by_id->len;
  GString *advice = g_string_new(NULL);
  g_string_printf(advice,
                  "Its size comes from %zu actors, %zu states of the store, and %zu histories of "
                  "%s. Try fewer actors or less data, ",
                  system->actor_count, world_count, histories[largest],
                  actors->items[largest].title);
  if (actors->count > 1) g_string_append(advice, "riffle.times for actors that are alike, ");
  if (environment_has_faults(system->start.environment))
    g_string_append(advice, "smaller fault budgets, ");
  if (!reduced_search_assumption(reduced)) g_string_append(advice, "db:checkpoint in loops, ");
  g_string_append(advice, "a higher limit, or --sample N.");
  return g_string_free(advice, FALSE);
}

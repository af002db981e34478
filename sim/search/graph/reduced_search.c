#include "sim/search/graph/reduced_search.h"

#include "sim/search/actor/id_audit.h"
#include "sim/search/graph/scout.h"
#include "sim/search/graph/shortest.h"

enum { SHORTEST_FIRST_STATES = 20000, SHORTEST_SPARE_STATES = 200000, SHORTEST_STATES_FACTOR = 4 };

enum {
  SCOUT_FROM_STATES = 250,
  SCOUT_STEPS = 5000,
  MERGE_FROM_STATES = 250,
  MAX_WRONG_GUESSES = 16
};

struct ReducedSearch {
  const SearchOptions *options;
  Graph graph;
  bool is_large; /* enough for merging histories to pay */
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
                           .checker = checker_new(system, checking),
                           .answers = g_ptr_array_new()};
  return reduced;
}

void reduced_search_free(ReducedSearch *reduced) {
  if (!reduced) return;
  if (reduced->graph.worlds) world_cache_free(reduced->graph.worlds);
  futures_free(reduced->graph.futures);
  classes_free(reduced->graph.classes);
  g_ptr_array_unref(reduced->graph.answers);
  trie_free(reduced->graph.trie);
  checker_free(reduced->graph.checker);
  g_free(reduced);
}

static void reset_graph(ReducedSearch *reduced, bool serial, bool stubborn) {
  const bool *without = reduced->options->without;
  Graph *graph = &reduced->graph;
  if (graph->worlds) world_cache_free(graph->worlds);
  futures_free(graph->futures);
  graph->nodes_by_id = trie_nodes(graph->trie);
  graph->futures = stubborn ? futures_new(graph->nodes_by_id) : NULL;
  graph->worlds = world_cache_new(
      graph->system, graph->trie, graph->checker,
      (WorldCacheOptions){.symmetry = !without[REDUCTION_SYMMETRY],
                          .cache = !without[REDUCTION_STEP_CACHE],
                          .conflicts = stubborn ? futures_conflicts(graph->futures) : NULL});
  graph->worlds_by_id = world_cache_nodes(graph->worlds);
  graph->policy = (EdgePolicy){.eager = !without[REDUCTION_EAGER_STEPS] && !serial,
                               .clock_moves = graph->policy.clock_moves,
                               .serial = serial,
                               .stubborn = stubborn};
  checker_forget(graph->checker);
  graph->assumed_still_clock = false;
  graph->system->restart = false;
}

static bool wants_classes(void *context, size_t states) {
  ReducedSearch *reduced = context;
  Graph *graph = &reduced->graph;
  if (states < MERGE_FROM_STATES) return false;
  if (graph->classes) return classes_would_shrink(graph->classes);
  Classes *none = classes_new(graph->nodes_by_id);
  reduced->is_large = classes_would_shrink(none);
  classes_free(none);
  return reduced->is_large;
}

/* Searches one graph again and again, until its futures and its classes have held. */
static Progress explore_until_settled(ReducedSearch *reduced, ExploreOptions options) {
  Graph *graph = &reduced->graph;
  g_autoptr(GRand) random = g_rand_new_with_seed(0);
  Progress progress = {0};
  do {
    g_free(progress.schedules);
    const bool merges = options.findings && !options.from && !graph->classes_misled &&
                        graph->wrong_guesses < MAX_WRONG_GUESSES &&
                        !reduced->options->without[REDUCTION_MERGED_HISTORIES];
    if (progress.states >= SCOUT_FROM_STATES) {
      if (graph->futures) futures_begin(graph->futures);
      scout(graph, random, MIN(progress.states * 4, SCOUT_STEPS + progress.states / 2));
    }
    if (merges && !reduced->is_large) wants_classes(reduced, progress.states);
    if (!merges) g_clear_pointer(&graph->classes, classes_free);
    if (merges && reduced->is_large && !graph->classes)
      graph->classes = classes_new(graph->nodes_by_id);
    if (graph->classes) classes_guess(graph->classes);
    if (graph->futures) futures_begin(graph->futures);
    graph->must_repeat = false;
    options.first_review = MAX(options.first_review, progress.states + progress.states / 2);
    options.wants_classes = merges ? wants_classes : NULL;
    options.context = reduced;
    progress = explore(graph, options);
  } while (graph->must_repeat && !graph_must_restart(graph) && !graph->system->control->halt);
  g_clear_pointer(&graph->classes, classes_free);
  return progress;
}

static Progress explore_soundly(ReducedSearch *reduced, ExploreOptions options, bool serial) {
  Graph *graph = &reduced->graph;
  const System *system = graph->system;
  const bool races = system->actor_count > 1 || system->scenario->routines[TASK_TRIGGER].count;
  const bool stubborn =
      races && !reduced->options->without[REDUCTION_INDEPENDENCE] && !options.from;
  Progress progress = {0};
  do {
    g_free(progress.schedules);
    reset_graph(reduced, serial, stubborn);
    progress = explore_until_settled(reduced, options);
  } while (graph_must_restart(graph) && !system->control->halt);
  if (!graph->system->control->halt && !trie_audit(graph->trie)) progress.complete = false;
  return progress;
}

Progress reduced_search_explore(ReducedSearch *reduced, Findings *findings) {
  return explore_soundly(
      reduced, (ExploreOptions){.checker = reduced->graph.checker, .findings = findings}, false);
}

void reduced_search_serial_ends(ReducedSearch *reduced, SerialEnds *ends) {
  System *system = reduced->graph.system;
  g_autoptr(Checker) checker =
      checker_new(system, (CheckerOptions){.cache = true, .outcomes_only = true, .serial = ends});
  g_auto(Findings) unused = findings_make(system->scenario, true);
  g_free(explore_soundly(reduced, (ExploreOptions){.checker = checker, .findings = &unused}, true)
             .schedules);
}

bool reduced_search_is_stuck_after(ReducedSearch *reduced, const GArray *moves) {
  System *system = reduced->graph.system;
  g_autoptr(Checker) checker =
      checker_new(system, (CheckerOptions){.cache = true, .outcomes_only = true});
  g_auto(Findings) unused = findings_make(system->scenario, true);
  Progress progress = explore_soundly(
      reduced, (ExploreOptions){.checker = checker, .findings = &unused, .from = moves}, false);
  g_free(progress.schedules);
  return progress.complete && !progress.reached_end;
}

static bool lacks_shortest(const Findings *findings, bool at_end) {
  for (guint i = 0; i < findings->findings->len; i++) {
    const Finding *finding = findings->findings->pdata[i];
    if (!finding->shortest && !finding->circling && finding->violation.at_end == at_end)
      return true;
  }
  return false;
}

/*
 * Stubborn sets keep the length of every schedule that ends, but need complete futures, and may
 * switch actors more often than they must. So they are used only where the whole graph is large.
 */
static void shorten(ReducedSearch *reduced, Findings *findings, size_t max_states) {
  Graph *graph = &reduced->graph;
  shortest_improve(graph, findings, SHORTEST_FIRST_STATES, false);
  if (graph->policy.stubborn && lacks_shortest(findings, true)) {
    Progress learned = explore_until_settled(reduced, (ExploreOptions){.max_states = max_states});
    g_free(learned.schedules);
    if (learned.complete) shortest_improve(graph, findings, max_states, true);
  }
  if (lacks_shortest(findings, false) || !graph->policy.stubborn)
    shortest_improve(graph, findings, max_states, false);
}

void reduced_search_shorten(ReducedSearch *reduced, Findings *findings, const Progress *progress) {
  Graph *graph = &reduced->graph;
  while (findings->findings->len && !graph->system->control->halt) {
    shorten(reduced, findings, SHORTEST_SPARE_STATES + SHORTEST_STATES_FACTOR * progress->states);
    if (!graph_must_restart(graph)) return;
    reset_graph(reduced, false, graph->policy.stubborn);
  }
}

bool reduced_search_audit_ids(ReducedSearch *reduced) {
  System *system = reduced->graph.system;
  return id_audit(&system->runner, trie_nodes(reduced->graph.trie), system->store, system->scenario,
                  reduced->options->outcomes);
}

bool reduced_search_saw_no_conflict(const ReducedSearch *reduced) {
  const Futures *futures = reduced->graph.futures;
  return futures && conflicts_count(futures_conflicts(futures)) == 0;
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

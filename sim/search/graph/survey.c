#include "sim/search/graph/survey.h"

#include "sim/search/graph/independence.h"
#include "sim/search/graph/shortest.h"

enum { SHORTEST_SPARE_STATES = 300000, SHORTEST_STATES_FACTOR = 4 };

struct Survey {
  const SearchOptions *options;
  Graph graph;
  uint8_t ranks[STORE_MAX_SESSIONS];
};

Survey *survey_new(Stage *stage, const SearchOptions *options, GHashTable *serial_outcomes) {
  const bool *without = options->without;
  TrieOptions merges = {.merge_endings = !without[REDUCTION_MERGED_RESULTS],
                        .merge_checkpoints = !without[REDUCTION_CHECKPOINTS]};
  JudgeOptions judging = {.cache = !without[REDUCTION_STEP_CACHE],
                          .serial_outcomes = serial_outcomes};
  Survey *survey = g_new0(Survey, 1);
  survey->options = options;
  survey->graph = (Graph){
      .stage = stage, .trie = trie_new(&stage->runner, merges), .judge = judge_new(stage, judging)};
  return survey;
}

void survey_free(Survey *survey) {
  if (!survey) return;
  if (survey->graph.places) places_free(survey->graph.places);
  trie_free(survey->graph.trie);
  judge_free(survey->graph.judge);
  g_free(survey);
}

static void start_afresh(Survey *survey) {
  const bool *without = survey->options->without;
  Graph *graph = &survey->graph;
  if (graph->places) places_free(graph->places);
  graph->places = places_new(graph->stage, graph->trie, graph->judge,
                             (PlacesOptions){.symmetry = !without[REDUCTION_SYMMETRY],
                                             .cache = !without[REDUCTION_STEP_CACHE]});
  graph->nodes_by_id = trie_nodes(graph->trie);
  graph->places_by_id = places_all(graph->places);
  graph->policy =
      (Policy){.eager = !without[REDUCTION_EAGER_STEPS], .clock_moves = graph->policy.clock_moves};
  graph->assumed_still_clock = graph->rank_is_stuck = false;
  graph->stage->restart = false;
}

static Extent explore_soundly(Survey *survey, ExploreOptions options, bool serial) {
  Graph *graph = &survey->graph;
  bool split = !survey->options->without[REDUCTION_INDEPENDENCE] && !options.from;
  Extent extent = {0};
  do {
    g_free(extent.schedules);
    start_afresh(survey);
    if (split && independence_rank(graph, survey->ranks)) graph->policy.ranks = survey->ranks;
    graph->policy.serial = serial;
    graph->policy.eager &= !serial;
    extent = explore(graph, options);
    split &= !graph->rank_is_stuck;
  } while (graph_is_void(graph) && !graph->stage->guard->halt);
  if (!graph->stage->guard->halt && !trie_audit(graph->trie)) extent.complete = false;
  return extent;
}

Extent survey_explore(Survey *survey, Ledger *ledger) {
  return explore_soundly(survey, (ExploreOptions){survey->graph.judge, ledger, NULL}, false);
}

bool survey_serial_outcomes(Survey *survey, Ledger *ledger) {
  g_autoptr(Judge) judge =
      judge_new(survey->graph.stage, (JudgeOptions){.cache = true, .outcomes_only = true});
  Extent extent = explore_soundly(survey, (ExploreOptions){judge, ledger, NULL}, true);
  g_free(extent.schedules);
  return extent.complete;
}

bool survey_is_stuck_after(Survey *survey, const GArray *moves) {
  Stage *stage = survey->graph.stage;
  g_autoptr(Judge) judge = judge_new(stage, (JudgeOptions){.cache = true, .outcomes_only = true});
  g_auto(Ledger) unused = ledger_make(stage->scenario, true);
  Extent extent = explore_soundly(survey, (ExploreOptions){judge, &unused, moves}, false);
  g_free(extent.schedules);
  return extent.complete && !extent.reached_end;
}

void survey_shorten(Survey *survey, Ledger *ledger, const Extent *extent) {
  shortest_improve(&survey->graph, ledger,
                   SHORTEST_SPARE_STATES + SHORTEST_STATES_FACTOR * extent->states);
}

const char *survey_assumption(const Survey *survey) {
  const riffle_value *checkpoint = trie_merging_checkpoint(survey->graph.trie);
  if (!checkpoint) return NULL;
  return riffle_format(survey->graph.stage->pool,
                       "each checkpoint, such as the one at %s:%d, lists all that its actor "
                       "depends on (spot-checked, not proved)",
                       riffle_as_string(checkpoint->items[0], "?"),
                       (int)checkpoint->items[1]->integer)
      ->text;
}

char *survey_new_advice(const Survey *survey) {
  const Stage *stage = survey->graph.stage;
  const Routines *actors = &stage->scenario->routines[TASK_ACTOR];
  size_t histories[STORE_MAX_SESSIONS] = {0};
  const GPtrArray *nodes = survey->graph.nodes_by_id;
  size_t largest = 0;
  for (size_t i = 0; i < nodes->len; i++) {
    const Routine *routine = ((const Node *)nodes->pdata[i])->task.routine;
    if (routine->kind == TASK_ACTOR && ++histories[routine->index] > histories[largest])
      largest = routine->index;
  }
  size_t place_count = survey->graph.places_by_id->len;
  GString *advice = g_string_new(NULL);
  g_string_printf(advice,
                  "Its size comes from %zu actors, %zu states of the store, and %zu histories of "
                  "%s. Try fewer actors or less data, ",
                  stage->seat_count, place_count, histories[largest], actors->items[largest].title);
  if (actors->count > 1) g_string_append(advice, "riffle.times for actors that are alike, ");
  if (ambient_has_faults(stage->start.ambient)) g_string_append(advice, "smaller fault budgets, ");
  if (!survey_assumption(survey)) g_string_append(advice, "db:checkpoint in loops, ");
  g_string_append(advice, "a higher limit, or --sample N.");
  return g_string_free(advice, FALSE);
}

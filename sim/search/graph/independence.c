#include "sim/search/graph/independence.h"

#include "sim/search/graph/explore.h"

/* A party's rank is the index of its first member. The member after the actors is the deliveries.
 */
typedef struct Parties {
  uint8_t ranks[STORE_MAX_SESSIONS + 1];
  Footprint *footprints[STORE_MAX_SESSIONS + 1];
  bool unexplored[STORE_MAX_SESSIONS + 1];
  size_t actors;
} Parties;

static bool is_one_party(const Parties *parties) {
  for (size_t i = 0; i < parties->actors; i++) {
    if (parties->ranks[i]) return false;
  }
  return true;
}

static bool join_conflicting(Parties *parties) {
  bool joined = false;
  for (size_t a = 0; a <= parties->actors; a++) {
    for (size_t b = 0; b < a; b++) {
      uint8_t low = MIN(parties->ranks[a], parties->ranks[b]);
      uint8_t high = MAX(parties->ranks[a], parties->ranks[b]);
      if (low == high || !footprint_conflicts(parties->footprints[a], parties->footprints[b]))
        continue;
      for (size_t i = 0; i <= parties->actors; i++) {
        if (parties->ranks[i] == high) parties->ranks[i] = low;
      }
      parties->unexplored[low] = joined = true;
    }
  }
  return joined;
}

static bool probe_parties(Graph *graph, Parties *parties) {
  for (size_t rank = 0; rank < parties->actors; rank++) {
    if (parties->ranks[rank] != rank || !parties->unexplored[rank]) continue;
    parties->unexplored[rank] = false;
    graph->policy.probed_rank = (uint8_t)rank;
    Progress progress = explore(graph, (ExploreOptions){0});
    g_free(progress.schedules);
    if (!progress.complete) return false;
  }
  return true;
}

bool independence_rank(Graph *graph, uint8_t *ranks) {
  const Scenario *scenario = graph->system->scenario;
  Parties parties = {.actors = scenario->routines[TASK_ACTOR].count};
  if (parties.actors < 2 || scenario->routines[TASK_ALWAYS].count) return false;
  for (size_t i = 0; i <= parties.actors; i++) {
    parties.ranks[i] = (uint8_t)i;
    parties.footprints[i] = footprint_new();
    parties.unexplored[i] = true;
  }
  graph->policy.ranks = parties.ranks;
  graph->policy.footprints = parties.footprints;
  bool split = probe_parties(graph, &parties);
  while (split && join_conflicting(&parties))
    split = !is_one_party(&parties) && probe_parties(graph, &parties);
  graph->policy.ranks = NULL;
  graph->policy.footprints = NULL;
  for (size_t i = 0; i <= parties.actors; i++) footprint_free(parties.footprints[i]);
  memcpy(ranks, parties.ranks, parties.actors);
  return split;
}

#include "sim/stores/postgres_server/races.h"

#include <string.h>
#include <xxhash.h>

/* One side of one race. */
typedef struct Contender {
  uint64_t key; /* first, as the key */
  bool lost;
  bool won;
} Contender;

struct Races {
  GHashTable *seen;
  Contender *just_won[STORE_MAX_SESSIONS];
  bool unrepeatable; /* the order of arrival mattered in one */
  bool woke_several;
};

Races *races_new(void) {
  Races *races = g_new0(Races, 1);
  races->seen = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
  return races;
}

void races_free(Races *races) {
  g_hash_table_unref(races->seen);
  g_free(races);
}

static bool has_woken(const WaitGraph *wait_graph, const Wait *before, size_t slot) {
  return before[slot].lock && wait_graph->waits[slot].lock != before[slot].lock &&
         !wait_graph->backends[slot]->cancelled;
}

static bool has_drawn(const WaitGraph *wait_graph, size_t slot, Problem *problem) {
  g_autoptr(PGresult) rows =
      link_query_new(wait_graph->control, problem,
                     "SELECT FROM pg_locks JOIN pg_sequence ON seqrelid = relation WHERE pid = %d",
                     PQbackendPID(wait_graph->backends[slot]->link));
  return PQntuples(rows) > 0;
}

static Contender *contender_at(Races *races, uint64_t history, uint64_t identity) {
  const uint64_t key = XXH3_64bits_withSeed(&identity, sizeof identity, history);
  Contender *contender = g_hash_table_lookup(races->seen, &key);
  if (contender) return contender;
  contender = g_new0(Contender, 1);
  contender->key = key;
  g_hash_table_add(races->seen, contender);
  return contender;
}

void races_note(Races *races, const WaitGraph *wait_graph, const Wait *before, uint64_t history,
                const uint64_t *contenders, Problem *problem) {
  for (size_t loser = 0; loser < wait_graph->count; loser++) {
    for (size_t winner = 0; has_woken(wait_graph, before, loser) && winner < wait_graph->count;
         winner++) {
      if (winner == loser || !has_woken(wait_graph, before, winner)) continue;
      races->woke_several = true;
      if (!wait_graph->waits[loser].blockers[winner]) continue;
      races->just_won[winner] = contender_at(races, history, contenders[winner]);
      contender_at(races, history, contenders[loser])->lost = true;
      races->unrepeatable |= before[loser].snapshot != before[winner].snapshot ||
                             has_drawn(wait_graph, loser, problem) ||
                             has_drawn(wait_graph, winner, problem);
    }
  }
}

void races_follow(Races *races, size_t slot) {
  if (races->just_won[slot]) races->just_won[slot]->won = true;
}

void races_restart(Races *races) {
  memset(races->just_won, 0, sizeof races->just_won);
}

bool races_are_explored(const Races *races) {
  GHashTableIter each;
  g_hash_table_iter_init(&each, races->seen);
  for (void *key = NULL; g_hash_table_iter_next(&each, &key, NULL);) {
    const Contender *contender = key;
    if (contender->lost && !contender->won) return false;
  }
  return !races->unrepeatable;
}

bool races_could_hide(const Races *races) {
  return races->woke_several;
}

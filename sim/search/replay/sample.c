#include "sim/search/replay/sample.h"

enum {
  FIRST_LENGTH_GUESS = 16,
  /* An actor that polls for another must not keep the lead for ever. */
  LONGEST_LEAD = 200
};

typedef struct Sampler {
  GRand *random;
  size_t length;      /* of the schedule before */
  double drop_chance; /* at each step */
  double fault_chance;
  uint32_t queue[STORE_MAX_SESSIONS]; /* actors, by falling priority */
  size_t count;
} Sampler;

static size_t random_below(Sampler *sampler, size_t bound) {
  return (size_t)g_rand_int_range(sampler->random, 0, (gint32)bound);
}

static void admit_actors(Sampler *sampler, size_t count) {
  for (; sampler->count < count; sampler->count++) {
    size_t place = random_below(sampler, sampler->count + 1);
    memmove(sampler->queue + place + 1, sampler->queue + place,
            (sampler->count - place) * sizeof *sampler->queue);
    sampler->queue[place] = (uint32_t)sampler->count;
  }
}

static void drop(Sampler *sampler, size_t place) {
  uint32_t actor = sampler->queue[place];
  memmove(sampler->queue + place, sampler->queue + place + 1,
          (sampler->count - place - 1) * sizeof actor);
  sampler->queue[sampler->count - 1] = actor;
}

static bool try_move(Sampler *sampler, Execution *execution, uint32_t actor, Fault fault) {
  g_autoptr(GArray) moves = moves_new();
  execution_list_moves_of(execution, actor, fault, moves);
  return moves->len &&
         execution_take(execution, g_array_index(moves, Move, random_below(sampler, moves->len)));
}

static bool move_actor(Sampler *sampler, Execution *execution, uint32_t actor) {
  for (Fault fault = FAULT_ABORT; fault < FAULT_KINDS; fault++) {
    if (execution->world.environment->faults[fault] &&
        g_rand_double(sampler->random) < sampler->fault_chance &&
        try_move(sampler, execution, actor, fault))
      return true;
  }
  return try_move(sampler, execution, actor, FAULT_NONE);
}

/* Few drops find a shallow bug among few actors; among many actors, many drops do. */
static void plan(Sampler *sampler, uint64_t round) {
  const double length = (double)sampler->length;
  const double drops[] = {1, 2, 3, length / 8, length / 2};
  const double faults[] = {0, 1, length / 4};
  sampler->drop_chance = drops[round % G_N_ELEMENTS(drops)] / length;
  sampler->fault_chance = faults[round % G_N_ELEMENTS(faults)] / length;
  sampler->count = 0;
}

static void run_schedule(Sampler *sampler, Execution *execution) {
  for (size_t lead = 0;;) {
    admit_actors(sampler, execution->world.store.count);
    size_t place = 0;
    while (place < sampler->count && !move_actor(sampler, execution, sampler->queue[place]))
      place++;
    if (place == sampler->count) break;
    if (++lead < LONGEST_LEAD && g_rand_double(sampler->random) >= sampler->drop_chance) continue;
    drop(sampler, place);
    lead = 0;
  }
  execution_conclude(execution);
  sampler->length = MAX(execution->moves->len, 1);
}

Progress sample(Executor *executor, Findings *findings, uint64_t count, uint64_t seed) {
  const guint32 words[] = {(guint32)seed, (guint32)(seed >> 32)};
  g_autoptr(GRand) random = g_rand_new_with_seed_array(words, G_N_ELEMENTS(words));
  Sampler sampler = {.random = random, .length = FIRST_LENGTH_GUESS};
  uint64_t steps = 0;
  uint64_t round = 0;
  for (; round < count && !findings_end_search(findings); round++) {
    g_autoptr(Execution) execution = control_may_grow_to(executor->system->control, steps)
                                         ? execution_new(executor, false)
                                         : NULL;
    if (!execution) break;
    plan(&sampler, round);
    run_schedule(&sampler, execution);
    execution_report(execution, findings);
    steps += execution->moves->len;
  }
  return (Progress){.states = steps, .schedules = g_strdup_printf("%" G_GUINT64_FORMAT, round)};
}

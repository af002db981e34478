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

static bool try_move(Sampler *sampler, Walk *walk, uint32_t actor, Fault fault) {
  size_t branches = walk_branches(walk, actor, fault);
  return branches &&
         walk_take(walk, (Move){actor, fault, (uint32_t)random_below(sampler, branches)});
}

static bool move_actor(Sampler *sampler, Walk *walk, uint32_t actor) {
  for (Fault fault = FAULT_ABORT; fault < FAULT_KINDS; fault++) {
    if (walk->world.ambient->faults[fault] &&
        g_rand_double(sampler->random) < sampler->fault_chance &&
        try_move(sampler, walk, actor, fault))
      return true;
  }
  return try_move(sampler, walk, actor, FAULT_NONE);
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

static void run_schedule(Sampler *sampler, Walk *walk) {
  for (size_t lead = 0;;) {
    admit_actors(sampler, walk->world.store.count);
    size_t place = 0;
    while (place < sampler->count && !move_actor(sampler, walk, sampler->queue[place])) place++;
    if (place == sampler->count) break;
    if (++lead < LONGEST_LEAD && g_rand_double(sampler->random) >= sampler->drop_chance) continue;
    drop(sampler, place);
    lead = 0;
  }
  walk_conclude(walk);
  sampler->length = MAX(walk->moves->len, 1);
}

Extent sample(Trail *trail, Ledger *ledger, uint64_t count, uint64_t seed) {
  const guint32 words[] = {(guint32)seed, (guint32)(seed >> 32)};
  g_autoptr(GRand) random = g_rand_new_with_seed_array(words, G_N_ELEMENTS(words));
  Sampler sampler = {.random = random, .length = FIRST_LENGTH_GUESS};
  uint64_t steps = 0;
  uint64_t round = 0;
  for (; round < count && !ledger_is_satisfied(ledger); round++) {
    g_autoptr(Walk) walk =
        guard_allows_states(trail->stage->guard, steps) ? walk_new(trail, false) : NULL;
    if (!walk) break;
    plan(&sampler, round);
    run_schedule(&sampler, walk);
    walk_report(walk, ledger);
    steps += walk->moves->len;
  }
  return (Extent){.states = steps, .schedules = g_strdup_printf("%" G_GUINT64_FORMAT, round)};
}

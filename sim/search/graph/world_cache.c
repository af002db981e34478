#include "sim/search/graph/world_cache.h"

#include "sim/base/pool.h"
#include "sim/base/word_set.h"
#include "sim/search/semantics/connections.h"
#include "sim/search/semantics/enabled.h"

enum { KEY_HEAD = 3 };

struct WorldCache {
  System *system;
  Trie *trie;
  Checker *checker;
  WorldCacheOptions options;
  Arena *arena;
  riffle_pool *orders;
  GPtrArray *all;
  Footprint *footprint;             /* of the step in hand; NULL without `conflicts` */
  GArray *successors;               /* of that step */
  WordSet index;                    /* [count, shared, environment, sessions...] to id */
  bool follows[STORE_MAX_SESSIONS]; /* the slot is interchangeable with the one before */
};

WorldCache *world_cache_new(System *system, Trie *trie, Checker *checker,
                            WorldCacheOptions options) {
  WorldCache *worlds = g_new(WorldCache, 1);
  *worlds = (WorldCache){.system = system,
                         .trie = trie,
                         .checker = checker,
                         .options = options,
                         .arena = arena_new(),
                         .orders = riffle_pool_new(),
                         .all = g_ptr_array_new(),
                         .footprint = options.conflicts ? footprint_new() : NULL,
                         .successors = g_array_new(FALSE, FALSE, sizeof(Successor)),
                         .index = word_set_make(1)};
  /* Deliveries are interchangeable too: each one's node says which event it handles. */
  for (size_t slot = 1; options.symmetry && slot < STORE_MAX_SESSIONS; slot++)
    worlds->follows[slot] = slot < system->actor_count ? system->actor_slots[slot].routine ==
                                                             system->actor_slots[slot - 1].routine
                                                       : slot > system->actor_count;
  return worlds;
}

void world_cache_free(WorldCache *worlds) {
  arena_free(worlds->arena);
  riffle_pool_free(worlds->orders);
  g_ptr_array_unref(worlds->all);
  footprint_free(worlds->footprint);
  g_array_unref(worlds->successors);
  word_set_clear(&worlds->index);
  g_free(worlds);
}

const GPtrArray *world_cache_nodes(const WorldCache *worlds) {
  return worlds->all;
}

static WorldNode *add_world(WorldCache *worlds, const World *world, const uint8_t *order) {
  size_t count = world->store.count;
  WorldNode *world_node =
      arena_alloc(worlds->arena, 1, sizeof *world_node + count * sizeof *world_node->slots);
  const void **sessions = ARENA_NEW(worlds->arena, const void *, count);
  for (size_t slot = 0; slot < count; slot++) sessions[slot] = world->store.sessions[order[slot]];
  world_node->id = worlds->all->len;
  world_node->world = (World){{world->store.shared, sessions, count}, world->environment};
  world_node->has_faults = environment_has_faults(world->environment);
  for (size_t slot = 0; slot < count; slot++) {
    world_node->slots[slot].phase = system_phase(worlds->system, &world_node->world, slot);
    world_node->slots[slot].twin =
        slot && worlds->follows[slot] && sessions[slot] == sessions[slot - 1];
    world_node->has_urgent |= world_node->slots[slot].phase == STORE_URGENT;
    world_node->has_twins |= world_node->slots[slot].twin;
  }
  g_ptr_array_add(worlds->all, world_node);
  return world_node;
}

Sorting world_cache_sort(WorldCache *worlds, const World *world) {
  size_t count = world->store.count;
  uint32_t key[KEY_HEAD + STORE_MAX_SESSIONS];
  key[0] = (uint32_t)count;
  key[1] = blob_id(world->store.shared);
  key[2] = blob_id(world->environment);
  uint32_t *ids = key + KEY_HEAD;
  uint8_t order[STORE_MAX_SESSIONS];
  bool moved = false;
  for (size_t slot = 0; slot < count; slot++) {
    uint32_t id = blob_id(world->store.sessions[slot]);
    size_t at = slot;
    for (; at && worlds->follows[at] && ids[at - 1] < id; at--) {
      ids[at] = ids[at - 1];
      order[at] = order[at - 1];
      moved = true;
    }
    ids[at] = id;
    order[at] = (uint8_t)slot;
  }
  uint32_t hash = word_set_hash(key, KEY_HEAD + count);
  uint32_t record = word_set_find(&worlds->index, key, KEY_HEAD + count, hash);
  if (!record) {
    record = word_set_add(&worlds->index, key, KEY_HEAD + count, hash);
    *word_set_payload(&worlds->index, record) = add_world(worlds, world, order)->id;
  }
  return (Sorting){worlds->all->pdata[*word_set_payload(&worlds->index, record)],
                   moved ? pool_blob(worlds->orders, order, count) : NULL};
}

static void add_successors(WorldCache *worlds, const WorldNode *world_node, Mover mover,
                           Fault fault) {
  GArray *successors = worlds->successors;
  Footprint *footprint = worlds->footprint;
  System *system = worlds->system;
  const Transitions effects = system_move(system, &world_node->world, mover, fault, footprint);
  /* The checks come last, since they use the system and so void the transitions. */
  static const Violations DUE = {0};
  const guint first = successors->len;
  for (size_t i = 0; i < effects.count; i++) {
    const Transition *effect = &effects.items[i];
    const riffle_answer answer =
        turn_answer(system->pool, mover.turn, mover.connection, effect->answer);
    Successor successor = {.to = world_cache_sort(worlds, &effect->world),
                           .answer = effect->answered ? trie_answer(worlds->trie, &answer) : NULL,
                           .violations = effect->published ? &DUE : NULL,
                           .events = effect->events,
                           .event_count = effect->event_count,
                           .branch = (uint16_t)i,
                           .connection = (uint8_t)mover.connection,
                           .skipped_pauses = effect->skipped_pauses};
    g_array_append_val(successors, successor);
  }
  for (guint i = first; i < successors->len; i++) {
    Successor *successor = &g_array_index(successors, Successor, i);
    if (successor->violations)
      successor->violations = checker_check_step(worlds->checker, &world_node->world,
                                                 &successor->to.world_node->world, footprint);
  }
}

/* What one connection holds or needs says nothing of the steps of the actor's others. */
static void forget_mutexes(Footprint *footprint) {
  footprint->held_count = 0;
  footprint->needed = (Resource){0};
  footprint->blocker = FOOTPRINT_NO_BLOCKER;
}

static CachedStep *make_step(WorldCache *worlds, const WorldNode *world_node, Mover mover,
                             Fault fault) {
  GArray *successors = worlds->successors;
  Footprint *footprint = worlds->footprint;
  successors->len = 0;
  if (footprint) footprint_reset(footprint);
  uint8_t connections[STORE_MAX_SESSIONS];
  const size_t count =
      connections_of_move(worlds->system, &world_node->world, &mover, fault, connections);
  for (size_t i = 0; i < count; i++) {
    mover.connection = connections[i];
    add_successors(worlds, world_node, mover, fault);
    if (footprint && count > 1) forget_mutexes(footprint);
  }
  CachedStep *cached =
      arena_alloc(worlds->arena, 1, sizeof *cached + successors->len * sizeof(Successor));
  for (; cached->count < successors->len; cached->count++) {
    cached->successors[cached->count] = g_array_index(successors, Successor, cached->count);
    cached->makes_urgent |= cached->successors[cached->count].to.world_node->has_urgent;
  }
  cached->invisible =
      cached->count && !fault && enabled_is_eager(worlds->system, &world_node->world, &mover);
  if (footprint) {
    cached->blocker = footprint->blocker;
    cached->accesses = conflicts_intern(worlds->options.conflicts, footprint);
  }
  return cached;
}

const CachedStep *world_cache_add_step(WorldCache *worlds, WorldNode *world_node, size_t slot,
                                       const TrieNode *node, Fault fault) {
  CachedStep *cached = make_step(worlds, world_node, node_mover(world_node, slot, node), fault);
  if (worlds->system->control->halt) return NULL;
  cached->call = node->call;
  cached->fault = (uint8_t)fault;
  const CachedStep **place = &world_node->slots[slot].steps;
  for (uint32_t bits = node->call; *place; bits /= 2)
    place = &((CachedStep *)*place)->next[bits % 2];
  if (worlds->options.cache) *place = cached;
  return cached;
}

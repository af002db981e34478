#include "sim/search/graph/places.h"

#include "sim/base/pool.h"
#include "sim/base/word_set.h"

enum { KEY_HEAD = 3 };

struct Places {
  Stage *stage;
  Trie *trie;
  Judge *judge;
  PlacesOptions options;
  Arena *arena;
  riffle_pool *orders;
  GPtrArray *all;
  WordSet index;                    /* [count, shared, ambient, sessions...] to id */
  bool follows[STORE_MAX_SESSIONS]; /* the slot is interchangeable with the one before */
};

Places *places_new(Stage *stage, Trie *trie, Judge *judge, PlacesOptions options) {
  Places *places = g_new(Places, 1);
  *places = (Places){.stage = stage,
                     .trie = trie,
                     .judge = judge,
                     .options = options,
                     .arena = arena_new(),
                     .orders = riffle_pool_new(),
                     .all = g_ptr_array_new(),
                     .index = word_set_make(1)};
  /* Deliveries are interchangeable too: each one's node says which event it handles. */
  for (size_t slot = 1; options.symmetry && slot < STORE_MAX_SESSIONS; slot++)
    places->follows[slot] = slot < stage->seat_count
                                ? stage->seats[slot].routine == stage->seats[slot - 1].routine
                                : slot > stage->seat_count;
  return places;
}

void places_free(Places *places) {
  arena_free(places->arena);
  riffle_pool_free(places->orders);
  g_ptr_array_unref(places->all);
  word_set_clear(&places->index);
  g_free(places);
}

const GPtrArray *places_all(const Places *places) {
  return places->all;
}

static Place *add_place(Places *places, const World *world, const uint8_t *order) {
  size_t count = world->store.count;
  Place *place = arena_alloc(places->arena, 1, sizeof *place + count * sizeof *place->slots);
  const void **sessions = ARENA_NEW(places->arena, const void *, count);
  for (size_t slot = 0; slot < count; slot++) sessions[slot] = world->store.sessions[order[slot]];
  place->id = places->all->len;
  place->world = (World){{world->store.shared, sessions, count}, world->ambient};
  place->has_faults = ambient_has_faults(world->ambient);
  for (size_t slot = 0; slot < count; slot++) {
    place->slots[slot].urgent = stage_phase(places->stage, &place->world, slot) == STORE_URGENT;
    place->slots[slot].twin = slot && places->follows[slot] && sessions[slot] == sessions[slot - 1];
    place->has_urgent |= place->slots[slot].urgent;
    place->has_twins |= place->slots[slot].twin;
  }
  g_ptr_array_add(places->all, place);
  return place;
}

Sorting places_sort(Places *places, const World *world) {
  size_t count = world->store.count;
  uint32_t key[KEY_HEAD + STORE_MAX_SESSIONS];
  key[0] = (uint32_t)count;
  key[1] = blob_id(world->store.shared);
  key[2] = blob_id(world->ambient);
  uint32_t *ids = key + KEY_HEAD;
  uint8_t order[STORE_MAX_SESSIONS];
  bool moved = false;
  for (size_t slot = 0; slot < count; slot++) {
    uint32_t id = blob_id(world->store.sessions[slot]);
    size_t at = slot;
    for (; at && places->follows[at] && ids[at - 1] < id; at--) {
      ids[at] = ids[at - 1];
      order[at] = order[at - 1];
      moved = true;
    }
    ids[at] = id;
    order[at] = (uint8_t)slot;
  }
  uint32_t hash = word_set_hash(key, KEY_HEAD + count);
  uint32_t record = word_set_find(&places->index, key, KEY_HEAD + count, hash);
  if (!record) {
    record = word_set_add(&places->index, key, KEY_HEAD + count, hash);
    *word_set_payload(&places->index, record) = add_place(places, world, order)->id;
  }
  return (Sorting){places->all->pdata[*word_set_payload(&places->index, record)],
                   moved ? pool_blob(places->orders, order, count) : NULL};
}

static bool is_invisible(const Places *places, const Place *place, Mover mover) {
  if (mover.turn->kind != TURN_CALL) return false;
  const riffle_request *request = &mover.turn->request;
  if (request->op == RIFFLE_OP_NEW_ID)
    return mover.routine->kind == TASK_ACTOR && mover.routine->copies == 1;
  if (request->op > RIFFLE_OP_CLOSE)
    return request->op == RIFFLE_OP_NOW || request->op == RIFFLE_OP_CHOOSE;
  Store *store = places->stage->store;
  return store->methods->invisible(store, place->world.store.sessions[mover.slot], request);
}

static Entry *make_entry(Places *places, const Place *place, Mover mover, Fault fault,
                         Footprint *footprint) {
  Effects effects = stage_move(places->stage, &place->world, mover, fault, footprint);
  size_t count = effects.count;
  Entry *entry = arena_alloc(places->arena, 1, sizeof *entry + count * sizeof *entry->arcs);
  entry->count = count;
  entry->invisible = count && !fault && is_invisible(places, place, mover);
  /* The checks come last, since they use the stage and so void the effects. */
  static const Breaches DUE = {0};
  for (size_t i = 0; i < count; i++) {
    const Effect *effect = &effects.items[i];
    entry->arcs[i] =
        (Arc){.to = places_sort(places, &effect->world),
              .answer = effect->answered ? trie_answer(places->trie, &effect->answer) : NULL,
              .breaches = effect->published ? &DUE : NULL,
              .events = effect->events,
              .event_count = effect->event_count};
  }
  for (Arc *arc = entry->arcs; arc < entry->arcs + count; arc++) {
    if (arc->breaches)
      arc->breaches = judge_step(places->judge, &place->world, &arc->to.place->world);
  }
  return entry;
}

const Entry *places_add_entry(Places *places, Place *place, size_t slot, const Node *node,
                              Fault fault, Footprint *footprint) {
  Entry *entry = make_entry(places, place, node_mover(slot, node), fault, footprint);
  if (places->stage->guard->halt) return NULL;
  entry->call = node->call;
  entry->fault = (uint8_t)fault;
  entry->next = place->slots[slot].entries;
  if (places->options.cache) place->slots[slot].entries = entry;
  return entry;
}

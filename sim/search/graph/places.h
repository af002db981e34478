/*
 * The store's side of the state graph. A place is a world whose interchangeable sessions are
 * sorted. It remembers what each request does to it, so the store runs once for each, however many
 * states share the place:
 *
 *   place --slot 0--> entry (SELECT ...) --> arc: next place, new order of the slots, answer
 *         |           entry (COMMIT)     --> arc
 *         `-slot 1--> entry (UPDATE ...) --> (no arcs: blocked)
 */
#ifndef SIM_SEARCH_GRAPH_PLACES_H
#define SIM_SEARCH_GRAPH_PLACES_H

#include "sim/search/actor/trie.h"
#include "sim/search/semantics/judge.h"

typedef struct Place Place;

/* Where a world went when it was sorted. */
typedef struct Sorting {
  Place *place;
  const uint8_t *order; /* slot i of the place was slot order[i]; NULL if none moved */
} Sorting;

typedef struct Arc {
  Sorting to;
  const riffle_answer *answer; /* NULL while the call is in flight */
  const Breaches *breaches;
  const StoreEvent *events;
  size_t event_count;
} Arc;

typedef struct Entry {
  const struct Entry *next;
  uint32_t call;
  uint8_t fault;
  bool invisible; /* to other actors, while the clock stands still */
  size_t count;
  Arc arcs[];
} Entry;

struct Place {
  uint32_t id;
  bool has_urgent;
  bool has_faults;
  bool has_twins;
  World world;
  struct {
    const Entry *entries;
    bool urgent;
    bool twin; /* interchangeable with the slot before, and with the same session */
  } slots[];
};

typedef struct PlacesOptions {
  bool symmetry;
  bool cache;
} PlacesOptions;

typedef struct Places Places;

Places *places_new(Stage *stage, Trie *trie, Judge *judge, PlacesOptions options);
void places_free(Places *places);

/* Places by id. */
const GPtrArray *places_all(const Places *places);

Sorting places_sort(Places *places, const World *world);

/* What an offered move does, if the place remembers. */
static inline const Entry *place_entry(const Place *place, size_t slot, const Node *node,
                                       Fault fault) {
  const Entry *entry = place->slots[slot].entries;
  while (entry && (entry->call != node->call || entry->fault != fault)) entry = entry->next;
  return entry;
}

/* Asks the store, and tells `footprint`. NULL if it halts. */
const Entry *places_add_entry(Places *places, Place *place, size_t slot, const Node *node,
                              Fault fault, Footprint *footprint);

static inline Mover node_mover(size_t slot, const Node *node) {
  return (Mover){slot, node->task.routine, &node->turn, node->is_root};
}

#endif

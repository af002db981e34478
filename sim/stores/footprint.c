#include "sim/stores/footprint.h"

#include <glib.h>

/* A tree of three levels: everything, containers, items. */
struct Footprint {
  unsigned whole;     /* accesses to all of this resource */
  unsigned somewhere; /* accesses to it or to any part of it */
  GHashTable *parts;  /* name to Footprint, or NULL */
};

const riffle_value RESOURCE_CLOCK, RESOURCE_EMITTED, RESOURCE_IDS, RESOURCE_DELIVERIES,
    RESOURCE_ORDERS, RESOURCE_COUNTERS;

Footprint *footprint_new(void) {
  return g_new0(Footprint, 1);
}

void footprint_free(Footprint *footprint) {
  if (!footprint) return;
  if (footprint->parts) g_hash_table_unref(footprint->parts);
  g_free(footprint);
}

void footprint_note(Footprint *footprint, const riffle_value *container, const riffle_value *item,
                    Access access) {
  if (!footprint) return;
  footprint->somewhere |= access;
  if (!container) {
    footprint->whole |= access;
    return;
  }
  if (!footprint->parts)
    footprint->parts = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)footprint_free);
  Footprint *part = g_hash_table_lookup(footprint->parts, container);
  if (!part) {
    part = footprint_new();
    g_hash_table_insert(footprint->parts, (void *)container, part);
  }
  footprint_note(part, item, NULL, access);
}

static bool clash(unsigned a, unsigned b) {
  return a && b && (((a | b) & ACCESS_WRITE) || (a | b) == (ACCESS_READ | ACCESS_ALTER));
}

bool footprint_conflicts(const Footprint *a, const Footprint *b) {
  if (clash(a->whole, b->somewhere) || clash(a->somewhere, b->whole)) return true;
  if (!a->parts || !b->parts || !clash(a->somewhere, b->somewhere)) return false;
  GHashTableIter parts;
  void *name = NULL;
  void *part = NULL;
  g_hash_table_iter_init(&parts, a->parts);
  while (g_hash_table_iter_next(&parts, &name, &part)) {
    const Footprint *other = g_hash_table_lookup(b->parts, name);
    if (other && footprint_conflicts(part, other)) return true;
  }
  return false;
}

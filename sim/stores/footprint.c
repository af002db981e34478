#include "sim/stores/footprint.h"

#include <string.h>

const riffle_value RESOURCE_CLOCK, RESOURCE_EMITTED, RESOURCE_IDS, RESOURCE_ORDERS,
    RESOURCE_COUNTERS;

Footprint *footprint_new(void) {
  Footprint *footprint = g_new(Footprint, 1);
  footprint->touches = g_array_new(FALSE, FALSE, sizeof(Touch));
  footprint_reset(footprint);
  return footprint;
}

void footprint_free(Footprint *footprint) {
  if (!footprint) return;
  g_array_unref(footprint->touches);
  g_free(footprint);
}

void footprint_reset(Footprint *footprint) {
  footprint->touches->len = 0;
  footprint->held_count = 0;
  footprint->needed = (Resource){0};
  footprint->blocker = FOOTPRINT_NO_BLOCKER;
  footprint->past_needed = footprint->keeps_snapshot = footprint->keeps_mutex = false;
}

void footprint_touch(Footprint *footprint, Resource resource, unsigned access) {
  if (!footprint) return;
  g_assert(resource.container);
  const Touch touch = {resource, access | (footprint->past_needed ? ACCESS_AFTER_MUTEX : 0U)};
  g_array_append_vals(footprint->touches, &touch, 1);
}

bool footprint_hold(Footprint *footprint, Resource mutex) {
  if (footprint->held_count < FOOTPRINT_MUTEXES) footprint->held[footprint->held_count++] = mutex;
  return footprint->held_count < FOOTPRINT_MUTEXES;
}

void footprint_need(Footprint *footprint, Resource mutex) {
  if (footprint->past_needed) return;
  /* A step that branches is run once for each branch, and they part only after this point. */
  g_assert(!footprint->needed.container || memcmp(&footprint->needed, &mutex, sizeof mutex) == 0);
  footprint->needed = mutex;
  footprint->past_needed = true;
}

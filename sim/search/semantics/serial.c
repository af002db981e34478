#include "sim/search/semantics/serial.h"

/* Each maps a value to a GArray of the SerialEnds that have it. */
struct SerialEnds {
  GHashTable *by_outcome;
  GHashTable *by_observation;
};

SerialEnds *serial_ends_new(void) {
  SerialEnds *ends = g_new(SerialEnds, 1);
  ends->by_outcome = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
  ends->by_observation = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
  return ends;
}

void serial_ends_free(SerialEnds *ends) {
  if (!ends) return;
  g_hash_table_unref(ends->by_outcome);
  g_hash_table_unref(ends->by_observation);
  g_free(ends);
}

Scenario serial_scenario(const Scenario *scenario) {
  Scenario serial = *scenario;
  serial.faults[FAULT_CRASH] =
      (uint8_t)(serial.faults[FAULT_CRASH] + serial.faults[FAULT_LOST_REPLY]);
  serial.faults[FAULT_REDELIVERY] = 0;
  return serial;
}

/* Whether one of the ends under `key` has no more faults than `end`, and the same crashes if asked.
 */
static bool has_within(GHashTable *table, const void *key, const SerialEnd *end,
                       bool same_crashes) {
  const GArray *known = g_hash_table_lookup(table, key);
  for (guint i = 0; known && i < known->len; i++) {
    const SerialEnd *other = &g_array_index(known, SerialEnd, i);
    bool within = !same_crashes || other->crashed == end->crashed;
    for (Fault fault = FAULT_NONE; fault < FAULT_KINDS; fault++)
      within &= other->faults[fault] <= end->faults[fault];
    if (within) return true;
  }
  return false;
}

static void add_under(GHashTable *table, const void *key, const SerialEnd *end, bool same_crashes) {
  if (has_within(table, key, end, same_crashes)) return;
  GArray *known = g_hash_table_lookup(table, key);
  if (!known)
    g_hash_table_insert(table, (void *)key, known = g_array_new(FALSE, FALSE, sizeof *end));
  g_array_append_vals(known, end, 1);
}

void serial_ends_add(SerialEnds *ends, const SerialEnd *end) {
  add_under(ends->by_outcome, end->outcome, end, true);
  add_under(ends->by_observation, riffle_find(end->outcome, "observe"), end, false);
}

bool serial_ends_allow(const SerialEnds *ends, const SerialEnd *end) {
  SerialEnd once = *end;
  once.faults[FAULT_CRASH] = (uint8_t)(once.faults[FAULT_CRASH] + once.faults[FAULT_LOST_REPLY]);
  once.faults[FAULT_LOST_REPLY] = 0;
  return has_within(ends->by_outcome, end->outcome, end, true) &&
         has_within(ends->by_observation, riffle_find(end->outcome, "observe"), &once, false);
}

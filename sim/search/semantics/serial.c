#include "sim/search/semantics/serial.h"

#include "sim/base/value_order.h"
#include "sim/base/value_text.h"
#include "sim/search/semantics/changes.h"
#include "sim/search/semantics/renaming.h"

enum { SHOWN_FACTS = 8, SHOWN_BYTES = 300 };

/* Each maps a value to a GArray of the SerialEnds that have it. */
typedef struct EndTables {
  GHashTable *by_outcome;
  GHashTable *by_observation;
} EndTables;

struct SerialEnds {
  riffle_pool *pool;
  const Routines *actors;
  Renaming *renaming; /* NULL unless all the data is compared */
  EndTables tables[ID_SUPPLIES];
};

SerialEnds *serial_ends_new(riffle_pool *pool, const Scenario *scenario) {
  SerialEnds *ends = g_new(SerialEnds, 1);
  *ends = (SerialEnds){.pool = pool,
                       .actors = &scenario->routines[TASK_ACTOR],
                       .renaming = scenario_compares_data(scenario) ? renaming_new(pool) : NULL};
  for (size_t i = 0; i < ID_SUPPLIES; i++)
    ends->tables[i] =
        (EndTables){g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
                    g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref)};
  return ends;
}

void serial_ends_free(SerialEnds *ends) {
  if (!ends) return;
  for (size_t i = 0; i < ID_SUPPLIES; i++) {
    g_hash_table_unref(ends->tables[i].by_outcome);
    g_hash_table_unref(ends->tables[i].by_observation);
  }
  if (ends->renaming) renaming_free(ends->renaming);
  g_free(ends);
}

Scenario serial_scenario(const Scenario *scenario) {
  Scenario serial = *scenario;
  serial.faults[FAULT_CRASH] =
      (uint8_t)(serial.faults[FAULT_CRASH] + serial.faults[FAULT_LOST_REPLY]);
  serial.faults[FAULT_REDELIVERY] = 0;
  serial.any_seed = true;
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
  const EndTables *tables = &ends->tables[end->id_supply];
  add_under(tables->by_outcome, end->outcome, end, true);
  add_under(tables->by_observation, riffle_find(end->outcome, "observe"), end, false);
  if (ends->renaming) renaming_note(ends->renaming, end->id_supply, end->outcome);
}

/* The facts of an outcome, or with `whole` false those of its changes alone. */
static GPtrArray *facts_of_new(const SerialEnds *ends, const riffle_value *key, bool whole) {
  const riffle_value *results = whole ? riffle_find(key, "results") : NULL;
  for (size_t i = 0; results && i < ends->actors->count; i++) {
    const Routine *actor = &ends->actors->items[i];
    const riffle_value *result = riffle_find(results, actor->name);
    if (!actor->many && result)
      results = riffle_with(ends->pool, results,
                            &(riffle_entry){actor->name, RIFFLE_LIST_OF(ends->pool, result)}, 1);
  }
  return changes_to_new_facts(ends->pool, whole ? riffle_find(key, "observe") : key, results);
}

static bool has_like(const SerialEnds *ends, const riffle_value *key, const SerialEnd *end,
                     bool whole) {
  const EndTables *usual = &ends->tables[IDS_USUAL];
  const EndTables *moved = &ends->tables[IDS_OF_STORE_MOVED];
  if (has_within(whole ? usual->by_outcome : usual->by_observation, key, end, whole)) return true;
  GHashTable *patterns = whole ? moved->by_outcome : moved->by_observation;
  GHashTableIter others;
  g_hash_table_iter_init(&others, patterns);
  for (void *other; g_hash_table_iter_next(&others, &other, NULL);) {
    if (!has_within(patterns, other, end, whole)) continue;
    g_autoptr(GPtrArray) pattern = facts_of_new(ends, other, whole);
    g_autoptr(GPtrArray) facts = facts_of_new(ends, key, whole);
    if (renaming_fits(ends->renaming, pattern, facts)) return true;
  }
  return false;
}

bool serial_ends_allow(const SerialEnds *ends, const SerialEnd *end) {
  SerialEnd once = *end;
  once.faults[FAULT_CRASH] = (uint8_t)(once.faults[FAULT_CRASH] + once.faults[FAULT_LOST_REPLY]);
  once.faults[FAULT_LOST_REPLY] = 0;
  return has_like(ends, end->outcome, end, true) &&
         has_like(ends, riffle_find(end->outcome, "observe"), &once, false);
}

static void append_facts(GString *message, const char *heading, const GPtrArray *facts) {
  if (facts->len) g_string_append_printf(message, "\n%s", heading);
  for (guint i = 0; i < MIN(facts->len, SHOWN_FACTS); i++) {
    const riffle_value *fact = facts->pdata[i];
    g_string_append_printf(message, "\n  %s ", fact->items[FACT_PLACE]->text);
    value_append_cut_text(message, fact->items[FACT_VALUE], SHOWN_BYTES);
  }
  if (facts->len > SHOWN_FACTS)
    g_string_append_printf(message, "\n  and %u more", facts->len - SHOWN_FACTS);
}

void serial_ends_explain(const SerialEnds *ends, const SerialEnd *end, GString *message) {
  g_string_append(message, "no order of the actors, one after another, gives ");
  guint count = 0;
  g_autofree const riffle_value **outcomes = (const riffle_value **)g_hash_table_get_keys_as_array(
      ends->tables[IDS_USUAL].by_outcome, &count);
  value_sort(outcomes, count);
  g_autoptr(GPtrArray) here = NULL;
  g_autoptr(GPtrArray) nearest = NULL;
  for (guint i = 0; ends->renaming && i < count; i++) {
    if (!has_within(ends->tables[IDS_USUAL].by_outcome, outcomes[i], end, true)) continue;
    g_autoptr(GPtrArray) ours = facts_of_new(ends, end->outcome, true);
    g_autoptr(GPtrArray) theirs = facts_of_new(ends, outcomes[i], true);
    facts_cancel(ours, theirs);
    if (!(ours->len + theirs->len) || (here && ours->len + theirs->len >= here->len + nearest->len))
      continue;
    g_clear_pointer(&here, g_ptr_array_unref);
    g_clear_pointer(&nearest, g_ptr_array_unref);
    here = g_steal_pointer(&ours);
    nearest = g_steal_pointer(&theirs);
  }
  if (!here) {
    value_append_text(message, end->outcome);
    return;
  }
  g_string_append(message, "these results and data");
  append_facts(message, "Only in this schedule:", here);
  append_facts(message, "Only in the most similar order:", nearest);
}

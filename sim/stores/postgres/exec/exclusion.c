#include "sim/stores/postgres/exec/exclusion.h"

#include "sim/base/pool.h"
#include "sim/stores/postgres/engine/exclusion.h"

/* Its key is NULL if the index is no exclusion constraint, or does not hold the row. */
static ExclusionProbe probe_for(PgExec *exec, const Table *table, size_t position, const Row *row) {
  const Index *index = &table->indexes[position];
  const TableRules *rules = index_excludes(index) ? exec_rules(exec, table) : NULL;
  if (!rules) return (ExclusionProbe){0};
  const PlanQuery *parts = rules->index_keys[position];
  ExclusionProbe probe = {.key = datum_item(row->keys, position)};
  for (size_t i = 0; i < index->columns.count; i++)
    probe.types[i] = parts ? parts->types[i] : table->columns[index->columns.slots[i]].type;
  return probe;
}

static const void *search(PgExec *exec, EffectBody *body, const Table *table, size_t position,
                          const Row *row) {
  ExclusionProbe probe = probe_for(exec, table, position, row);
  if (!probe.key) return NULL;
  return EXEC_EFFECT(exec, body, .table = table, .row = row,
                     .subject = pool_blob(exec->pool, &probe, sizeof probe));
}

bool exclusion_check(PgExec *exec, const Table *table, size_t position, const Row *row) {
  if (search(exec, effect_find_excluded, table, position, row))
    pgerror_raise(&exec->error, "23P01",
                  "conflicting key value violates exclusion constraint \"%s\"",
                  table->indexes[position].constraint.name);
  return !exec_failed(exec);
}

bool exclusions_check(PgExec *exec, const Table *table, const Row *row, const bool *arbiters,
                      bool *suspect) {
  for (size_t i = 0; i < table->index_count; i++) {
    if (!index_excludes(&table->indexes[i]) || (arbiters && arbiters[i])) continue;
    if (table->indexes[i].constraint.deferrable)
      suspect[i] = search(exec, effect_suspect_excluded, table, i, row) == riffle_boolean(true);
    else
      exclusion_check(exec, table, i, row);
  }
  return !exec_failed(exec);
}

const Row *exclusions_find_conflict(PgExec *exec, const Table *table, const Row *row,
                                    const bool *arbiters) {
  g_autoptr(GArray) probes = g_array_new(false, false, sizeof(ExclusionProbe));
  for (size_t i = 0; arbiters && i < table->index_count; i++) {
    ExclusionProbe probe = probe_for(exec, table, i, row);
    if (arbiters[i] && probe.key) g_array_append_val(probes, probe);
  }
  if (probes->len == 0) return NULL;
  return EXEC_EFFECT(exec, effect_find_excluded, .table = table, .flags = EFFECT_LATEST,
                     .subject =
                         pool_blob(exec->pool, probes->data, probes->len * sizeof(ExclusionProbe)));
}

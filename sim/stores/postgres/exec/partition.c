#include "sim/stores/postgres/exec/partition.h"

#include "sim/base/pool.h"
#include "sim/stores/postgres/catalog/partition.h"
#include "sim/stores/postgres/engine/locks.h"
#include "sim/stores/postgres/engine/rows.h"
#include "sim/stores/postgres/exec/stream.h"

/* Proxies -------------------------------------------------------------------------------------- */

typedef struct Proxy {
  Row row;
  StoredRow stored;
} Proxy;

StoredRow partition_stored(const Table *table, const Row *row) {
  return table->partition_key && row ? ((const Proxy *)row)->stored : (StoredRow){table, row};
}

static int slot_in(const Table *to, const Table *from, size_t slot) {
  const char *name = from->columns[slot].name;
  if (slot < to->column_count && to->columns[slot].name == name) return (int)slot;
  return name ? table_find_column(to, name) : NO_SLOT;
}

Datum partition_cells(PgExec *exec, const Table *from, const Table *to, Datum cells) {
  if (!cells || from == to) return cells;
  Datum *moved = g_newa0(Datum, to->column_count + 1);
  for (size_t i = 0; i < from->column_count; i++) {
    int slot = slot_in(to, from, i);
    if (slot != NO_SLOT) moved[slot] = datum_item(cells, i);
  }
  return riffle_list(exec->pool, moved, to->column_count);
}

/* The same key in another index of the same tree, or NULL for NULL. */
static const riffle_value *key_under(PgExec *exec, const Index *index, const riffle_value *key) {
  if (!key) return NULL;
  const riffle_value *parts[MAX_KEY_COLUMNS + 1] = {index->constraint.oid};
  for (size_t i = 1; i < key->length; i++) parts[i] = key->items[i];
  return riffle_list(exec->pool, parts, key->length);
}

const Row *partition_proxy(PgExec *exec, const Table *table, StoredRow stored) {
  if (!stored.row || stored.table == table) return stored.row;
  const riffle_value **keys = g_newa0(const riffle_value *, table->index_count + 1);
  for (size_t i = 0; i < table->index_count; i++) {
    int position =
        partition_find_index(exec->names.catalog, stored.table, table->indexes[i].constraint.oid);
    if (position != NO_SLOT)
      keys[i] = key_under(exec, &table->indexes[i], datum_item(stored.row->keys, (size_t)position));
  }
  Proxy proxy = {{stored.row->id, partition_cells(exec, stored.table, table, stored.row->cells),
                  riffle_list(exec->pool, keys, table->index_count), stored.row->origin},
                 stored};
  return pool_blob(exec->pool, &proxy, sizeof proxy);
}

/* Routing -------------------------------------------------------------------------------------- */

/* The table's own partition for a key, or NULL. */
static const Table *partition_for(const TableRules *rules, Datum key) {
  for (guint i = 0; key && i < rules->partitions->len; i++) {
    const Table *partition = rules->partitions->pdata[i];
    if (partition->partition_bound->is_default ||
        partition_bound_holds(partition->partition_bound, rules->partition_key->types, key))
      return partition;
  }
  return NULL;
}

static const Table *partition_for_cells(PgExec *exec, const Table *table, Datum cells) {
  const TableRules *rules = exec_rules(exec, table);
  if (!rules) return NULL;
  Datum key =
      query_evaluate(exec, rules->partition_key, NULL, (const void *[]){&(Row){.cells = cells}});
  return partition_for(rules, key ? riffle_list(exec->pool, key->items, rules->partition_key->count)
                                  : NULL);
}

const Table *partition_route(PgExec *exec, const Table *table, Datum cells) {
  if (!table->partition_key) return table;
  const Table *partition = partition_for_cells(exec, table, cells);
  if (!partition)
    return pgerror_raise(&exec->error, "23514", "no partition of relation \"%s\" found for row",
                         table->object.name);
  return partition_route(exec, partition, partition_cells(exec, table, partition, cells));
}

bool partition_holds(PgExec *exec, const Table *table, Datum cells) {
  const Table *parent = partition_parent(exec->names.catalog, table);
  if (!parent) return true;
  cells = partition_cells(exec, table, parent, cells);
  return partition_for_cells(exec, parent, cells) == table && partition_holds(exec, parent, cells);
}

TableWrite partition_write(PgExec *exec, TriggerRoute *route) {
  const TableWrite *named = route->named;
  if (route->partition == named->table) return *named;
  EXEC_EFFECT(exec, effect_lock_table, .table = route->partition, .mode = LOCK_ROW_EXCLUSIVE);
  int *slots = g_newa(int, named->slot_count + 1);
  for (size_t i = 0; i < named->slot_count; i++)
    slots[i] = slot_in(route->partition, named->table, (size_t)named->slots[i]);
  return (TableWrite){route->partition, named->event,
                      pool_blob(exec->pool, slots, named->slot_count * sizeof *slots),
                      named->slot_count, route};
}

/* Reading -------------------------------------------------------------------------------------- */

/* The partition key that a probe fixes, or NULL. */
static Datum key_of_probe(PgExec *exec, const Table *table, Probe probe) {
  const Slots *wanted = &table->partition_key->parts.columns;
  Slots given = probe.kind == PROBE_KEY
                    ? table->indexes[probe.position].columns
                    : (Slots){probe.kind == PROBE_COLUMN, {(int)probe.position}};
  Datum key[MAX_KEY_COLUMNS];
  for (size_t i = 0; i < wanted->count; i++) {
    size_t part = 0;
    while (part < given.count && given.slots[part] != wanted->slots[i]) part++;
    if (part == given.count) return NULL;
    key[i] = probe.kind == PROBE_KEY ? probe.key->items[part + 1] : probe.key;
  }
  return riffle_list(exec->pool, key, wanted->count);
}

static Probe probe_for(PgExec *exec, const Table *table, const Table *partition, Probe probe) {
  if (probe.kind == PROBE_COLUMN)
    probe.position = (size_t)slot_in(partition, table, probe.position);
  if (probe.kind != PROBE_KEY) return probe;
  int position = partition_find_index(exec->names.catalog, partition, probe.key->items[0]);
  /* An index that was made for the parent alone has no part here. */
  if (position == NO_SLOT) return (Probe){PROBE_ALL, 0, NULL};
  return (Probe){PROBE_KEY, (size_t)position,
                 key_under(exec, &partition->indexes[position], probe.key)};
}

static void read_partition(PgExec *exec, const Table *table, const Table *partition, Probe probe,
                           unsigned flags, GPtrArray *found) {
  g_autoptr(GPtrArray) rows = g_ptr_array_new();
  EXEC_EFFECT(exec, effect_lock_table, .table = partition, .mode = LOCK_ACCESS_SHARE);
  exec_read(exec, partition, probe_for(exec, table, partition, probe), flags, rows);
  for (guint i = 0; i < rows->len; i++)
    g_ptr_array_add(
        found, (void *)partition_proxy(exec, table, partition_stored(partition, rows->pdata[i])));
}

bool partition_read(PgExec *exec, const Table *table, Probe probe, unsigned flags,
                    GPtrArray *found) {
  const TableRules *rules = exec_rules(exec, table);
  if (!rules) return false;
  Datum key = key_of_probe(exec, table, probe);
  const Table *only = partition_for(rules, key);
  if (only) read_partition(exec, table, only, probe, flags, found);
  for (guint i = 0; !key && i < rules->partitions->len; i++)
    read_partition(exec, table, rules->partitions->pdata[i], probe, flags, found);
  return !exec_failed(exec);
}

const Row *partition_lock_row(PgExec *exec, const Table *table, const Row *row, unsigned mode,
                              unsigned flags) {
  StoredRow stored = partition_stored(table, row);
  if (stored.table != table)
    EXEC_EFFECT(exec, effect_lock_table, .table = stored.table, .mode = LOCK_ROW_SHARE);
  stored.row = EXEC_EFFECT(exec, effect_lock_row, .table = stored.table, .row = stored.row,
                           .mode = mode, .flags = flags);
  return partition_proxy(exec, table, stored);
}

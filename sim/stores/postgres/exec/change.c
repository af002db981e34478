#include "sim/stores/postgres/exec/change.h"

#include "sim/stores/postgres/catalog/partition.h"
#include "sim/stores/postgres/engine/locks.h"
#include "sim/stores/postgres/engine/rows.h"
#include "sim/stores/postgres/exec/exclusion.h"
#include "sim/stores/postgres/exec/partition.h"
#include "sim/stores/postgres/exec/recheck.h"
#include "sim/stores/postgres/exec/stream.h"
#include "sim/stores/postgres/exec/write.h"
#include "sim/stores/postgres/plan/change.h"

static Datum returned(PgExec *exec, const Change *change, const void **handles) {
  if (!change->returning) return riffle_list(exec->pool, NULL, 0);
  return query_project(exec, change->returning, NULL, handles);
}

static Datum assigned(PgExec *exec, const Change *change, const Row *row, Datum values) {
  return values ? cells_with(exec, row->cells, change->slots, values->items, change->slot_count)
                : NULL;
}

static TableWrite write_of(const Change *change, QueryKind kind) {
  TriggerEvent event = kind == QUERY_INSERT   ? TRIGGER_INSERT
                       : kind == QUERY_UPDATE ? TRIGGER_UPDATE
                                              : TRIGGER_DELETE;
  return (TableWrite){change->table, event, change->slots, change->slot_count, NULL};
}

void change_begin(PgExec *exec, const PlanQuery *query) {
  TableWrite writes[] = {write_of(query->change, query->kind),
                         write_of(query->change, QUERY_UPDATE)};
  triggers_begin_statement(exec, &writes[0]);
  if (query->change->upsert) triggers_begin_statement(exec, &writes[1]);
}

void change_end(PgExec *exec, const PlanQuery *query) {
  TableWrite writes[] = {write_of(query->change, query->kind),
                         write_of(query->change, QUERY_UPDATE)};
  if (query->change->upsert) triggers_end_statement(exec, &writes[1]);
  triggers_end_statement(exec, &writes[0]);
}

/* UPDATE and DELETE -------------------------------------------------------------------------- */

typedef struct Candidate {
  const Change *change;
  const void *const *seen;
  const void **handles;
} Candidate;

static Datum recheck(PgExec *exec, void *context, const Row *latest) {
  Candidate *candidate = context;
  const Change *change = candidate->change;
  candidate->handles[0] = latest;
  return assigned(exec, change, latest,
                  recheck_row(exec, change->rows, NULL, candidate->seen, candidate->handles));
}

static Datum apply_to_found(PgExec *exec, const PlanQuery *query, Datum values,
                            const void **handles) {
  const Change *change = query->change;
  size_t size = change->rows->leaves->len * sizeof *handles;
  const void **seen = memcpy(g_alloca(size), handles, size);
  Revision revision = {
      write_of(change, query->kind),       change->update_policy,           change->flags, recheck,
      &(Candidate){change, seen, handles}, change->rows->frame->is_volatile};
  handles[0] =
      write_revision(exec, &revision, handles[0], assigned(exec, change, handles[0], values));
  return handles[0] ? returned(exec, change, handles) : NULL;
}

/* INSERT ------------------------------------------------------------------------------------- */

/* Marks which of a table's indexes are arbiters. It may be a partition of the one that is named. */
static void mark_arbiters(PgExec *exec, const Change *change, const Table *table, bool *arbiters) {
  for (size_t i = 0; i < table->index_count; i++)
    arbiters[i] = change->takes_any_arbiter &&
                  (table->indexes[i].unique || index_excludes(&table->indexes[i]));
  for (size_t i = 0; i < change->table->index_count; i++) {
    int position =
        partition_find_index(exec->names.catalog, table, change->table->indexes[i].constraint.oid);
    if (change->arbiters[i] && position != NO_SLOT) arbiters[position] = true;
  }
}

static const Row *find_conflict(PgExec *exec, const Change *change, const Table *table,
                                const bool *arbiters, const Row *row) {
  unsigned mode = change_sets_key(change) ? LOCK_FOR_UPDATE : LOCK_FOR_NO_KEY_UPDATE;
  for (size_t i = 0; arbiters && i < table->index_count; i++) {
    if (!arbiters[i]) continue;
    if (table->indexes[i].constraint.deferrable)
      return pgerror_raise(
          &exec->error, "55000",
          "ON CONFLICT does not support deferrable unique constraints as arbiters");
    if (change->upsert && index_excludes(&table->indexes[i]))
      return pgerror_raise(&exec->error, "42809",
                           "ON CONFLICT DO UPDATE not supported with exclusion constraints");
    const riffle_value *key = table->indexes[i].unique ? datum_item(row->keys, i) : NULL;
    const Row *existing = key ? EXEC_EFFECT(exec, effect_find_conflict, .table = table,
                                            .value = key, .mode = change->upsert ? mode : 0)
                              : NULL;
    if (existing) return existing;
  }
  return exclusions_find_conflict(exec, table, row, arbiters);
}

static const Row *upsert(PgExec *exec, const Change *change, const Table *table,
                         const Row *existing, const Row *excluded) {
  if (!change->upsert) return NULL;
  if (g_hash_table_contains(exec->command->fresh, existing))
    return pgerror_raise(&exec->error, "21000",
                         "ON CONFLICT DO UPDATE command cannot affect row a second time");
  const Row *shown = partition_proxy(exec, change->table, (StoredRow){table, existing});
  excluded = partition_proxy(exec, change->table, (StoredRow){table, excluded});
  Datum cells =
      assigned(exec, change, shown,
               query_evaluate(exec, change->upsert, NULL, (const void *[]){shown, excluded}));
  const TableWrite named = write_of(change, QUERY_UPDATE);
  if (!cells || !row_obeys_policy(exec, &named, change->conflict_policy, shown->cells)) return NULL;
  TriggerRoute route = {&named, table, true};
  const TableWrite write = partition_write(exec, &route);
  return write_locked_row(exec, &write, change->update_policy, existing,
                          partition_cells(exec, change->table, table, cells));
}

static Datum apply_insert(PgExec *exec, const Change *change, Datum cells) {
  const TableWrite named = write_of(change, QUERY_INSERT);
  const Table *table = partition_route(exec, change->table, cells);
  if (!table) return NULL;
  TriggerRoute route = {&named, table, true};
  const TableWrite write = partition_write(exec, &route);
  cells =
      triggers_before_row(exec, &write, NULL, partition_cells(exec, change->table, table, cells));
  if (!cells || !row_obeys_policy(exec, &write, change->insert_policy, cells)) return NULL;
  bool *arbiters = change->arbiters ? g_newa(bool, table->index_count + 1) : NULL;
  if (arbiters) mark_arbiters(exec, change, table, arbiters);
  const Row *row = row_build(exec, table, cells, NULL);
  const Row *existing = NULL;
  const Row *written = NULL;
  /* A conflict can appear while this waits for another of its keys. */
  while (!exec_failed(exec) && !existing && !written) {
    existing = find_conflict(exec, change, table, arbiters, row);
    if (!existing) written = write_row_with_triggers(exec, &write, NULL, row, arbiters);
  }
  if (existing) written = upsert(exec, change, table, existing, row);
  if (!written) return NULL;
  Datum xmax = RIFFLE_LIST_OF(exec->pool, riffle_integer(exec->pool, existing != NULL));
  return returned(
      exec, change,
      (const void *[]){partition_proxy(exec, change->table, (StoredRow){table, written}), xmax});
}

Datum change_apply(PgExec *exec, const PlanQuery *query, Datum values, const void **handles) {
  return query->kind == QUERY_INSERT ? apply_insert(exec, query->change, values)
                                     : apply_to_found(exec, query, values, handles);
}

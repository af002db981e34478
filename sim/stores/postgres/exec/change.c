#include "sim/stores/postgres/exec/change.h"

#include "sim/stores/postgres/engine/locks.h"
#include "sim/stores/postgres/engine/rows.h"
#include "sim/stores/postgres/exec/exclusion.h"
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
  return (TableWrite){change->table, event, change->slots, change->slot_count};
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
  Revision revision = {write_of(change, query->kind), change->update_policy, change->flags, recheck,
                       &(Candidate){change, seen, handles}};
  handles[0] =
      write_revision(exec, &revision, handles[0], assigned(exec, change, handles[0], values));
  return handles[0] ? returned(exec, change, handles) : NULL;
}

/* INSERT ------------------------------------------------------------------------------------- */

static const Row *find_conflict(PgExec *exec, const Change *change, const Row *row) {
  const Table *table = change->table;
  unsigned mode = change_sets_key(change) ? LOCK_FOR_UPDATE : LOCK_FOR_NO_KEY_UPDATE;
  for (size_t i = 0; change->arbiters && i < table->index_count; i++) {
    if (!change->arbiters[i]) continue;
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
  return exclusions_find_conflict(exec, table, row, change->arbiters);
}

static const Row *upsert(PgExec *exec, const Change *change, const Row *existing,
                         const Row *excluded) {
  if (!change->upsert) return NULL;
  if (g_hash_table_contains(exec->command->fresh, existing))
    return pgerror_raise(&exec->error, "21000",
                         "ON CONFLICT DO UPDATE command cannot affect row a second time");
  Datum cells =
      assigned(exec, change, existing,
               query_evaluate(exec, change->upsert, NULL, (const void *[]){existing, excluded}));
  if (!cells || !row_obeys_policy(exec, change->table, change->conflict_policy, existing->cells))
    return NULL;
  TableWrite write = write_of(change, QUERY_UPDATE);
  return write_locked_row(exec, &write, change->update_policy, existing, cells);
}

static Datum apply_insert(PgExec *exec, const Change *change, Datum cells) {
  TableWrite write = write_of(change, QUERY_INSERT);
  cells = triggers_before_row(exec, &write, NULL, cells);
  if (!cells || !row_obeys_policy(exec, change->table, change->insert_policy, cells)) return NULL;
  const Row *row = row_build(exec, change->table, cells, NULL);
  const Row *existing = NULL;
  const Row *written = NULL;
  /* A conflict can appear while this waits for another of its keys. */
  while (!exec_failed(exec) && !existing && !written) {
    existing = find_conflict(exec, change, row);
    if (!existing) written = write_row_with_triggers(exec, &write, NULL, row, change->arbiters);
  }
  if (existing) written = upsert(exec, change, existing, row);
  if (!written) return NULL;
  Datum xmax = RIFFLE_LIST_OF(exec->pool, riffle_integer(exec->pool, existing != NULL));
  return returned(exec, change, (const void *[]){written, xmax});
}

Datum change_apply(PgExec *exec, const PlanQuery *query, Datum values, const void **handles) {
  return query->kind == QUERY_INSERT ? apply_insert(exec, query->change, values)
                                     : apply_to_found(exec, query, values, handles);
}

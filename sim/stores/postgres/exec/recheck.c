#include "sim/stores/postgres/exec/recheck.h"

#include "sim/stores/postgres/engine/rows.h"
#include "sim/stores/postgres/exec/command.h"
#include "sim/stores/postgres/exec/partition.h"
#include "sim/stores/postgres/exec/source.h"
#include "sim/stores/postgres/exec/stream.h"

/* Partners ----------------------------------------------------------------------------------- */

static bool term_holds(PgExec *exec, const Partner *partner, Datum arguments,
                       const void *const *seen) {
  size_t size = partner->term->leaves->len * sizeof *seen;
  return query_project(exec, partner->term, arguments, memcpy(g_alloca(size), seen, size));
}

static void pin_match(PgExec *exec, const Partner *partner, Datum arguments,
                      const void *const *seen) {
  Source *source = partner->source;
  Buffer *buffer = buffer_acquire(exec, source->query, NULL);
  source->pinned = true;
  for (size_t i = 0; (source->pin = buffer_row(buffer, i)); i++) {
    if (term_holds(exec, partner, arguments, seen)) break;
  }
  buffer_release(buffer);
}

static void pin_witness(PgExec *exec, const Partner *partner, Datum arguments,
                        const void *const *seen) {
  PlanQuery *query = partner->source->query;
  if (!term_holds(exec, partner, arguments, seen)) return;
  g_autoptr(Stream) stream = stream_new(exec, query, buffer_arguments(query->buffer));
  if (stream_next(stream)) query_pin(query, stream_handles(stream));
  buffer_forget(query);
}

static void pin_partner(PgExec *exec, const Partner *partner, Datum arguments,
                        const void *const *seen) {
  if (partner->kind == PARTNER_IN) pin_match(exec, partner, arguments, seen);
  if (partner->kind == PARTNER_EXISTS) pin_witness(exec, partner, arguments, seen);
  if (partner->kind == PARTNER_NOT_EXISTS) partner->source->pinned = true;
}

static void unpin_partner(const Partner *partner) {
  partner->source->pinned = false;
  partner->source->pin = NULL;
  if (partner->kind != PARTNER_EXISTS) return;
  query_pin(partner->source->query, NULL);
  buffer_forget(partner->source->query);
}

Datum recheck_row(PgExec *exec, PlanQuery *query, Datum arguments, const void *const *seen,
                  const void *const *latest) {
  for (guint i = 0; i < query->leaves->len; i++) {
    if (latest[i] != seen[i] && !source_shows(exec, query->leaves->pdata[i], latest[i]))
      return NULL;
  }
  const GPtrArray *partners = query->partners;
  for (guint i = 0; i < partners->len; i++) pin_partner(exec, partners->pdata[i], arguments, seen);
  Datum row = query_evaluate(exec, query, arguments, latest);
  for (guint i = 0; i < partners->len; i++) unpin_partner(partners->pdata[i]);
  return row;
}

/* Locks -------------------------------------------------------------------------------------- */

Datum recheck_later(PgExec *exec, const PlanQuery *query, Datum row, const void *const *handles) {
  Datum *items = g_newa(Datum, query->count + query->leaves->len);
  for (size_t i = 0; i < query->count; i++) items[i] = row->items[i];
  for (guint i = 0; i < query->leaves->len; i++)
    items[query->count + i] = riffle_integer(exec->pool, (intptr_t)handles[i]);
  return riffle_list(exec->pool, items, query->count + query->leaves->len);
}

static const void *lock_leaf(PgExec *exec, const Source *leaf, const RowMark *mark,
                             const void *seen) {
  if (leaf->table) {
    const Row *stored = partition_stored(leaf->table, seen).row;
    bool is_gone =
        g_hash_table_contains(exec->command->retired, stored) || command_lost_row(exec, stored);
    return is_gone ? NULL : partition_lock_row(exec, leaf->table, seen, mark->mode, mark->flags);
  }
  PlanQuery *query = leaf->query;
  const void **handles = g_newa(const void *, query->leaves->len);
  for (guint i = 0; i < query->leaves->len; i++)
    handles[i] = handle_of(datum_item(seen, query->count + i)->integer);
  return recheck_locking(exec, query, NULL, seen, handles);
}

/* A row that has been written again as it was is re-checked too, which a volatile function can
 * tell. */
static bool was_replaced(PgExec *exec, const PlanQuery *query, const RowMark *mark,
                         const void *seen) {
  const Table *table = ((const Source *)query->leaves->pdata[mark->leaf])->table;
  if (!table || !query->frame->is_volatile) return false;
  StoredRow stored = partition_stored(table, seen);
  return EXEC_EFFECT(exec, effect_was_replaced, .table = stored.table, .row = stored.row,
                     .mode = mark->mode) == riffle_boolean(true);
}

Datum recheck_locking(PgExec *exec, PlanQuery *query, Datum arguments, Datum row,
                      const void **handles) {
  size_t size = query->leaves->len * sizeof *handles;
  const void **seen = memcpy(g_alloca(size), handles, size);
  bool replaced = false;
  for (guint i = 0; i < query->marks->len; i++) {
    const RowMark *mark = query->marks->pdata[i];
    handles[mark->leaf] = lock_leaf(exec, query->leaves->pdata[mark->leaf], mark, seen[mark->leaf]);
    if (!handles[mark->leaf]) return NULL;
    replaced |= was_replaced(exec, query, mark, seen[mark->leaf]);
  }
  return !replaced && memcmp(seen, handles, size) == 0
             ? row
             : recheck_row(exec, query, arguments, seen, handles);
}

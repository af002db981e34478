#include "sim/stores/postgres/run/recheck.h"

#include "sim/stores/postgres/engine/rows.h"
#include "sim/stores/postgres/run/source.h"
#include "sim/stores/postgres/run/stream.h"

/* Partners ----------------------------------------------------------------------------------- */

static bool term_holds(Run *run, const Partner *partner, Datum arguments, const void *const *seen) {
  size_t size = partner->term->leaves->len * sizeof *seen;
  return query_project(run, partner->term, arguments, memcpy(g_alloca(size), seen, size));
}

static void pin_match(Run *run, const Partner *partner, Datum arguments, const void *const *seen) {
  Source *source = partner->source;
  Buffer *buffer = buffer_acquire(run, source->query, NULL);
  source->pinned = true;
  for (size_t i = 0; (source->pin = buffer_row(buffer, i)); i++) {
    if (term_holds(run, partner, arguments, seen)) break;
  }
  buffer_release(buffer);
}

static void pin_witness(Run *run, const Partner *partner, Datum arguments,
                        const void *const *seen) {
  Query *query = partner->source->query;
  if (!term_holds(run, partner, arguments, seen)) return;
  g_autoptr(Stream) stream = stream_new(run, query, buffer_arguments(query->buffer));
  if (stream_next(stream)) query_pin(query, stream_handles(stream));
  buffer_forget(query);
}

static void pin_partner(Run *run, const Partner *partner, Datum arguments,
                        const void *const *seen) {
  if (partner->kind == PARTNER_IN) pin_match(run, partner, arguments, seen);
  if (partner->kind == PARTNER_EXISTS) pin_witness(run, partner, arguments, seen);
  if (partner->kind == PARTNER_NOT_EXISTS) partner->source->pinned = true;
}

static void unpin_partner(const Partner *partner) {
  partner->source->pinned = false;
  partner->source->pin = NULL;
  if (partner->kind != PARTNER_EXISTS) return;
  query_pin(partner->source->query, NULL);
  buffer_forget(partner->source->query);
}

Datum recheck_row(Run *run, Query *query, Datum arguments, const void *const *seen,
                  const void *const *latest) {
  const GPtrArray *partners = query->partners;
  for (guint i = 0; i < partners->len; i++) pin_partner(run, partners->pdata[i], arguments, seen);
  Datum row = query_evaluate(run, query, arguments, latest);
  for (guint i = 0; i < partners->len; i++) unpin_partner(partners->pdata[i]);
  return row;
}

/* Locks -------------------------------------------------------------------------------------- */

Datum recheck_later(Run *run, const Query *query, Datum row, const void *const *handles) {
  Datum *items = g_newa(Datum, query->count + query->leaves->len);
  for (size_t i = 0; i < query->count; i++) items[i] = row->items[i];
  for (guint i = 0; i < query->leaves->len; i++)
    items[query->count + i] = riffle_integer(run->pool, (intptr_t)handles[i]);
  return riffle_list(run->pool, items, query->count + query->leaves->len);
}

static const void *lock_leaf(Run *run, const Source *leaf, const RowMark *mark, const void *seen) {
  if (leaf->table && g_hash_table_contains(run->retired, seen)) return NULL;
  if (leaf->table)
    return RUN_EFFECT(run, effect_lock_row, .table = leaf->table, .row = seen, .mode = mark->mode,
                      .flags = mark->flags);
  Query *query = leaf->query;
  const void **handles = g_newa(const void *, query->leaves->len);
  for (guint i = 0; i < query->leaves->len; i++)
    handles[i] = handle_of(datum_item(seen, query->count + i)->integer);
  return recheck_locking(run, query, NULL, seen, handles);
}

Datum recheck_locking(Run *run, Query *query, Datum arguments, Datum row, const void **handles) {
  size_t size = query->leaves->len * sizeof *handles;
  const void **seen = memcpy(g_alloca(size), handles, size);
  for (guint i = 0; i < query->marks->len; i++) {
    const RowMark *mark = query->marks->pdata[i];
    handles[mark->leaf] = lock_leaf(run, query->leaves->pdata[mark->leaf], mark, seen[mark->leaf]);
    if (!handles[mark->leaf]) return NULL;
  }
  return memcmp(seen, handles, size) == 0 ? row : recheck_row(run, query, arguments, seen, handles);
}

/* The buffers of stream.h. */
#include "sim/postgres/run/stream.h"

struct Buffer {
  riffle_pool *pool;
  const Query *query;
  Datum arguments;
  size_t users;
  Stream *stream; /* NULL once it has ended */
  GPtrArray *rows;
  size_t hashed_column;
  GHashTable *hashed; /* datum key to positions */
  GArray *no_positions;
};

static bool can_reuse(const Buffer *buffer, Datum arguments) {
  const Query *query = buffer->query;
  if (query->frame->recursion || buffer->arguments != arguments) return false;
  return !arguments || query->is_cte || !query->frame->is_volatile;
}

Buffer *buffer_acquire(Run *run, Query *query, Datum arguments) {
  if (!query->buffer) g_ptr_array_add(run->buffered, query);
  if (!query->buffer || !can_reuse(query->buffer, arguments)) {
    buffer_release(query->buffer);
    query->buffer = g_new(Buffer, 1);
    *query->buffer = (Buffer){run->pool,
                              query,
                              arguments,
                              .users = 1,
                              .stream = stream_new(run, query, arguments),
                              .rows = g_ptr_array_new()};
  }
  query->buffer->users++;
  return query->buffer;
}

void buffer_release(Buffer *buffer) {
  if (!buffer || --buffer->users > 0) return;
  stream_free(buffer->stream);
  g_ptr_array_unref(buffer->rows);
  g_clear_pointer(&buffer->hashed, g_hash_table_unref);
  g_clear_pointer(&buffer->no_positions, g_array_unref);
  g_free(buffer);
}

Datum buffer_row(Buffer *buffer, size_t position) {
  while (buffer->stream && position >= buffer->rows->len) {
    Datum row = stream_next(buffer->stream);
    if (row)
      g_ptr_array_add(buffer->rows, (void *)row);
    else
      stream_free(g_steal_pointer(&buffer->stream));
  }
  return position < buffer->rows->len ? buffer->rows->pdata[position] : NULL;
}

static void hash_rows(Buffer *buffer, size_t column) {
  buffer->hashed_column = column;
  buffer->hashed = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
  buffer->no_positions = g_array_new(false, false, sizeof(guint));
  for (guint i = 0; i < buffer->rows->len; i++) {
    Datum cell = datum_item(buffer->rows->pdata[i], column);
    if (!cell) continue;
    Datum key = datum_key(buffer->pool, buffer->query->types[column], cell);
    GArray *positions = g_hash_table_lookup(buffer->hashed, key);
    if (!positions) {
      positions = g_array_new(false, false, sizeof(guint));
      g_hash_table_insert(buffer->hashed, (void *)key, positions);
    }
    g_array_append_val(positions, i);
  }
}

const GArray *buffer_match(Buffer *buffer, size_t column, Datum key) {
  /* Reading on to the end just to hash the rows might lock some that nobody asked for. */
  if (buffer->stream) return NULL;
  if (!buffer->hashed) hash_rows(buffer, column);
  if (buffer->hashed_column != column) return NULL;
  const GArray *positions = g_hash_table_lookup(buffer->hashed, key);
  return positions ? positions : buffer->no_positions;
}

Datum buffer_arguments(const Buffer *buffer) {
  return buffer->arguments;
}

void buffer_forget(Query *query) {
  buffer_release(g_steal_pointer(&query->buffer));
}

void buffers_forget(Run *run) {
  for (guint i = 0; i < run->buffered->len; i++) buffer_forget(run->buffered->pdata[i]);
  g_ptr_array_set_size(run->buffered, 0);
}

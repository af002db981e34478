/* The buffers of stream.h. */
#include "sim/stores/postgres/exec/stream.h"

struct Buffer {
  riffle_pool *pool;
  const PlanQuery *query;
  Datum arguments;
  size_t users;
  Stream *stream; /* NULL once it has ended */
  GPtrArray *rows;
  size_t hashed_column;
  GHashTable *hashed; /* datum key to positions */
};

static bool can_reuse(const Buffer *buffer, Datum arguments) {
  const PlanQuery *query = buffer->query;
  if (query->frame->recursion || query->reruns || buffer->arguments != arguments) return false;
  return !arguments || query->is_cte || !query->frame->is_volatile;
}

Buffer *buffer_acquire(PgExec *exec, PlanQuery *query, Datum arguments) {
  if (!query->buffer) g_ptr_array_add(exec->command->buffered, query);
  if (!query->buffer || !can_reuse(query->buffer, arguments)) {
    buffer_release(query->buffer);
    query->buffer = g_new(Buffer, 1);
    *query->buffer = (Buffer){exec->pool,
                              query,
                              arguments,
                              .users = 1,
                              .stream = stream_new(exec, query, arguments),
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
  g_free(buffer);
}

static GArray *positions_of(Buffer *buffer, Datum key) {
  GArray *positions = g_hash_table_lookup(buffer->hashed, key);
  if (!positions) {
    positions = g_array_new(false, false, sizeof(guint));
    g_hash_table_insert(buffer->hashed, (void *)key, positions);
  }
  return positions;
}

static void hash_row(Buffer *buffer, guint position) {
  size_t column = buffer->hashed_column;
  Datum cell = datum_item(buffer->rows->pdata[position], column);
  if (cell)
    g_array_append_val(
        positions_of(buffer, datum_key(buffer->pool, buffer->query->types[column], cell)),
        position);
}

bool buffer_extend(Buffer *buffer) {
  Datum row = buffer->stream ? stream_next(buffer->stream) : NULL;
  if (!row) {
    stream_free(g_steal_pointer(&buffer->stream));
    return false;
  }
  g_ptr_array_add(buffer->rows, (void *)row);
  if (buffer->hashed) hash_row(buffer, buffer->rows->len - 1);
  return true;
}

Datum buffer_row(Buffer *buffer, size_t position) {
  while (position >= buffer->rows->len) {
    if (!buffer_extend(buffer)) return NULL;
  }
  return buffer->rows->pdata[position];
}

const GArray *buffer_match(Buffer *buffer, size_t column, Datum key) {
  if (!buffer->hashed) {
    buffer->hashed_column = column;
    buffer->hashed = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    for (guint i = 0; i < buffer->rows->len; i++) hash_row(buffer, i);
  }
  return buffer->hashed_column == column ? positions_of(buffer, key) : NULL;
}

Datum buffer_arguments(const Buffer *buffer) {
  return buffer->arguments;
}

void buffer_forget(PlanQuery *query) {
  buffer_release(g_steal_pointer(&query->buffer));
}

void buffers_forget(PgExec *exec) {
  for (guint i = 0; i < exec->command->buffered->len; i++)
    buffer_forget(exec->command->buffered->pdata[i]);
  g_ptr_array_set_size(exec->command->buffered, 0);
}

#include "sim/stores/postgres/exec/stream.h"

#include "sim/stores/postgres/engine/rows.h"
#include "sim/stores/postgres/exec/change.h"
#include "sim/stores/postgres/exec/recheck.h"
#include "sim/stores/postgres/exec/row_order.h"
#include "sim/stores/postgres/exec/select_rows.h"
#include "sim/stores/postgres/exec/source.h"

/* A query that gives more is refused, since it may be a recursion without an end. */
enum { MAX_STREAM_ROWS = DATUM_MAX_ITEMS };

struct Stream {
  PgExec *exec;
  PlanQuery *query;
  Datum arguments;
  bool started, ended;
  size_t produced;
  GHashTable *seen; /* keys, for DISTINCT */
  /* A SELECT */
  SelectRows *rows;
  const void **handles;
  int64_t offset, limit; /* what is left of each; the limit is negative if there is none */
  Datum last_tie;
  bool has_skipped; /* a row that is locked */
  /* The other kinds */
  Stream *input;
  bool on_right, right_is_first;
  GHashTable *right_counts; /* keys to how many times the right side has them */
  GPtrArray *round, *next_round;
};

/* Pinned queries ----------------------------------------------------------------------------- */

void query_pin(const PlanQuery *query, const void *const *handles) {
  for (guint i = 0; query->leaves && i < query->leaves->len; i++) {
    Source *leaf = query->leaves->pdata[i];
    leaf->pinned = handles;
    leaf->pin = handles ? handles[i] : NULL;
  }
}

Datum query_evaluate(PgExec *exec, PlanQuery *query, Datum arguments, const void *const *handles) {
  if (exec_failed(exec)) return NULL;
  query_pin(query, handles);
  Datum row = select_rows_first(exec, query, arguments);
  query_pin(query, NULL);
  return row;
}

Datum query_project(PgExec *exec, PlanQuery *query, Datum arguments, const void **handles) {
  const Row nothing = {0};
  for (guint i = 0; i < query->leaves->len; i++) {
    const Source *leaf = query->leaves->pdata[i];
    if (!handles[i]) handles[i] = leaf->table ? (const void *)&nothing : riffle_null();
  }
  return query_evaluate(exec, query, arguments, handles);
}

/* SELECT ------------------------------------------------------------------------------------- */

static Datum key_of(const Stream *stream, Datum row, ColumnSpan columns) {
  Datum *keys = g_newa(Datum, columns.count + 1);
  for (size_t i = 0; i < columns.count; i++) {
    Datum cell = datum_item(row, columns.first + i);
    keys[i] = cell ? bridge_key(stream->exec->executor->bridge,
                                stream->query->types[columns.first + i], cell)
                   : NULL;
  }
  return riffle_list(stream->exec->pool, keys, columns.count);
}

static bool is_repeat(Stream *stream, Datum row) {
  if (!stream->query->deduplicates) return false;
  if (!stream->seen) stream->seen = g_hash_table_new(NULL, NULL);
  return !g_hash_table_add(stream->seen, (void *)key_of(stream, row, stream->query->distinct));
}

static void start_select(Stream *stream) {
  PgExec *exec = stream->exec;
  PlanQuery *query = stream->query;
  Datum limits =
      query->limits ? query_evaluate(exec, query->limits, stream->arguments, NULL) : NULL;
  stream->offset = riffle_as_integer(riffle_item(limits, 0), 0);
  stream->limit = riffle_as_integer(riffle_item(limits, 1), -1);
  if (stream->offset < 0) pgerror_raise(&exec->error, "2201X", "OFFSET must not be negative");
  if (stream->limit < 0 && riffle_is(riffle_item(limits, 1), RIFFLE_INTEGER))
    pgerror_raise(&exec->error, "2201W", "LIMIT must not be negative");
  if (exec_failed(exec)) return;
  const uint64_t bound = stream->limit < 0 ? 0 : (uint64_t)stream->offset + (uint64_t)stream->limit;
  stream->rows = select_rows_new(exec, query, stream->arguments, bound);
  stream->handles = g_new0(const void *, query->leaves ? query->leaves->len : 0);
}

static Datum lock_row(Stream *stream, Datum row) {
  PlanQuery *query = stream->query;
  if (query->locks_later) return recheck_later(stream->exec, query, row, stream->handles);
  for (guint i = 0; query->filters && i < query->filters->len; i++) {
    PlanQuery *filter = query->filters->pdata[i];
    g_assert(!filter->leaves || filter->leaves->len == 1);
    if (!query_evaluate(stream->exec, filter, NULL, (const void *[]){row})) return NULL;
  }
  return recheck_locking(stream->exec, query, stream->arguments, row, stream->handles);
}

/* Says that the scan has come to `row`, which it has or has not taken, or with NULL to its end. */
static void cover_scan(Stream *stream, const Row *row, bool is_taken) {
  const Source *source = stream->query->leaves->pdata[0];
  if (!source_may_stop(stream->exec, source)) return;
  CoverMode mode = row && stream->has_skipped ? COVER_AFTER_SKIP : COVER_ALL;
  if (row && !is_taken) mode = COVER_SKIPPED;
  stream->has_skipped |= !is_taken;
  EXEC_EFFECT(stream->exec, effect_cover, .table = source->table, .row = row, .mode = mode);
}

/* The next row before OFFSET and LIMIT. */
static Datum next_candidate(Stream *stream) {
  PgExec *exec = stream->exec;
  PlanQuery *query = stream->query;
  while (!exec_failed(exec)) {
    Datum row = select_rows_next(stream->rows, stream->handles);
    if (!row) {
      if (query->marks) cover_scan(stream, NULL, false);
      break;
    }
    if (query->marks) {
      const void *reached = stream->handles[0];
      row = lock_row(stream, row);
      cover_scan(stream, reached, row);
    }
    if (row && query->projection)
      return query_project(exec, query->projection, stream->arguments, stream->handles);
    if (row && !is_repeat(stream, row)) return row;
  }
  return NULL;
}

static Datum next_selected(Stream *stream) {
  const PlanQuery *query = stream->query;
  if (!stream->started) start_select(stream);
  if (stream->limit == 0 && !stream->last_tie) return NULL;
  Datum row = next_candidate(stream);
  for (; row && stream->offset > 0; stream->offset--) row = next_candidate(stream);
  if (!row) return NULL;
  Datum tie = query->ties.count ? key_of(stream, row, query->ties) : NULL;
  if (stream->limit == 0 && tie != stream->last_tie) return NULL;
  if (stream->limit > 0) stream->limit--;
  stream->last_tie = tie;
  return query->width > query->count ? riffle_list(stream->exec->pool, row->items, query->count)
                                     : row;
}

/* Set operations ----------------------------------------------------------------------------- */

static void read_from(Stream *stream, PlanQuery *query) {
  stream_free(stream->input);
  stream->input = stream_new(stream->exec, query, stream->arguments);
  stream->on_right = query == stream->query->right;
}

static Datum next_of_union(Stream *stream) {
  PlanQuery *query = stream->query;
  if (!stream->started) {
    stream->right_is_first = row_order_swaps_sides(stream->exec, query);
    read_from(stream, stream->right_is_first ? query->right : query->left);
  }
  for (;;) {
    Datum row = stream_next(stream->input);
    if (row ? !is_repeat(stream, row) : stream->on_right != stream->right_is_first) return row;
    if (!row) read_from(stream, stream->on_right ? query->left : query->right);
  }
}

static size_t *right_count(Stream *stream, Datum row) {
  Datum key = key_of(stream, row, stream->query->distinct);
  size_t *count = g_hash_table_lookup(stream->right_counts, key);
  if (!count) g_hash_table_insert(stream->right_counts, (void *)key, count = g_new0(size_t, 1));
  return count;
}

/* INTERSECT and EXCEPT. */
static Datum next_of_comparison(Stream *stream) {
  Datum row = NULL;
  if (!stream->started) {
    stream->right_counts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    read_from(stream, stream->query->right);
    while ((row = stream_next(stream->input))) ++*right_count(stream, row);
    read_from(stream, stream->query->left);
  }
  while ((row = stream_next(stream->input))) {
    if (is_repeat(stream, row)) continue;
    size_t *count = right_count(stream, row);
    bool matched = *count > 0;
    *count -= matched;
    if (matched == (stream->query->kind == QUERY_INTERSECT)) break;
  }
  return row;
}

static Datum next_of_recursion(Stream *stream) {
  if (!stream->started) {
    stream->next_round = g_ptr_array_new();
    read_from(stream, stream->query->left);
  }
  for (;;) {
    stream->query->round = stream->round;
    Datum row = stream_next(stream->input);
    if (row && is_repeat(stream, row)) continue;
    if (row) g_ptr_array_add(stream->next_round, (void *)row);
    if (row || stream->next_round->len == 0) return row;
    read_from(stream, stream->query->right);
    g_clear_pointer(&stream->round, g_ptr_array_unref);
    stream->round = stream->next_round;
    stream->next_round = g_ptr_array_new();
  }
}

/* Changes ------------------------------------------------------------------------------------ */

static Datum next_changed(Stream *stream) {
  if (!stream->started) {
    change_begin(stream->exec, stream->query);
    read_from(stream, stream->query->change->rows);
  }
  for (Datum values; (values = stream_next(stream->input));) {
    Datum row = change_apply(stream->exec, stream->query, values, stream->input->handles);
    if (row) return row;
  }
  change_end(stream->exec, stream->query);
  return NULL;
}

/* Streams ------------------------------------------------------------------------------------ */

Stream *stream_new(PgExec *exec, PlanQuery *query, Datum arguments) {
  Stream *stream = g_new(Stream, 1);
  *stream = (Stream){.exec = exec, .query = query, .arguments = arguments};
  return stream;
}

void stream_free(Stream *stream) {
  if (!stream) return;
  select_rows_free(stream->rows);
  stream_free(stream->input);
  g_clear_pointer(&stream->seen, g_hash_table_unref);
  g_clear_pointer(&stream->right_counts, g_hash_table_unref);
  g_clear_pointer(&stream->round, g_ptr_array_unref);
  g_clear_pointer(&stream->next_round, g_ptr_array_unref);
  g_free(stream->handles);
  g_free(stream);
}

const void *const *stream_handles(const Stream *stream) {
  return stream->handles;
}

Datum stream_next(Stream *stream) {
  static Datum (*const NEXT[])(Stream *) = {
      [QUERY_SELECT] = next_selected,         [QUERY_UNION] = next_of_union,
      [QUERY_INTERSECT] = next_of_comparison, [QUERY_EXCEPT] = next_of_comparison,
      [QUERY_RECURSION] = next_of_recursion,  [QUERY_INSERT] = next_changed,
      [QUERY_UPDATE] = next_changed,          [QUERY_DELETE] = next_changed};
  if (stream->ended || exec_failed(stream->exec)) return NULL;
  Datum row = NEXT[stream->query->kind](stream);
  stream->started = true;
  stream->ended = !row;
  if (row && ++stream->produced > MAX_STREAM_ROWS)
    pgerror_refuse(&stream->exec->error, "a query of more than %d rows", MAX_STREAM_ROWS);
  return exec_failed(stream->exec) ? NULL : row;
}

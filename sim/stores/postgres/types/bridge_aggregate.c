/*
 * One SQLite aggregate serves them all. It gathers the group's rows, sorts them and drops repeats
 * as the call asks, and hands each argument's column to the routine.
 */
#include "sim/base/pool.h"
#include "sim/stores/postgres/types/bridge_private.h"

/* A window may work its aggregate out afresh for each frame, so its rows in all are bounded. */
enum { MAX_FOLDED_ROWS = 50000000 };

typedef struct Group {
  Bridge *bridge;
  const Aggregation *aggregation;
  GPtrArray *cells;    /* row after row */
  size_t first, count; /* the rows in the frame */
  size_t covered;      /* how many at the start of the frame `result` stands in for */
  size_t folded_rows;
  bool current; /* `result` is that of the frame */
  Datum result;
} Group;

typedef struct Columns {
  Evaluation evaluation;
  riffle_value *next;
} Columns;

static size_t width_of(const Aggregation *aggregation) {
  return aggregation->call->count + aggregation->key_count;
}

static void add_row(sqlite3_context *context, G_GNUC_UNUSED int count, sqlite3_value **values) {
  Bridge *bridge = sqlite3_user_data(context);
  Group *group = sqlite3_aggregate_context(context, sizeof *group);
  const Aggregation *aggregation = group->aggregation = bridge_callee(bridge, *values++);
  group->bridge = bridge;
  if (!group->cells) group->cells = g_ptr_array_new();
  for (size_t i = 0; i < aggregation->call->count; i++)
    datum_append(group->cells, bridge_value(bridge, *values++, aggregation->call->args[i]->type));
  for (size_t i = 0; i < aggregation->key_count; i++)
    datum_append(group->cells, bridge_value(bridge, *values++, aggregation->keys[i].type));
  group->current = false;
  if (++group->count <= DATUM_MAX_ITEMS) return;
  pgerror_refuse(&bridge->error, "an aggregate of more than %d rows", DATUM_MAX_ITEMS);
  bridge_result(bridge, context, NULL, NULL);
}

static void drop_row(sqlite3_context *context, G_GNUC_UNUSED int count,
                     G_GNUC_UNUSED sqlite3_value **values) {
  Group *group = sqlite3_aggregate_context(context, sizeof *group);
  group->first++;
  group->count--;
  group->covered = 0;
  group->current = false;
}

static int compare_rows(const void *a, const void *b, void *context) {
  const Group *group = context;
  const Aggregation *aggregation = group->aggregation;
  const Datum *left = *(const Datum *const *)a;
  const Datum *right = *(const Datum *const *)b;
  size_t args = aggregation->call->count;
  int order = 0;
  for (size_t i = 0; i < aggregation->key_count && !order; i++) {
    const SortKey *key = &aggregation->keys[i];
    order = bridge_compare(group->bridge, key->type, left[args + i], right[args + i]);
    if (left[args + i] && right[args + i] ? key->descending : key->nulls_first) order = -order;
  }
  for (size_t i = 0; aggregation->distinct && i < args && !order; i++)
    order = bridge_compare(group->bridge, aggregation->call->args[i]->type, left[i], right[i]);
  return order;
}

static GPtrArray *new_ordered_rows(Group *group) {
  const Aggregation *aggregation = group->aggregation;
  GPtrArray *rows = g_ptr_array_sized_new((guint)(group->count - group->covered + 1));
  if (group->covered) g_ptr_array_add(rows, (void *)&group->result);
  for (size_t i = group->covered; i < group->count; i++)
    g_ptr_array_add(rows, group->cells->pdata + (group->first + i) * width_of(aggregation));
  if (group->aggregation->key_count || group->aggregation->distinct)
    g_ptr_array_sort_with_data(rows, compare_rows, group);
  if (!group->aggregation->distinct) return rows;
  guint kept = 1;
  for (guint i = 1; i < rows->len; i++)
    if (compare_rows(&rows->pdata[kept - 1], &rows->pdata[i], group))
      rows->pdata[kept++] = rows->pdata[i];
  g_ptr_array_set_size(rows, (gint)kept);
  return rows;
}

static Datum next_column(Evaluation *evaluation, G_GNUC_UNUSED const PgType *type) {
  return ((Columns *)evaluation)->next++;
}

static Datum fold(Bridge *bridge, Group *group) {
  group->folded_rows += group->count - group->covered;
  if (group->folded_rows > MAX_FOLDED_ROWS)
    return pgerror_refuse(&bridge->error, "a window whose frames hold more than %d rows in all",
                          MAX_FOLDED_ROWS);
  const Formula *call = group->aggregation->call;
  g_autoptr(GPtrArray) rows = new_ordered_rows(group);
  g_autofree Datum *items = g_new(Datum, (size_t)rows->len * call->count);
  /* The lists are not interned, or the pool would keep every frame of a window. */
  g_autofree riffle_value *lists = g_new(riffle_value, call->count);
  for (size_t arg = 0; arg < call->count; arg++) {
    Datum *column = items + arg * rows->len;
    for (size_t i = 0; i < rows->len; i++) {
      Datum item = ((const Datum *)rows->pdata[i])[arg];
      column[i] = item ? item : riffle_null();
    }
    lists[arg] = (riffle_value){.type = RIFFLE_LIST, .length = rows->len, .items = column};
  }
  Columns columns = {{bridge->pool, &bridge->error, bridge->host, next_column, &bridge->tick_use},
                     lists};
  return formula_evaluate(call, &columns.evaluation);
}

static void give_value(sqlite3_context *context) {
  Bridge *bridge = sqlite3_user_data(context);
  Group *group = sqlite3_aggregate_context(context, 0);
  if (!group || !group->count || bridge->error.code) return;
  if (!group->current) group->result = fold(bridge, group);
  group->current = true;
  if (group->aggregation->call->routine->flags & ROUTINE_RUNNING) group->covered = group->count;
  bridge_result(bridge, context, group->aggregation->call->type, group->result);
}

static void finish_group(sqlite3_context *context) {
  give_value(context);
  Group *group = sqlite3_aggregate_context(context, 0);
  if (group) g_clear_pointer(&group->cells, g_ptr_array_unref);
}

void bridge_open_aggregation(Bridge *bridge, GString *sql, Aggregation aggregation) {
  size_t size = aggregation.key_count * sizeof *aggregation.keys;
  aggregation.keys = size ? pool_blob(bridge->pool, aggregation.keys, size) : NULL;
  const void *interned = pool_blob(bridge->pool, &aggregation, sizeof aggregation);
  g_string_append_printf(sql, "fold(%u", bridge_ticket(bridge, interned));
}

void bridge_add_aggregates(Bridge *bridge) {
  sqlite3_create_window_function(bridge->db, "fold", -1, SQLITE_UTF8, bridge, add_row, finish_group,
                                 give_value, drop_row, NULL);
}

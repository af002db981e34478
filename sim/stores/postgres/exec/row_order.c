#include "sim/stores/postgres/exec/row_order.h"

#include "sim/stores/postgres/exec/id_flow.h"
#include "sim/stores/postgres/exec/partition.h"
#include "sim/stores/postgres/plan/open_order.h"

#include <xxhash.h>

enum { FREE_CHOICES = 2 };

bool row_order_is_open(const PgExec *exec) {
  /* A check makes no choice, but may come to rest on the order of placeholders. */
  return (step_explores(exec->step, ASSUME_KEY_ORDER) || id_flow_is_followed(exec)) &&
         !exec_failed(exec);
}

const riffle_value *row_order_name(PgExec *exec, Plan *plan, const void *part) {
  if (!plan->identity && plan->statement) {
    const ProtobufCMessage *message = &plan->statement->base;
    g_autofree uint8_t *bytes = g_malloc(protobuf_c_message_get_packed_size(message));
    const XXH128_hash_t hash = XXH3_128bits(bytes, protobuf_c_message_pack(message, bytes));
    plan->identity = riffle_text(exec->pool, RIFFLE_BYTES, (const char *)&hash, sizeof hash);
  }
  guint index = 0;
  const bool is_query = g_ptr_array_find(plan->queries, part, &index);
  if (!is_query) g_ptr_array_find(plan->sources, part, &index);
  return RIFFLE_LIST_OF(exec->pool, plan->identity, riffle_boolean(is_query),
                        riffle_integer(exec->pool, index));
}

/* Appends a table's row to the items of a chain's row. Returns whether it is not yet committed. */
static bool append_origin(GPtrArray *items, const Table *table, const Row *row) {
  g_ptr_array_add(items, (void *)partition_stored(table, row).table->object.oid);
  g_ptr_array_add(items, (void *)row->id);
  return row->origin;
}

/* Ends a chain's row with what tells it apart, if anything must. scan_order.c takes a map for
 * "own". */
static const riffle_value *chain_row(PgExec *exec, GPtrArray *items, bool own,
                                     const riffle_value *mark) {
  if (own) mark = RIFFLE_MAP_OF(exec->pool, {"own", mark});
  if (mark) g_ptr_array_add(items, (void *)mark);
  const riffle_value *row =
      riffle_list(exec->pool, (const riffle_value **)items->pdata, items->len);
  g_ptr_array_set_size(items, 0);
  return row;
}

/* Makes equal rows of a chain differ, by numbering the later ones. */
static void number_repeats(PgExec *exec, GPtrArray *chain) {
  g_autoptr(GHashTable) counts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  g_autoptr(GPtrArray) items = g_ptr_array_new();
  for (guint i = 0; i < chain->len; i++) {
    const riffle_value *row = chain->pdata[i];
    int64_t *count = g_hash_table_lookup(counts, row);
    if (!count) {
      g_hash_table_insert(counts, (void *)row, g_new0(int64_t, 1));
      continue;
    }
    const size_t origins = row->length - row->length % 2;
    for (size_t j = 0; j < origins; j++) g_ptr_array_add(items, (void *)row->items[j]);
    const riffle_value *mark = riffle_item(row, origins);
    chain->pdata[i] =
        (void *)chain_row(exec, items, riffle_is(mark, RIFFLE_MAP),
                          RIFFLE_LIST_OF(exec->pool, mark, riffle_integer(exec->pool, ++*count)));
  }
}

/* Whether every order of so many rows will be tried. */
static bool tries_all(const PgExec *exec, const OrderChoices *choices, size_t count) {
  return !exec->step->alone && count <= MAX_PERMUTED_ROWS && choices->made < FREE_CHOICES;
}

/* Makes the choice for a chain, and rearranges its items, each of `size` bytes. */
static void rearrange(PgExec *exec, const riffle_value *name, unsigned mode, OrderChoices *choices,
                      GPtrArray *chain, void *items, size_t size) {
  number_repeats(exec, chain);
  if (choices->made++ >= FREE_CHOICES) mode |= choices->backward ? ORDER_BACKWARD : ORDER_FORWARD;
  const uint32_t *order = EXEC_EFFECT(
      exec, effect_choose_order, .value = name, .mode = mode,
      .subject = riffle_list(exec->pool, (const riffle_value **)chain->pdata, chain->len));
  if (!order) return;
  if (choices->made <= FREE_CHOICES) choices->backward = order[0] > order[chain->len - 1];
  g_autofree char *before = g_memdup2(items, chain->len * size);
  for (guint i = 0; i < chain->len; i++)
    memcpy((char *)items + i * size, before + order[i] * size, size);
}

static bool locks_its_rows(const PlanQuery *query) {
  const Plan *plan = query->plan;
  for (guint i = 0; plan->changes_rows && i < plan->queries->len; i++) {
    const PlanQuery *outer = plan->queries->pdata[i];
    if (outer->change && outer->change->rows == query) return true;
  }
  return query->marks;
}

static bool all_look_alike(const GArray *rows) {
  const PendingRow *first = (const PendingRow *)rows->data;
  for (const PendingRow *row = first; row < first + rows->len; row++) {
    if (row->values != first->values) return false;
  }
  return true;
}

static bool joins_other_input(const PlanQuery *query) {
  const GPtrArray *inputs = query->order.inputs;
  for (guint i = 0; inputs->len > 1 && !query->order.sorted && i < inputs->len; i++) {
    if (!((const Source *)inputs->pdata[i])->table) return true;
  }
  return false;
}

/* No actor changes the system catalogs, so the order of their rows is part of the start state. */
static bool reads_only_catalogs(const PlanQuery *query) {
  bool reads_one = false;
  for (guint i = 0; i < query->plan->sources->len; i++) {
    const Source *source = query->plan->sources->pdata[i];
    if (source->table) return false;
    reads_one |= source->system != NULL;
  }
  return reads_one && !query->plan->changes_rows && !query->frame->is_volatile;
}

void row_order_ties(PgExec *exec, PlanQuery *query, OrderChoices *choices, GArray *rows) {
  if (rows->len < 2 || reads_only_catalogs(query)) return;
  const bool locks = locks_its_rows(query);
  if (!locks && !query->projection && all_look_alike(rows)) return;
  if (exec->step->alone && query == exec->counted && !query->projection) return;
  if (!tries_all(exec, choices, rows->len)) id_flow_note_order(exec, query->plan, NULL);
  if (exec->step->alone) return;
  g_autoptr(GPtrArray) chain = g_ptr_array_new();
  g_autoptr(GPtrArray) items = g_ptr_array_new();
  for (guint i = 0; i < rows->len; i++) {
    const PendingRow *row = &g_array_index(rows, PendingRow, i);
    bool own = false;
    for (guint j = 0; row->values && query->leaves && j < query->leaves->len; j++) {
      const Table *table = ((const Source *)query->leaves->pdata[j])->table;
      if (table && row->handles[j]) own |= append_origin(items, table, row->handles[j]);
    }
    const riffle_value *mark = RIFFLE_LIST_OF(exec->pool, row->values);
    g_ptr_array_add(chain, (void *)chain_row(exec, items, own, own || !items->len ? mark : NULL));
  }
  const unsigned mode = (locks ? ORDER_LOCKS : 0U) | (query->order.sorted ? ORDER_OF_TIES : 0U) |
                        (joins_other_input(query) ? ORDER_OF_INPUT : 0U);
  const riffle_value *name = row_order_name(exec, query->plan, query);
  /* A sort that keeps only its first rows settles ties otherwise for each number of them. */
  if (query->order.sorted && !locks && choices->bound)
    name = RIFFLE_LIST_OF(exec->pool, name, riffle_integer(exec->pool, (int64_t)choices->bound));
  rearrange(exec, name, mode, choices, chain, rows->data, sizeof(PendingRow));
}

static void order_rows(PgExec *exec, const riffle_value *name, const Table *table, unsigned mode,
                       OrderChoices *choices, GPtrArray *rows) {
  if (!tries_all(exec, choices, rows->len)) id_flow_note_order(exec, NULL, table);
  if (exec->step->alone) return;
  g_autoptr(GPtrArray) chain = g_ptr_array_new();
  g_autoptr(GPtrArray) items = g_ptr_array_new();
  for (guint i = 0; i < rows->len; i++) {
    const Row *row = rows->pdata[i];
    const bool own = append_origin(items, table, row);
    g_ptr_array_add(chain, (void *)chain_row(exec, items, own, own ? row->cells : NULL));
  }
  rearrange(exec, name, mode, choices, chain, rows->pdata, sizeof *rows->pdata);
}

void row_order_scan(PgExec *exec, const Source *source, OrderChoices *choices, GPtrArray *rows) {
  if (rows->len < 2 || !row_order_is_open(exec)) return;
  order_rows(exec, row_order_name(exec, source->plan, source), source->table,
             source->plan->write_command ? ORDER_LOCKS : 0, choices, rows);
}

void row_order_children(PgExec *exec, const Table *table, const ForeignKey *key, GPtrArray *rows) {
  if (rows->len < 2 || !row_order_is_open(exec)) return;
  order_rows(exec, key->constraint.oid, table, ORDER_LOCKS, &(OrderChoices){0}, rows);
}

bool row_order_swaps_sides(PgExec *exec, PlanQuery *query) {
  if (query->deduplicates || !query->order.shows || query->plan->write_command ||
      !step_explores(exec->step, ASSUME_KEY_ORDER) || !open_order_may_be_parallel(query))
    return false;
  Datum sentence =
      riffle_string(exec->pool, "no ORDER BY, so a parallel plan may give the later branch of "
                                "UNION ALL first; sort by a column that numbers the branches");
  return riffle_as_integer(EXEC_EFFECT(exec, effect_choose_plan,
                                       .subject = row_order_name(exec, query->plan, query),
                                       .value = RIFFLE_LIST_OF(exec->pool, sentence)),
                           0);
}

#include "sim/stores/postgres/engine/scan_order.h"

#include "sim/base/pool.h"
#include "sim/base/value_text.h"
#include "sim/stores/postgres/catalog/grid.h"
#include "sim/stores/postgres/engine/rows.h"

/* The entry, among a statement's chains, that has the plan which it keeps to. */
#define KEPT_PLAN riffle_null()

/* Agreeing with earlier choices --------------------------------------------------------------- */

/* Takes a chain into a table from each row to those that come just before it. */
static bool add_chain(void *earlier, const riffle_value *chain, G_GNUC_UNUSED const void *entry) {
  for (size_t i = 1; chain != KEPT_PLAN && i < chain->length; i++) {
    GPtrArray *before = g_hash_table_lookup(earlier, chain->items[i]);
    if (!before) g_hash_table_insert(earlier, (void *)chain->items[i], before = g_ptr_array_new());
    g_ptr_array_add(before, (void *)chain->items[i - 1]);
  }
  return true;
}

/* The preferred order, except that each row comes after all that a chain puts before it. */
static const uint32_t *agreeing_order(riffle_pool *pool, GHashTable *earlier,
                                      const riffle_value *rows, const uint32_t *preferred) {
  if (g_hash_table_size(earlier) == 0)
    return pool_blob(pool, preferred, rows->length * sizeof *preferred);
  g_autoptr(GHashTable) positions = g_hash_table_new(NULL, NULL);
  for (size_t i = 0; i < rows->length; i++)
    g_hash_table_insert(positions, (void *)rows->items[i], (void *)&rows->items[i]);
  g_autoptr(GHashTable) opened = g_hash_table_new(NULL, NULL);
  g_autoptr(GPtrArray) stack = g_ptr_array_new();
  g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(uint32_t));
  for (size_t i = rows->length; i-- > 0;) g_ptr_array_add(stack, (void *)rows->items[preferred[i]]);
  while (stack->len) {
    void *row = stack->pdata[stack->len - 1];
    if (g_hash_table_add(opened, row)) {
      GPtrArray *before = g_hash_table_lookup(earlier, row);
      if (before) g_ptr_array_extend(stack, before, NULL, NULL);
      continue;
    }
    g_ptr_array_set_size(stack, (gint)stack->len - 1);
    void *item = NULL;
    if (g_hash_table_steal_extended(positions, row, NULL, &item))
      g_array_append_val(order,
                         (uint32_t){(uint32_t)((const riffle_value *const *)item - rows->items)});
  }
  g_assert(order->len == rows->length);
  return pool_blob(pool, order->data, order->len * sizeof(uint32_t));
}

/* Fills in the distinct orders to try, and returns their number. */
static size_t list_orders(PgStep *step, const Effect *effect, const uint32_t *orders[]) {
  static const uint32_t OF_THREE[][MAX_PERMUTED_ROWS] = {
      {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}};
  const riffle_value *rows = effect->subject;
  g_autoptr(GHashTable) earlier =
      g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
  tree_each(tree_get(step->database.orders, effect->value), NULL, add_chain, earlier);
  tree_each(tree_get(step->self.transaction.orders, effect->value), NULL, add_chain, earlier);
  g_autofree uint32_t *forward = g_new(uint32_t, 2 * rows->length);
  uint32_t *backward = forward + rows->length;
  for (uint32_t i = 0; i < rows->length; i++) forward[i] = backward[rows->length - 1 - i] = i;
  const uint32_t *preferences[] = {forward,     backward,    OF_THREE[0],
                                   OF_THREE[1], OF_THREE[2], OF_THREE[3]};
  size_t wanted = rows->length == MAX_PERMUTED_ROWS ? G_N_ELEMENTS(preferences) : 2;
  if (effect->mode & (ORDER_FORWARD | ORDER_BACKWARD)) wanted = 1;
  if (effect->mode & ORDER_BACKWARD) preferences[0] = backward;
  size_t count = 0;
  for (size_t i = 0; i < wanted; i++) {
    orders[count] = agreeing_order(step->pool, earlier, rows, preferences[i]);
    size_t first = 0;
    while (orders[first] != orders[count]) first++;
    count += first == count;
  }
  return count;
}

/* Remembering a choice ------------------------------------------------------------------------ */

static bool is_own(const riffle_value *row) {
  return row->length % 2 && riffle_is(row->items[row->length - 1], RIFFLE_MAP);
}

static void remember_chain(PgStep *step, const Tree **orders, const riffle_value *name,
                           const GPtrArray *chain) {
  if (chain->len < 2) return;
  *orders =
      grid_put(step->pool, *orders, name,
               riffle_list(step->pool, (const riffle_value **)chain->pdata, chain->len), MEMBER);
}

static void remember(PgStep *step, const Effect *effect, const uint32_t *order) {
  const riffle_value *rows = effect->subject;
  g_autoptr(GPtrArray) all = g_ptr_array_new();
  g_autoptr(GPtrArray) committed = g_ptr_array_new();
  for (size_t i = 0; i < rows->length; i++) {
    const riffle_value *row = rows->items[order[i]];
    g_ptr_array_add(all, (void *)row);
    if (is_own(row)) continue;
    g_ptr_array_add(committed, (void *)row);
    for (size_t j = 0; j + 1 < row->length; j += 2)
      step_note(step, row->items[j], rows->length > MAX_PERMUTED_ROWS ? NULL : row->items[j + 1],
                ACCESS_READ);
  }
  remember_chain(step, &step->database.orders, effect->value, committed);
  if (all->len > committed->len)
    remember_chain(step, &step->self.transaction.orders, effect->value, all);
}

static const char *explain(PgStep *step, const Effect *effect, const uint32_t *order) {
  const riffle_value *rows = effect->subject;
  size_t at = 0;
  while (at < rows->length && order[at] == at) at++;
  if (at == rows->length) return NULL;
  g_autoptr(GString) text =
      g_string_new(effect->mode & ORDER_OF_TIES ? "these rows tie in ORDER BY" : "no ORDER BY");
  g_string_append_printf(text, ", so PostgreSQL may %s ",
                         effect->mode & ORDER_LOCKS ? "lock" : "read");
  const riffle_value *id = riffle_item(rows->items[order[at]], 1);
  if (id_is_key(id)) {
    g_string_append(text, "row ");
    for (size_t i = 1; i < id->length; i++) {
      if (i > 1) g_string_append(text, ", ");
      value_append_text(text, id->items[i]);
    }
    g_string_append(text, at ? " earlier" : " first");
  } else {
    g_string_append(text, "the rows in another order");
  }
  g_string_append(text, effect->mode & ORDER_LOCKS
                            ? "; lock them in a SELECT ... ORDER BY a unique key FOR UPDATE"
                            : "; sort by a unique key");
  return riffle_string(step->pool, text->str)->text;
}

/* One of `count` plans, which is the same for every run of the statement. */
static size_t kept_plan(PgStep *step, const riffle_value *name, size_t count) {
  const riffle_value *plan = grid_get(step->database.orders, name, KEPT_PLAN);
  if (!plan) plan = riffle_integer(step->pool, (int64_t)step_choose(step, count, NULL));
  step->database.orders = grid_put(step->pool, step->database.orders, name, KEPT_PLAN, plan);
  return (size_t)plan->integer;
}

const void *effect_choose_order(PgStep *step, const Effect *effect) {
  const riffle_value *rows = effect->subject;
  g_assert(rows->length > 1 && !step->alone);
  /* Exhaustive choices commute, since either of two can come first and give every agreeing pair. */
  const bool exhaustive =
      rows->length <= MAX_PERMUTED_ROWS && !(effect->mode & (ORDER_FORWARD | ORDER_BACKWARD));
  step_note(step, &RESOURCE_ORDERS, effect->value, exhaustive ? ACCESS_READ : ACCESS_WRITE);
  if (!exhaustive) step->engine->reliance |= RELIES_ON_TWO_DIRECTIONS;
  if ((effect->mode & ORDER_OF_INPUT) && kept_plan(step, effect->value, 2) == 0) return NULL;
  const uint32_t *orders[6];
  const size_t count = list_orders(step, effect, orders);
  const uint32_t *order = orders[step_choose(step, count, NULL)];
  remember(step, effect, order);
  const char *sentence = step->choices ? explain(step, effect, order) : NULL;
  if (sentence) step->choices->sentence = sentence;
  return order;
}

const void *effect_choose_plan(PgStep *step, const Effect *effect) {
  const riffle_value *name = effect->subject;
  const size_t count = effect->value->length + 1;
  if (name) step_note(step, &RESOURCE_ORDERS, name, ACCESS_READ);
  const size_t taken = name ? kept_plan(step, name, count) : step_choose(step, count, NULL);
  if (taken && step->choices) step->choices->sentence = effect->value->items[taken - 1]->text;
  return riffle_integer(step->pool, (int64_t)taken);
}

/* Commits ------------------------------------------------------------------------------------- */

typedef struct Forgetting {
  PgStep *step;
  const Tree *changed;
  const Tree *before;
} Forgetting;

static bool has_changed(const Tree *changed, const riffle_value *row) {
  for (size_t i = 0; i + 1 < row->length; i += 2) {
    if (grid_get(changed, row->items[i], row->items[i + 1])) return true;
  }
  return false;
}

static bool forget_in_chain(void *context, const riffle_value *name, const riffle_value *chain,
                            G_GNUC_UNUSED const void *entry) {
  const Forgetting *forgetting = context;
  PgStep *step = forgetting->step;
  g_autoptr(GPtrArray) kept = g_ptr_array_new();
  for (size_t i = 0; chain != KEPT_PLAN && i < chain->length; i++) {
    if (!has_changed(forgetting->changed, chain->items[i]))
      g_ptr_array_add(kept, (void *)chain->items[i]);
  }
  if (kept->len == chain->length) return true;
  /* The row may have been the link between two chains, which ordered rows that it does not change.
   */
  if (tree_size(tree_get(forgetting->before, name)) > 1)
    step_note(step, &RESOURCE_ORDERS, name, ACCESS_WRITE);
  step->database.orders = grid_put(step->pool, step->database.orders, name, chain, NULL);
  remember_chain(step, &step->database.orders, name, kept);
  return true;
}

void scan_order_forget(PgStep *step, const Tree *changed) {
  const Tree *before = step->database.orders;
  if (changed) grid_each(before, forget_in_chain, &(Forgetting){step, changed, before});
}

#include "sim/stores/postgres/plan/open_order.h"

#include "sim/stores/postgres/plan/locking.h"

static void mark(PlanQuery *query, bool shows);

static bool mentions(const char *sql, const Source *source) {
  const size_t length = strlen(source->name);
  for (const char *at = sql; (at = strstr(at, " FROM ")); at++) {
    const char *name = at + strlen(" FROM ");
    if (strncmp(name, source->name, length) == 0 && !g_ascii_isdigit(name[length])) return true;
  }
  return false;
}

static void mark_wrapped(const PlanQuery *query) {
  const GPtrArray *sources = query->plan->sources;
  for (guint i = 0; i < sources->len; i++) {
    const Source *source = sources->pdata[i];
    if (source->query && !source->written && mentions(query->sql, source))
      mark(source->query, true);
  }
}

static void mark_inputs(const GPtrArray *inputs) {
  for (guint i = 0; i < inputs->len; i++) {
    Source *source = inputs->pdata[i];
    source->scans_in_open_order = source->table != NULL;
    if (source->query) mark(source->query, true);
  }
}

bool open_order_has_effects(const PlanQuery *query) {
  if (query->change || query->marks || query->frame->is_volatile) return true;
  for (guint i = 0; query->order.inputs && i < query->order.inputs->len; i++) {
    const Source *source = query->order.inputs->pdata[i];
    if (source->query && open_order_has_effects(source->query)) return true;
  }
  return false;
}

bool open_order_may_be_parallel(const PlanQuery *query) {
  if (query->frame->is_volatile || query->kind == QUERY_RECURSION) return false;
  if (query->left)
    return open_order_may_be_parallel(query->left) && open_order_may_be_parallel(query->right);
  const GPtrArray *sources = query->order.inputs ? query->order.inputs : query->plan->sources;
  for (guint i = 0; query->sql && i < sources->len; i++) {
    const Source *source = sources->pdata[i];
    if (!query->order.inputs && (source->written || !mentions(query->sql, source))) continue;
    if (source->table || (source->query && open_order_may_be_parallel(source->query))) return true;
  }
  return false;
}

/* Whether a subquery that takes locks runs for each of its rows. */
static bool locks_for_each_row(const PlanQuery *query) {
  const GPtrArray *sources = query->plan->sources;
  for (guint i = 0; i < sources->len; i++) {
    const PlanQuery *inner = ((const Source *)sources->pdata[i])->query;
    if (inner && locking_is_correlated(inner, query->frame) && open_order_has_effects(inner))
      return true;
  }
  return false;
}

bool open_order_acts_on_each_row(const PlanQuery *query) {
  return query->frame->is_volatile && !query->projection;
}

/* Whether reading all of its rows before the first is used would do more than PostgreSQL does. */
static bool must_stay_lazy(const PlanQuery *query) {
  if (open_order_acts_on_each_row(query)) return true;
  for (guint i = 0; query->limits && !query->order.sorted && i < query->order.inputs->len; i++) {
    const Source *source = query->order.inputs->pdata[i];
    if (source->query && open_order_has_effects(source->query)) return true;
  }
  return false;
}

static bool gives_hash_order(const Source *source) {
  const PlanQuery *query = source->query;
  return query && query->left && query->kind != QUERY_RECURSION &&
         (query->kind != QUERY_UNION || query->deduplicates);
}

static bool passes_order_on(const RowOrder *order) {
  if (order->sorted || order->hashed || order->inputs->len > 1) return false;
  const Source *only = order->inputs->len ? order->inputs->pdata[0] : NULL;
  return !only || !(only->table || gives_hash_order(only));
}

static void mark_select(PlanQuery *query) {
  RowOrder *order = &query->order;
  const bool locks = query->marks && !query->locks_later;
  const bool lazy = must_stay_lazy(query);
  if (order->folds || lazy || locks_for_each_row(query)) mark_inputs(order->inputs);
  if (lazy || !(order->shows || locks || query->limits || order->picks)) return;
  if (passes_order_on(order))
    mark_inputs(order->inputs);
  else
    order->is_choice = true;
}

static void mark(PlanQuery *query, bool shows) {
  if (shows && query->order.shows) return;
  query->order.shows |= shows;
  if (query->order.inputs) {
    mark_select(query);
  } else if (query->change) {
    mark(query->change->rows, true);
  } else if (query->left && shows) {
    mark(query->left, true);
    mark(query->right, true);
  } else if (query->sql && shows) {
    mark_wrapped(query);
  }
}

void open_order_mark(Plan *plan, bool root_shows) {
  for (guint i = 0; i < plan->queries->len; i++) {
    PlanQuery *query = plan->queries->pdata[i];
    const bool shows = query->order.shows;
    query->order.shows = false;
    mark(query, shows || (query == plan->root && root_shows));
  }
}

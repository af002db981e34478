#include "sim/search/replay/timeline.h"

#include "sim/base/value_text.h"
#include "sim/search/semantics/connections.h"

enum { MAX_LOOKS = 1000000, MAX_IDLE_ROWS = 20 };

static guint hash_place(const void *key) {
  const StoreHolding *holding = key;
  return g_direct_hash(holding->container) * 31 + g_direct_hash(holding->item);
}

static gboolean same_place(const void *first, const void *second) {
  const StoreHolding *a = first;
  const StoreHolding *b = second;
  return a->container == b->container && a->item == b->item;
}

static gboolean same_holding(const void *first, const void *second) {
  const StoreHolding *a = first;
  const StoreHolding *b = second;
  return same_place(a, b) && a->kind == b->kind && a->value == b->value;
}

static json_t *name_to_json(const riffle_value *name) {
  g_autoptr(GString) text = g_string_new(riffle_as_string(name, NULL));
  if (name && name->type != RIFFLE_STRING) value_append_text(text, name);
  return text_to_new_json(text->str);
}

static json_t *holding_to_json(const StoreHolding *holding) {
  return json_pack("{so so so}", "in", name_to_json(holding->container), "item",
                   name_to_json(holding->item), "value", value_to_new_json(holding->value));
}

static GArray *holdings_new(const System *system, StoreState state, size_t actor) {
  GArray *holdings = g_array_new(FALSE, FALSE, sizeof(StoreHolding));
  connections_holdings(system, state, actor, holdings);
  return holdings;
}

static GArray *rows_new(Store *store, const void *shared) {
  GArray *rows = g_array_new(FALSE, FALSE, sizeof(StoreHolding));
  const riffle_value *contents = store->methods->contents(store, shared);
  for (size_t i = 0; i < contents->length; i++) {
    const riffle_field *table = &contents->fields[i];
    for (size_t j = 0; j < table->value->length; j++) {
      const riffle_field *row = &table->value->fields[j];
      g_array_append_vals(rows, &(StoreHolding){STORE_DRAFT, table->key, row->key, row->value}, 1);
    }
  }
  return rows;
}

json_t *timeline_new_awaited(const System *system, StoreState state, size_t actor) {
  g_autoptr(GArray) holdings = holdings_new(system, state, actor);
  for (guint i = 0; i < holdings->len; i++) {
    const StoreHolding *holding = &g_array_index(holdings, StoreHolding, i);
    if (holding->kind == STORE_AWAITED) return holding_to_json(holding);
  }
  return NULL;
}

typedef struct Span {
  StoreHolding holding;
  const char *actor; /* NULL for a committed row */
  size_t from;
  size_t to; /* 0 while it lasts */
} Span;

/* An actor, or the database itself. */
typedef struct Owner {
  const void *blob; /* from which `open` was listed */
  GHashTable *open; /* a set of Spans; NULL before the first look */
} Owner;

typedef struct Timeline {
  GPtrArray *spans;
  size_t step;
  size_t looks;
} Timeline;

static void end_span(void *span, G_GNUC_UNUSED void *same, void *timeline) {
  ((Span *)span)->to = ((Timeline *)timeline)->step;
}

/* Takes over `holdings`, which are the owner's after the present step. */
static void advance(Timeline *timeline, Owner *owner, const char *actor, GArray *holdings) {
  g_autoptr(GHashTable) before = owner->open;
  owner->open = g_hash_table_new(hash_place, same_holding);
  for (guint i = 0; i < holdings->len; i++) {
    const StoreHolding *holding = &g_array_index(holdings, StoreHolding, i);
    if (holding->kind == STORE_AWAITED || g_hash_table_contains(owner->open, holding)) continue;
    void *span = NULL;
    if (!before || !g_hash_table_steal_extended(before, holding, &span, NULL)) {
      span = g_memdup2(&(Span){*holding, actor, timeline->step, 0}, sizeof(Span));
      g_ptr_array_add(timeline->spans, span);
    }
    g_hash_table_add(owner->open, span);
  }
  if (before) g_hash_table_foreach(before, end_span, timeline);
  timeline->looks += holdings->len;
  g_array_unref(holdings);
}

/* Returns false if following the rows would take more than MAX_LOOKS. */
static bool follow(Timeline *timeline, const Execution *execution, const GArray *steps) {
  const System *system = execution->executor->system;
  Owner database = {0};
  Owner actors[STORE_MAX_SESSIONS] = {0};
  StoreState state = {.shared = system->start.store.shared};
  for (; timeline->step <= steps->len && timeline->looks <= MAX_LOOKS; timeline->step++) {
    if (timeline->step) state = g_array_index(steps, TraceStep, timeline->step - 1).state;
    if (!database.open || database.blob != state.shared)
      advance(timeline, &database, NULL, rows_new(system->store, state.shared));
    database.blob = state.shared;
    for (size_t i = 0; i < state.count; i++) {
      if (actors[i].blob == state.sessions[i]) continue;
      actors[i].blob = state.sessions[i];
      advance(timeline, &actors[i], execution->actors[i].name, holdings_new(system, state, i));
    }
  }
  g_hash_table_unref(database.open);
  for (size_t i = 0; i < STORE_MAX_SESSIONS; i++)
    g_clear_pointer(&actors[i].open, g_hash_table_unref);
  return timeline->step > steps->len;
}

static json_t *span_to_json(const Span *span) {
  const char *held = span->holding.kind == STORE_LOCK ? "lock" : "draft";
  json_t *json = json_pack("{ss}", "kind", span->actor ? held : "row");
  json_object_update_new(json, holding_to_json(&span->holding));
  if (span->actor) json_object_set_new(json, "actor", text_to_new_json(span->actor));
  json_object_set_new(json, "from", json_integer((json_int_t)span->from));
  if (span->to) json_object_set_new(json, "to", json_integer((json_int_t)span->to));
  return json;
}

/* The rows of the start come first, a table at a time. Those that play no part are thinned out. */
static json_t *spans_to_json(const GPtrArray *spans) {
  g_autoptr(GHashTable) touched = g_hash_table_new(hash_place, same_place);
  for (guint i = 0; i < spans->len; i++) {
    const Span *span = spans->pdata[i];
    if (span->from || span->to) g_hash_table_add(touched, (void *)span);
  }
  json_t *list = json_array();
  json_int_t idle = 0;
  for (guint i = 0; i < spans->len; i++) {
    const Span *span = spans->pdata[i];
    if (g_hash_table_contains(touched, span) || ++idle <= MAX_IDLE_ROWS)
      json_array_append_new(list, span_to_json(span));
    const Span *next = i + 1 < spans->len ? spans->pdata[i + 1] : NULL;
    if (next && next->holding.container == span->holding.container) continue;
    if (idle > MAX_IDLE_ROWS)
      json_array_append_new(list, json_pack("{ss so sI}", "kind", "more", "in",
                                            name_to_json(span->holding.container), "value",
                                            idle - MAX_IDLE_ROWS));
    idle = 0;
  }
  return list;
}

json_t *timeline_to_new_json(const Execution *execution, const GArray *steps) {
  g_autoptr(GPtrArray) spans = g_ptr_array_new_with_free_func(g_free);
  bool known = !execution->executor->system->store->live &&
               follow(&(Timeline){.spans = spans}, execution, steps);
  return known ? spans_to_json(spans) : NULL;
}

#include "sim/search/timeline.h"

#include "sim/base/value_text.h"

static guint hash_holding(const void *key) {
  const StoreHolding *holding = key;
  return g_direct_hash(holding->container) * 31 + g_direct_hash(holding->item);
}

static gboolean same_holding(const void *first, const void *second) {
  const StoreHolding *a = first;
  const StoreHolding *b = second;
  return a->kind == b->kind && a->container == b->container && a->item == b->item &&
         a->value == b->value;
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

static GArray *holdings_new(Store *store, StoreState state, size_t actor) {
  GArray *holdings = g_array_new(FALSE, FALSE, sizeof(StoreHolding));
  if (store->methods->holdings && state.sessions[actor])
    store->methods->holdings(store, state, actor, holdings);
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

json_t *timeline_new_awaited(Store *store, StoreState state, size_t actor) {
  g_autoptr(GArray) holdings = holdings_new(store, state, actor);
  for (guint i = 0; i < holdings->len; i++) {
    const StoreHolding *holding = &g_array_index(holdings, StoreHolding, i);
    if (holding->kind == STORE_AWAITED) return holding_to_json(holding);
  }
  return NULL;
}

/* An actor, or the database itself. */
typedef struct Owner {
  const void *blob; /* from which `open` was listed */
  GHashTable *open; /* from a StoreHolding to its span; NULL before the first look */
} Owner;

static json_t *begin_span(json_t *spans, const StoreHolding *holding, const char *actor,
                          size_t step) {
  const char *kind = holding->kind == STORE_LOCK ? "lock" : "draft";
  json_t *span = holding_to_json(holding);
  json_object_update_new(span, json_pack("{ss so sI}", "kind", actor ? kind : "row", "actor",
                                         text_to_new_json(actor), "from", (json_int_t)step));
  json_array_append_new(spans, span);
  return span;
}

static void end_span(G_GNUC_UNUSED void *holding, void *span, void *step) {
  json_object_set_new(span, "to", json_integer((json_int_t) * (size_t *)step));
}

/* Takes over `holdings`, which are the owner's after this step. */
static void advance(json_t *spans, Owner *owner, const char *actor, GArray *holdings, size_t step) {
  GHashTable *open = g_hash_table_new_full(hash_holding, same_holding, g_free, NULL);
  for (guint i = 0; i < holdings->len; i++) {
    const StoreHolding *holding = &g_array_index(holdings, StoreHolding, i);
    if (holding->kind == STORE_AWAITED || g_hash_table_contains(open, holding)) continue;
    json_t *span = owner->open ? g_hash_table_lookup(owner->open, holding) : NULL;
    if (span) g_hash_table_remove(owner->open, holding);
    g_hash_table_insert(open, g_memdup2(holding, sizeof *holding),
                        span ? span : begin_span(spans, holding, actor, step));
  }
  if (owner->open) g_hash_table_foreach(owner->open, end_span, &step);
  g_clear_pointer(&owner->open, g_hash_table_unref);
  owner->open = open;
  g_array_unref(holdings);
}

json_t *timeline_to_new_json(const Walk *walk, size_t count) {
  const Stage *stage = walk->trail->stage;
  json_t *spans = json_array();
  Owner database = {0};
  Owner actors[STORE_MAX_SESSIONS] = {0};
  for (size_t step = 0; step <= count; step++) {
    StoreState state = step ? g_array_index(walk->steps, Step, step - 1).state
                            : (StoreState){.shared = stage->start.store.shared};
    if (step == 0 || database.blob != state.shared)
      advance(spans, &database, NULL, rows_new(stage->store, state.shared), step);
    database.blob = state.shared;
    for (size_t i = 0; i < state.count; i++) {
      if (actors[i].blob == state.sessions[i]) continue;
      actors[i].blob = state.sessions[i];
      advance(spans, &actors[i], walk->players[i].name, holdings_new(stage->store, state, i), step);
    }
  }
  g_hash_table_unref(database.open);
  for (size_t i = 0; i < STORE_MAX_SESSIONS; i++)
    g_clear_pointer(&actors[i].open, g_hash_table_unref);
  return spans;
}

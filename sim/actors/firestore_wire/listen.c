/*
 * The Listen stream. A target is read once, and then again and again with the option `unlike`, on
 * which the store answers only when it has news. The client is sent the difference.
 *
 *   ADD, [RESET], documents, CURRENT, snapshot, (documents, snapshot)..., REMOVE
 */
#include "sim/actors/firestore_wire/calls.h"

typedef struct ListenTarget {
  int id;
  int64_t serial; /* tells it from an earlier target with the same id */
  riffle_request read;
  const riffle_value *shown; /* the last answer, or NULL before the first */
  Lane *watch;               /* where it waits for news, or NULL */
  bool resumes;
  bool once;
} ListenTarget;

static int compare_ids(const void *a, const void *b, G_GNUC_UNUSED void *context) {
  return (*(const int *)a > *(const int *)b) - (*(const int *)a < *(const int *)b);
}

/* Takes `more`, which holds further fields or is NULL. */
static void send_change(Rpc *rpc, const char *type, int id, json_t *more) {
  json_t *change = json_pack("{sss[i]}", "targetChangeType", type, "targetIds", id);
  if (more) json_object_update_new(change, more);
  rpc_send(rpc, json_pack("{so}", "targetChange", change));
}

static json_t *new_moment(Rpc *rpc) {
  return json_pack("{soso}", "resumeToken", encode_new_token(), "readTime", encode_new_now(rpc));
}

static void stop_watching(Rpc *rpc, ListenTarget *target) {
  if (!target->watch) return;
  rpc->awaited--;
  lane_withdraw(g_steal_pointer(&target->watch));
}

static void remove_target(Rpc *rpc, ListenTarget *target, riffle_answer cause) {
  stop_watching(rpc, target);
  send_change(rpc, "REMOVE", target->id,
              cause.code ? json_pack("{so}", "cause", encode_new_status(cause)) : NULL);
  g_tree_remove(rpc->targets, &target->id);
}

/* A deletion carries no time, so that no later version of the document can seem older. */
static void send_loss(Rpc *rpc, const ListenTarget *target, const char *kind,
                      const riffle_value *entry) {
  rpc_send(rpc, json_pack("{s{sos[i]}}", kind, "document",
                          wire_new_name(&rpc->wire, riffle_find(entry, "path")), "removedTargetIds",
                          target->id));
}

static void send_difference(Rpc *rpc, const ListenTarget *target, const riffle_value *entries) {
  g_autoptr(GHashTable) earlier = g_hash_table_new(NULL, NULL);
  const riffle_value *shown = target->shown;
  for (size_t i = 0; shown && i < shown->length; i++)
    g_hash_table_insert(earlier, (void *)riffle_find(shown->items[i], "path"),
                        (void *)shown->items[i]);
  for (size_t i = 0; i < entries->length; i++) {
    const riffle_value *entry = entries->items[i];
    const bool same = g_hash_table_lookup(earlier, riffle_find(entry, "path")) == entry;
    g_hash_table_remove(earlier, riffle_find(entry, "path"));
    if (same) continue;
    if (riffle_find(entry, "data"))
      rpc_send(rpc, json_pack("{s{sos[i]}}", "documentChange", "document",
                              encode_new_document(rpc, entry), "targetIds", target->id));
    else
      send_loss(rpc, target, "documentDelete", entry);
  }
  for (size_t i = 0; riffle_item(shown, i); i++) {
    if (g_hash_table_contains(earlier, riffle_find(shown->items[i], "path")))
      send_loss(rpc, target, "documentRemove", shown->items[i]);
  }
}

void listen_settle(Rpc *rpc) {
  if (rpc->unsettled) rpc_send(rpc, json_pack("{so}", "targetChange", new_moment(rpc)));
  rpc->unsettled = false;
}

static void heard(Rpc *rpc, const Ask *ask, riffle_answer answer) {
  const int id = (int)(ask->tag & INT32_MAX);
  ListenTarget *target = g_tree_lookup(rpc->targets, &id);
  if (!target || target->serial != ask->tag) return;
  target->watch = NULL;
  if (answer.code) {
    remove_target(rpc, target, answer);
    return;
  }
  if (!target->shown && target->resumes) send_change(rpc, "RESET", id, NULL);
  send_difference(rpc, target, answer.value);
  if (!target->shown) send_change(rpc, "CURRENT", id, new_moment(rpc));
  target->shown = answer.value;
  if (!rpc->unsettled) {
    rpc->unsettled = true;
    rpc_ref(rpc);
    g_ptr_array_add(rpc->service->unsettled, rpc);
  }
  if (target->once) {
    listen_settle(rpc);
    remove_target(rpc, target, answer);
    return;
  }
  riffle_request watch = target->read;
  watch.argument =
      riffle_with(rpc->wire.pool, watch.argument, &(riffle_entry){"unlike", answer.value}, 1);
  target->watch = rpc_ask(rpc, NULL, (Ask){.request = watch, .done = heard, .tag = target->serial});
}

static bool decode_target(Rpc *rpc, const json_t *json, riffle_request *read) {
  const json_t *query = json_object_get(json, "query");
  if (query)
    return decode_query(rpc, json_object_get(query, "parent"),
                        json_object_get(query, "structuredQuery"), read);
  return decode_gets(rpc, json_object_get(json_object_get(json, "documents"), "documents"), NULL,
                     read);
}

static void add_target(Rpc *rpc, const json_t *json) {
  int id = json_int(json, "targetId");
  for (int unused = 1; id == 0; unused++) id = g_tree_lookup(rpc->targets, &unused) ? 0 : unused;
  if (id < 0 || g_tree_lookup(rpc->targets, &id)) {
    rpc_fail(rpc, CODE_INVALID, "the target id %d is negative or in use", id);
    return;
  }
  ListenTarget *target = g_new(ListenTarget, 1);
  *target = (ListenTarget){.id = id,
                           .serial = (int64_t)(++rpc->service->serial << 31) | id,
                           .resumes = json_object_get(json, "resumeToken") ||
                                      json_object_get(json, "readTime"),
                           .once = json_is_true(json_object_get(json, "once"))};
  g_tree_insert(rpc->targets, &target->id, target);
  send_change(rpc, "ADD", id, NULL);
  if (decode_target(rpc, json, &target->read)) {
    rpc_ask(rpc, NULL, (Ask){.request = target->read, .done = heard, .tag = target->serial});
    return;
  }
  /* A bad target fails alone, since an SDK opens a failed stream again without end. */
  const riffle_answer cause = rpc->failure;
  rpc->failure = (riffle_answer){0};
  remove_target(rpc, target, cause);
}

void api_listen(Rpc *rpc) {
  if (!rpc->targets) rpc->targets = g_tree_new_full(compare_ids, NULL, NULL, g_free);
  if (!decode_name(rpc, json_object_get(rpc->request, "database"))) return;
  const json_t *added = json_object_get(rpc->request, "addTarget");
  const int id = json_int(rpc->request, "removeTarget");
  ListenTarget *removed = g_tree_lookup(rpc->targets, &id);
  if (added)
    add_target(rpc, added);
  else if (removed)
    remove_target(rpc, removed, (riffle_answer){0});
}

void listen_stop(Rpc *rpc) {
  if (!rpc->targets) return;
  for (GTreeNode *node = g_tree_node_first(rpc->targets); node; node = g_tree_node_next(node))
    stop_watching(rpc, g_tree_node_value(node));
}

/* Gets, queries, aggregations and listings. */
#include "sim/actors/firestore_wire/calls.h"

/* Whether the read has an answer. If it has opened a transaction, the client is told the id. */
static bool begin_reply(Rpc *rpc, const Ask *ask, riffle_answer answer) {
  if (!rpc_succeeded(rpc, answer)) return false;
  if (ask->begins) rpc_send(rpc, json_pack("{ss}", "transaction", ask->begins->text));
  return true;
}

/* Takes the messages, and gives them all one readTime, which is after that of any document. */
static void end_reply(Rpc *rpc, json_t *messages) {
  g_autoptr(json_t) taken = messages;
  g_autoptr(json_t) now = encode_new_now(rpc);
  for (size_t i = 0; i < json_array_size(taken); i++) {
    json_t *message = json_array_get(taken, i);
    json_object_set(message, "readTime", now);
    rpc_send(rpc, json_incref(message));
  }
  rpc_finish(rpc);
}

void reply_with_document(Rpc *rpc, G_GNUC_UNUSED const Ask *ask, riffle_answer answer) {
  if (!rpc_succeeded(rpc, answer)) return;
  const riffle_value *entry = answer.value->items[0];
  if (riffle_find(entry, "data"))
    rpc_reply(rpc, encode_new_document(rpc, entry));
  else
    rpc_fail(rpc, "NOT_FOUND", "there is no document '%s'", riffle_find(entry, "path")->text);
}

void api_get_document(Rpc *rpc) {
  g_autoptr(json_t) names = json_pack("[s]", json_text(rpc->request, "name"));
  Ask ask = {.done = reply_with_document};
  if (decode_gets(rpc, names, json_object_get(rpc->request, "mask"), &ask.request))
    rpc_ask_read(rpc, ask);
}

static void got(Rpc *rpc, const Ask *ask, riffle_answer answer) {
  if (!begin_reply(rpc, ask, answer)) return;
  json_t *messages = json_array();
  for (size_t i = 0; i < answer.value->length; i++) {
    const riffle_value *entry = answer.value->items[i];
    json_array_append_new(
        messages,
        riffle_find(entry, "data")
            ? json_pack("{so}", "found", encode_new_document(rpc, entry))
            : json_pack("{so}", "missing", wire_new_name(&rpc->wire, riffle_find(entry, "path"))));
  }
  end_reply(rpc, messages);
}

void api_batch_get(Rpc *rpc) {
  const json_t *request = rpc->request;
  Ask ask = {.done = got};
  if (decode_name(rpc, json_object_get(request, "database")) &&
      decode_gets(rpc, json_object_get(request, "documents"), json_object_get(request, "mask"),
                  &ask.request))
    rpc_ask_read(rpc, ask);
}

static void queried(Rpc *rpc, const Ask *ask, riffle_answer answer) {
  if (!begin_reply(rpc, ask, answer)) return;
  json_t *messages = answer.value->length > 0 ? json_array() : json_pack("[{}]");
  for (size_t i = 0; i < answer.value->length; i++)
    json_array_append_new(
        messages, json_pack("{so}", "document", encode_new_document(rpc, answer.value->items[i])));
  end_reply(rpc, messages);
}

void api_run_query(Rpc *rpc) {
  Ask ask = {.done = queried};
  if (decode_query(rpc, json_object_get(rpc->request, "parent"),
                   json_object_get(rpc->request, "structuredQuery"), &ask.request))
    rpc_ask_read(rpc, ask);
}

static void aggregated(Rpc *rpc, const Ask *ask, riffle_answer answer) {
  if (begin_reply(rpc, ask, answer))
    end_reply(rpc, json_pack("[{s{so}}]", "result", "aggregateFields",
                             encode_new_fields(rpc, answer.value)));
}

void api_run_aggregation(Rpc *rpc) {
  Ask ask = {.done = aggregated};
  if (decode_aggregation(rpc, json_object_get(rpc->request, "parent"),
                         json_object_get(rpc->request, "structuredAggregationQuery"), &ask.request))
    rpc_ask_read(rpc, ask);
}

/* A page's token is the last path of the page before. Both are NULL if the request has none. */
static const riffle_value *page_start(const Rpc *rpc) {
  const riffle_value *token = decode_text(rpc, json_object_get(rpc->request, "pageToken"));
  return token->length > 0
             ? riffle_text(rpc->wire.pool, RIFFLE_REFERENCE, token->text, token->length)
             : NULL;
}

/* One more is asked for than fits, to tell whether another page follows. */
static const riffle_value *page_limit(const Rpc *rpc) {
  const int size = json_int(rpc->request, "pageSize");
  return size > 0 && size < INT32_MAX ? riffle_integer(rpc->wire.pool, size + 1) : NULL;
}

static void listed(Rpc *rpc, const Ask *ask, riffle_answer answer) {
  if (!rpc_succeeded(rpc, answer)) return;
  const bool of_documents = ask->tag;
  const riffle_value *entries = answer.value;
  const bool has_more = (int64_t)entries->length == riffle_as_integer(page_limit(rpc), -1);
  const size_t count = entries->length - has_more;
  json_t *reply = json_object();
  g_autoptr(json_t) items = json_array();
  for (size_t i = 0; i < count; i++)
    json_array_append_new(items, of_documents
                                     ? encode_new_document(rpc, entries->items[i])
                                     : value_to_new_json(riffle_find(entries->items[i], "id")));
  if (count > 0) json_object_set(reply, of_documents ? "documents" : "collectionIds", items);
  if (has_more)
    json_object_set_new(reply, "nextPageToken",
                        value_to_new_json(riffle_find(entries->items[count - 1], "path")));
  rpc_reply(rpc, reply);
}

void api_list_documents(Rpc *rpc) {
  riffle_pool *pool = rpc->wire.pool;
  const json_t *request = rpc->request;
  const riffle_value *parent = decode_name(rpc, json_object_get(request, "parent"));
  const riffle_value *collection =
      decode_child(rpc, parent, json_object_get(request, "collectionId"));
  const bool shows_missing = json_is_true(json_object_get(request, "showMissing"));
  if (*json_text(request, "orderBy")) rpc_lack(rpc, "orderBy in ListDocuments");
  if (rpc->failure.code || (shows_missing && !rpc_needs_owner(rpc))) return;
  const riffle_value *start = page_start(rpc);
  const bool by_cursor = start && !shows_missing;
  const riffle_value *options =
      RIFFLE_MAP_OF(pool, {"select", decode_mask(rpc, json_object_get(request, "mask"))},
                    {"times", riffle_boolean(true)}, {"limit", page_limit(rpc)},
                    {"after", shows_missing ? start : NULL},
                    {"order_by", by_cursor ? riffle_string(pool, "__name__") : NULL},
                    {"start_after", by_cursor ? RIFFLE_LIST_OF(pool, start) : NULL});
  const riffle_request read = {.op = shows_missing ? RIFFLE_OP_LIST : RIFFLE_OP_SELECT,
                               .target = collection,
                               .argument = options};
  rpc_ask_read(rpc, (Ask){.request = read, .done = listed, .tag = true});
}

void api_list_collections(Rpc *rpc) {
  const riffle_value *parent = decode_name(rpc, json_object_get(rpc->request, "parent"));
  if (!parent || !rpc_needs_owner(rpc)) return;
  const riffle_request read = {.op = RIFFLE_OP_LIST,
                               .target = parent,
                               .argument =
                                   RIFFLE_MAP_OF(rpc->wire.pool, {"limit", page_limit(rpc)},
                                                 {"after", page_start(rpc)},
                                                 {"select", riffle_list(rpc->wire.pool, NULL, 0)})};
  rpc_ask(rpc, NULL, (Ask){.request = read, .done = listed});
}

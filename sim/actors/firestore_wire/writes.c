/* Commits, batch writes, the Write stream, and the calls that write one document. */
#include "sim/actors/firestore_wire/calls.h"

/* The web SDK has at most ten batches under way. */
enum { MAX_QUEUED_BATCHES = 100, MAX_BATCH_WRITES = 500 };

static bool decode_commit(Rpc *rpc, const json_t *list, riffle_request *request) {
  g_autoptr(GPtrArray) writes = g_ptr_array_new();
  for (size_t i = 0; i < json_array_size(list); i++) {
    if (!decode_write(rpc, json_array_get(list, i), writes)) return false;
  }
  *request = (riffle_request){
      .op = RIFFLE_OP_COMMIT,
      .argument =
          riffle_list(rpc->wire.pool, (const riffle_value *const *)writes->pdata, writes->len)};
  return true;
}

static json_t *new_results(Rpc *rpc, const json_t *writes, const riffle_value *reports) {
  json_t *results = json_array();
  for (size_t i = 0; i < json_array_size(writes); i++)
    json_array_append_new(
        results, encode_new_write_result(rpc, json_array_get(writes, i), riffle_item(reports, i)));
  return json_pack("{soso}", "writeResults", results, "commitTime", encode_new_now(rpc));
}

static void committed(Rpc *rpc, G_GNUC_UNUSED const Ask *ask, riffle_answer answer) {
  if (rpc_succeeded(rpc, answer))
    rpc_reply(rpc, new_results(rpc, json_object_get(rpc->request, "writes"), answer.value));
}

void api_commit(Rpc *rpc) {
  Ask ask = {.done = committed};
  if (decode_name(rpc, json_object_get(rpc->request, "database")) &&
      decode_commit(rpc, json_object_get(rpc->request, "writes"), &ask.request))
    rpc_ask_commit(rpc, ask);
}

/* BatchWrite holds its reply. Its writes land one by one, in any order. */

static void wrote_one(Rpc *rpc, const Ask *ask, riffle_answer answer) {
  const size_t index = (size_t)ask->tag;
  const json_t *write = json_array_get(json_object_get(rpc->request, "writes"), index);
  json_array_set_new(json_object_get(rpc->held, "status"), index, encode_new_status(answer));
  if (!answer.code)
    json_array_set_new(json_object_get(rpc->held, "writeResults"), index,
                       encode_new_write_result(rpc, write, riffle_item(answer.value, 0)));
  if (rpc->awaited == 0) rpc_reply(rpc, json_incref(rpc->held));
}

void api_batch_write(Rpc *rpc) {
  if (!decode_name(rpc, json_object_get(rpc->request, "database")) || !rpc_needs_owner(rpc)) return;
  json_t *writes = json_object_get(rpc->request, "writes");
  const size_t count = json_array_size(writes);
  if (count > MAX_BATCH_WRITES)
    rpc_fail(rpc, CODE_INVALID, "a BatchWrite takes at most %d writes", MAX_BATCH_WRITES);
  g_autofree riffle_request *requests = g_new(riffle_request, count);
  g_autoptr(GHashTable) paths = g_hash_table_new(NULL, NULL);
  for (size_t i = 0; i < count && !rpc->failure.code; i++) {
    g_autoptr(json_t) alone = json_pack("[O]", json_array_get(writes, i));
    if (decode_commit(rpc, alone, &requests[i]) &&
        !g_hash_table_add(paths, (void *)requests[i].argument->items[0]->items[1]))
      rpc_fail(rpc, CODE_INVALID, "a BatchWrite cannot write one document twice");
  }
  if (rpc->failure.code) return;
  rpc->held = json_pack("{s[]s[]}", "writeResults", "status");
  for (size_t i = 0; i < count; i++) {
    json_array_append_new(json_object_get(rpc->held, "writeResults"), json_object());
    json_array_append_new(json_object_get(rpc->held, "status"), json_object());
    rpc_ask(rpc, NULL, (Ask){.request = requests[i], .done = wrote_one, .tag = (int64_t)i});
  }
  if (count == 0) rpc_reply(rpc, json_object());
}

/* The Write stream holds the batches that have no result yet. One that fails ends the stream. */

static void send_next_batch(Rpc *rpc);

static void wrote_batch(Rpc *rpc, G_GNUC_UNUSED const Ask *ask, riffle_answer answer) {
  if (!rpc_succeeded(rpc, answer)) return;
  json_t *reply = new_results(rpc, json_array_get(rpc->held, 0), answer.value);
  json_object_set_new(reply, "streamToken", encode_new_token());
  rpc_send(rpc, reply);
  json_array_remove(rpc->held, 0);
  if (json_array_size(rpc->held) > 0)
    send_next_batch(rpc);
  else if (rpc->requests_ended)
    rpc_finish(rpc);
}

static void send_next_batch(Rpc *rpc) {
  Ask ask = {.done = wrote_batch};
  if (decode_commit(rpc, json_array_get(rpc->held, 0), &ask.request)) rpc_ask(rpc, NULL, ask);
}

void api_write(Rpc *rpc) {
  json_t *writes = json_object_get(rpc->request, "writes");
  if (!rpc->held) {
    if (!decode_name(rpc, json_object_get(rpc->request, "database"))) return;
    if (writes)
      rpc_fail(rpc, CODE_INVALID, "the first request of a Write stream cannot have writes");
    rpc->held = json_array();
    rpc_send(rpc, json_pack("{ssso}", "streamId", "0", "streamToken", encode_new_token()));
  } else if (json_array_size(rpc->held) == MAX_QUEUED_BATCHES) {
    rpc_fail(rpc, CODE_EXHAUSTED, "a Write stream has over %d batches under way",
             MAX_QUEUED_BATCHES);
  } else if (writes) {
    json_array_append(rpc->held, writes);
    if (rpc->awaited == 0) send_next_batch(rpc);
  }
}

/* The calls that write one document hold its name, and read it back for their reply. */

static void wrote_document(Rpc *rpc, G_GNUC_UNUSED const Ask *ask, riffle_answer answer) {
  Ask read = {.done = reply_with_document};
  if (!rpc_succeeded(rpc, answer) ||
      !decode_gets(rpc, rpc->held, json_object_get(rpc->request, "mask"), &read.request))
    return;
  /* The rules have allowed the write, which is all that its reply needs. */
  rpc->auth = NULL;
  rpc_ask(rpc, NULL, read);
}

/* Takes the write. */
static void write_alone(Rpc *rpc, json_t *write, AskDone *done) {
  g_autoptr(json_t) writes = json_pack("[o]", write);
  Ask ask = {.done = done};
  if (decode_commit(rpc, writes, &ask.request)) rpc_ask(rpc, NULL, ask);
}

static void create_named(Rpc *rpc, const Ask *ask, riffle_answer id) {
  g_autoptr(json_t) text = value_to_new_json(id.value);
  const riffle_value *parent = decode_name(rpc, json_object_get(rpc->request, "parent"));
  const riffle_value *path = decode_child(
      rpc, decode_child(rpc, parent, json_object_get(rpc->request, "collectionId")), text);
  g_assert(!ask || ask->request.op == RIFFLE_OP_NEW_ID);
  if (!path) return;
  rpc->held = json_pack("[o]", wire_new_name(&rpc->wire, path));
  json_t *fields = json_object_get(json_object_get(rpc->request, "document"), "fields");
  write_alone(rpc,
              json_pack("{s{sOsO*}s{sb}}", "update", "name", json_array_get(rpc->held, 0), "fields",
                        fields, "currentDocument", "exists", false),
              wrote_document);
}

void api_create_document(Rpc *rpc) {
  const riffle_value *id = decode_text(rpc, json_object_get(rpc->request, "documentId"));
  if (id->length > 0)
    create_named(rpc, NULL, (riffle_answer){.value = id});
  else if (decode_name(rpc, json_object_get(rpc->request, "parent")))
    rpc_ask(rpc, NULL, (Ask){.request.op = RIFFLE_OP_NEW_ID, .done = create_named});
}

void api_update_document(Rpc *rpc) {
  json_t *request = rpc->request;
  json_t *document = json_object_get(request, "document");
  rpc->held = json_pack("[s]", json_text(document, "name"));
  write_alone(rpc,
              json_pack("{sO*sO*sO*}", "update", document, "updateMask",
                        json_object_get(request, "updateMask"), "currentDocument",
                        json_object_get(request, "currentDocument")),
              wrote_document);
}

static void deleted(Rpc *rpc, G_GNUC_UNUSED const Ask *ask, riffle_answer answer) {
  if (rpc_succeeded(rpc, answer)) rpc_reply(rpc, json_object());
}

void api_delete_document(Rpc *rpc) {
  write_alone(rpc,
              json_pack("{sO*sO*}", "delete", json_object_get(rpc->request, "name"),
                        "currentDocument", json_object_get(rpc->request, "currentDocument")),
              deleted);
}

/* Transactions on the wire. The store learns of one only at its first read. */
#include "sim/actors/firestore_wire/calls.h"

#include <inttypes.h>
#include <string.h>

/* The wire does not say how often a client will try, so it is taken to be the SDKs' default. */
enum { ATTEMPTS = 5 };

static Lane *find_lane(const Rpc *rpc, const json_t *id) {
  const riffle_value *wanted = decode_text(rpc, id);
  const GPtrArray *lanes = rpc->service->lanes;
  for (guint i = 0; i < lanes->len; i++) {
    Lane *lane = lanes->pdata[i];
    if (lane->id == wanted && lane->database == rpc->database) return lane;
  }
  return NULL;
}

static Lane *find_open_lane(Rpc *rpc) {
  Lane *lane = find_lane(rpc, json_object_get(rpc->request, "transaction"));
  if (lane && lane->open) return lane;
  rpc_fail(rpc, CODE_INVALID, "Transaction is invalid or closed.");
  return NULL;
}

static Lane *begin(Rpc *rpc, const json_t *options) {
  const json_t *read_only = json_object_get(options, "readOnly");
  if (json_object_get(read_only, "readTime")) {
    rpc_lack(rpc, "a read at a past readTime");
    return NULL;
  }
  Lane *lane =
      find_lane(rpc, json_object_get(json_object_get(options, "readWrite"), "retryTransaction"));
  if (lane)
    lane_abandon(lane);
  else
    lane = service_add_lane(rpc->service, rpc->database);
  g_autofree char *serial = g_strdup_printf("%" PRIu64, ++rpc->service->serial);
  g_autofree char *id = g_base64_encode((const guchar *)serial, strlen(serial));
  lane->id = riffle_string(rpc->wire.pool, id);
  lane->channel = rpc->replier.channel;
  lane->attempt++;
  lane->read_only = read_only != NULL;
  lane->open = true;
  lane->failed = false;
  return lane;
}

void rpc_ask_read(Rpc *rpc, Ask ask) {
  const json_t *options = json_object_get(rpc->request, "newTransaction");
  if (!options && !*json_text(rpc->request, "transaction")) {
    rpc_ask(rpc, NULL, ask);
    return;
  }
  if (ask.request.op == RIFFLE_OP_LIST) {
    rpc_lack(rpc, "a listing inside a transaction");
    return;
  }
  Lane *lane = options ? begin(rpc, options) : find_open_lane(rpc);
  if (!lane) return;
  if (options) ask.begins = lane->id;
  if (lane->read_only)
    ask.request.argument = riffle_with(rpc->wire.pool, ask.request.argument,
                                       &(riffle_entry){"read_only", riffle_boolean(true)}, 1);
  rpc_ask(rpc, lane, ask);
}

static bool has_attempt_left(const Rpc *rpc, const Lane *lane) {
  return rpc->service->foresees_retries && !lane->read_only && lane->attempt < ATTEMPTS;
}

void rpc_ask_commit(Rpc *rpc, Ask ask) {
  if (!*json_text(rpc->request, "transaction")) {
    rpc_ask(rpc, NULL, ask);
    return;
  }
  Lane *lane = find_open_lane(rpc);
  if (!lane) return;
  if (lane->read_only && ask.request.argument->length > 0) {
    rpc_fail(rpc, CODE_INVALID, "a read-only transaction cannot write");
    return;
  }
  lane->open = false;
  ask.request.may_retry = has_attempt_left(rpc, lane);
  rpc_ask(rpc, lane, ask);
}

void api_begin_transaction(Rpc *rpc) {
  if (!decode_name(rpc, json_object_get(rpc->request, "database"))) return;
  const Lane *lane = begin(rpc, json_object_get(rpc->request, "options"));
  if (lane) rpc_reply(rpc, json_pack("{ss}", "transaction", lane->id->text));
}

static void rolled_back(Rpc *rpc, G_GNUC_UNUSED const Ask *ask,
                        G_GNUC_UNUSED riffle_answer answer) {
  rpc_reply(rpc, json_object());
}

void api_rollback(Rpc *rpc) {
  if (!decode_name(rpc, json_object_get(rpc->request, "database"))) return;
  Lane *lane = find_lane(rpc, json_object_get(rpc->request, "transaction"));
  /* The SDKs also roll back after a commit that has failed. */
  if (!lane || !lane->open) {
    rpc_reply(rpc, json_object());
    return;
  }
  lane->open = false;
  const riffle_request request = {.op = RIFFLE_OP_ROLLBACK,
                                  .may_retry = lane->failed && has_attempt_left(rpc, lane)};
  rpc_ask(rpc, lane, (Ask){.request = request, .done = rolled_back});
}

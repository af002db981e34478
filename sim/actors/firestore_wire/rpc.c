#include "sim/actors/firestore_wire/calls.h"

#include "sim/actors/firestore_wire/token.h"
#include "sim/stores/firestore/call.h"

struct RpcMethod {
  const char *name;
  void (*call)(Rpc *rpc);
  enum { ONE_REPLY, MANY_REPLIES, BOTH_STREAM } shape;
};

static const RpcMethod METHODS[] = {{"BatchGetDocuments", api_batch_get, MANY_REPLIES},
                                    {"BatchWrite", api_batch_write, ONE_REPLY},
                                    {"BeginTransaction", api_begin_transaction, ONE_REPLY},
                                    {"Commit", api_commit, ONE_REPLY},
                                    {"CreateDocument", api_create_document, ONE_REPLY},
                                    {"DeleteDocument", api_delete_document, ONE_REPLY},
                                    {"GetDocument", api_get_document, ONE_REPLY},
                                    {"ListCollectionIds", api_list_collections, ONE_REPLY},
                                    {"ListDocuments", api_list_documents, ONE_REPLY},
                                    {"Listen", api_listen, BOTH_STREAM},
                                    {"Rollback", api_rollback, ONE_REPLY},
                                    {"RunAggregationQuery", api_run_aggregation, MANY_REPLIES},
                                    {"RunQuery", api_run_query, MANY_REPLIES},
                                    {"UpdateDocument", api_update_document, ONE_REPLY},
                                    {"Write", api_write, BOTH_STREAM}};

void rpc_ref(Rpc *rpc) {
  rpc->references++;
}

void rpc_unref(Rpc *rpc) {
  if (--rpc->references > 0) return;
  if (rpc->targets) g_tree_unref(rpc->targets);
  json_decref(rpc->request);
  json_decref(rpc->held);
  problem_clear(&rpc->unconverted);
  g_free(rpc);
}

bool rpc_fail(Rpc *rpc, const char *code, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *message = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  return rpc_succeeded(rpc, call_failure(rpc->service->pool, code, "%s", message));
}

bool rpc_lack(Rpc *rpc, const char *what) {
  if (rpc->service->lacks)
    problem_set(rpc->service->lacks, "riffle's Firestore does not implement %s", what);
  return rpc_fail(rpc, CODE_UNIMPLEMENTED, "riffle's Firestore does not implement %s", what);
}

bool rpc_succeeded(Rpc *rpc, riffle_answer answer) {
  if (answer.code && !rpc->failure.code) rpc->failure = answer;
  return !answer.code;
}

bool rpc_needs_owner(Rpc *rpc) {
  return !rpc->auth ||
         rpc_fail(rpc, "PERMISSION_DENIED", "this %s needs the Admin SDK", rpc->method->name);
}

void rpc_send(Rpc *rpc, json_t *message) {
  if (rpc->unconverted.message) rpc_lack(rpc, "text that is not UTF-8");
  if (rpc->replier.stream && !rpc->finished && !rpc->failure.code)
    rpc->replier.send(rpc->replier.stream, rpc->types->output, message);
  json_decref(message);
}

void rpc_finish(Rpc *rpc) {
  if (rpc->finished) return;
  rpc->finished = true;
  if (rpc->replier.stream)
    rpc->replier.finish(rpc->replier.stream, riffle_as_string(rpc->failure.code, NULL),
                        riffle_as_string(rpc->failure.message, ""));
  listen_stop(rpc);
}

void rpc_reply(Rpc *rpc, json_t *message) {
  rpc_send(rpc, message);
  rpc_finish(rpc);
}

void rpc_reject(Rpc *rpc, const char *code, const char *message) {
  if (g_str_equal(code, CODE_UNIMPLEMENTED))
    rpc_lack(rpc, message);
  else
    rpc_fail(rpc, code, "%s", message);
  rpc_finish(rpc);
}

Lane *rpc_ask(Rpc *rpc, Lane *lane, Ask ask) {
  if (!lane) lane = service_add_lane(rpc->service, rpc->database);
  ask.rpc = rpc;
  ask.request.auth = rpc->auth;
  rpc->awaited++;
  lane_add(lane, ask);
  return lane;
}

void rpc_resume(Rpc *rpc, const Ask *ask, riffle_answer answer) {
  rpc->awaited--;
  if (!rpc->finished) ask->done(rpc, ask, answer);
  if (rpc->failure.code) rpc_finish(rpc);
}

Rpc *rpc_begin(ApiService *service, const char *method, const char *authorization,
               Replier replier) {
  Rpc *rpc = g_new(Rpc, 1);
  *rpc = (Rpc){.service = service,
               .types = transcode_method(method),
               .replier = replier,
               .wire = {service->pool, NULL, &rpc->unconverted},
               .references = 1};
  for (size_t i = 0; i < G_N_ELEMENTS(METHODS); i++) {
    if (g_str_equal(METHODS[i].name, method)) rpc->method = &METHODS[i];
  }
  if (!rpc->method)
    rpc_reject(rpc, CODE_UNIMPLEMENTED, method);
  else if (!token_read(service->pool, authorization, &rpc->auth))
    rpc_reject(rpc, CODE_INVALID, "the bearer token is neither 'owner' nor a JWT with a 'sub'");
  return rpc;
}

static bool takes_request(Rpc *rpc) {
  if (!rpc->finished && rpc->request && rpc->method->shape != BOTH_STREAM)
    rpc_reject(rpc, CODE_INVALID, "this call takes one request");
  return !rpc->finished;
}

/* Takes the request, which is NULL if there is a flaw. */
static void dispatch(Rpc *rpc, json_t *request, Flaw *flaw) {
  json_decref(rpc->request);
  rpc->request = request;
  if (!request)
    rpc_reject(rpc, flaw->lacking ? CODE_UNIMPLEMENTED : CODE_INVALID, flaw->problem.message);
  else if (json_object_get(request, "readTime"))
    rpc_lack(rpc, "a read at a past readTime");
  else
    rpc->method->call(rpc);
  if (rpc->failure.code) rpc_finish(rpc);
  problem_clear(&flaw->problem);
}

void rpc_receive_bytes(Rpc *rpc, const uint8_t *bytes, size_t length) {
  Flaw flaw = {0};
  if (takes_request(rpc))
    dispatch(rpc, transcode_bytes_to_new_json(rpc->types->input, bytes, length, &flaw), &flaw);
}

void rpc_receive_json(Rpc *rpc, json_t *json) {
  Flaw flaw = {0};
  if (takes_request(rpc))
    dispatch(rpc, transcode_to_new_canonical(rpc->types->input, json, &flaw), &flaw);
}

void rpc_end_requests(Rpc *rpc) {
  rpc->requests_ended = true;
  if (rpc->finished) return;
  if (rpc->method->shape != BOTH_STREAM && !rpc->request)
    rpc_reject(rpc, CODE_INVALID, "the call has no request");
  else if (rpc->method->shape == BOTH_STREAM && (rpc->targets || rpc->awaited == 0))
    rpc_finish(rpc);
}

void rpc_leave(Rpc *rpc) {
  rpc->replier.stream = NULL;
  if (rpc->targets) rpc_finish(rpc);
  rpc_unref(rpc);
}

bool rpc_streams_replies(const Rpc *rpc) {
  return rpc->method && rpc->method->shape != ONE_REPLY;
}

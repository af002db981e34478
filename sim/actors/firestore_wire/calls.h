/*
 * The inside of an Rpc, for the files that implement the calls. A call's code runs when a request
 * comes and when an ask is answered. If it then has recorded a failure, the call ends with that.
 */
#ifndef SIM_ACTORS_FIRESTORE_WIRE_CALLS_H
#define SIM_ACTORS_FIRESTORE_WIRE_CALLS_H

#include "sim/actors/firestore_wire/rpc.h"
#include "sim/stores/firestore_json/wire.h"

typedef struct RpcMethod RpcMethod;

struct Rpc {
  ApiService *service;
  const RpcMethod *method;
  const ProtobufCMethodDescriptor *types;
  Replier replier; /* its stream is NULL once the transport has left */
  const riffle_value *auth;
  const riffle_value *database; /* or NULL, until a request names it */
  Wire wire;
  Problem unconverted; /* the wire's */
  riffle_answer failure;
  json_t *request; /* the latest */
  json_t *held;    /* what the call keeps between its steps, or NULL */
  GTree *targets;  /* of a Listen stream */
  size_t references;
  size_t awaited; /* the asks that have no answer yet */
  bool requests_ended;
  bool unsettled;
  bool finished;
};

/* rpc.c */

void rpc_ref(Rpc *rpc);
void rpc_unref(Rpc *rpc);
void rpc_resume(Rpc *rpc, const Ask *ask, riffle_answer answer);

/* Both record the failure unless there is one already, and return false. */
bool rpc_fail(Rpc *rpc, const char *code, const char *format, ...) G_GNUC_PRINTF(3, 4);
bool rpc_lack(Rpc *rpc, const char *what);
/* Records the answer if it is an error, and says whether it is not. */
bool rpc_succeeded(Rpc *rpc, riffle_answer answer);
bool rpc_needs_owner(Rpc *rpc);

/* Both take the message. The second also finishes the call. */
void rpc_send(Rpc *rpc, json_t *message);
void rpc_reply(Rpc *rpc, json_t *message);
void rpc_finish(Rpc *rpc);

/* Puts the ask on `lane`, or on a new one if that is NULL, as the call's user. Returns the lane. */
Lane *rpc_ask(Rpc *rpc, Lane *lane, Ask ask);

/* decode.c: requests as the model takes them. A failure is recorded, and gives false or NULL. */

/* The path in the name of a database, its root or a document. The first two give "". */
const riffle_value *decode_name(Rpc *rpc, const json_t *name);
/* `id` under `parent`, which may be "". */
const riffle_value *decode_child(Rpc *rpc, const riffle_value *parent, const json_t *id);
/* An absent string is "". */
const riffle_value *decode_text(const Rpc *rpc, const json_t *text);
const riffle_value *decode_value(Rpc *rpc, const json_t *value);
/* Of an arrayValue or a cursor. */
const riffle_value *decode_values(Rpc *rpc, const json_t *holder);
const riffle_value *decode_fields(Rpc *rpc, const json_t *document);
/* The list of its paths, or NULL with no failure if there is no mask. */
const riffle_value *decode_mask(const Rpc *rpc, const json_t *mask);
bool decode_gets(Rpc *rpc, const json_t *names, const json_t *mask, riffle_request *request);

/* decode_query.c */

bool decode_query(Rpc *rpc, const json_t *parent, const json_t *query, riffle_request *request);
bool decode_aggregation(Rpc *rpc, const json_t *parent, const json_t *aggregation,
                        riffle_request *request);

/* decode_write.c */

/* Appends the model's writes for one of the API, of which the first asks for a report. */
bool decode_write(Rpc *rpc, const json_t *write, GPtrArray *writes);
/* The WriteResult from that report. */
json_t *encode_new_write_result(Rpc *rpc, const json_t *write, const riffle_value *report);

/* encode.c */

json_t *encode_new_time(Rpc *rpc, riffle_time time);
json_t *encode_new_now(Rpc *rpc);
json_t *encode_new_fields(const Rpc *rpc, const riffle_value *fields);
/* From an entry such as {path, data, update_time}. */
json_t *encode_new_document(Rpc *rpc, const riffle_value *entry);
json_t *encode_new_status(riffle_answer answer);
/* A stream's token. Nothing is ever resumed from one. */
json_t *encode_new_token(void);

/* transactions.c */

/* Puts a read in the transaction that the call's request names or opens, if any. */
void rpc_ask_read(Rpc *rpc, Ask ask);
/* The same for a commit, which closes the transaction. */
void rpc_ask_commit(Rpc *rpc, Ask ask);

/* listen.c */

void listen_settle(Rpc *rpc);
void listen_stop(Rpc *rpc);

/* The calls, each given a request in `rpc->request`. */

void api_begin_transaction(Rpc *rpc);
void api_rollback(Rpc *rpc);
void api_get_document(Rpc *rpc);
void api_batch_get(Rpc *rpc);
void api_run_query(Rpc *rpc);
void api_run_aggregation(Rpc *rpc);
void api_list_documents(Rpc *rpc);
void api_list_collections(Rpc *rpc);
void api_commit(Rpc *rpc);
void api_batch_write(Rpc *rpc);
void api_write(Rpc *rpc);
void api_create_document(Rpc *rpc);
void api_update_document(Rpc *rpc);
void api_delete_document(Rpc *rpc);
void api_listen(Rpc *rpc);

/* Ends a call that answers with one document, from the answer to a get. */
AskDone reply_with_document;

#endif

/* One call of the API, as its transport sees it. */
#ifndef SIM_ACTORS_FIRESTORE_WIRE_RPC_H
#define SIM_ACTORS_FIRESTORE_WIRE_RPC_H

#include "sim/actors/firestore_wire/service.h"
#include "sim/actors/firestore_wire/status.h"
#include "sim/actors/firestore_wire/transcode.h"

/* Neither is called after `finish`, or after rpc_leave. */
typedef struct Replier {
  void (*send)(void *stream, const ProtobufCMessageDescriptor *type, json_t *message);
  /* `code` is NULL for success. */
  void (*finish)(void *stream, const char *code, const char *message);
  void *stream;
  const void *channel; /* for gRPC, the connection; its transactions end with it */
} Replier;

/*
 * `method` is a name such as "Commit", and `authorization` the header or NULL. The call may have
 * finished already, if riffle lacks it or the token is malformed.
 */
Rpc *rpc_begin(ApiService *service, const char *method, const char *authorization, Replier replier);

/* Each gives the call its request, or the next one of a stream. */
void rpc_receive_bytes(Rpc *rpc, const uint8_t *bytes, size_t length);
void rpc_receive_json(Rpc *rpc, json_t *json);

/* No more requests will come. */
void rpc_end_requests(Rpc *rpc);

/* Finishes the call with an error of the transport. */
void rpc_reject(Rpc *rpc, const char *code, const char *message);

/* The transport has no more use for the call. Writes that have arrived still go to the store. */
void rpc_leave(Rpc *rpc);

/* Whether the call answers with any number of messages. */
bool rpc_streams_replies(const Rpc *rpc);

#endif

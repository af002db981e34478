/* The one port of the service. A socket's first bytes say whether it speaks gRPC or REST. */
#ifndef SIM_ACTORS_FIRESTORE_WIRE_PORT_H
#define SIM_ACTORS_FIRESTORE_WIRE_PORT_H

#include "sim/actors/firestore_wire/service.h"
#include "sim/actors/process/wire.h"

/* Past either, a connection is closed. */
enum { PORT_MAX_UNREAD_BYTES = 64 * 1024 * 1024, PORT_MAX_UNSENT_BYTES = 256 * 1024 * 1024 };

/* Takes in what the socket has. One that has ended is dropped. */
void port_receive(ApiService *service, WireSocket *socket);

/* Moves replies to the socket's output. True if it then took in a request that had been waiting. */
bool port_flush(WireSocket *socket);

/* Ends the socket's calls, and frees its state. */
void port_drop(WireSocket *socket);

/* What each protocol provides. The state of a socket begins with a pointer to one of these. */
typedef struct Protocol {
  void *(*open)(ApiService *service, WireSocket *socket);
  void (*receive)(void *state);
  bool (*flush)(void *state);
  void (*free)(void *state);
} Protocol;

extern const Protocol GRPC_PROTOCOL, REST_PROTOCOL;

#endif

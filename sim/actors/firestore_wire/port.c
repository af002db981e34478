#include "sim/actors/firestore_wire/port.h"

#include <string.h>

/* How HTTP/2 without TLS begins. */
#define PREFACE "PRI "

static const Protocol *protocol_of(const WireSocket *socket) {
  return *(const Protocol *const *)socket->state;
}

void port_receive(ApiService *service, WireSocket *socket) {
  GByteArray *input = socket->input;
  if (!socket->state && !socket->hang_up && input->len >= strlen(PREFACE)) {
    const bool is_grpc = memcmp(input->data, PREFACE, strlen(PREFACE)) == 0;
    socket->state = (is_grpc ? &GRPC_PROTOCOL : &REST_PROTOCOL)->open(service, socket);
  }
  if (socket->state && !socket->hang_up) protocol_of(socket)->receive(socket->state);
  socket->hang_up |= input->len > PORT_MAX_UNREAD_BYTES;
  if (socket->hang_up) g_byte_array_set_size(input, 0);
  if (socket->ended) port_drop(socket);
}

bool port_flush(WireSocket *socket) {
  return socket->state && protocol_of(socket)->flush(socket->state);
}

void port_drop(WireSocket *socket) {
  if (socket->state) protocol_of(socket)->free(socket->state);
  socket->state = NULL;
  socket->hang_up = true;
}

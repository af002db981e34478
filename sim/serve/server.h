/* The sockets of `riffle serve`, on GLib's main context. No client can make it wait. */
#ifndef SIM_SERVE_SERVER_H
#define SIM_SERVE_SERVER_H

#include "sim/serve/databases.h"

typedef struct Server Server;

/* Runs each time that the server has done some work. */
typedef void ServerHook(void *context);

/* Listens on loopback, on a free port if `port` is 0. NULL if it cannot. */
Server *server_new(Databases *databases, uint16_t port, ServerHook *worked, void *context,
                   Problem *problem);
void server_free(Server *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Server, server_free)

uint16_t server_port(const Server *server);

#endif

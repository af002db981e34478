/* No timer runs on the server, so a timeout is a way in which any wait may end. */
#ifndef SIM_STORES_POSTGRES_SERVER_TIMEOUTS_H
#define SIM_STORES_POSTGRES_SERVER_TIMEOUTS_H

#include "sim/stores/postgres_server/connect.h"

typedef struct ServerTimeout {
  const char *code;
  const char *message;
} ServerTimeout;

/* The shorter of the connection's lock_timeout and statement_timeout, or NULL if it has neither. */
const ServerTimeout *timeout_of(PGconn *link, Problem *problem);

#endif

/* One connection, and the statement that is in flight on it. Nothing here waits for a lock. */
#ifndef SIM_STORES_POSTGRES_SERVER_BACKEND_H
#define SIM_STORES_POSTGRES_SERVER_BACKEND_H

#include "sim/stores/postgres_server/marshal.h"
#include "sim/stores/store.h"

typedef enum Flight {
  FLIGHT_NONE,
  FLIGHT_LANDED, /* its answer has come, and has not been taken */
  /* The first two are only for parameters that need a description. */
  FLIGHT_PREPARING,
  FLIGHT_DESCRIBING,
  FLIGHT_RUNNING
} Flight;

typedef struct Backend {
  PGconn *link;
  Marshal *marshal;
  Flight flight;
  const char *sql;
  const riffle_request *request;
  PGresult *result;
  riffle_answer answer;
  bool cancelled;
} Backend;

/* Sends `sql` with the request's parameters. Both must last until it has landed. */
void backend_send(Backend *backend, const char *sql, const riffle_request *request);

bool backend_is_busy(const Backend *backend);

/* Reads what the server has sent. */
void backend_receive(Backend *backend);

/* Waits until one of the busy ones has something to read. False if the time is up first. */
bool backends_await(Backend *const *backends, size_t count, int microseconds);

/* Whether an error has come from this function of the server's source. */
bool backend_failed_in(const Backend *backend, const char *function);

/* How many lines of its SQL come before the place of the error that has landed, if it has one. */
int backend_lines_before_error(const Backend *backend);

/* Whether the error that has landed is the fault of the SQL or the server, and no outcome. */
bool backend_has_mistake(const Backend *backend);

#endif

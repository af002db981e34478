/* The classes of request. Nothing may depend on the order of riffle_op. */
#ifndef SIM_STORES_REQUEST_H
#define SIM_STORES_REQUEST_H

#include "sim/stores/statement.h"

static inline bool request_is_sql(const riffle_request *request) {
  return request->op == RIFFLE_OP_QUERY || request->op == RIFFLE_OP_EXEC ||
         request_is_from_wire(request);
}

/* Whether an actor sent it to the store. Closing a connection is riffle's doing, not a call. */
static inline bool request_is_store_call(const riffle_request *request) {
  switch (request->op) {
  case RIFFLE_OP_GET:
  case RIFFLE_OP_GET_ALL:
  case RIFFLE_OP_SELECT:
  case RIFFLE_OP_LIST:
  case RIFFLE_OP_COMMIT:
  case RIFFLE_OP_ROLLBACK: return true;
  default: return request_is_sql(request);
  }
}

/* Whether the store answers it. The environment answers all others. */
static inline bool request_reaches_store(const riffle_request *request) {
  return request_is_store_call(request) || request->op == RIFFLE_OP_CLOSE;
}

#endif

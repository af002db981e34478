/* The request that an actor sends to its server. */
#ifndef SIM_ACTORS_PROCESS_HTTP_REQUEST_H
#define SIM_ACTORS_PROCESS_HTTP_REQUEST_H

#include "riffle.h"
#include "sim/base/problem.h"

typedef struct ServerRequest {
  const char *method;
  const char *path;
  const char *const *headers; /* "Name: value", and then NULL */
  const riffle_value *body;   /* or NULL */
  bool is_json;
} ServerRequest;

/* The bytes to send, or NULL on a problem. */
const riffle_value *http_request_text(riffle_pool *pool, const ServerRequest *request,
                                      Problem *problem);

/* A value as the JSON that a web client would send: a timestamp is its RFC 3339 text. */
const riffle_value *http_json_text(riffle_pool *pool, const riffle_value *value);

#endif

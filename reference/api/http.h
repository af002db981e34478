/*
 * A JSON server on libmicrohttpd: one thread, and one request for each connection. It refuses
 * oversized and stalled requests itself, and hands on the rest without their bodies.
 */
#ifndef REFERENCE_API_HTTP_H
#define REFERENCE_API_HTTP_H

#include "reference/lanterns/lanterns.h"
#include "sim/base/problem.h"

typedef struct HttpRequest {
  const char *method;
  const char *path; /* still percent-encoded */
  struct MHD_Connection *connection;
  riffle_pool *pool; /* lasts until the reply is made */
} HttpRequest;

/* NULL if the request has none of that name. */
const char *http_header(const HttpRequest *request, const char *name);

typedef struct HttpReply {
  Answer answer;
  const char *header; /* the name of one more header, or NULL */
  const char *header_value;
} HttpReply;

typedef struct HttpOptions {
  const char *address; /* IPv4 */
  int port;            /* 0: one that is free */
  riffle_time timeout; /* for a whole request to arrive */
  HttpReply (*handle)(void *context, const HttpRequest *request);
  void *context;
} HttpOptions;

typedef struct HttpServer HttpServer;

HttpServer *http_listen(const HttpOptions *options, Problem *problem);
int http_port(HttpServer *server);
/* Serves what has arrived, after waiting for a short while if nothing has. */
void http_serve(HttpServer *server);
void http_close(HttpServer *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HttpServer, http_close)

#endif

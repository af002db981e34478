#include "http.h"

#include "sim/base/value_json.h"

#include <arpa/inet.h>
#include <errno.h>
#include <microhttpd.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
  MAX_HEAD_BYTES = 16 << 10,
  MAX_BODY_BYTES = 16 << 10,
  /* A head that overflows this buffer is refused by libmicrohttpd, in HTML. */
  BUFFER_BYTES = 2 << 20,
  MAX_CONNECTIONS = 2048,
  SPARE_FILES = 32, /* for all that is not a client */
  /* When the server is full, a request that has taken this long makes way for another. */
  CROWDED_MILLISECONDS = 250,
  WAIT_MILLISECONDS = 50,
};

typedef struct Client {
  int socket;
  riffle_time deadline;
  size_t body_bytes;
  bool answered;
} Client;

struct HttpServer {
  HttpOptions options;
  struct MHD_Daemon *daemon;
  GHashTable *clients; /* by MHD_Connection */
  unsigned capacity;
};

const char *http_header(const HttpRequest *request, const char *name) {
  return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

/* Clients get a timestamp as plain RFC 3339 text. Takes `json`. */
static json_t *untag_timestamps(json_t *json) {
  json_t *text = json_incref(json_object_get(json, "$timestamp"));
  if (text) {
    json_decref(json);
    return text;
  }
  for (void *each = json_object_iter(json); each; each = json_object_iter_next(json, each))
    json_object_iter_set_new(json, each,
                             untag_timestamps(json_incref(json_object_iter_value(each))));
  return json;
}

static char *body_text_new(Answer answer) {
  g_autoptr(json_t) json = untag_timestamps(value_to_new_json(answer.body));
  return json_dumps(json, JSON_COMPACT | JSON_SORT_KEYS);
}

/*
 * libmicrohttpd cannot answer in the middle of a request, so this writes to the socket. What the
 * client goes on sending is read and dropped, since closing now could destroy the answer in
 * transit.
 */
static void interrupt(Client *client, int status, const char *code, const char *message) {
  if (client->answered) return;
  client->answered = true;
  riffle_pool *pool = riffle_pool_new();
  g_autofree char *body = body_text_new(lanterns_refusal(pool, status, code, message));
  const riffle_value *reply =
      riffle_format(pool,
                    "HTTP/1.1 %d %s\r\nConnection: close\r\nContent-Type: application/json\r\n"
                    "Content-Length: %zu\r\n\r\n%s",
                    status, MHD_get_reason_phrase_for((unsigned)status), strlen(body), body);
  send(client->socket, reply->text, reply->length, MSG_NOSIGNAL);
  shutdown(client->socket, SHUT_WR);
  riffle_pool_free(pool);
}

static void limit_body(Client *client, uint64_t bytes) {
  if (bytes > MAX_BODY_BYTES) interrupt(client, 413, "BODY_TOO_LARGE", "the body is over 16 KiB");
}

static void limit_head(Client *client, const HttpRequest *request) {
  const char *length = http_header(request, MHD_HTTP_HEADER_CONTENT_LENGTH);
  if (strlen(request->path) > MAX_HEAD_BYTES)
    interrupt(client, 414, "PATH_TOO_LONG", "the path is over 16 KiB");
  if (MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_REQUEST_HEADER_SIZE)
          ->header_size > MAX_HEAD_BYTES)
    interrupt(client, 431, "HEADERS_TOO_LARGE", "the headers are over 16 KiB");
  if (length) limit_body(client, g_ascii_strtoull(length, NULL, 10));
}

static enum MHD_Result respond(const HttpOptions *options, HttpRequest *request) {
  request->pool = riffle_pool_new();
  HttpReply reply = options->handle(options->context, request);
  char *body = body_text_new(reply.answer);
  struct MHD_Response *response =
      MHD_create_response_from_buffer(strlen(body), body, MHD_RESPMEM_MUST_FREE);
  MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, "application/json");
  MHD_add_response_header(response, MHD_HTTP_HEADER_CONNECTION, "close");
  if (reply.header) MHD_add_response_header(response, reply.header, reply.header_value);
  enum MHD_Result queued =
      MHD_queue_response(request->connection, (unsigned)reply.answer.status, response);
  MHD_destroy_response(response);
  riffle_pool_free(request->pool);
  return queued;
}

/* Called once for the head, once for each piece of the body, and once at the end. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method,
                                  G_GNUC_UNUSED const char *version,
                                  G_GNUC_UNUSED const char *piece, size_t *piece_bytes,
                                  void **head_seen) {
  HttpServer *server = context;
  Client *client = g_hash_table_lookup(server->clients, connection);
  HttpRequest request = {.method = method, .path = path, .connection = connection};
  if (!*head_seen) {
    *head_seen = client;
    limit_head(client, &request);
    return MHD_YES;
  }
  if (*piece_bytes > 0) {
    client->body_bytes += *piece_bytes;
    *piece_bytes = 0;
    limit_body(client, client->body_bytes);
    return MHD_YES;
  }
  if (client->answered) return MHD_NO;
  enum MHD_Result queued = respond(&server->options, &request);
  client->answered = true;
  client->deadline = g_get_monotonic_time() + server->options.timeout;
  return queued;
}

static void on_connection(void *context, struct MHD_Connection *connection,
                          G_GNUC_UNUSED void **socket_context,
                          enum MHD_ConnectionNotificationCode change) {
  HttpServer *server = context;
  if (change == MHD_CONNECTION_NOTIFY_CLOSED) {
    g_hash_table_remove(server->clients, connection);
    return;
  }
  Client *client = g_malloc0(sizeof *client);
  client->socket =
      MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
  client->deadline = g_get_monotonic_time() + server->options.timeout;
  g_hash_table_insert(server->clients, connection, client);
}

/* Decoding a path before it is split would let %2F and %00 change its shape. */
static size_t keep_encoded(G_GNUC_UNUSED void *context,
                           G_GNUC_UNUSED struct MHD_Connection *connection, char *text) {
  return strlen(text);
}

/* How many connections the process can hold, once it has asked for the files that they need. */
static unsigned claim_capacity(void) {
  struct rlimit files;
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = MIN(files.rlim_max, MAX_CONNECTIONS + SPARE_FILES);
  setrlimit(RLIMIT_NOFILE, &files);
  return (unsigned)MAX(files.rlim_cur, SPARE_FILES + 1) - SPARE_FILES;
}

HttpServer *http_listen(const HttpOptions *options, Problem *problem) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons((uint16_t)options->port)};
  if (inet_pton(AF_INET, options->address, &address.sin_addr) != 1) {
    problem_set(problem, "'%s' is not an IPv4 address", options->address);
    return NULL;
  }
  HttpServer *server = g_malloc0(sizeof *server);
  server->options = *options;
  server->clients = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  server->capacity = claim_capacity();
  /* libmicrohttpd could bind it too, but may lose the cause of a failure. */
  const int listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
  if (bind(listener, (struct sockaddr *)&address, sizeof address) == 0 &&
      listen(listener, SOMAXCONN) == 0)
    server->daemon = MHD_start_daemon(
        MHD_USE_EPOLL, 0, NULL, NULL, on_request, server, MHD_OPTION_LISTEN_SOCKET, listener,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, server, MHD_OPTION_UNESCAPE_CALLBACK,
        keep_encoded, NULL, MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)BUFFER_BYTES,
        MHD_OPTION_CONNECTION_LIMIT, server->capacity, MHD_OPTION_END);
  if (server->daemon) return server;
  problem_set(problem, "cannot listen on %s:%d: %s", options->address, options->port,
              g_strerror(errno));
  close(listener);
  http_close(server);
  return NULL;
}

int http_port(HttpServer *server) {
  return MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_BIND_PORT)->port;
}

/* The library's own timeout sends no answer, and starts again with every byte. */
static void enforce_deadline(G_GNUC_UNUSED void *connection, void *value, void *now) {
  Client *client = value;
  if (*(riffle_time *)now < client->deadline) return;
  interrupt(client, 408, "REQUEST_TIMEOUT", "the request did not arrive in time");
  shutdown(client->socket, SHUT_RDWR);
}

void http_serve(HttpServer *server) {
  /* The time is read first, so that no client is charged for a slow answer to another. */
  riffle_time now = g_get_monotonic_time();
  MHD_run_wait(server->daemon, WAIT_MILLISECONDS);
  if (g_hash_table_size(server->clients) >= server->capacity)
    now += MAX(server->options.timeout - CROWDED_MILLISECONDS * G_TIME_SPAN_MILLISECOND, 0);
  g_hash_table_foreach(server->clients, enforce_deadline, &now);
}

void http_close(HttpServer *server) {
  MHD_stop_daemon(server->daemon);
  g_hash_table_unref(server->clients);
  g_free(server);
}

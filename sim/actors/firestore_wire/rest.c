/* HTTP/1.1, for the REST API and the emulator's own routes. A connection has one call at a time. */
#include "sim/actors/firestore_wire/port.h"
#include "sim/actors/firestore_wire/routes.h"
#include "sim/actors/firestore_wire/rpc.h"

#include <http_parser.h>
#include <string.h>

#define EMULATOR "/emulator/v1/"
#define CONTINUE "HTTP/1.1 100 Continue\r\n\r\n"

typedef struct RestConnection {
  const Protocol *protocol;
  ApiService *service;
  WireSocket *socket;
  http_parser parser; /* paused from the end of a request until its reply */
  GString *url, *body;
  GString *header; /* the name of the latest */
  bool in_value;
  GString *authorization;
  bool expects;
  Rpc *rpc; /* the latest, or NULL */
  json_t *messages;
  bool replied;
} RestConnection;

static void reply(RestConnection *connection, int status, const char *type, const char *body) {
  WireSocket *socket = connection->socket;
  socket->hang_up |= !http_should_keep_alive(&connection->parser);
  g_autofree char *head = g_strdup_printf(
      "HTTP/1.1 %d %s\r\nContent-Type: %s; charset=utf-8\r\nContent-Length: %zu\r\n%s\r\n", status,
      http_status_str((enum http_status)status), type, strlen(body),
      socket->hang_up ? "Connection: close\r\n" : "");
  g_byte_array_append(socket->output, (const guint8 *)head, (guint)strlen(head));
  if (connection->parser.method != HTTP_HEAD)
    g_byte_array_append(socket->output, (const guint8 *)body, (guint)strlen(body));
  connection->replied = true;
}

static void reply_with_json(RestConnection *connection, int status, const json_t *json) {
  g_autofree char *text = json_dumps(json, JSON_COMPACT);
  reply(connection, status, "application/json", text);
}

static void reply_with_error(RestConnection *connection, const char *code, const char *message) {
  g_autoptr(json_t) error = json_pack("{s{sisoss}}", "error", "code", status_to_http(code),
                                      "message", text_to_new_json(message), "status", code);
  reply_with_json(connection, status_to_http(code), error);
}

static void keep_message(void *context, G_GNUC_UNUSED const ProtobufCMessageDescriptor *type,
                         json_t *message) {
  json_array_append(((RestConnection *)context)->messages, message);
}

static void finish(void *context, const char *code, const char *message) {
  RestConnection *connection = context;
  const json_t *messages = connection->messages;
  if (code)
    reply_with_error(connection, code, message);
  else
    reply_with_json(connection, HTTP_STATUS_OK,
                    rpc_streams_replies(connection->rpc) ? messages : json_array_get(messages, 0));
  json_array_clear(connection->messages);
}

static riffle_answer load_rules(const ApiService *service, const char *project,
                                const json_t *body) {
  const json_t *files = json_object_get(json_object_get(body, "rules"), "files");
  const json_t *content = json_object_get(json_array_get(files, 0), "content");
  if (json_array_size(files) != 1 || !json_is_string(content))
    return (riffle_answer){.code = riffle_string(service->pool, CODE_INVALID),
                           .message = riffle_string(
                               service->pool, "rules.files must list one file, with its content")};
  return service->routes->load_rules(service->routes->context, project,
                                     riffle_text(service->pool, RIFFLE_STRING,
                                                 json_string_value(content),
                                                 json_string_length(content)));
}

/* False if the request is none of the emulator's own. */
static bool serve_emulator_route(RestConnection *connection, const char *path, const json_t *body) {
  const ApiService *service = connection->service;
  const EmulatorRoutes *routes = service->routes;
  if (!routes || !g_str_has_prefix(path, EMULATOR "projects/")) return false;
  const char *name = path + strlen(EMULATOR);
  g_auto(GStrv) parts = g_strsplit(name, "/", 6);
  const guint count = g_strv_length(parts);
  const unsigned method = connection->parser.method;
  g_autoptr(GString) page = g_string_new(NULL);
  riffle_answer answer;
  if (method == HTTP_PUT && count == 2 && g_str_has_suffix(name, ":securityRules")) {
    *strrchr(parts[1], ':') = '\0';
    answer = load_rules(service, parts[1], body);
  } else if (method == HTTP_GET && count == 2 && g_str_has_suffix(name, ":ruleCoverage.html")) {
    answer = routes->show_coverage(routes->context, page);
  } else if (method == HTTP_DELETE && count == 5 && g_str_equal(parts[2], "databases") &&
             g_str_equal(parts[4], "documents")) {
    answer = routes->clear(routes->context, riffle_format(service->pool, "projects/%s/databases/%s",
                                                          parts[1], parts[3]));
  } else {
    return false;
  }
  if (answer.code)
    reply_with_error(connection, answer.code->text, answer.message->text);
  else
    reply(connection, HTTP_STATUS_OK, page->len ? "text/html" : "application/json",
          page->len ? page->str : "{}");
  return true;
}

/* NULL, with a reply, if the body is no JSON object or would take too much memory as one. */
static json_t *parse_body_new(RestConnection *connection) {
  const GString *body = connection->body;
  size_t parts = 0;
  for (size_t i = 0; i < body->len; i++)
    parts += body->str[i] == '{' || body->str[i] == '[' || body->str[i] == ',';
  json_error_t error = {.text = "it has too many parts"};
  g_autoptr(json_t) json = body->len == 0 ? json_object() : NULL;
  if (!json && parts <= MESSAGE_MAX_PARTS)
    json = json_loadb(body->str, body->len, JSON_ALLOW_NUL, &error);
  /* JavaScript writes a double such as 1e20 with all its digits. */
  if (!json && json_error_code(&error) == json_error_numeric_overflow)
    json = json_loadb(body->str, body->len, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, &error);
  if (json_is_object(json)) return g_steal_pointer(&json);
  g_autofree char *message =
      g_strdup_printf("the body is not a JSON object: %s", json ? "it is a list" : error.text);
  reply_with_error(connection, CODE_INVALID, message);
  return NULL;
}

static void dispatch(RestConnection *connection) {
  const char *method = http_method_str(connection->parser.method);
  const char *url = connection->url->str;
  const char *mark = url + strcspn(url, "?");
  g_autofree char *path = g_uri_unescape_segment(url, mark, NULL);
  if (!path || !g_utf8_validate(path, -1, NULL)) {
    reply_with_error(connection, CODE_INVALID, "the URL is malformed");
    return;
  }
  if (g_str_equal(path, "/")) {
    reply(connection, HTTP_STATUS_OK, "text/plain", "Ok\n");
    return;
  }
  /* A browser's WebChannel, for one, sends no JSON, and should be refused by its name. */
  const bool has_json = g_str_has_prefix(path, "/v1/") || g_str_has_prefix(path, EMULATOR);
  g_autoptr(json_t) request = has_json ? parse_body_new(connection) : json_object();
  if (!request || serve_emulator_route(connection, path, request)) return;
  const char *call = route_find(method, path, *mark ? mark + 1 : "", &request);
  g_autofree char *unknown = g_strdup_printf("%s %.300s", method, path);
  const GString *authorization = connection->authorization;
  connection->rpc = rpc_begin(connection->service, call ? call : unknown,
                              authorization->len ? authorization->str : NULL,
                              (Replier){keep_message, finish, connection, NULL});
  rpc_receive_json(connection->rpc, request);
}

static int begin_request(http_parser *parser) {
  RestConnection *connection = parser->data;
  g_clear_pointer(&connection->rpc, rpc_leave);
  g_string_truncate(connection->url, 0);
  g_string_truncate(connection->body, 0);
  g_string_truncate(connection->authorization, 0);
  connection->in_value = true;
  connection->expects = connection->replied = false;
  return 0;
}

static int take_url(http_parser *parser, const char *text, size_t length) {
  g_string_append_len(((RestConnection *)parser->data)->url, text, (gssize)length);
  return 0;
}

static int take_name(http_parser *parser, const char *text, size_t length) {
  RestConnection *connection = parser->data;
  if (connection->in_value) g_string_truncate(connection->header, 0);
  connection->in_value = false;
  g_string_append_len(connection->header, text, (gssize)length);
  return 0;
}

static int take_value(http_parser *parser, const char *text, size_t length) {
  RestConnection *connection = parser->data;
  connection->expects |= g_ascii_strcasecmp(connection->header->str, "expect") == 0;
  if (g_ascii_strcasecmp(connection->header->str, "authorization") == 0) {
    if (!connection->in_value) g_string_truncate(connection->authorization, 0);
    g_string_append_len(connection->authorization, text, (gssize)length);
  }
  connection->in_value = true;
  return 0;
}

static int end_headers(http_parser *parser) {
  const RestConnection *connection = parser->data;
  /* Java's client offers to change to HTTP/2, and goes on if that is ignored. */
  parser->upgrade = false;
  if (connection->expects)
    g_byte_array_append(connection->socket->output, (const guint8 *)CONTINUE, strlen(CONTINUE));
  return 0;
}

static int take_body(http_parser *parser, const char *text, size_t length) {
  GString *body = ((RestConnection *)parser->data)->body;
  g_string_append_len(body, text, (gssize)length);
  return body->len > MESSAGE_MAX_BYTES;
}

static int end_request(http_parser *parser) {
  http_parser_pause(parser, true);
  return 0;
}

static void connection_receive(void *state) {
  static const http_parser_settings SETTINGS = {.on_message_begin = begin_request,
                                                .on_url = take_url,
                                                .on_header_field = take_name,
                                                .on_header_value = take_value,
                                                .on_headers_complete = end_headers,
                                                .on_body = take_body,
                                                .on_message_complete = end_request};
  RestConnection *connection = state;
  http_parser *parser = &connection->parser;
  GByteArray *input = connection->socket->input;
  if (input->len == 0 || HTTP_PARSER_ERRNO(parser) != HPE_OK) return;
  const size_t taken =
      http_parser_execute(parser, &SETTINGS, (const char *)input->data, input->len);
  g_byte_array_remove_range(input, 0, (guint)taken);
  const enum http_errno error = HTTP_PARSER_ERRNO(parser);
  if (error == HPE_PAUSED) {
    dispatch(connection);
  } else if (error != HPE_OK) {
    connection->socket->hang_up = true;
    reply_with_error(connection, CODE_INVALID,
                     error == HPE_CB_body ? "the body takes over 16 MiB"
                                          : http_errno_description(error));
  }
}

static bool connection_flush(void *state) {
  RestConnection *connection = state;
  if (!connection->replied || connection->socket->hang_up ||
      HTTP_PARSER_ERRNO(&connection->parser) != HPE_PAUSED)
    return false;
  http_parser_pause(&connection->parser, false);
  const bool has_more = connection->socket->input->len > 0;
  connection_receive(connection);
  return has_more;
}

static void *connection_open(ApiService *service, WireSocket *socket) {
  RestConnection *connection = g_new(RestConnection, 1);
  *connection = (RestConnection){.protocol = &REST_PROTOCOL,
                                 .service = service,
                                 .socket = socket,
                                 .url = g_string_new(NULL),
                                 .body = g_string_new(NULL),
                                 .header = g_string_new(NULL),
                                 .authorization = g_string_new(NULL),
                                 .messages = json_array()};
  http_parser_init(&connection->parser, HTTP_REQUEST);
  connection->parser.data = connection;
  return connection;
}

static void connection_free(void *state) {
  RestConnection *connection = state;
  if (connection->rpc) rpc_leave(connection->rpc);
  g_string_free(connection->url, TRUE);
  g_string_free(connection->body, TRUE);
  g_string_free(connection->header, TRUE);
  g_string_free(connection->authorization, TRUE);
  json_decref(connection->messages);
  g_free(connection);
}

const Protocol REST_PROTOCOL = {connection_open, connection_receive, connection_flush,
                                connection_free};

#include "sim/serve/tests/support_client.h"

#include "sim/actors/firestore_wire/transcode.h"
#include "sim/base/timestamp.h"

#include <nghttp2/nghttp2.h>
#include <string.h>

enum { PREFIX_BYTES = 5 };

struct TestCall {
  TestClient *client;
  const ProtobufCMethodDescriptor *types;
  int32_t id;
  GByteArray *unsent, *received;
  size_t sent;
  bool ends;
  GString *trailers, *heard;
};

char *test_expand_new(const char *text) {
  GString *whole = g_string_new(text);
  g_string_replace(whole, "^", "~/documents", 0);
  g_string_replace(whole, "~", TEST_DATABASE, 0);
  return g_strdelimit(g_string_free(whole, FALSE), "'", '"');
}

static void free_call(void *item) {
  TestCall *call = item;
  g_byte_array_unref(call->unsent);
  g_byte_array_unref(call->received);
  g_string_free(call->trailers, TRUE);
  g_string_free(call->heard, TRUE);
  g_free(call);
}

static void free_client(void *item) {
  TestClient *client = item;
  port_drop(&client->socket);
  nghttp2_session_del(client->session);
  g_ptr_array_unref(client->calls);
  g_byte_array_unref(client->socket.input);
  g_byte_array_unref(client->socket.output);
  g_free(client);
}

TestServer *test_server_new(void) {
  TestServer *server = g_new(TestServer, 1);
  *server = (TestServer){rulebook_new(NULL, NULL), rules_coverage_new(), g_string_new(NULL),
                         .clients = g_ptr_array_new_with_free_func(free_client)};
  server->databases =
      databases_new((DatabasesOptions){server->rulebook, server->coverage, server->log});
  server->service = databases_service(server->databases);
  server->service->now = TIMESTAMP_SCENARIO_START;
  return server;
}

void test_server_free(TestServer *server) {
  g_ptr_array_unref(server->clients);
  databases_free(server->databases);
  rulebook_free(server->rulebook);
  rules_coverage_free(server->coverage);
  g_string_free(server->log, TRUE);
  g_free(server);
}

/* Whether anything moved. */
static bool exchange(TestClient *client) {
  WireSocket *socket = &client->socket;
  bool moved = port_flush(socket);
  if (!client->session || socket->ended) return moved;
  if (socket->output->len > 0 && !client->deaf) {
    nghttp2_session_mem_recv(client->session, socket->output->data, socket->output->len);
    g_byte_array_set_size(socket->output, 0);
  }
  const uint8_t *bytes = NULL;
  for (ssize_t length = 0; (length = nghttp2_session_mem_send(client->session, &bytes)) > 0;
       moved = true) {
    g_byte_array_append(socket->input, bytes, (guint)length);
    port_receive(client->server->service, socket);
  }
  return moved;
}

void test_server_run(TestServer *server) {
  for (bool moved = true; moved;) {
    databases_work(server->databases);
    moved = false;
    for (guint i = 0; i < server->clients->len; i++) moved |= exchange(server->clients->pdata[i]);
  }
}

static int take_data(nghttp2_session *session, uint8_t flags, int32_t id, const uint8_t *data,
                     size_t length, void *context) {
  const TestCall *call = nghttp2_session_get_stream_user_data(session, id);
  g_byte_array_append(call->received, data, (guint)length);
  return 0;
}

static int take_header(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name,
                       size_t name_length, const uint8_t *value, size_t length, uint8_t flags,
                       void *context) {
  const TestCall *call = nghttp2_session_get_stream_user_data(session, frame->hd.stream_id);
  if (!call || !g_str_has_prefix((const char *)name, "grpc-") || length == 0) return 0;
  g_autofree char *text = g_uri_unescape_string((const char *)value, NULL);
  g_string_append_printf(call->trailers, "%s %s", call->trailers->len ? "" : "=>", text);
  return 0;
}

TestClient *test_client_new(TestServer *server, bool speaks_grpc) {
  TestClient *client = g_new(TestClient, 1);
  *client = (TestClient){server,
                         {g_byte_array_new(), g_byte_array_new()},
                         .calls = g_ptr_array_new_with_free_func(free_call)};
  g_ptr_array_add(server->clients, client);
  if (!speaks_grpc) return client;
  nghttp2_session_callbacks *callbacks = NULL;
  nghttp2_session_callbacks_new(&callbacks);
  nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, take_data);
  nghttp2_session_callbacks_set_on_header_callback(callbacks, take_header);
  nghttp2_session_client_new(&client->session, callbacks, NULL);
  nghttp2_session_callbacks_del(callbacks);
  nghttp2_submit_settings(client->session, 0, NULL, 0);
  test_server_run(server);
  return client;
}

void test_client_write(TestClient *client, const void *bytes, size_t length) {
  g_byte_array_append(client->socket.input, bytes, (guint)length);
  port_receive(client->server->service, &client->socket);
  test_server_run(client->server);
}

void test_client_close(TestClient *client) {
  client->socket.ended = true;
  test_client_write(client, "", 0);
}

static ssize_t give_data(nghttp2_session *session, int32_t id, uint8_t *buffer, size_t room,
                         uint32_t *flags, nghttp2_data_source *source, void *context) {
  TestCall *call = source->ptr;
  const size_t length = MIN(room, call->unsent->len - call->sent);
  if (length > 0) memcpy(buffer, call->unsent->data + call->sent, length);
  call->sent += length;
  if (call->ends && call->sent == call->unsent->len) *flags |= NGHTTP2_DATA_FLAG_EOF;
  return length > 0 || call->ends ? (ssize_t)length : NGHTTP2_ERR_DEFERRED;
}

static nghttp2_nv header(const char *name, const char *value) {
  return (nghttp2_nv){(uint8_t *)name, (uint8_t *)value, strlen(name), strlen(value), 0};
}

TestCall *test_call_new(TestClient *client, const char *method, const char *token) {
  TestCall *call = g_new(TestCall, 1);
  *call = (TestCall){client,
                     transcode_method(method),
                     .unsent = g_byte_array_new(),
                     .received = g_byte_array_new(),
                     .trailers = g_string_new(NULL),
                     .heard = g_string_new(NULL)};
  g_ptr_array_add(client->calls, call);
  g_autofree char *path = g_strconcat("/google.firestore.v1.Firestore/", method, NULL);
  g_autofree char *bearer = g_strconcat("Bearer ", token, NULL);
  const nghttp2_nv headers[] = {header(":method", "POST"), header(":scheme", "http"),
                                header(":authority", "riffle"), header(":path", path),
                                header("authorization", bearer)};
  call->id = nghttp2_submit_request(client->session, NULL, headers, G_N_ELEMENTS(headers) - !token,
                                    &(nghttp2_data_provider){{.ptr = call}, give_data}, call);
  return call;
}

void test_call_write(TestCall *call, const void *bytes, size_t length, bool ends) {
  g_byte_array_append(call->unsent, bytes, (guint)length);
  call->ends = ends;
  nghttp2_session_resume_data(call->client->session, call->id);
  test_server_run(call->client->server);
}

bool test_call_encode(const TestCall *call, const char *json, GByteArray *bytes) {
  g_autofree char *text = test_expand_new(json);
  g_autoptr(json_t) request = json_loads(text, JSON_ALLOW_NUL, NULL);
  const guint start = bytes->len;
  g_byte_array_append(bytes, (const guint8[PREFIX_BYTES]){0}, PREFIX_BYTES);
  Flaw flaw = {0};
  const bool encoded = call->types && json_is_object(request) &&
                       transcode_append_bytes(bytes, call->types->input, request, &flaw);
  problem_clear(&flaw.problem);
  const guint32 length = GUINT32_TO_BE(bytes->len - start - PREFIX_BYTES);
  memcpy(bytes->data + start + 1, &length, sizeof length);
  return encoded;
}

const char *test_call_heard(TestCall *call) {
  GString *heard = g_string_truncate(call->heard, 0);
  GByteArray *bytes = call->received;
  while (bytes->len >= PREFIX_BYTES) {
    guint32 length = 0;
    memcpy(&length, bytes->data + 1, sizeof length);
    length = GUINT32_FROM_BE(length);
    if (bytes->len - PREFIX_BYTES < length) break;
    Flaw flaw = {0};
    g_autoptr(json_t) reply =
        transcode_bytes_to_new_json(call->types->output, bytes->data + PREFIX_BYTES, length, &flaw);
    g_assert_nonnull(reply);
    g_autofree char *text = json_dumps(reply, JSON_COMPACT);
    g_string_append_printf(heard, "%s ", g_strdelimit(text, "\"", '\''));
    g_byte_array_remove_range(bytes, 0, PREFIX_BYTES + length);
  }
  g_string_append(heard, call->trailers->str);
  g_string_truncate(call->trailers, 0);
  g_string_replace(heard, TEST_DATABASE "/documents", "^", 0);
  return heard->str;
}

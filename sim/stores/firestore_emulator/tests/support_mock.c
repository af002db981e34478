#include "sim/stores/firestore_emulator/tests/support_mock.h"

#include <microhttpd.h>
#include <netinet/in.h>

#define HOLD "hold "

struct Mock {
  struct MHD_Daemon *daemon;
  GAsyncQueue *replies;
  GAsyncQueue *requests;
  GAsyncQueue *releases;
};

/* The start of the URL up to the end of the root, without the API's version. */
static char *new_root(const char *url) {
  const char *start = strstr(url, "projects/");
  const char *end = strstr(url, "/documents");
  return end ? g_strndup(start, (size_t)(end - start) + strlen("/documents")) : g_strdup("ROOT");
}

static void note_request(Mock *mock, struct MHD_Connection *connection, const char *url,
                         const char *root, const GString *body) {
  const char *bearer = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Authorization");
  GString *request = g_string_new(NULL);
  g_string_printf(request, "%s %s %s", url, bearer ? bearer + strlen("Bearer ") : "-", body->str);
  g_string_replace(request, root, "ROOT", 0);
  g_async_queue_push(mock->requests, g_strdelimit(g_string_free(request, FALSE), "\"", '\''));
}

static enum MHD_Result serve(void *context, struct MHD_Connection *connection, const char *url,
                             const char *method, const char *version, const char *data,
                             size_t *size, void **upload) {
  Mock *mock = context;
  if (!*upload || *size > 0) {
    *upload = g_string_append_len(*upload ? *upload : g_string_new(NULL), data, (gssize)*size);
    *size = 0;
    return MHD_YES;
  }
  g_autoptr(GString) body = *upload;
  g_autofree char *root = new_root(url);
  g_autofree char *queued = g_async_queue_try_pop(mock->replies);
  note_request(mock, connection, url, root, body);
  g_string_assign(body, queued ? queued : "no reply was queued");
  if (g_str_has_prefix(body->str, HOLD)) {
    g_async_queue_timeout_pop(mock->releases, 5 * G_TIME_SPAN_SECOND);
    g_string_erase(body, 0, strlen(HOLD));
  }
  unsigned status = g_str_has_prefix(body->str, "{'error'") ? MHD_HTTP_BAD_REQUEST : MHD_HTTP_OK;
  g_string_replace(body, "ROOT", root, 0);
  struct MHD_Response *response = MHD_create_response_from_buffer(
      body->len, g_strdelimit(body->str, "'", '"'), MHD_RESPMEM_MUST_COPY);
  enum MHD_Result result = MHD_queue_response(connection, status, response);
  MHD_destroy_response(response);
  return result;
}

Mock *mock_new(void) {
  Mock *mock = g_new(Mock, 1);
  *mock = (Mock){
      NULL, g_async_queue_new_full(g_free), g_async_queue_new_full(g_free), g_async_queue_new()};
  struct sockaddr_in loopback = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  mock->daemon = MHD_start_daemon(MHD_USE_THREAD_PER_CONNECTION | MHD_USE_INTERNAL_POLLING_THREAD,
                                  0,
                                  NULL,
                                  NULL,
                                  serve,
                                  mock,
                                  MHD_OPTION_SOCK_ADDR,
                                  &loopback,
                                  MHD_OPTION_END);
  assert_non_null(mock->daemon);
  return mock;
}

void mock_free(Mock *mock) {
  MHD_stop_daemon(mock->daemon);
  g_async_queue_unref(mock->replies);
  g_async_queue_unref(mock->requests);
  g_async_queue_unref(mock->releases);
  g_free(mock);
}

const char *mock_url(const Mock *mock) {
  return text_of("firestore://127.0.0.1:%d",
                 MHD_get_daemon_info(mock->daemon, MHD_DAEMON_INFO_BIND_PORT)->port);
}

void mock_reply(Mock *mock, const char *reply) {
  g_async_queue_push(mock->replies, g_strdup(reply));
}

void mock_release(Mock *mock) {
  g_async_queue_push(mock->releases, mock);
}

const char *mock_request(Mock *mock) {
  g_autofree char *request = g_async_queue_try_pop(mock->requests);
  return text_of("%s", request ? request : "none");
}

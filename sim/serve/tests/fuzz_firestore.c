/*
 * Fuzzes the server's decoding. An input is bytes for a socket, unless it begins with `#`. Then
 * each of its lines is one of these:
 *
 *   METHOD JSON   a gRPC call, as the owner or, after `@`, as a user
 *   + JSON        one more request of the latest call
 *   !BYTES        each pair of bytes is a place and a value, to be put in the next request's
 * protobuf <BYTES        bytes in the middle of the gRPC connection >TEXT         a request over
 * HTTP/1.1: its first line, a tab, and its body .             ends the latest call's requests, and
 * lets 3 s pass
 */
#include "sim/serve/tests/support_client.h"

#include <string.h>

static void send_request(TestCall *call, const char *json, const char *patches) {
  g_autoptr(GByteArray) bytes = g_byte_array_new();
  if (!call || !test_call_encode(call, json, bytes)) return;
  for (const guint8 *at = (const guint8 *)patches; at[0] && at[1]; at += 2)
    bytes->data[at[0] % bytes->len] = at[1] - 1;
  test_call_write(call, bytes->data, bytes->len, false);
}

static void send_http(TestServer *server, const char *line) {
  g_autofree char *head = test_expand_new(line);
  char *body = head + strcspn(head, "\t");
  if (*body) *body++ = '\0';
  g_autofree char *request =
      g_strdup_printf("%s HTTP/1.1\r\nAuthorization: Bearer owner\r\nContent-Length: %zu\r\n\r\n%s",
                      head, strlen(body), body);
  test_client_write(test_client_new(server, false), request, strlen(request));
}

static void run_script(TestServer *server, const char *script) {
  g_auto(GStrv) lines = g_strsplit(script, "\n", -1);
  TestClient *client = test_client_new(server, true);
  TestCall *call = NULL;
  const char *patches = "";
  for (char **each = lines; *each; each++) {
    char *line = *each;
    char *space = strchr(line, ' ');
    if (*line == '!') {
      patches = line + 1;
    } else if (*line == '<') {
      test_client_write(client, line + 1, strlen(line + 1));
    } else if (*line == '>') {
      send_http(server, line + 1);
    } else if (*line == '.') {
      server->service->now += 3 * RIFFLE_SECOND;
      if (call) test_call_write(call, "", 0, true);
    } else if (space) {
      *space = '\0';
      const bool is_user = *line == '@';
      if (*line != '+')
        call = test_call_new(client, line + is_user, is_user ? "e30.eyJzdWIiOiJhIn0." : "owner");
      send_request(call, space + 1, patches);
      patches = "";
    }
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  g_autoptr(TestServer) server = test_server_new();
  if (size > 0 && data[0] == '#') {
    g_autofree char *script = g_strndup((const char *)data + 1, size - 1);
    run_script(server, script);
  } else {
    test_client_write(test_client_new(server, false), data, size);
  }
  return 0;
}

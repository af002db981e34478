/* The replies in exchanges.txt are PostgreSQL's. The wire must give them, and so must a server. */
#include "sim/actors/postgres_wire/message.h"
#include "sim/actors/postgres_wire/tests/support_exchange.h"
#include "sim/tests/support_command.h"

#include <fcntl.h>
#include <unistd.h>

#define ARROW " ==> "

typedef void Exchange(void *peer, const char *messages, GString *replies);

static void assert_replies_are_as_recorded(Exchange *exchange, void *peer) {
  g_auto(GStrv) lines =
      g_strsplit(content_of("sim/actors/postgres_wire/tests/exchanges.txt"), "\n", -1);
  int wrong = 0;
  int count = 0;
  for (GStrv line = lines; *line; line++) {
    if (!**line || **line == '#') continue;
    g_auto(GStrv) sides = g_strsplit(*line, ARROW, 2);
    g_autoptr(GString) replies = g_string_new(NULL);
    exchange(peer, sides[0], replies);
    count++;
    if (g_strcmp0(replies->str, sides[1]) == 0) continue;
    printf("line %d: %s" ARROW "%s\n", (int)(line - lines) + 1, sides[0], replies->str);
    wrong++;
  }
  assert_int_equal(wrong, 0);
  assert_true(count > 50);
}

static void exchange_with_wire(void *peer, const char *messages, GString *replies) {
  TestConnection *connection = peer;
  exchange_encode(messages, connection->socket.input);
  test_connection_serve(connection);
  exchange_decode(connection->socket.output, replies);
  if (connection->problem.message) fail_msg("%s: %s", messages, connection->problem.message);
}

static void the_wire_replies_as_recorded(void **state) {
  g_autoptr(TestModel) model = model_new();
  model_set_up(model, EXCHANGE_TABLES);
  g_autoptr(TestConnection) connection = test_connection_new(model, true);
  assert_replies_are_as_recorded(exchange_with_wire, connection);
}

static void exchange_with_server(void *peer, const char *messages, GString *replies) {
  g_autoptr(GByteArray) bytes = g_byte_array_new();
  int awaited = exchange_encode(messages, bytes);
  assert_int_equal(write(PQsocket(peer), bytes->data, bytes->len), bytes->len);
  for (g_byte_array_set_size(bytes, 0); awaited; awaited -= exchange_decode(bytes, replies)) {
    char chunk[4096];
    const ssize_t length = read(PQsocket(peer), chunk, sizeof chunk);
    assert_true(length > 0);
    write_bytes(bytes, chunk, length);
  }
}

static void a_server_replies_as_recorded(void **state) {
  g_autoptr(PGconn) server = server_open();
  if (!server) skip();
  server_set_up(server, EXCHANGE_TABLES);
  assert_int_equal(fcntl(PQsocket(server), F_SETFL, 0), 0);
  assert_replies_are_as_recorded(exchange_with_server, server);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(the_wire_replies_as_recorded),
                                     cmocka_unit_test(a_server_replies_as_recorded)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

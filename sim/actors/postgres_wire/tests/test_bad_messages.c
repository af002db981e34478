/* The start of a connection, and messages that the wire must refuse with their cause. */
#include "sim/actors/postgres_wire/message.h"
#include "sim/actors/postgres_wire/tests/support_exchange.h"
#include "sim/tests/support_command.h"

#define BYTES(literal) literal, sizeof(literal) - 1

static void send_bytes(TestConnection *connection, const char *bytes, size_t length) {
  write_bytes(connection->socket.input, bytes, length);
  test_connection_serve(connection);
}

static const char *replies_of(TestConnection *connection) {
  g_autoptr(GString) text = g_string_new(NULL);
  exchange_decode(connection->socket.output, text);
  return text_of("%s", connection->problem.message ? connection->problem.message : text->str);
}

static const char *exchange(TestConnection *connection, const char *messages) {
  exchange_encode(messages, connection->socket.input);
  test_connection_serve(connection);
  return replies_of(connection);
}

static void ssl_is_declined_and_the_settings_are_made(void **state) {
  static const char STARTUP[] = "\0\3\0\2user\0u\0TimeZone\0UTC\0options\0-c app.who=it's\\ me\0";
  g_autoptr(TestModel) model = model_new();
  g_autoptr(TestConnection) connection = test_connection_new(model, false);
  send_bytes(connection, BYTES("\0\0\0\x08\x04\xd2\x16\x2f"));
  assert_int_equal(connection->socket.output->len, 1);
  assert_int_equal(connection->socket.output->data[0], 'N');
  g_byte_array_set_size(connection->socket.output, 0);
  write_integer(connection->socket.input, sizeof STARTUP + 4, 4);
  for (size_t i = 0; i < sizeof STARTUP; i++) send_bytes(connection, STARTUP + i, 1);
  assert_string_equal(replies_of(connection), "v ; R ; K ; Z I");
  assert_contains(exchange(connection, "Q SELECT current_setting('app.who')"), "D it's me ;");
}

static void malformed_bytes_are_refused(void **state) {
  static const struct {
    bool started;
    const char *bytes;
    size_t length;
    const char *cause;
  } CASES[] = {{false, BYTES("GET / HTTP/1.1\r\n"), "not a start-up message"},
               {false, BYTES("\x16\3\1\0"), "TLS"},
               {false, BYTES("\0\0\0\x08\0\2\0\0"), "only version 3"},
               {false, BYTES("\0\0\0\x08\x04\xd2\x16\x2e"), "cancelling"},
               {false, BYTES("\0\0\0\x0a\0\3\0\0ab"), "does not end properly"},
               {false, BYTES("\0\0\0\x0d\0\3\0\0'\0b\0\0"), "no proper name"},
               {true, BYTES("!\0\0\0\4"), "its type is 0x21"},
               {true, BYTES("Q\x7f\0\0\0"), "32 MB"},
               {true, BYTES("Q\0\0\0\6ab"), "do not fit its length"},
               {true, BYTES("D\0\0\0\6x\0"), "do not fit its length"},
               {true, BYTES("Q\0\0\0\x10SEL"), "in the middle of one"}};
  g_autoptr(TestModel) model = model_new();
  for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
    g_autoptr(TestConnection) connection = test_connection_new(model, CASES[i].started);
    connection->socket.ended = true;
    send_bytes(connection, CASES[i].bytes, CASES[i].length);
    assert_contains(replies_of(connection), CASES[i].cause);
  }
}

static void misuse_of_the_protocol_is_refused(void **state) {
  static const char *const CASES[][2] = {
      {"B |nope|", "prepared statement \"nope\" does not exist"},
      {"E nope|0", "portal \"nope\" does not exist"},
      {"P a|SELECT 1 ; Q DEALLOCATE a ; D S|a", "does not exist"},
      {"P a|SELECT 1 ; Q DISCARD ALL ; D S|a", "does not exist"},
      {"P |SELECT 1; SELECT 2", "multiple commands"},
      {"P |SELECT $1 ; B ||", "takes 1 parameters, but was given 0"},
      {"P |SELECT $1|23 ; B |||\\x01", "incorrect binary data format in parameter $1"},
      {"P |SELECT int4range(1, 2) ; B ||1 ; E |0 ; S", "cast it to text"},
      {"Q SELEC 1", "syntax error"}};
  g_autoptr(TestModel) model = model_new();
  for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
    g_autoptr(TestConnection) connection = test_connection_new(model, true);
    assert_contains(exchange(connection, CASES[i][0]), CASES[i][1]);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(ssl_is_declined_and_the_settings_are_made),
                                     cmocka_unit_test(malformed_bytes_are_refused),
                                     cmocka_unit_test(misuse_of_the_protocol_is_refused)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

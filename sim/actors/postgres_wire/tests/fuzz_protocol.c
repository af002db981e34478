/*
 * A libFuzzer target. The input is what a program sends on a connection to PostgreSQL, in two
 * pieces. Unless it begins with a zero byte, as a start-up message does, the start-up is over.
 */
#include "sim/actors/postgres_wire/message.h"
#include "sim/actors/postgres_wire/tests/support_exchange.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  g_autoptr(TestConnection) connection =
      test_connection_new(fuzzed_model(EXCHANGE_TABLES), size && *data);
  write_bytes(connection->socket.input, data, size / 2);
  test_connection_serve(connection);
  write_bytes(connection->socket.input, data + size / 2, size - size / 2);
  connection->socket.ended = true;
  if (!connection->problem.message) test_connection_serve(connection);
  return 0;
}

/* Each recorded exchange is a first input. The last argument names their folder. */
int LLVMFuzzerInitialize(const int *argc, char ***argv) {
  g_autofree char *text = NULL;
  g_file_get_contents("sim/actors/postgres_wire/tests/exchanges.txt", &text, NULL, NULL);
  g_auto(GStrv) lines = g_regex_split_simple(" ==> .*\n(?:#.*\n|\n)*", text, 0, 0);
  for (size_t i = 1; lines[i]; i++) {
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    g_autofree char *path = g_strdup_printf("%s/exchange-%zu", (*argv)[*argc - 1], i);
    exchange_encode(lines[i], bytes);
    g_file_set_contents(path, (const char *)bytes->data, bytes->len, NULL);
  }
  return 0;
}

#include "sim/actors/postgres_wire/tests/support_exchange.h"

#include "sim/actors/postgres_wire/message.h"
#include "sim/actors/postgres_wire/postgres_wire.h"
#include "sim/base/timestamp.h"

#include <string.h>

const char EXCHANGE_TABLES[] =
    "CREATE TABLE t (id int PRIMARY KEY, v varchar(8) NOT NULL, n numeric(6, 2) CHECK (n > 0));"
    "CREATE TABLE child (parent int REFERENCES t DEFERRABLE INITIALLY DEFERRED);"
    "INSERT INTO t VALUES (1, 'one', 1.5), (2, 'two', NULL), (3, 'three', 3)";

/* The client's messages --------------------------------------------------------------------- */

static int64_t number_in(const char *text) {
  return g_ascii_strtoll(text, NULL, 10);
}

static bool is_binary(const char *value) {
  return g_str_has_prefix(value, "\\x");
}

static void encode_value(GByteArray *bytes, const char *value) {
  if (g_str_equal(value, "NULL")) return write_integer(bytes, -1, 4);
  const size_t place = write_value(bytes);
  if (!is_binary(value)) write_bytes(bytes, value, strlen(value));
  for (const char *at = value + 2; is_binary(value) && *at; at += 2)
    write_integer(bytes, g_ascii_xdigit_value(at[0]) << 4 | g_ascii_xdigit_value(at[1]), 1);
  write_value_end(bytes, place);
}

static void encode_bind(GByteArray *bytes, GStrv parts) {
  const int64_t count = g_strv_length(parts + 3);
  write_string(bytes, parts[0]);
  write_string(bytes, parts[1]);
  write_integer(bytes, count, 2);
  for (GStrv value = parts + 3; *value; value++) write_integer(bytes, is_binary(*value), 2);
  write_integer(bytes, count, 2);
  for (GStrv value = parts + 3; *value; value++) encode_value(bytes, *value);
  write_integer(bytes, (int64_t)strlen(parts[2]), 2);
  for (const char *format = parts[2]; *format; format++) write_integer(bytes, *format - '0', 2);
}

static void encode_message(GByteArray *bytes, char type, const char *text) {
  g_auto(GStrv) parts = g_strsplit(text, "|", -1);
  const size_t place = write_message(bytes, type);
  if (type == 'Q') write_string(bytes, text);
  if (type == 'B') encode_bind(bytes, parts);
  if (type == 'P') {
    write_string(bytes, parts[0]);
    write_string(bytes, parts[1]);
    write_integer(bytes, g_strv_length(parts + 2), 2);
    for (GStrv oid = parts + 2; *oid; oid++) write_integer(bytes, number_in(*oid), 4);
  }
  if (type == 'D' || type == 'C') {
    write_bytes(bytes, parts[0], 1);
    write_string(bytes, parts[1]);
  }
  if (type == 'E') {
    write_string(bytes, parts[0]);
    write_integer(bytes, number_in(parts[1]), 4);
  }
  write_message_end(bytes, place);
}

int exchange_encode(const char *text, GByteArray *bytes) {
  g_auto(GStrv) messages = g_strsplit(text, " ; ", -1);
  int count = 0;
  for (GStrv message = messages; *message; message++) {
    encode_message(bytes, **message, *message + MIN(strlen(*message), 2));
    count += **message == 'Q' || **message == 'S';
  }
  return count;
}

/* The replies ------------------------------------------------------------------------------- */

static void decode_column(Reader *body, GString *text) {
  g_string_append(text, read_string(body));
  read_part(body, 6);
  g_string_append_printf(text, ":%d", (int)read_integer(body, 4));
  g_string_append_printf(text, ",%d", (int)read_integer(body, 2));
  g_string_append_printf(text, ",%d", (int)read_integer(body, 4));
  if (read_integer(body, 2)) g_string_append(text, ",binary");
}

static void decode_cell(Reader *body, GString *text) {
  const int64_t length = read_integer(body, 4);
  const Reader cell = read_part(body, MAX(length, 0));
  bool is_plain = true;
  for (const uint8_t *at = cell.at; at < cell.end; at++) is_plain &= g_ascii_isprint(*at);
  g_string_append(text, length < 0 ? "NULL" : is_plain ? "" : "\\x");
  for (const uint8_t *at = cell.at; at < cell.end; at++)
    g_string_append_printf(text, is_plain ? "%c" : "%02x", *at);
}

static void decode_error(Reader *body, GString *text) {
  const char *fields[256] = {0};
  for (uint8_t letter; (letter = (uint8_t)read_integer(body, 1));)
    fields[letter] = read_string(body);
  for (const uint8_t *letter = (const uint8_t *)"CMtcn"; *letter; letter++) {
    if (fields[*letter]) g_string_append_printf(text, " %c=%s", *letter, fields[*letter]);
  }
}

static void decode_message(char type, Reader *body, GString *text) {
  g_string_append_printf(text, "%s%c", text->len ? " ; " : "", type);
  if (type == 'E') decode_error(body, text);
  if (type == 'C') g_string_append_printf(text, " %s", read_string(body));
  if (type == 'Z') g_string_append_printf(text, " %c", (char)read_integer(body, 1));
  for (size_t i = 0, count = strchr("TDt", type) ? read_count(body) : 0; i < count; i++) {
    g_string_append_c(text, i ? '|' : ' ');
    if (type == 'T') decode_column(body, text);
    if (type == 'D') decode_cell(body, text);
    if (type == 't') g_string_append_printf(text, "%d", (int)read_integer(body, 4));
  }
}

int exchange_decode(GByteArray *bytes, GString *text) {
  for (int count = 0;;) {
    if (!bytes->len) return count;
    Reader reader = {bytes->data, bytes->data + bytes->len, false};
    const char type = (char)read_integer(&reader, 1);
    Reader body = read_part(&reader, read_integer(&reader, 4) - 4);
    if (reader.failed) return count;
    /* Settings and notices are left out. */
    if (type != 'S' && type != 'N') decode_message(type, &body, text);
    count += type == 'Z';
    g_byte_array_remove_range(bytes, 0, (guint)(reader.at - bytes->data));
  }
}

/* A connection ------------------------------------------------------------------------------ */

TestConnection *test_connection_new(TestModel *model, bool started) {
  static const char STARTUP[] = "\0\0\0\x10\0\3\0\0user\0u\0";
  TestConnection *connection = g_new(TestConnection, 1);
  *connection = (TestConnection){
      .model = model, .socket = {.input = g_byte_array_new(), .output = g_byte_array_new()}};
  connection->wire = POSTGRES_WIRE.open(model->pool, &connection->problem);
  model->session = NULL;
  if (!started) return connection;
  write_bytes(connection->socket.input, STARTUP, sizeof STARTUP);
  test_connection_serve(connection);
  g_byte_array_set_size(connection->socket.output, 0);
  return connection;
}

void test_connection_free(TestConnection *connection) {
  POSTGRES_WIRE.free(connection->wire);
  g_byte_array_unref(connection->socket.input);
  g_byte_array_unref(connection->socket.output);
  problem_clear(&connection->problem);
  g_free(connection);
}

void test_connection_serve(TestConnection *connection) {
  POSTGRES_WIRE.receive(connection->wire, &connection->socket);
  while (!connection->problem.message) {
    WireCalls calls = {0};
    POSTGRES_WIRE.calls(connection->wire, &calls);
    const riffle_request *request = calls.requests[0];
    if (!request || request->op == RIFFLE_OP_CLOSE ||
        !model_act(connection->model, request, &connection->problem))
      return;
    POSTGRES_WIRE.answer(connection->wire, 0, &connection->model->answer, TIMESTAMP_SCENARIO_START);
  }
}

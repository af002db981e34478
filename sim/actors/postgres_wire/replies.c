/* The messages that a backend sends. */
#include "sim/actors/postgres_wire/binary.h"
#include "sim/actors/postgres_wire/session.h"
#include "sim/stores/postgres/types/type_oid.h"
#include "sim/stores/statement.h"

#include <inttypes.h>

/* PostgreSQL's own buffer is as large. */
enum { HELD_BYTES = 8192 };

void pg_reply_bare(WireSession *session, char type) {
  write_message_end(session->held, write_message(session->held, type));
}

void pg_reply_flush(WireSession *session) {
  write_bytes(session->socket->output, session->held->data, session->held->len);
  g_byte_array_set_size(session->held, 0);
}

void pg_reply_ready(WireSession *session) {
  const size_t place = write_message(session->held, 'Z');
  write_integer(session->held, session->status, 1);
  write_message_end(session->held, place);
  pg_reply_flush(session);
}

void pg_reply_setting(WireSession *session, const char *name, const char *value) {
  const size_t place = write_message(session->held, 'S');
  write_string(session->held, name);
  write_string(session->held, value);
  write_message_end(session->held, place);
}

static void write_field(GByteArray *bytes, char letter, const char *text) {
  write_bytes(bytes, &letter, 1);
  write_string(bytes, text);
}

void pg_reply_error(WireSession *session, const riffle_answer *error) {
  GByteArray *bytes = session->held;
  const size_t place = write_message(bytes, 'E');
  write_field(bytes, 'S', "ERROR");
  write_field(bytes, 'V', "ERROR");
  write_field(bytes, 'C', error->code->text);
  write_field(bytes, 'M', error->message->text);
  for (size_t i = 0; riffle_is(error->value, RIFFLE_MAP) && i < error->value->length; i++)
    write_field(bytes, *error->value->fields[i].key->text, error->value->fields[i].value->text);
  write_integer(bytes, 0, 1);
  write_message_end(bytes, place);
  pg_reply_flush(session);
  session->skips = true;
}

static uint32_t part_of(const riffle_value *column, ColumnPart part) {
  return (uint32_t)column->items[part]->integer;
}

void pg_reply_parameters(WireSession *session, const riffle_value *parameters) {
  const size_t count = parameters ? parameters->length : 0;
  const size_t place = write_message(session->held, 't');
  write_integer(session->held, (int64_t)count, 2);
  for (size_t i = 0; i < count; i++)
    write_integer(session->held, part_of(parameters->items[i], COLUMN_OID), 4);
  write_message_end(session->held, place);
}

void pg_reply_columns(WireSession *session, const riffle_value *columns,
                      const riffle_value *formats) {
  GByteArray *bytes = session->held;
  const size_t place = write_message(bytes, columns ? 'T' : 'n');
  if (columns) write_integer(bytes, (int64_t)columns->length, 2);
  for (size_t i = 0; columns && i < columns->length; i++) {
    const riffle_value *column = columns->items[i];
    const uint32_t oid = part_of(column, COLUMN_OID);
    const BuiltInType *type = built_in_type_of(oid);
    write_string(bytes, column->items[COLUMN_NAME]->text);
    write_integer(bytes, 0, 4);
    write_integer(bytes, 0, 2);
    write_integer(bytes, oid, 4);
    write_integer(bytes, type && type->oid == oid ? type->length : -1, 2);
    write_integer(bytes, part_of(column, COLUMN_MODIFIER), 4);
    write_integer(bytes, format_is_binary(formats, i), 2);
  }
  write_message_end(bytes, place);
}

static void write_binary(WireSession *session, const riffle_value *column, const char *text) {
  const PgType *type = pgtype_of_builtin_oid(session->pool, part_of(column, COLUMN_SHAPE));
  const uint32_t element = part_of(column, COLUMN_ELEMENT);
  if (!binary_exists(type) || !binary_from_text(session->pool, type, element, text, session->held))
    problem_set(
        session->problem,
        "the binary format is not supported for the type of the column \"%s\"; cast it to text",
        column->items[COLUMN_NAME]->text);
}

static void write_cell(WireSession *session, const riffle_value *column, const riffle_value *cell,
                       bool is_binary) {
  GByteArray *bytes = session->held;
  if (cell == riffle_null()) {
    write_integer(bytes, -1, 4);
    return;
  }
  const size_t place = write_value(bytes);
  Datum interval = session->iso_intervals && part_of(column, COLUMN_OID) == OID_INTERVAL
                       ? datum_parse(session->pool, pgtype(PG_INTERVAL), cell->text, &(PgError){0})
                       : NULL;
  if (is_binary) {
    write_binary(session, column, cell->text);
  } else if (interval) {
    g_autoptr(GString) text = g_string_new(NULL);
    interval_print_iso(text, interval);
    write_bytes(bytes, text->str, text->len);
  } else {
    write_bytes(bytes, cell->text, cell->length);
  }
  write_value_end(bytes, place);
}

void pg_reply_rows(WireSession *session, Portal *portal, size_t limit) {
  GByteArray *bytes = session->held;
  const riffle_value *columns = riffle_find(portal->result, "columns");
  const riffle_value *rows = columns ? riffle_find(portal->result, "rows") : NULL;
  size_t count = 0;
  for (; rows && portal->rows_sent < rows->length && (!limit || count < limit); count++) {
    const riffle_value *row = rows->items[portal->rows_sent++];
    const size_t place = write_message(bytes, 'D');
    write_integer(bytes, (int64_t)columns->length, 2);
    for (size_t i = 0; i < columns->length; i++)
      write_cell(session, columns->items[i], row->items[i], format_is_binary(portal->formats, i));
    write_message_end(bytes, place);
  }
  const Sql *sql = &portal->prepared->sql;
  if (sql->kind == SQL_EMPTY || (limit && count == limit)) {
    pg_reply_bare(session, sql->kind == SQL_EMPTY ? 'I' : 's');
  } else {
    const int64_t total =
        rows ? (int64_t)count : riffle_as_integer(riffle_find(portal->result, "count"), 0);
    g_autofree char *tag =
        sql->counts ? g_strdup_printf("%s %" PRId64, portal->tag, total) : g_strdup(portal->tag);
    const size_t place = write_message(bytes, 'C');
    write_string(bytes, tag);
    write_message_end(bytes, place);
  }
  if (bytes->len >= HELD_BYTES) pg_reply_flush(session);
}

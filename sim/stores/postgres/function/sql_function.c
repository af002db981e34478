/* Functions in the language SQL: a list of statements, of which the last gives the result. */
#include "sim/stores/postgres/function/private.h"

Piece *sql_function_body(Activation *call) {
  const PgFunction *function = call->function;
  return function->body ? piece_of_stored(call, function->body)
                        : piece_of_text(call, function, function->source);
}

static const riffle_value *place_of(Activation *call, const Piece *body, size_t index) {
  const riffle_value *place =
      g_hash_table_lookup(call->interpreter->places, &body->fragments[index]);
  if (place || !body->script.text)
    return place ? place : activation_place(call, &body->fragments[index], 1, "");
  const PgQuery__RawStmt *raw = body->script.statements[index];
  const char *start = body->script.text + raw->stmt_location;
  g_autofree char *text = raw->stmt_len ? g_strndup(start, (size_t)raw->stmt_len) : g_strdup(start);
  return activation_place(call, &body->fragments[index], script_line(&body->script, index), text);
}

/* A row is the result if it has a column for each field, and otherwise its one column is. */
static bool gives_fields(const Activation *call, const PgType *row) {
  const PgType *result = call->result_type;
  if (result->kind != PG_RECORD) return false;
  bool gives_one_row = row->labels->length == 1 && row->fields[0]->kind == PG_RECORD;
  return !gives_one_row || (result->labels->length == 1 && result->fields[0]->kind == PG_RECORD);
}

static void read_result(Activation *call, CursorPortal *portal) {
  const PgType *type = portal->row_type;
  bool as_fields = type && gives_fields(call, type);
  if (!type || type->labels->length != (as_fields ? call->result_type->labels->length : 1)) {
    CALL_RAISE(call, "42P13", "return type mismatch in function declared to return %s",
               pgtype_name(call->exec->pool, call->result_type));
    return;
  }
  for (Datum row; (row = portal_next(portal));) {
    call->result = value_convert(
        call, as_fields ? (Typed){type, row} : (Typed){type->fields[0], datum_item(row, 0)},
        call->result_type);
    if (!call->rows) return;
    result_add(call, call->result);
  }
}

void sql_function_run(Activation *call) {
  PgExec *exec = call->exec;
  const riffle_value *outer_place = exec->place;
  Piece *body = sql_function_body(call);
  if (!body) exec->error.place = activation_place(call, call->function, 1, "");
  for (size_t i = 0; body && i < body->count && !call_failed(call); i++) {
    bool gives_result = i + 1 == body->count && call->result_type->kind != PG_VOID;
    exec->place = place_of(call, body, i);
    body->fragments[i].ignores_order = !gives_result;
    activation_spend(call, 1);
    CursorPortal portal;
    portal_open_one(&portal, call, body, i, NULL);
    if (gives_result)
      read_result(call, &portal);
    else
      portal_drain(&portal);
    portal_close(&portal);
    if (call_failed(call) && !exec->error.place) exec->error.place = exec->place;
  }
  exec->place = outer_place;
}

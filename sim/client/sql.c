/* The PostgreSQL calls of a handle. */
#include "sim/client/handle.h"

/* Of the statements that succeed in an aborted transaction, only this one keeps any of its work. */
static bool rolls_back_to_savepoint(const char *sql) {
  return g_regex_match_simple("\\brollback\\b.*\\bto\\b", sql,
                              G_REGEX_CASELESS | G_REGEX_DOTALL | G_REGEX_RAW, 0);
}

static void note_outcome(riffle_db *tx, const char *sql, bool succeeded) {
  if (!succeeded && !tx->aborted_by) tx->aborted_by = tx->link->error.code;
  if (succeeded && tx->aborted_by && rolls_back_to_savepoint(sql)) tx->aborted_by = NULL;
}

static bool send_sql(riffle_db *db, riffle_op op, const char *sql, const riffle_value *parameters,
                     const riffle_value **value) {
  if (!handle_usable(db, RIFFLE_POSTGRES)) return false;
  if (parameters && parameters->type != RIFFLE_LIST)
    return handle_misuse(db, "SQL parameters must be a list");
  riffle_request request = {.op = op, .target = riffle_string(db->link->pool, sql)};
  if (parameters && parameters->length > 0) request.argument = parameters;
  bool succeeded = handle_send(db, request, value);
  if (db->kind == HANDLE_TRANSACTION) note_outcome(db, sql, succeeded);
  return succeeded;
}

bool riffle_query(riffle_db *db, const char *sql, const riffle_value *parameters,
                  const riffle_value **rows) {
  return send_sql(db, RIFFLE_OP_QUERY, sql, parameters, rows);
}

bool riffle_exec(riffle_db *db, const char *sql, const riffle_value *parameters,
                 int64_t *affected) {
  const riffle_value *count = NULL;
  bool done = send_sql(db, RIFFLE_OP_EXEC, sql, parameters, &count);
  if (affected) *affected = riffle_as_integer(count, 0);
  return done;
}

/* The PostgreSQL calls of a handle. */
#include "sim/client/handle.h"

static bool send_sql(riffle_db *db, riffle_op op, const char *sql, const riffle_value *parameters,
                     const riffle_value **value) {
  if (!handle_usable(db, RIFFLE_POSTGRES)) return false;
  if (parameters && parameters->type != RIFFLE_LIST)
    return handle_misuse(db, "SQL parameters must be a list");
  riffle_request request = {.op = op, .target = riffle_string(db->link->pool, sql)};
  if (parameters && parameters->length > 0) request.argument = parameters;
  return handle_send(db, request, value);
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

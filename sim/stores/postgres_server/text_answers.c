#include "sim/stores/postgres_server/text_answers.h"

#include "sim/stores/postgres/types/type_oid.h"
#include "sim/stores/statement.h"

enum { FIRST_USERS_OID = 16384 };

bool text_request_send(PGconn *link, const char *sql, const riffle_request *request) {
  const size_t count = request->argument ? request->argument->length : 0;
  g_autofree Oid *types = g_new(Oid, count);
  g_autofree const char **texts = g_new(const char *, count);
  for (size_t i = 0; i < count; i++) {
    const riffle_value *parameter = request->argument->items[i];
    types[i] = (Oid)riffle_as_integer(riffle_item(parameter, PARAMETER_OID), 0);
    texts[i] = riffle_as_string(riffle_item(parameter, PARAMETER_TEXT), NULL);
  }
  if (request->op == RIFFLE_OP_DESCRIBE) return PQsendPrepare(link, "", sql, (int)count, types);
  return PQsendQueryParams(link, sql, (int)count, types, texts, NULL, NULL, 0);
}

static Oid oid_at(const PGresult *row, int column) {
  return PQntuples(row) ? (Oid)g_ascii_strtoull(PQgetvalue(row, 0, column), NULL, 10) : 0;
}

/* The built-in type that has the same binary form, or 0; and the type of an array's elements. */
static Oid shape_of(PGconn *catalog, Oid type, Oid *element) {
  const BuiltInType *known = built_in_type_of(type);
  *element = known && known->array_oid == type ? known->oid : 0;
  if (type < FIRST_USERS_OID) return type;
  g_auto(Problem) ignored = {0};
  g_autoptr(PGresult) row = link_query_new(catalog, &ignored,
                                           "SELECT CASE typtype WHEN 'e' THEN %d ELSE typbasetype "
                                           "END, typelem FROM pg_type WHERE oid = %u",
                                           OID_TEXT, type);
  if (!oid_at(row, 1)) return shape_of(catalog, oid_at(row, 0), element);
  known = built_in_type_of(shape_of(catalog, oid_at(row, 1), element));
  *element = oid_at(row, 1);
  return known ? known->array_oid : 0;
}

static const riffle_value *column_of(riffle_pool *pool, PGconn *catalog, const char *name, Oid type,
                                     int modifier) {
  Oid element = 0;
  const Oid shape = shape_of(catalog, type, &element);
  return statement_column(pool, name, type, modifier, shape, element);
}

static const riffle_value *columns_of(riffle_pool *pool, PGconn *catalog, const PGresult *result) {
  g_autofree const riffle_value **columns = g_new(const riffle_value *, (size_t)PQnfields(result));
  for (int i = 0; i < PQnfields(result); i++)
    columns[i] =
        column_of(pool, catalog, PQfname(result, i), PQftype(result, i), PQfmod(result, i));
  const bool gives_rows = PQnfields(result) || PQresultStatus(result) == PGRES_TUPLES_OK;
  return gives_rows ? riffle_list(pool, columns, (size_t)PQnfields(result)) : NULL;
}

static const riffle_value *parameters_of(riffle_pool *pool, PGconn *catalog,
                                         const PGresult *result) {
  g_autofree const riffle_value **parameters =
      g_new(const riffle_value *, (size_t)PQnparams(result));
  for (int i = 0; i < PQnparams(result); i++)
    parameters[i] = column_of(pool, catalog, "", PQparamtype(result, i), -1);
  return riffle_list(pool, parameters, (size_t)PQnparams(result));
}

static const riffle_value *rows_of(riffle_pool *pool, const PGresult *result) {
  g_autofree const riffle_value **cells = g_new(const riffle_value *, (size_t)PQnfields(result));
  g_autofree const riffle_value **rows = g_new(const riffle_value *, (size_t)PQntuples(result));
  for (int row = 0; row < PQntuples(result); row++) {
    for (int i = 0; i < PQnfields(result); i++)
      cells[i] = PQgetisnull(result, row, i) ? riffle_null()
                                             : riffle_string(pool, PQgetvalue(result, row, i));
    rows[row] = riffle_list(pool, cells, (size_t)PQnfields(result));
  }
  return riffle_list(pool, rows, (size_t)PQntuples(result));
}

/* The detail, the hint, and the names of the schema, table, column, type and constraint. */
static const riffle_value *error_fields_of(riffle_pool *pool, const PGresult *result) {
  static const char *const LETTERS[] = {"D", "H", "s", "t", "c", "d", "n"};
  riffle_entry fields[G_N_ELEMENTS(LETTERS)];
  for (size_t i = 0; i < G_N_ELEMENTS(LETTERS); i++) {
    const char *text = PQresultErrorField(result, *LETTERS[i]);
    fields[i] = (riffle_entry){LETTERS[i], text ? riffle_string(pool, text) : NULL};
  }
  return riffle_with(pool, NULL, fields, G_N_ELEMENTS(fields));
}

riffle_answer text_answer(riffle_pool *pool, PGconn *catalog, riffle_op op, PGresult *result) {
  const char *code = result_error_code(result);
  if (code)
    return (riffle_answer){error_fields_of(pool, result), riffle_string(pool, code),
                           riffle_string(pool, result_error_message(result))};
  const riffle_value *columns = columns_of(pool, catalog, result);
  if (op == RIFFLE_OP_DESCRIBE)
    return (riffle_answer){.value =
                               RIFFLE_MAP_OF(pool, {"columns", columns},
                                             {"parameters", parameters_of(pool, catalog, result)})};
  if (!columns && !*PQcmdTuples(result)) return (riffle_answer){0};
  const int64_t count =
      columns ? PQntuples(result) : g_ascii_strtoll(PQcmdTuples(result), NULL, 10);
  return (riffle_answer){.value = RIFFLE_MAP_OF(pool, {"columns", columns},
                                                {"rows", rows_of(pool, result)},
                                                {"count", riffle_integer(pool, count)})};
}

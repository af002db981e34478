#include "sim/stores/postgres_server/marshal.h"

#include "sim/stores/postgres/types/datum.h"
#include "sim/stores/postgres_server/text_answers.h"
#include "sim/stores/statement.h"

#include <string.h>

struct Marshal {
  riffle_pool *pool;
  PGconn *catalog;
  GHashTable *types; /* by oid */
};

Marshal *marshal_new(riffle_pool *pool, PGconn *catalog) {
  Marshal *marshal = g_new(Marshal, 1);
  *marshal = (Marshal){pool, catalog, g_hash_table_new(NULL, NULL)};
  return marshal;
}

void marshal_free(Marshal *marshal) {
  g_hash_table_unref(marshal->types);
  g_free(marshal);
}

static Oid oid_at(const PGresult *row, int column) {
  return (Oid)g_ascii_strtoull(PQgetvalue(row, 0, column), NULL, 10);
}

/* A type that the model lacks is text. */
static const PgType *type_of(Marshal *marshal, Oid oid) {
  const PgType *type = g_hash_table_lookup(marshal->types, GUINT_TO_POINTER(oid));
  if (type) return type;
  g_auto(Problem) ignored = {0};
  g_autoptr(PGresult) row = link_query_new(
      marshal->catalog, &ignored,
      "SELECT typbasetype, CASE WHEN typcategory = 'A' THEN typelem ELSE 0 END,"
      " CASE WHEN typtype = 'b' THEN typname END FROM pg_catalog.pg_type WHERE oid = %u",
      oid);
  if (PQntuples(row) == 0) return pgtype(PG_TEXT);
  if (oid_at(row, 0))
    type = type_of(marshal, oid_at(row, 0));
  else if (oid_at(row, 1))
    type = pgtype_array(marshal->pool, type_of(marshal, oid_at(row, 1)));
  else
    type = pgtype_find(PQgetvalue(row, 0, 2));
  if (!type) type = pgtype(PG_TEXT);
  g_hash_table_insert(marshal->types, GUINT_TO_POINTER(oid), (void *)type);
  return type;
}

bool marshal_needs_description(const riffle_value *parameters) {
  for (size_t i = 0; parameters && i < parameters->length; i++) {
    const riffle_value *value = parameters->items[i];
    if (value->type == RIFFLE_LIST || value->type == RIFFLE_TIMESTAMP ||
        value->type == RIFFLE_BYTES)
      return true;
    if (value->type == RIFFLE_STRING &&
        (!g_utf8_validate_len(value->text, value->length, NULL) || strchr(value->text, '\\')))
      return true;
  }
  return false;
}

static riffle_answer error_answer(riffle_pool *pool, const char *code, const char *message) {
  return (riffle_answer){NULL, riffle_string(pool, code), riffle_string(pool, message)};
}

GPtrArray *marshal_new_parameters(Marshal *marshal, const riffle_value *parameters,
                                  const PGresult *description, riffle_answer *failure) {
  g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
  PgError error = {0};
  for (int i = 0; parameters && (size_t)i < parameters->length && !error.code; i++) {
    const riffle_value *value = parameters->items[i];
    const PgType *type = i < PQnparams(description) ? type_of(marshal, PQparamtype(description, i))
                                                    : pgtype(PG_TEXT);
    GString *text = g_string_new(NULL);
    if (value != riffle_null()) datum_print_parameter(text, type, value, &error);
    if (text->len > DATUM_MAX_BYTES) datum_text(marshal->pool, text, &error);
    g_ptr_array_add(texts, g_string_free(text, value == riffle_null()));
  }
  if (!error.code) return g_steal_pointer(&texts);
  *failure = error_answer(marshal->pool, error.code, error.message);
  return NULL;
}

/* What the model cannot hold, such as an array of arrays, stays text. */
static const riffle_value *cell_at(Marshal *marshal, const PGresult *result, int row, int column) {
  if (PQgetisnull(result, row, column)) return NULL;
  const char *text = PQgetvalue(result, row, column);
  const PgType *type = type_of(marshal, PQftype(result, column));
  Datum datum = datum_parse(marshal->pool, type, text, &(PgError){0});
  return datum ? datum_to_result(marshal->pool, type, datum) : riffle_string(marshal->pool, text);
}

static const riffle_value *rows_of(Marshal *marshal, const PGresult *result) {
  size_t width = (size_t)PQnfields(result);
  size_t height = (size_t)PQntuples(result);
  g_autofree riffle_entry *columns = g_new(riffle_entry, width);
  g_autofree const riffle_value **rows = g_new(const riffle_value *, height);
  for (int row = 0; row < PQntuples(result); row++) {
    for (int i = 0; i < PQnfields(result); i++)
      columns[i] = (riffle_entry){PQfname(result, i), cell_at(marshal, result, row, i)};
    rows[row] = riffle_with(marshal->pool, NULL, columns, width);
  }
  return riffle_list(marshal->pool, rows, height);
}

riffle_answer marshal_answer(Marshal *marshal, riffle_op op, PGresult *result) {
  if (request_is_from_wire(&(riffle_request){.op = op}))
    return text_answer(marshal->pool, marshal->catalog, op, result);
  const char *code = result_error_code(result);
  if (code) return error_answer(marshal->pool, code, result_error_message(result));
  if (op == RIFFLE_OP_QUERY) return (riffle_answer){.value = rows_of(marshal, result)};
  int64_t count = g_ascii_strtoll(PQcmdTuples(result), NULL, 10);
  return (riffle_answer){.value = riffle_integer(marshal->pool, count)};
}

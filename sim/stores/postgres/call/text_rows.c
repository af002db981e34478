#include "sim/stores/postgres/call/text_rows.h"

#include "sim/base/ticks.h"
#include "sim/stores/postgres/catalog/system.h"
#include "sim/stores/postgres/types/bytes.h"
#include "sim/stores/postgres/types/type_oid.h"
#include "sim/stores/statement.h"

const riffle_value *text_rows_declared(riffle_pool *pool, const riffle_value *parameters) {
  if (!parameters) return NULL;
  g_autofree const riffle_value **oids = g_new(const riffle_value *, parameters->length);
  for (size_t i = 0; i < parameters->length; i++)
    oids[i] = parameters->items[i]->items[PARAMETER_OID];
  return riffle_list(pool, oids, parameters->length);
}

Datum text_rows_parameter(PgExec *exec, const PgType *type, const riffle_value *parameter) {
  Datum text = datum_item(parameter, PARAMETER_TEXT);
  if (!text || !bytes_check_text(text->text, text->length, &exec->error)) return NULL;
  return datum_parse(exec->pool, type, text->text, &exec->error);
}

/* PostgreSQL describes a domain by the type that it is over. */
static const riffle_value *column_of(riffle_pool *pool, const char *name, const PgType *type) {
  type = pgtype_underlying(type);
  const PgType *shape = pgtype_base(pool, type);
  if (shape->kind == PG_ENUM) shape = pgtype(PG_TEXT);
  if (shape->element && shape->element->kind == PG_ENUM)
    shape = pgtype_array(pool, pgtype(PG_TEXT));
  const int64_t oid = system_type_oid(pool, type)->integer;
  return statement_column(pool, name, oid ? oid : OID_TEXT, pgtype_modifier(type),
                          type == &PGTYPE_VECTOR ? 0 : pgtype_builtin_oid(shape),
                          type->element ? system_type_oid(pool, type->element)->integer : 0);
}

static const riffle_value *columns_of(riffle_pool *pool, const char *const *names,
                                      const PgType *const *types, size_t count) {
  g_autofree const riffle_value **columns = g_new(const riffle_value *, count);
  for (size_t i = 0; i < count; i++) columns[i] = column_of(pool, names ? names[i] : "", types[i]);
  return riffle_list(pool, columns, count);
}

static const riffle_value *result_columns(riffle_pool *pool, const PlanQuery *query) {
  const bool gives_rows =
      query->change ? query->change->returning != NULL : query->count || !query->plan->procedure;
  return gives_rows ? columns_of(pool, query->names, query->types, query->count) : NULL;
}

const riffle_value *text_rows_read(PgExec *exec, const PlanQuery *query, Stream *stream) {
  riffle_pool *pool = exec->pool;
  const riffle_value *columns = result_columns(pool, query);
  g_autoptr(GPtrArray) rows = g_ptr_array_new();
  g_autoptr(GString) text = g_string_new(NULL);
  g_autofree Datum *cells = g_new(Datum, query->count);
  /* The clock looks for ticks in a result, and could not find them in text. */
  Datum ticked = NULL;
  int64_t count = 0;
  for (Datum row; (row = stream_next(stream)); count++) {
    for (size_t i = 0; columns && i < query->count; i++) {
      Datum datum = datum_item(row, i);
      if (datum && value_holds_tick(datum)) ticked = datum;
      if (datum) datum_print(g_string_truncate(text, 0), query->types[i], datum);
      cells[i] = datum ? datum_text(pool, text, &exec->error) : NULL;
    }
    if (columns) g_ptr_array_add(rows, (void *)riffle_list(pool, cells, query->count));
  }
  return RIFFLE_MAP_OF(
      pool, {"columns", columns}, {"count", riffle_integer(pool, count)}, {"ticked", ticked},
      {"rows", columns ? riffle_list(pool, (Datum *)rows->pdata, rows->len) : NULL});
}

const riffle_value *text_rows_describe(riffle_pool *pool, const Plan *plan) {
  return RIFFLE_MAP_OF(
      pool, {"columns", result_columns(pool, plan->root)},
      {"parameters", columns_of(pool, NULL, plan->parameter_types, plan->parameter_count)});
}

const riffle_value *text_rows_of_setting(riffle_pool *pool, const riffle_value *row) {
  return RIFFLE_MAP_OF(
      pool,
      {"columns", RIFFLE_LIST_OF(pool, column_of(pool, row->fields->key->text, pgtype(PG_TEXT)))},
      {"rows", RIFFLE_LIST_OF(pool, RIFFLE_LIST_OF(pool, row->fields->value))});
}

/* The last name that the message quotes after a word that matches the pattern. */
static const riffle_value *name_after(riffle_pool *pool, const char *message, const char *words) {
  g_autofree char *pattern = g_strdup_printf("^.*\\b(?:%s) \"([^\"]*)\"", words);
  g_auto(GStrv) parts = g_regex_split_simple(pattern, message, G_REGEX_RAW, 0);
  return g_strv_length(parts) > 1 ? riffle_string(pool, parts[1]) : NULL;
}

const riffle_value *text_rows_error_fields(riffle_pool *pool, const Catalog *catalog,
                                           const PgError *error) {
  if (!g_str_has_prefix(error->code, "23")) return NULL;
  const riffle_value *constraint = name_after(pool, error->message, "constraint");
  const riffle_value *table = name_after(pool, error->message, "table|relation");
  const riffle_value *schema = NULL;
  g_autoptr(GPtrArray) tables = catalog_list_new(catalog, OBJECT_TABLE);
  for (guint i = 0; i < tables->len && !schema; i++) {
    const Table *candidate = tables->pdata[i];
    if ((table && !g_str_equal(candidate->object.name, table->text)) || (!table && !constraint) ||
        (constraint && !table_find_constraint(candidate, constraint->text)))
      continue;
    table = riffle_string(pool, candidate->object.name);
    schema = riffle_string(pool, candidate->object.schema);
  }
  return RIFFLE_MAP_OF(pool, {"s", schema}, {"t", table}, {"n", constraint},
                       {"c", name_after(pool, error->message, "column")});
}

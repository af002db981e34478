/* Datums as an application sends and receives them. */
#include "sim/base/timestamp.h"
#include "sim/base/value_text.h"
#include "sim/stores/postgres/types/bytes.h"
#include "sim/stores/postgres/types/calendar.h"
#include "sim/stores/postgres/types/json.h"
#include "sim/stores/postgres/types/list_text.h"
#include "sim/stores/postgres/types/numeric.h"

#include <math.h>

static const riffle_value *list_to_result(riffle_pool *pool, const PgType *element, Datum list) {
  g_autofree const riffle_value **items = g_new(const riffle_value *, list->length);
  for (size_t i = 0; i < list->length; i++)
    items[i] = datum_to_result(pool, element, datum_item(list, i));
  return riffle_list(pool, items, list->length);
}

static const riffle_value *jsonb_to_result(riffle_pool *pool, Datum json) {
  if (json == jsonb_null(pool)) return riffle_null();
  if (json->type == RIFFLE_BYTES) return riffle_float(pool, numeric_to_double(json));
  if (json->type == RIFFLE_LIST) return list_to_result(pool, pgtype(PG_JSONB), json);
  if (json->type != RIFFLE_MAP) return json;
  g_autofree riffle_field *fields = g_new(riffle_field, json->length);
  for (size_t i = 0; i < json->length; i++)
    fields[i] = (riffle_field){json->fields[i].key, jsonb_to_result(pool, json->fields[i].value)};
  return riffle_map(pool, fields, json->length);
}

const riffle_value *datum_to_result(riffle_pool *pool, const PgType *type, Datum datum) {
  if (!datum) return NULL;
  switch (type->kind) {
  case PG_JSON:
    return datum_to_result(pool, pgtype(PG_JSONB), jsonb_parse(pool, datum->text, &(PgError){0}));
  case PG_JSONB: return jsonb_to_result(pool, datum);
  case PG_ARRAY: return list_to_result(pool, type->element, datum);
  case PG_TIMESTAMP:
  case PG_TIMESTAMPTZ:
    if (datum->time >= TIMESTAMP_MIN && datum->time <= TIMESTAMP_MAX) return datum;
    break;
  case PG_FLOAT4:
  case PG_DATE:
  case PG_TIME:
  case PG_INTERVAL:
  case PG_CIDR:
  case PG_INET:
  case PG_RANGE:
  case PG_RECORD: break;
  default: return datum;
  }
  g_autoptr(GString) text = g_string_new(NULL);
  datum_print(text, type, datum);
  /* A driver reads a real from its text, so 0.1 comes back as 0.1. */
  if (type->kind == PG_FLOAT4) return riffle_float(pool, g_ascii_strtod(text->str, NULL));
  return riffle_string(pool, text->str);
}

static bool print_json(GString *text, const riffle_value *value, PgError *error);

static bool print_json_members(GString *text, const riffle_value *value, PgError *error) {
  bool keyed = value->type == RIFFLE_MAP;
  g_string_append_c(text, keyed ? '{' : '[');
  for (size_t i = 0; i < value->length && text->len <= DATUM_MAX_BYTES; i++) {
    if (i) g_string_append_c(text, ',');
    if (keyed && print_json(text, value->fields[i].key, error)) g_string_append_c(text, ':');
    print_json(text, keyed ? value->fields[i].value : value->items[i], error);
  }
  g_string_append_c(text, keyed ? '}' : ']');
  return !error->code;
}

static bool print_json(GString *text, const riffle_value *value, PgError *error) {
  switch (value->type) {
  case RIFFLE_NULL: g_string_append(text, "null"); return true;
  case RIFFLE_LIST:
  case RIFFLE_MAP: return print_json_members(text, value, error);
  case RIFFLE_FLOAT: float_append_text(text, value->number); return true;
  case RIFFLE_BOOLEAN:
  case RIFFLE_INTEGER: jsonb_print(text, value); return true;
  default: break;
  }
  g_autoptr(GString) string = g_string_new(NULL);
  if (!datum_print_parameter(string, pgtype(PG_TEXT), value, error)) return false;
  json_print_string(text, string->str);
  return true;
}

static bool print_array(GString *text, const PgType *element, const riffle_value *list,
                        PgError *error) {
  g_autoptr(GString) item = g_string_new(NULL);
  g_string_append_c(text, '{');
  for (size_t i = 0; i < list->length && text->len <= DATUM_MAX_BYTES; i++) {
    if (i) g_string_append_c(text, ',');
    if (!datum_item(list, i))
      g_string_append(text, "NULL");
    else if (list->items[i]->type == RIFFLE_LIST && !pgtype_is_json(element))
      print_array(text, element, list->items[i], error);
    else if (datum_print_parameter(g_string_truncate(item, 0), element, list->items[i], error))
      array_print_element(text, item->str);
  }
  g_string_append_c(text, '}');
  return !error->code;
}

bool datum_print_parameter(GString *text, const PgType *type, const riffle_value *value,
                           PgError *error) {
  if (pgtype_is_json(type) && value->type != RIFFLE_STRING) return print_json(text, value, error);
  switch (value->type) {
  case RIFFLE_BOOLEAN:
  case RIFFLE_INTEGER:
  case RIFFLE_MAP: return print_json(text, value, error);
  case RIFFLE_FLOAT:
    /* An integer's input function would not take a whole number written as 1e+15. */
    if (pgtype_is_integer(type) && fabs(value->number) < 0x1p63 &&
        rint(value->number) == value->number)
      g_string_append_printf(text, "%.0f", value->number);
    else
      float_print(text, pgtype(PG_FLOAT8), value->number);
    return true;
  case RIFFLE_TIMESTAMP: g_string_append(text, timestamp_format(value->time).text); return true;
  case RIFFLE_LIST: return print_array(text, type->element ? type->element : type, value, error);
  case RIFFLE_STRING:
  case RIFFLE_BYTES:
    if (value->type == RIFFLE_BYTES || type->kind == PG_BYTEA)
      datum_print(text, pgtype(PG_BYTEA), value);
    else if (bytes_check_text(value->text, value->length, error))
      g_string_append(text, value->text);
    return !error->code;
  default: return pgerror_refuse(error, "a Firestore value as a parameter");
  }
}

Datum datum_from_parameter(riffle_pool *pool, const PgType *type, const riffle_value *value,
                           PgError *error) {
  if (!value || value == riffle_null()) return NULL;
  g_autoptr(GString) text = g_string_new(NULL);
  if (!datum_print_parameter(text, type, value, error) || !datum_text(pool, text, error))
    return NULL;
  return datum_parse(pool, type, text->str, error);
}

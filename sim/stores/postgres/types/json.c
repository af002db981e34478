#include "sim/stores/postgres/types/json.h"

#include "sim/base/value_order.h"
#include "sim/stores/postgres/types/calendar.h"
#include "sim/stores/postgres/types/numeric.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static JsonKind jsonb_kind(Datum json) {
  switch (json->type) {
  case RIFFLE_STRING: return JSON_KIND_STRING;
  case RIFFLE_BOOLEAN: return JSON_KIND_BOOLEAN;
  case RIFFLE_LIST: return JSON_KIND_ARRAY;
  case RIFFLE_MAP: return JSON_KIND_OBJECT;
  case RIFFLE_BYTES: return *json->text == 'n' ? JSON_KIND_NULL : JSON_KIND_NUMBER;
  default: return JSON_KIND_NUMBER;
  }
}

JsonKind json_kind(const PgType *type, Datum json) {
  if (type->kind == PG_JSONB) return jsonb_kind(json);
  switch (*skip_spaces(json->text)) {
  case 'n': return JSON_KIND_NULL;
  case '"': return JSON_KIND_STRING;
  case 't':
  case 'f': return JSON_KIND_BOOLEAN;
  case '[': return JSON_KIND_ARRAY;
  case '{': return JSON_KIND_OBJECT;
  default: return JSON_KIND_NUMBER;
  }
}

const char *json_kind_name(JsonKind kind) {
  static const char *const NAMES[] = {"null", "string", "number", "boolean", "array", "object"};
  return NAMES[kind];
}

static int compare_keys(const void *a, const void *b) {
  Datum left = ((const riffle_field *)a)->key;
  Datum right = ((const riffle_field *)b)->key;
  return left->length != right->length ? DATUM_ORDER(left->length, right->length)
                                       : value_compare(left, right);
}

/* jsonb keeps shorter keys first. */
static riffle_field *new_ordered_fields(Datum object) {
  riffle_field *fields = g_memdup2(object->fields, object->length * sizeof *fields);
  if (fields) qsort(fields, object->length, sizeof *fields, compare_keys);
  return fields;
}

Datum json_members(riffle_pool *pool, const PgType *type, Datum json) {
  if (type->kind == PG_JSON) return json_split(pool, json->text);
  if (json->type == RIFFLE_LIST) return json;
  g_autofree riffle_field *fields = new_ordered_fields(json);
  g_autofree Datum *pairs = g_new(Datum, json->length);
  for (size_t i = 0; i < json->length; i++)
    pairs[i] = RIFFLE_LIST_OF(pool, fields[i].key, fields[i].value);
  return riffle_list(pool, pairs, json->length);
}

Datum json_unquote(riffle_pool *pool, const PgType *type, Datum json) {
  JsonKind kind = json ? json_kind(type, json) : JSON_KIND_NULL;
  if (kind == JSON_KIND_NULL) return NULL;
  if (type->kind == PG_JSON)
    return kind == JSON_KIND_STRING ? jsonb_parse(pool, json->text, &(PgError){0}) : json;
  if (kind == JSON_KIND_STRING) return json;
  g_autoptr(GString) text = g_string_new(NULL);
  jsonb_print(text, json);
  return riffle_string(pool, text->str);
}

Datum jsonb_null(riffle_pool *pool) {
  return riffle_text(pool, RIFFLE_BYTES, "null", strlen("null"));
}

static Datum retag(riffle_pool *pool, Datum number, riffle_type type) {
  if (number->type == RIFFLE_INTEGER) return number;
  return riffle_text(pool, type, number->text, number->length);
}

Datum jsonb_to_numeric(riffle_pool *pool, Datum number) {
  return retag(pool, number, RIFFLE_STRING);
}

Datum jsonb_of_numeric(riffle_pool *pool, Datum number) {
  return retag(pool, number, RIFFLE_BYTES);
}

static int compare_nested(Datum a, Datum b);

static int compare_objects(Datum a, Datum b) {
  g_autofree riffle_field *left = new_ordered_fields(a);
  g_autofree riffle_field *right = new_ordered_fields(b);
  int order = 0;
  for (size_t i = 0; i < a->length && !order; i++) {
    order = value_compare(left[i].key, right[i].key);
    if (!order) order = compare_nested(left[i].value, right[i].value);
  }
  return order;
}

static int compare_nested(Datum a, Datum b) {
  if (a == b) return 0;
  JsonKind kind = jsonb_kind(a);
  if (kind != jsonb_kind(b)) return DATUM_ORDER(kind, jsonb_kind(b));
  if (kind == JSON_KIND_NUMBER) return numeric_compare(a, b);
  if (kind < JSON_KIND_ARRAY) return value_compare(a, b);
  if (a->length != b->length) return DATUM_ORDER(a->length, b->length);
  if (kind == JSON_KIND_OBJECT) return compare_objects(a, b);
  int order = 0;
  for (size_t i = 0; i < a->length && !order; i++) order = compare_nested(a->items[i], b->items[i]);
  return order;
}

int jsonb_compare(Datum a, Datum b) {
  /* At the top, PostgreSQL puts an empty array before everything else. */
  bool a_empty = a->type == RIFFLE_LIST && !a->length;
  bool b_empty = b->type == RIFFLE_LIST && !b->length;
  return a_empty || b_empty ? b_empty - a_empty : compare_nested(a, b);
}

Datum jsonb_key(riffle_pool *pool, Datum json) {
  if (jsonb_kind(json) == JSON_KIND_NUMBER) return jsonb_of_numeric(pool, numeric_trim(pool, json));
  if (json->type == RIFFLE_LIST) return datum_key(pool, pgtype_array(pool, pgtype(PG_JSONB)), json);
  if (json->type != RIFFLE_MAP) return json;
  g_autofree riffle_field *fields = new_ordered_fields(json);
  for (size_t i = 0; i < json->length; i++) fields[i].value = jsonb_key(pool, fields[i].value);
  return riffle_map(pool, fields, json->length);
}

void json_print_string(GString *text, const char *string) {
  static const char SPECIAL[] = "\"\\\b\f\n\r\t";
  g_string_append_c(text, '"');
  for (const char *at = string; *at; at++) {
    const char *special = strchr(SPECIAL, *at);
    if (special)
      g_string_append_printf(text, "\\%c", "\"\\bfnrt"[special - SPECIAL]);
    else if ((unsigned char)*at < ' ')
      g_string_append_printf(text, "\\u%04x", *at);
    else
      g_string_append_c(text, *at);
  }
  g_string_append_c(text, '"');
}

static void print_container(GString *text, Datum json) {
  bool keyed = json->type == RIFFLE_MAP;
  g_autofree riffle_field *fields = keyed ? new_ordered_fields(json) : NULL;
  g_string_append_c(text, keyed ? '{' : '[');
  for (size_t i = 0; i < json->length && text->len <= DATUM_MAX_BYTES; i++) {
    if (i) g_string_append(text, ", ");
    if (keyed) {
      json_print_string(text, fields[i].key->text);
      g_string_append(text, ": ");
    }
    jsonb_print(text, keyed ? fields[i].value : json->items[i]);
  }
  g_string_append_c(text, keyed ? '}' : ']');
}

void jsonb_print(GString *text, Datum json) {
  switch (jsonb_kind(json)) {
  case JSON_KIND_NULL: g_string_append(text, "null"); break;
  case JSON_KIND_STRING: json_print_string(text, json->text); break;
  case JSON_KIND_NUMBER: numeric_print(text, json); break;
  case JSON_KIND_BOOLEAN: g_string_append(text, json->boolean ? "true" : "false"); break;
  default: print_container(text, json);
  }
}

static void print_members(GString *text, const PgType *type, Datum list) {
  bool keyed = type->kind == PG_RECORD;
  g_string_append_c(text, keyed ? '{' : '[');
  for (size_t i = 0; i < list->length && text->len <= DATUM_MAX_BYTES; i++) {
    if (i) g_string_append_c(text, ',');
    if (keyed) {
      json_print_string(text, type->labels->items[i]->text);
      g_string_append_c(text, ':');
    }
    json_print_datum(text, pgtype_member(type, i), datum_item(list, i));
  }
  g_string_append_c(text, keyed ? '}' : ']');
}

void json_print_datum(GString *text, const PgType *type, Datum datum) {
  if (!datum) {
    g_string_append(text, "null");
  } else if (type->kind == PG_BOOL) {
    jsonb_print(text, datum);
  } else if (type->kind == PG_ARRAY || type->kind == PG_RECORD) {
    print_members(text, type, datum);
  } else if (pgtype_is_json(type) ||
             (pgtype_is_number(type) && (datum->type != RIFFLE_FLOAT || isfinite(datum->number)))) {
    datum_print(text, type, datum);
  } else {
    g_autoptr(GString) string = g_string_new(NULL);
    if (pgtype_is_instant(type))
      calendar_print(string, type, datum, true);
    else
      datum_print(string, type, datum);
    json_print_string(text, string->str);
  }
}

bool json_read_index(const char *step, size_t length, int64_t *index) {
  char *end = NULL;
  *index = g_ascii_strtoll(step, &end, 10);
  if (end == step || *end || *index != (int32_t)*index) return false;
  if (*index < 0) *index += (int64_t)length;
  return true;
}

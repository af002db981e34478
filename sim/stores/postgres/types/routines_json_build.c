/* Making json and jsonb. Each writes json's text, spaced as PostgreSQL spaces it; jsonb parses
 * that. */
#include "sim/stores/postgres/types/builtin.h"
#include "sim/stores/postgres/types/json.h"

static Datum result_json(const RoutineCall *call, const GString *text) {
  if (!result_text(call, text) || call->error->code) return NULL;
  return datum_parse(call->pool, call->type, text->str, call->error);
}

static Datum to_json(const RoutineCall *call) {
  g_autoptr(GString) text = g_string_new(NULL);
  json_print_datum(text, call->types[0], call->args[0]);
  return result_json(call, text);
}

static void print_key(const RoutineCall *call, GString *text, const PgType *type, Datum key) {
  bool is_aggregate = call->routine->flags & ROUTINE_AGGREGATE;
  if (!key) {
    pgerror_raise(call->error, "22023",
                  is_aggregate ? "field name must not be null"
                               : "null value not allowed for object key");
  } else if (pgtype_is_json(type) || type->kind >= PG_ARRAY) {
    pgerror_raise(call->error, "22023", "key value must be scalar, not array, composite, or json");
  } else {
    size_t start = text->len;
    json_print_datum(text, type, key);
    if (text->str[start] != '"')
      g_string_append_c(g_string_insert_c(text, (gssize)start, '"'), '"');
  }
  g_string_append(text, " : ");
}

enum { BUILDS_ARRAY, BUILDS_OBJECT };

static Datum build(const RoutineCall *call) {
  bool keyed = call->routine->variant == BUILDS_OBJECT;
  if (keyed && call->count % 2)
    return pgerror_raise(call->error, "22023", "argument list must have even number of elements");
  g_autoptr(GString) text = g_string_new(keyed ? "{" : "[");
  for (size_t i = 0; i < call->count && text->len <= DATUM_MAX_BYTES; i++) {
    if (i) g_string_append(text, ", ");
    if (keyed) print_key(call, text, call->types[i], call->args[i]);
    i += keyed;
    json_print_datum(text, call->types[i], call->args[i]);
  }
  return result_json(call, g_string_append_c(text, keyed ? '}' : ']'));
}

static Datum gather(const RoutineCall *call) {
  bool keyed = call->count == 2;
  Datum values = call->args[keyed];
  const PgType *type = call->types[keyed];
  g_autoptr(GString) text = g_string_new(keyed ? "{ " : "[");
  for (size_t i = 0; i < values->length && text->len <= DATUM_MAX_BYTES; i++) {
    Datum value = datum_item(values, i);
    if (i) g_string_append(text, !keyed && value && type->kind >= PG_ARRAY ? ", \n " : ", ");
    if (keyed) print_key(call, text, call->types[0], datum_item(call->args[0], i));
    json_print_datum(text, type, value);
  }
  return result_json(call, g_string_append(text, keyed ? " }" : "]"));
}

static void print_without_nulls(const RoutineCall *call, GString *text, Datum json) {
  const PgType *type = call->type;
  JsonKind kind = json_kind(type, json);
  if (kind < JSON_KIND_ARRAY) {
    if (kind == JSON_KIND_STRING)
      json_print_string(text, json_unquote(call->pool, type, json)->text);
    else
      datum_print(text, type, json);
    return;
  }
  bool keyed = kind == JSON_KIND_OBJECT;
  Datum members = json_members(call->pool, type, json);
  size_t empty = g_string_append_c(text, keyed ? '{' : '[')->len;
  for (size_t i = 0; i < members->length; i++) {
    Datum value = keyed ? members->items[i]->items[1] : members->items[i];
    if (keyed && json_kind(type, value) == JSON_KIND_NULL) continue;
    if (text->len > empty) g_string_append_c(text, ',');
    if (keyed) {
      json_print_string(text, members->items[i]->items[0]->text);
      g_string_append_c(text, ':');
    }
    print_without_nulls(call, text, value);
  }
  g_string_append_c(text, keyed ? '}' : ']');
}

static Datum strip_nulls(const RoutineCall *call) {
  g_autoptr(GString) text = g_string_new(NULL);
  print_without_nulls(call, text, call->args[0]);
  return result_json(call, text);
}

#define BUILDERS(J)                                                                                \
  {"to_" J, "element", J, to_json, 0, 0},                                                          \
      {J "_build_array", "", J, build, ROUTINE_LAX, BUILDS_ARRAY},                                 \
      {J "_build_array", "any...", J, build, ROUTINE_LAX, BUILDS_ARRAY},                           \
      {J "_build_object", "", J, build, ROUTINE_LAX, BUILDS_OBJECT},                               \
      {J "_build_object", "any...", J, build, ROUTINE_LAX, BUILDS_OBJECT},                         \
      {J "_agg", "element", J, gather, ROUTINE_AGGREGATE, 0},                                      \
      {J "_object_agg", "any any", J, gather, ROUTINE_AGGREGATE, 0}, {                             \
    J "_strip_nulls", J, J, strip_nulls, 0, 0                                                      \
  }

const PgRoutine JSON_BUILD_ROUTINES[] = {
    BUILDERS("json"),
    BUILDERS("jsonb"),
    {"row_to_json", "record", "json", to_json, 0, 0},
    {"row_to_json", "record bool", "json", NULL, 0, 0},
    {"array_to_json", "array", "json", to_json, 0, 0},
    {"array_to_json", "array bool", "json", NULL, 0, 0},
    {0},
};

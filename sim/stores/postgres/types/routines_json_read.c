/* Looking into json and jsonb. */
#include "sim/stores/postgres/types/builtin.h"
#include "sim/stores/postgres/types/json.h"
#include "sim/stores/postgres/types/list_text.h"

#include "sim/base/value_order.h"

static JsonKind kind_of(const RoutineCall *call, Datum json) {
  return json_kind(call->types[0], json);
}

static Datum members_of(const RoutineCall *call, Datum json) {
  return json_members(call->pool, call->types[0], json);
}

/* The value as a result of `type`, which is text or the type that it has. */
static Datum deliver(const RoutineCall *call, const PgType *type, Datum json) {
  return type->kind == PG_TEXT ? json_unquote(call->pool, call->types[0], json) : json;
}

static Datum field_of(riffle_pool *pool, const PgType *type, Datum object, Datum key) {
  if (type->kind == PG_JSONB) return value_find(object, key->text, key->length);
  Datum pairs = json_members(pool, type, object);
  for (size_t i = pairs->length; i--;)
    if (pairs->items[i]->items[0] == key) return pairs->items[i]->items[1];
  return NULL;
}

static Datum field(const RoutineCall *call) {
  if (kind_of(call, call->args[0]) != JSON_KIND_OBJECT) return NULL;
  return deliver(call, call->type,
                 field_of(call->pool, call->types[0], call->args[0], call->args[1]));
}

static Datum element(const RoutineCall *call) {
  Datum json = call->args[0];
  JsonKind kind = kind_of(call, json);
  /* A jsonb scalar is stored as an array of one. */
  bool wrapped = kind < JSON_KIND_ARRAY && call->types[0]->kind == PG_JSONB;
  if (kind != JSON_KIND_ARRAY && !wrapped) return NULL;
  Datum items = wrapped ? RIFFLE_LIST_OF(call->pool, json) : members_of(call, json);
  int64_t index = call->args[1]->integer;
  return deliver(call, call->type,
                 riffle_item(items, (size_t)index + (index < 0 ? items->length : 0)));
}

static Datum follow(const RoutineCall *call) {
  Datum path = call->types[1]->kind == PG_ARRAY
                   ? call->args[1]
                   : riffle_list(call->pool, call->args + 1, call->count - 1);
  Datum json = call->args[0];
  for (size_t i = 0; json && i < path->length; i++) {
    Datum step = datum_item(path, i);
    JsonKind kind = kind_of(call, json);
    if (!step || kind < JSON_KIND_ARRAY) return NULL;
    if (kind == JSON_KIND_OBJECT) {
      json = field_of(call->pool, call->types[0], json, step);
      continue;
    }
    Datum items = members_of(call, json);
    int64_t index = 0;
    json = json_read_index(step->text, items->length, &index) ? riffle_item(items, (size_t)index)
                                                              : NULL;
  }
  return deliver(call, call->type, json);
}

static Datum type_of(const RoutineCall *call) {
  return riffle_string(call->pool, json_kind_name(kind_of(call, call->args[0])));
}

static bool expect(const RoutineCall *call, const PgType *type, Datum json, JsonKind wanted) {
  JsonKind kind = json_kind(type, json);
  return kind == wanted ||
         pgerror_raise(call->error, "22023", "cannot call %s on %s", call->routine->name,
                       kind < JSON_KIND_ARRAY    ? "a scalar"
                       : kind == JSON_KIND_ARRAY ? "an array"
                                                 : "an object");
}

static Datum array_length(const RoutineCall *call) {
  if (!expect(call, call->types[0], call->args[0], JSON_KIND_ARRAY)) return NULL;
  return result_integer(call, members_of(call, call->args[0])->length);
}

enum { ELEMENTS, KEYS, PAIRS };

static Datum each(const RoutineCall *call) {
  int wanted = call->routine->variant;
  if (!expect(call, call->types[0], call->args[0],
              wanted == ELEMENTS ? JSON_KIND_ARRAY : JSON_KIND_OBJECT))
    return NULL;
  Datum members = members_of(call, call->args[0]);
  const PgType *type = call->type->element;
  g_autoptr(GPtrArray) rows = g_ptr_array_new();
  for (size_t i = 0; i < members->length; i++) {
    Datum member = members->items[i];
    datum_append(rows, wanted == ELEMENTS ? deliver(call, type, member)
                       : wanted == KEYS
                           ? member->items[0]
                           : RIFFLE_LIST_OF(call->pool, member->items[0],
                                            deliver(call, type->fields[1], member->items[1])));
  }
  return result_list(call, rows);
}

/* Converts JSON to a column's type. `base` fills the fields of a record that it lacks. */
static Datum populate(const RoutineCall *call, const PgType *type, Datum json, Datum base) {
  riffle_pool *pool = call->pool;
  const PgType *source = call->types[call->count - 1];
  JsonKind kind = json_kind(source, json);
  if (kind == JSON_KIND_NULL) return NULL;
  if (type->kind < PG_ARRAY || kind == JSON_KIND_STRING) {
    g_autoptr(GString) text = g_string_new(NULL);
    datum_print(text, source, json);
    return datum_parse(pool, type,
                       pgtype_is_json(type) ? text->str : json_unquote(pool, source, json)->text,
                       call->error);
  }
  if (type->kind == PG_ARRAY && kind != JSON_KIND_ARRAY)
    return pgerror_raise(call->error, "22P02", "expected JSON array");
  if (type->kind == PG_RECORD && !expect(call, source, json, JSON_KIND_OBJECT)) return NULL;
  Datum members = type->kind == PG_ARRAY ? json_members(pool, source, json) : type->labels;
  g_autoptr(GPtrArray) items = g_ptr_array_new();
  for (size_t i = 0; i < members->length; i++) {
    Datum member = members->items[i];
    if (type->kind == PG_RECORD)
      member = field_of(pool, source, json, member);
    else if (json_kind(source, member) == JSON_KIND_ARRAY)
      return array_refuse_dimensions(call->error);
    datum_append(items, member ? populate(call, pgtype_member(type, i), member, NULL)
                               : datum_item(base, i));
  }
  return result_list(call, items);
}

static Datum to_records(const RoutineCall *call) {
  const PgType *source = call->types[call->count - 1];
  Datum json = call->args[call->count - 1];
  Datum base = call->count > 1 ? call->args[0] : NULL;
  bool is_set = call->routine->flags & ROUTINE_SET;
  if (!json) return is_set ? NULL : base;
  if (!expect(call, source, json, is_set ? JSON_KIND_ARRAY : JSON_KIND_OBJECT)) return NULL;
  if (!is_set) return populate(call, call->type, json, base);
  Datum objects = json_members(call->pool, source, json);
  g_autoptr(GPtrArray) rows = g_ptr_array_new();
  for (size_t i = 0;
       i < objects->length && expect(call, source, objects->items[i], JSON_KIND_OBJECT); i++)
    datum_append(rows, populate(call, call->type->element, objects->items[i], base));
  return result_list(call, rows);
}

static bool contains(Datum whole, Datum part);

static bool has_item_containing(Datum array, Datum part) {
  for (size_t i = 0; i < array->length; i++)
    if (contains(array->items[i], part)) return true;
  return false;
}

static bool contains(Datum whole, Datum part) {
  if (part->type != RIFFLE_LIST && part->type != RIFFLE_MAP) return jsonb_compare(whole, part) == 0;
  if (whole->type != part->type) return false;
  for (size_t i = 0; i < part->length; i++) {
    if (part->type == RIFFLE_LIST) {
      if (!has_item_containing(whole, part->items[i])) return false;
      continue;
    }
    Datum key = part->fields[i].key;
    Datum value = value_find(whole, key->text, key->length);
    if (!value || !contains(value, part->fields[i].value)) return false;
  }
  return true;
}

/* The variant is the index of the argument that should hold the other. */
static Datum containment(const RoutineCall *call) {
  Datum whole = call->args[call->routine->variant];
  Datum part = call->args[!call->routine->variant];
  bool seeks_scalar = whole->type == RIFFLE_LIST && kind_of(call, part) < JSON_KIND_ARRAY;
  return riffle_boolean(seeks_scalar ? has_item_containing(whole, part) : contains(whole, part));
}

static bool has_key(Datum json, Datum key) {
  if (json->type == RIFFLE_LIST) return has_item_containing(json, key);
  return json == key || value_find(json, key->text, key->length);
}

enum { ALL_KEYS, ANY_KEY };

static Datum has_keys(const RoutineCall *call) {
  Datum keys = call->args[1];
  if (keys->type != RIFFLE_LIST) return riffle_boolean(has_key(call->args[0], keys));
  bool decisive = call->routine->variant == ANY_KEY;
  for (size_t i = 0; i < keys->length; i++)
    if (datum_item(keys, i) && has_key(call->args[0], keys->items[i]) == decisive)
      return riffle_boolean(decisive);
  return riffle_boolean(!decisive);
}

#define READERS(J)                                                                                 \
  {"->", J " text", J, field, 0, 0}, {"->>", J " text", "text", field, 0, 0},                      \
      {"->", J " int4", J, element, 0, 0}, {"->>", J " int4", "text", element, 0, 0},              \
      {"#>", J " text[]", J, follow, 0, 0}, {"#>>", J " text[]", "text", follow, 0, 0},            \
      {J "_extract_path", J " text...", J, follow, 0, 0},                                          \
      {J "_extract_path_text", J " text...", "text", follow, 0, 0},                                \
      {J "_typeof", J, "text", type_of, 0, 0}, {J "_array_length", J, "int4", array_length, 0, 0}, \
      {J "_array_elements", J, "value:" J, each, ROUTINE_SET, ELEMENTS},                           \
      {J "_array_elements_text", J, "value:text", each, ROUTINE_SET, ELEMENTS},                    \
      {J "_object_keys", J, "text", each, ROUTINE_SET, KEYS},                                      \
      {J "_each", J, "key:text value:" J, each, ROUTINE_SET, PAIRS},                               \
      {J "_each_text", J, "key:text value:text", each, ROUTINE_SET, PAIRS},                        \
      {J "_to_record", J, "record", to_records, ROUTINE_PARSES, 0},                                \
      {J "_to_recordset", J, "record", to_records, ROUTINE_PARSES | ROUTINE_SET, 0},               \
      {J "_populate_record", "record " J, "T", to_records, ROUTINE_PARSES | ROUTINE_LAX, 0}, {     \
    J "_populate_recordset", "record " J, "T", to_records,                                         \
        ROUTINE_PARSES | ROUTINE_LAX | ROUTINE_SET, 0                                              \
  }

const PgRoutine JSON_READ_ROUTINES[] = {
    READERS("json"),
    READERS("jsonb"),
    {"@>", "jsonb jsonb", "bool", containment, 0, 0},
    {"<@", "jsonb jsonb", "bool", containment, 0, 1},
    {"?", "jsonb text", "bool", has_keys, 0, 0},
    {"?|", "jsonb text[]", "bool", has_keys, 0, ANY_KEY},
    {"?&", "jsonb text[]", "bool", has_keys, 0, ALL_KEYS},
    {"jsonb_exists", "jsonb text", "bool", has_keys, 0, 0},
    {"jsonb_exists_any", "jsonb text[]", "bool", has_keys, 0, ANY_KEY},
    {"jsonb_exists_all", "jsonb text[]", "bool", has_keys, 0, ALL_KEYS},
    {0},
};

/* Arrays, and the sets that are made from them or counted out. */
#include "sim/stores/postgres/types/builtin.h"
#include "sim/stores/postgres/types/list_text.h"
#include "sim/stores/postgres/types/numeric.h"

enum { LOWER_BOUND, UPPER_BOUND };
enum { CONTAINS, IS_CONTAINED, OVERLAPS };

/* Joins arrays and single elements. A NULL array adds nothing. */
static Datum concatenate(const RoutineCall *call) {
  g_autoptr(GPtrArray) items = g_ptr_array_new();
  bool any = false;
  for (size_t i = 0; i < call->count; i++) {
    Datum arg = call->args[i];
    bool is_array = call->types[i]->kind == PG_ARRAY;
    if (!is_array) datum_append(items, arg);
    for (size_t j = 0; is_array && arg && j < arg->length; j++) datum_append(items, arg->items[j]);
    any |= arg || !is_array;
  }
  return any ? result_list(call, items) : NULL;
}

static Datum item(const RoutineCall *call) {
  return datum_item(call->args[0], (size_t)(call->args[1]->integer - 1));
}

static Datum items_between(const RoutineCall *call, int64_t first, int64_t last) {
  first = MAX(first, 1);
  last = MIN(last, (int64_t)call->args[0]->length);
  if (first > last) return riffle_list(call->pool, NULL, 0);
  return riffle_list(call->pool, call->args[0]->items + first - 1, (size_t)(last - first + 1));
}

static Datum slice(const RoutineCall *call) {
  return items_between(call, call->args[1]->integer, call->args[2]->integer);
}

static Datum trim(const RoutineCall *call) {
  int length = (int)call->args[0]->length;
  int64_t count = call->args[1]->integer;
  if (count < 0 || count > length)
    return pgerror_raise(call->error, "2202E",
                         "number of elements to trim must be between 0 and %d", length);
  return items_between(call, 1, length - count);
}

static Datum with_item(const RoutineCall *call) {
  if (!call->args[1])
    return pgerror_raise(call->error, "22004", "array subscript in assignment must not be null");
  int64_t place = call->args[1]->integer;
  int64_t length = call->args[0] ? (int64_t)call->args[0]->length : 0;
  if (place < 1 || (place > 1 && !length)) return array_refuse_dimensions(call->error);
  g_autoptr(GPtrArray) items = g_ptr_array_new();
  for (int64_t i = 1; i <= MAX(place, length) && items->len <= DATUM_MAX_ITEMS; i++)
    datum_append(items, i == place ? call->args[2] : datum_item(call->args[0], (size_t)i - 1));
  return result_list(call, items);
}

static Datum cardinality(const RoutineCall *call) {
  return result_integer(call, call->args[0]->length);
}

static Datum bound(const RoutineCall *call) {
  size_t length = call->args[0]->length;
  if (!length || riffle_as_integer(optional_arg(call, 1), 1) != 1) return NULL;
  return result_integer(call, call->routine->variant == UPPER_BOUND ? length : 1);
}

static bool can_compare(const RoutineCall *call) {
  return pgtype_is_ordered(call->types[0]) ||
         pgerror_raise(call->error, "42883", "could not identify an equality operator for type %s",
                       pgtype_name(call->pool, call->types[0]->element));
}

static Datum relate(const RoutineCall *call) {
  if (!can_compare(call)) return NULL;
  const PgType *element = call->types[0]->element;
  Datum whole = call->args[call->routine->variant == IS_CONTAINED];
  Datum part = call->args[call->routine->variant != IS_CONTAINED];
  g_autoptr(GHashTable) keys = g_hash_table_new(NULL, NULL);
  for (size_t i = 0; i < whole->length; i++)
    g_hash_table_add(keys, (void *)datum_key(call->pool, element, datum_item(whole, i)));
  g_hash_table_remove(keys, NULL);
  size_t found = 0;
  for (size_t i = 0; i < part->length; i++)
    found +=
        (size_t)g_hash_table_contains(keys, datum_key(call->pool, element, datum_item(part, i)));
  return riffle_boolean(call->routine->variant == OVERLAPS ? found > 0 : found == part->length);
}

static bool is_sought(const RoutineCall *call, size_t index) {
  return datum_compare(call->types[0]->element, datum_item(call->args[0], index), call->args[1]) ==
         0;
}

static Datum positions(const RoutineCall *call) {
  if (!call->args[0] || !can_compare(call)) return NULL;
  if (call->count > 2 && !call->args[2])
    return pgerror_raise(call->error, "22004", "initial position must not be null");
  int64_t first = riffle_as_integer(optional_arg(call, 2), 1);
  g_autoptr(GPtrArray) places = g_ptr_array_new();
  for (int64_t place = MAX(first, 1); place <= (int64_t)call->args[0]->length; place++)
    if (is_sought(call, (size_t)place - 1)) datum_append(places, riffle_integer(call->pool, place));
  Datum list = result_list(call, places);
  return call->type->kind == PG_ARRAY ? list : datum_item(list, 0);
}

/* Removes the second argument, or puts the third in its place. */
static Datum substitute(const RoutineCall *call) {
  if (!call->args[0] || !can_compare(call)) return NULL;
  g_autoptr(GPtrArray) items = g_ptr_array_new();
  for (size_t i = 0; i < call->args[0]->length; i++) {
    bool sought = is_sought(call, i);
    if (!sought || call->count > 2)
      datum_append(items, sought ? call->args[2] : call->args[0]->items[i]);
  }
  return result_list(call, items);
}

static Datum join(const RoutineCall *call) {
  if (!call->args[0] || !call->args[1]) return NULL;
  Datum for_null = optional_arg(call, 2);
  g_autoptr(GString) text = g_string_new(NULL);
  const char *separator = "";
  for (size_t i = 0; i < call->args[0]->length && text->len <= DATUM_MAX_BYTES; i++) {
    Datum next = datum_item(call->args[0], i);
    if (!next && !for_null) continue;
    datum_print(g_string_append(text, separator), next ? call->types[0]->element : call->type,
                next ? next : for_null);
    separator = call->args[1]->text;
  }
  return result_text(call, text);
}

static Datum fill(const RoutineCall *call) {
  Datum length = datum_item(call->args[1], 0);
  if (!length || length->integer < 0 || call->args[1]->length > 1 ||
      call->types[0]->kind == PG_ARRAY)
    return array_refuse_dimensions(call->error);
  g_autoptr(GPtrArray) items = g_ptr_array_new();
  while (items->len < MIN(length->integer, DATUM_MAX_ITEMS + 1)) datum_append(items, call->args[0]);
  return result_list(call, items);
}

static Datum unnest(const RoutineCall *call) {
  return call->args[0];
}

static Datum subscripts(const RoutineCall *call) {
  g_autoptr(GPtrArray) places = g_ptr_array_new();
  while (call->args[1]->integer == 1 && places->len < call->args[0]->length)
    datum_append(places, riffle_integer(call->pool, places->len + 1));
  return result_list(call, places);
}

static Datum series(const RoutineCall *call) {
  Datum step = call->count > 2 ? call->args[2] : riffle_integer(call->pool, 1);
  int direction = numeric_sign(step);
  if (!direction) return pgerror_raise(call->error, "22023", "step size cannot equal zero");
  g_autoptr(GPtrArray) items = g_ptr_array_new();
  Datum next = call->args[0];
  while (next && numeric_compare(next, call->args[1]) * direction <= 0 &&
         items->len <= DATUM_MAX_ITEMS) {
    datum_append(items, next);
    next = numeric_operate(call->pool, next, '+', step, call->error);
  }
  return result_list(call, items);
}

static Datum enum_labels(const RoutineCall *call) {
  Datum labels = call->types[0]->labels;
  if (call->type->kind == PG_ARRAY) return labels;
  return datum_item(labels, call->routine->variant == UPPER_BOUND ? labels->length - 1 : 0);
}

#define SERIES(type)                                                                               \
  {"generate_series", type " " type, type, series, ROUTINE_SET, 0}, {                              \
    "generate_series", type " " type " " type, type, series, ROUTINE_SET, 0                        \
  }

const PgRoutine ARRAY_ROUTINES[] = {
    {"array item", "array int4", "T", item, 0, 0},
    {"array slice", "array int4 int4", "T[]", slice, 0, 0},
    {"array with item", "T[] int4 T", "T[]", with_item, ROUTINE_LAX, 0},
    {"||", "T[] T[]", "T[]", concatenate, ROUTINE_LAX, 0},
    {"||", "T[] T", "T[]", concatenate, ROUTINE_LAX, 0},
    {"||", "T T[]", "T[]", concatenate, ROUTINE_LAX, 0},
    {"array_cat", "T[] T[]", "T[]", concatenate, ROUTINE_LAX, 0},
    {"array_append", "T[] T", "T[]", concatenate, ROUTINE_LAX, 0},
    {"array_prepend", "T T[]", "T[]", concatenate, ROUTINE_LAX, 0},
    {"@>", "array array", "bool", relate, 0, CONTAINS},
    {"<@", "array array", "bool", relate, 0, IS_CONTAINED},
    {"&&", "array array", "bool", relate, 0, OVERLAPS},
    {"cardinality", "array", "int4", cardinality, 0, 0},
    {"array_length", "array int4", "int4", bound, 0, UPPER_BOUND},
    {"array_upper", "array int4", "int4", bound, 0, UPPER_BOUND},
    {"array_lower", "array int4", "int4", bound, 0, LOWER_BOUND},
    {"array_ndims", "array", "int4", bound, 0, LOWER_BOUND},
    {"array_position", "T[] T", "int4", positions, ROUTINE_LAX, 0},
    {"array_position", "T[] T int4", "int4", positions, ROUTINE_LAX, 0},
    {"array_positions", "T[] T", "int4[]", positions, ROUTINE_LAX, 0},
    {"array_remove", "T[] T", "T[]", substitute, ROUTINE_LAX, 0},
    {"array_replace", "T[] T T", "T[]", substitute, ROUTINE_LAX, 0},
    {"array_to_string", "array text", "text", join, 0, 0},
    {"array_to_string", "array text text", "text", join, ROUTINE_LAX, 0},
    {"array_fill", "T int4[]", "T[]", fill, ROUTINE_LAX, 0},
    {"array_fill", "T int4[] int4[]", "T[]", NULL, 0, 0},
    {"trim_array", "array int4", "T[]", trim, 0, 0},
    {"unnest", "array", "T", unnest, ROUTINE_SET, 0},
    {"generate_subscripts", "array int4", "int4", subscripts, ROUTINE_SET, 0},
    {"generate_subscripts", "array int4 bool", "int4", NULL, ROUTINE_SET, 0},
    SERIES("int4"),
    SERIES("int8"),
    SERIES("numeric"),
    {"enum_range", "enum", "T[]", enum_labels, ROUTINE_LAX, 0},
    {"enum_range", "enum enum", "T[]", NULL, 0, 0},
    {"enum_first", "enum", "T", enum_labels, ROUTINE_LAX, LOWER_BOUND},
    {"enum_last", "enum", "T", enum_labels, ROUTINE_LAX, UPPER_BOUND},
    {0},
};

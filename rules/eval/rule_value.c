#include "rules/eval/rule_value.h"

#include "rules/documents/document.h"
#include "rules/eval/compare.h"
#include "sim/base/timestamp.h"

#include <string.h>

/* Ten thousand years, as in Protocol Buffers. */
#define LONGEST_DURATION_SECONDS INT64_C(315576000000)

static const RuleValue NULL_VALUE = {.type = RULE_NULL, .weight = 1};
static const RuleValue BOOLS[] = {{.type = RULE_BOOL, .weight = 1, .boolean = false},
                                  {.type = RULE_BOOL, .weight = 1, .boolean = true}};

static RuleValue *value_new(Arena *arena, RuleType type, size_t length) {
  RuleValue *value = ARENA_NEW(arena, RuleValue, 1);
  *value = (RuleValue){.type = type, .length = length, .weight = sizeof *value + length};
  return value;
}

const RuleValue *rule_null(void) {
  return &NULL_VALUE;
}

const RuleValue *rule_bool(bool boolean) {
  return &BOOLS[boolean];
}

const RuleValue *rule_int(Arena *arena, int64_t integer) {
  RuleValue *value = value_new(arena, RULE_INT, 0);
  value->integer = integer;
  return value;
}

const RuleValue *rule_float(Arena *arena, double number) {
  RuleValue *value = value_new(arena, RULE_FLOAT, 0);
  value->number = number;
  return value;
}

static const RuleValue *shared_text(Arena *arena, RuleType type, const char *text, size_t length) {
  RuleValue *value = value_new(arena, type, length);
  value->text = text;
  return value;
}

const RuleValue *rule_text(Arena *arena, RuleType type, const char *text, size_t length) {
  return shared_text(arena, type, arena_copy(arena, text, length), length);
}

const RuleValue *rule_string(Arena *arena, const char *text) {
  return shared_text(arena, RULE_STRING, text, strlen(text));
}

const RuleValue *rule_error(Arena *arena, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *message = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  return rule_text(arena, RULE_ERROR, message, strlen(message));
}

const RuleValue *rule_time(Arena *arena, RuleType type, Nanoseconds nanos) {
  bool instant = type == RULE_TIMESTAMP;
  Nanoseconds seconds = nanos / RULE_SECOND - (instant && nanos % RULE_SECOND < 0);
  if (instant ? seconds < TIMESTAMP_MIN / RIFFLE_SECOND || seconds > TIMESTAMP_MAX / RIFFLE_SECOND
              : ABS(seconds) > LONGEST_DURATION_SECONDS)
    return rule_error(arena, "the %s is out of range", rule_type_name(type));
  RuleValue *value = value_new(arena, type, 0);
  value->seconds = (int64_t)seconds;
  value->nanos = (int32_t)(nanos - seconds * RULE_SECOND);
  return value;
}

const RuleValue *rule_latlng(Arena *arena, double latitude, double longitude) {
  RuleValue *value = value_new(arena, RULE_LATLNG, 0);
  value->point[0] = latitude;
  value->point[1] = longitude;
  return value;
}

const RuleValue *rule_items(Arena *arena, RuleType type, const RuleValue *const *items,
                            size_t count) {
  const RuleValue **kept = arena_copy(arena, items, count * sizeof *items);
  if (type == RULE_SET) rule_sort(kept, count);
  RuleValue *value = value_new(arena, type, 0);
  value->items = kept;
  for (size_t i = 0; i < count; i++) {
    if (type == RULE_SET && i > 0 && rule_order(kept[i - 1], kept[i]) == 0) continue;
    value->weight += kept[i]->weight + sizeof *items;
    value->constrained |= kept[i]->constrained;
    kept[value->length++] = kept[i];
  }
  return value;
}

const RuleValue *rule_items_of(Arena *arena, RuleType type, const GPtrArray *items) {
  return rule_items(arena, type, (const RuleValue *const *)items->pdata, items->len);
}

static int compare_entries(const void *a, const void *b, G_GNUC_UNUSED void *context) {
  return rule_order((*(const RuleEntry *const *)a)->key, (*(const RuleEntry *const *)b)->key);
}

const RuleValue *rule_map(Arena *arena, const RuleEntry *entries, size_t count) {
  const RuleEntry **order = ARENA_NEW(arena, const RuleEntry *, count);
  for (size_t i = 0; i < count; i++) order[i] = &entries[i];
  g_qsort_with_data(order, (int)count, sizeof *order, compare_entries, NULL); /* stable */
  RuleValue *map = value_new(arena, RULE_MAP, 0);
  RuleEntry *sorted = ARENA_NEW(arena, RuleEntry, count);
  const RuleValue **values = ARENA_NEW(arena, const RuleValue *, count);
  for (size_t first = 0, last = 0; first < count; first = ++last) {
    while (last + 1 < count && compare_entries(&order[last], &order[last + 1], NULL) == 0) last++;
    sorted[map->length++] = *order[last];
    values[order[first] - entries] = order[last]->value;
    map->constrained |= order[last]->value->constrained;
    map->weight += order[last]->key->weight + order[last]->value->weight;
  }
  for (size_t i = 0, kept = 0; i < count; i++) {
    if (values[i]) values[kept++] = values[i];
  }
  map->entries = sorted;
  map->values = values;
  return map;
}

const RuleValue *rule_document_path(Arena *arena, const char *database, const char *path) {
  g_autoptr(GPtrArray) segments = g_ptr_array_sized_new(8);
  const char *const root[] = {"databases", database, "documents"};
  for (size_t i = 0; i < RULE_DOCUMENTS_ROOT_SEGMENTS; i++)
    g_ptr_array_add(segments, (void *)rule_string(arena, root[i]));
  for (const char *at = path; *at; at += *at == '/') {
    size_t length = strcspn(at, "/");
    g_ptr_array_add(segments, (void *)rule_text(arena, RULE_STRING, at, length));
    at += length;
  }
  return rule_items_of(arena, RULE_PATH, segments);
}

Nanoseconds rule_nanos(const RuleValue *time) {
  return (Nanoseconds)time->seconds * RULE_SECOND + time->nanos;
}

bool rule_is_number(const RuleValue *value) {
  return value->type == RULE_INT || value->type == RULE_FLOAT;
}

double rule_as_float(const RuleValue *number) {
  return number->type == RULE_FLOAT ? number->number : (double)number->integer;
}

bool rule_is_true(const RuleValue *value) {
  return value->type == RULE_BOOL && value->boolean;
}

const RuleValue *rule_find(const RuleValue *map, const char *key, size_t length) {
  const RuleValue wanted = {.type = RULE_STRING, .length = length, .text = key};
  for (size_t low = 0, high = map->length; low < high;) {
    size_t middle = low + (high - low) / 2;
    int order = rule_order(map->entries[middle].key, &wanted);
    if (order == 0) return map->entries[middle].value;
    if (order < 0)
      low = middle + 1;
    else
      high = middle;
  }
  return NULL;
}

const RuleValue *rule_placeholder_in(const RuleValue *path) {
  for (size_t i = 0; i < path->length; i++) {
    if (path->items[i]->type == RULE_PLACEHOLDER) return path->items[i];
  }
  return NULL;
}

const char *rule_type_name(RuleType type) {
  static const char *const NAMES[] = {"null",       "bool",        "int",      "float",  "string",
                                      "bytes",      "timestamp",   "duration", "latlng", "vector",
                                      "path",       "list",        "set",      "map",    "map_diff",
                                      "constraint", "placeholder", "error"};
  return NAMES[type];
}

static const RuleValue *items_from_stored(Arena *arena, const char *database, RuleType type,
                                          const riffle_value *list) {
  const RuleValue **items = ARENA_NEW(arena, const RuleValue *, list->length);
  for (size_t i = 0; i < list->length; i++)
    items[i] = rule_from_database(arena, database, list->items[i]);
  return rule_items(arena, type, items, list->length);
}

static const RuleValue *map_from_stored(Arena *arena, const char *database,
                                        const riffle_value *map) {
  const riffle_value *components = document_vector_components(map);
  if (components) return items_from_stored(arena, database, RULE_VECTOR, components);
  RuleEntry *entries = ARENA_NEW(arena, RuleEntry, map->length);
  for (size_t i = 0; i < map->length; i++) {
    entries[i] = (RuleEntry){rule_from_database(arena, database, map->fields[i].key),
                             rule_from_database(arena, database, map->fields[i].value)};
  }
  return rule_map(arena, entries, map->length);
}

const RuleValue *rule_from_database(Arena *arena, const char *database, const riffle_value *value) {
  switch (value->type) {
  case RIFFLE_BOOLEAN: return rule_bool(value->boolean);
  case RIFFLE_INTEGER: return rule_int(arena, value->integer);
  case RIFFLE_FLOAT: return rule_float(arena, value->number);
  case RIFFLE_TIMESTAMP:
    return rule_time(arena, RULE_TIMESTAMP,
                     (Nanoseconds)value->time * (RULE_SECOND / RIFFLE_SECOND));
  case RIFFLE_STRING: return shared_text(arena, RULE_STRING, value->text, value->length);
  case RIFFLE_BYTES: return shared_text(arena, RULE_BYTES, value->text, value->length);
  case RIFFLE_REFERENCE: return rule_document_path(arena, database, value->text);
  case RIFFLE_GEOPOINT: return rule_latlng(arena, value->point[0], value->point[1]);
  case RIFFLE_LIST: return items_from_stored(arena, database, RULE_LIST, value);
  case RIFFLE_MAP: return map_from_stored(arena, database, value);
  default: return rule_null();
  }
}

const RuleValue *rule_from_stored(Arena *arena, const riffle_value *value) {
  return rule_from_database(arena, RULE_DEFAULT_DATABASE, value);
}

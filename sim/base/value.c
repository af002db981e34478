/* Making and reading the values of riffle.h. */
#include "sim/base/pool.h"
#include "sim/base/value_order.h"

#include <math.h>
#include <string.h>
#include <xxhash.h>

static const riffle_value NULL_VALUE = {.type = RIFFLE_NULL, .hash = 1};
static const riffle_value BOOLEANS[] = {{.type = RIFFLE_BOOLEAN, .hash = 2, .boolean = false},
                                        {.type = RIFFLE_BOOLEAN, .hash = 3, .boolean = true}};

const riffle_value *riffle_null(void) {
  return &NULL_VALUE;
}

const riffle_value *riffle_boolean(bool boolean) {
  return &BOOLEANS[boolean];
}

static uint64_t mix(uint64_t hash, const riffle_value *part) {
  return XXH3_64bits_withSeed(&part->hash, sizeof part->hash, hash);
}

static const riffle_value *scalar(riffle_pool *pool, riffle_value value, size_t size) {
  value.hash = XXH3_64bits_withSeed(value.point, size, value.type);
  return pool_value(pool, &value, size);
}

const riffle_value *riffle_integer(riffle_pool *pool, int64_t integer) {
  return scalar(pool, (riffle_value){.type = RIFFLE_INTEGER, .integer = integer}, sizeof integer);
}

const riffle_value *riffle_float(riffle_pool *pool, double number) {
  if (isnan(number)) number = NAN;
  return scalar(pool, (riffle_value){.type = RIFFLE_FLOAT, .number = number}, sizeof number);
}

const riffle_value *riffle_timestamp(riffle_pool *pool, riffle_time time) {
  return scalar(pool, (riffle_value){.type = RIFFLE_TIMESTAMP, .time = time}, sizeof time);
}

const riffle_value *riffle_geopoint(riffle_pool *pool, double latitude, double longitude) {
  riffle_value value = {.type = RIFFLE_GEOPOINT, .point = {latitude, longitude}};
  return scalar(pool, value, sizeof value.point);
}

const riffle_value *riffle_text(riffle_pool *pool, riffle_type type, const char *text,
                                size_t length) {
  riffle_value value = {.type = type, .length = length, .text = text};
  value.hash = XXH3_64bits_withSeed(text, length, type);
  return pool_value(pool, &value, length);
}

const riffle_value *riffle_string(riffle_pool *pool, const char *text) {
  return riffle_text(pool, RIFFLE_STRING, text, strlen(text));
}

const riffle_value *riffle_format(riffle_pool *pool, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *text = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  return riffle_string(pool, text);
}

const riffle_value *riffle_transform(riffle_pool *pool, riffle_type type,
                                     const riffle_value *operand) {
  riffle_value value = {.type = type, .operand = operand ? operand : riffle_null()};
  value.hash = mix(type, value.operand);
  return pool_value(pool, &value, sizeof operand);
}

const riffle_value *riffle_list(riffle_pool *pool, const riffle_value *const *items, size_t count) {
  g_autofree const riffle_value **filled = NULL;
  riffle_value value = {.type = RIFFLE_LIST, .length = count, .items = items};
  value.hash = mix(RIFFLE_LIST, riffle_null());
  for (size_t i = 0; i < count; i++) {
    if (!items[i]) {
      if (!filled) value.items = filled = g_memdup2(items, count * sizeof *items);
      filled[i] = riffle_null();
    }
    value.hash = mix(value.hash, value.items[i]);
  }
  return pool_value(pool, &value, count * sizeof *items);
}

static int compare_keys(const void *a, const void *b, G_GNUC_UNUSED void *context) {
  return value_order(((const riffle_field *)a)->key, ((const riffle_field *)b)->key);
}

/* Interns a map from fields that it may reorder and overwrite. */
static const riffle_value *map_in_place(riffle_pool *pool, riffle_field *fields, size_t count) {
  g_qsort_with_data(fields, (int)count, sizeof *fields, compare_keys, NULL); /* stable */
  riffle_value value = {.type = RIFFLE_MAP, .fields = fields};
  value.hash = mix(RIFFLE_MAP, riffle_null());
  for (size_t i = 0; i < count; i++) {
    bool replaced = i + 1 < count && fields[i + 1].key == fields[i].key;
    if (replaced || !fields[i].value) continue;
    value.hash = mix(mix(value.hash, fields[i].key), fields[i].value);
    fields[value.length++] = fields[i];
  }
  return pool_value(pool, &value, value.length * sizeof *fields);
}

const riffle_value *riffle_map(riffle_pool *pool, const riffle_field *fields, size_t count) {
  g_autofree riffle_field *copy = g_memdup2(fields, count * sizeof *fields);
  return map_in_place(pool, copy, count);
}

const riffle_value *riffle_with(riffle_pool *pool, const riffle_value *map,
                                const riffle_entry *entries, size_t count) {
  size_t kept = riffle_is(map, RIFFLE_MAP) ? map->length : 0;
  g_autofree riffle_field *fields = g_new(riffle_field, kept + count);
  for (size_t i = 0; i < kept; i++) fields[i] = map->fields[i];
  for (size_t i = 0; i < count; i++)
    fields[kept + i] = (riffle_field){riffle_string(pool, entries[i].key), entries[i].value};
  return map_in_place(pool, fields, kept + count);
}

bool riffle_is(const riffle_value *value, riffle_type type) {
  return value && value->type == type;
}

const riffle_value *riffle_find(const riffle_value *map, const char *key) {
  return value_find(map, key, strlen(key));
}

const riffle_value *riffle_item(const riffle_value *list, size_t index) {
  return riffle_is(list, RIFFLE_LIST) && index < list->length ? list->items[index] : NULL;
}

const char *riffle_as_string(const riffle_value *value, const char *absent) {
  return riffle_is(value, RIFFLE_STRING) ? value->text : absent;
}

bool riffle_as_boolean(const riffle_value *value, bool absent) {
  return riffle_is(value, RIFFLE_BOOLEAN) ? value->boolean : absent;
}

double riffle_as_float(const riffle_value *value, double absent) {
  return riffle_is(value, RIFFLE_FLOAT) ? value->number : absent;
}

int64_t riffle_as_integer(const riffle_value *value, int64_t absent) {
  return riffle_is(value, RIFFLE_INTEGER) ? value->integer : absent;
}

riffle_time riffle_as_time(const riffle_value *value, riffle_time absent) {
  return riffle_is(value, RIFFLE_TIMESTAMP) ? value->time : absent;
}

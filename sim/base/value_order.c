#include "sim/base/value_order.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SIGN_OF(a, b) (((a) > (b)) - ((a) < (b)))

static int compare(const riffle_value *a, const riffle_value *b, bool strict);

static int compare_bytes(const char *a, size_t a_length, const char *b, size_t b_length) {
  int order = memcmp(a, b, MIN(a_length, b_length));
  return order ? order : SIGN_OF(a_length, b_length);
}

/* References compare segment by segment, so a slash sorts before every other byte. */
static int compare_paths(const riffle_value *a, const riffle_value *b) {
  for (size_t i = 0; i < MIN(a->length, b->length); i++) {
    if (a->text[i] == b->text[i]) continue;
    if (a->text[i] == '/' || b->text[i] == '/') return a->text[i] == '/' ? -1 : 1;
    return (unsigned char)a->text[i] - (unsigned char)b->text[i];
  }
  return SIGN_OF(a->length, b->length);
}

static int compare_floats(double a, double b, bool strict) {
  if (isnan(a) || isnan(b)) return !isnan(a) - !isnan(b);
  return a == b && strict ? !signbit(a) - !signbit(b) : SIGN_OF(a, b);
}

/* Exact, where converting either side to the other's type would round. */
static int compare_integer_to_float(int64_t integer, double number) {
  if (isnan(number) || number < -0x1p63) return 1;
  if (number >= 0x1p63) return -1;
  int64_t whole = (int64_t)number;
  return integer != whole ? SIGN_OF(integer, whole) : SIGN_OF((double)whole, number);
}

static int compare_types(const riffle_value *a, const riffle_value *b, bool strict) {
  int by_type = SIGN_OF(a->type, b->type);
  if (by_type > 0) return -compare_types(b, a, strict);
  if (a->type != RIFFLE_INTEGER || b->type != RIFFLE_FLOAT) return by_type;
  int order = compare_integer_to_float(a->integer, b->number);
  return order || !strict ? order : by_type;
}

static int compare_members(const riffle_value *a, const riffle_value *b, bool strict) {
  for (size_t i = 0; i < MIN(a->length, b->length); i++) {
    int order = a->type == RIFFLE_LIST ? compare(a->items[i], b->items[i], strict)
                                       : compare(a->fields[i].key, b->fields[i].key, strict);
    if (!order && a->type == RIFFLE_MAP)
      order = compare(a->fields[i].value, b->fields[i].value, strict);
    if (order) return order;
  }
  return SIGN_OF(a->length, b->length);
}

static int compare(const riffle_value *a, const riffle_value *b, bool strict) {
  if (a == b) return 0;
  if (a->type != b->type) return compare_types(a, b, strict);
  switch (a->type) {
  case RIFFLE_NULL: return 0;
  case RIFFLE_BOOLEAN: return SIGN_OF(a->boolean, b->boolean);
  case RIFFLE_INTEGER: return SIGN_OF(a->integer, b->integer);
  case RIFFLE_FLOAT: return compare_floats(a->number, b->number, strict);
  case RIFFLE_TIMESTAMP: return SIGN_OF(a->time, b->time);
  case RIFFLE_STRING:
  case RIFFLE_BYTES: return compare_bytes(a->text, a->length, b->text, b->length);
  case RIFFLE_REFERENCE: return compare_paths(a, b);
  case RIFFLE_GEOPOINT: {
    int order = compare_floats(a->point[0], b->point[0], strict);
    return order ? order : compare_floats(a->point[1], b->point[1], strict);
  }
  case RIFFLE_LIST:
  case RIFFLE_MAP: return compare_members(a, b, strict);
  default: return compare(a->operand, b->operand, strict);
  }
}

int value_compare(const riffle_value *a, const riffle_value *b) {
  return compare(a, b, false);
}

int value_order(const riffle_value *a, const riffle_value *b) {
  return compare(a, b, true);
}

static int order_indirectly(const void *a, const void *b) {
  return value_order(*(const riffle_value *const *)a, *(const riffle_value *const *)b);
}

void value_sort(const riffle_value **values, size_t count) {
  if (count > 1) qsort(values, count, sizeof *values, order_indirectly);
}

const riffle_value *value_find(const riffle_value *map, const char *key, size_t length) {
  size_t low = 0;
  size_t high = riffle_is(map, RIFFLE_MAP) ? map->length : 0;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    const riffle_field *field = &map->fields[middle];
    int order = field->key->type == RIFFLE_STRING
                    ? compare_bytes(key, length, field->key->text, field->key->length)
                    : SIGN_OF(RIFFLE_STRING, field->key->type);
    if (order == 0) return field->value;
    if (order < 0)
      high = middle;
    else
      low = middle + 1;
  }
  return NULL;
}

#include "rules/eval/compare.h"

#include "rules/syntax/utf16.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define THREE_WAY(a, b) (((a) > (b)) - ((a) < (b)))

static bool same_float(double a, double b) {
  return a == b && !signbit(a) == !signbit(b);
}

static bool identical(const RuleValue *a, const RuleValue *b) {
  if (a->type != b->type || a->length != b->length) return false;
  switch (a->type) {
  case RULE_FLOAT: return same_float(a->number, b->number);
  case RULE_LATLNG:
    return same_float(a->point[0], b->point[0]) && same_float(a->point[1], b->point[1]);
  case RULE_VECTOR:
  case RULE_LIST:
  case RULE_MAP_DIFF:
    for (size_t i = 0; i < a->length; i++) {
      if (!identical(a->items[i], b->items[i])) return false;
    }
    return true;
  case RULE_MAP:
    for (size_t i = 0; i < a->length; i++) {
      if (!identical(a->entries[i].key, b->entries[i].key) ||
          !identical(a->entries[i].value, b->entries[i].value))
        return false;
    }
    return true;
  default: return rule_order(a, b) == 0;
  }
}

bool rule_equal(const RuleValue *a, const RuleValue *b) {
  if (rule_is_number(a) && rule_is_number(b) && (a->type == RULE_FLOAT || b->type == RULE_FLOAT))
    return rule_as_float(a) == rule_as_float(b);
  if (a->type == RULE_MAP_DIFF || (a->type == RULE_PATH && rule_placeholder_in(a))) return false;
  return identical(a, b);
}

bool rule_same_item(const RuleValue *a, const RuleValue *b) {
  return a->type == b->type && rule_equal(a, b);
}

/* Exact, even between a large integer and a float. NaN comes first. */
static int order_numbers(const RuleValue *a, const RuleValue *b) {
  if (a->type == RULE_INT && b->type == RULE_INT) return THREE_WAY(a->integer, b->integer);
  double x = rule_as_float(a);
  double y = rule_as_float(b);
  if (isnan(x) || isnan(y)) return !isnan(x) - !isnan(y);
  if (x != y || a->type == b->type) return THREE_WAY(x, y);
  return a->type == RULE_INT ? THREE_WAY(a->integer, (Nanoseconds)y)
                             : THREE_WAY((Nanoseconds)x, b->integer);
}

static int order_members(const RuleValue *a, const RuleValue *b) {
  int order = THREE_WAY(a->length, b->length);
  for (size_t i = 0; i < a->length && order == 0; i++) {
    if (a->type == RULE_MAP) {
      order = rule_order(a->entries[i].key, b->entries[i].key);
      if (order == 0) order = rule_order(a->entries[i].value, b->entries[i].value);
    } else {
      order = rule_order(a->items[i], b->items[i]);
    }
  }
  return order;
}

int rule_order(const RuleValue *a, const RuleValue *b) {
  if (rule_is_number(a) && rule_is_number(b)) return order_numbers(a, b);
  if (a->type != b->type) return THREE_WAY(a->type, b->type);
  switch (a->type) {
  case RULE_BOOL: return a->boolean - b->boolean;
  case RULE_STRING:
  case RULE_BYTES:
  case RULE_PLACEHOLDER: {
    int order = memcmp(a->text, b->text, MIN(a->length, b->length));
    return order ? order : THREE_WAY(a->length, b->length);
  }
  case RULE_TIMESTAMP:
  case RULE_DURATION: return THREE_WAY(rule_nanos(a), rule_nanos(b));
  case RULE_LATLNG: {
    size_t axis = a->point[0] == b->point[0];
    return THREE_WAY(a->point[axis], b->point[axis]);
  }
  case RULE_CONSTRAINT: return THREE_WAY((uintptr_t)a->constraint, (uintptr_t)b->constraint);
  default: return order_members(a, b);
  }
}

static int compare_pointed(const void *a, const void *b) {
  return rule_order(*(const RuleValue *const *)a, *(const RuleValue *const *)b);
}

void rule_sort(const RuleValue **values, size_t count) {
  qsort(values, count, sizeof *values, compare_pointed);
}

size_t rule_lower_bound(const RuleValue *const *sorted, size_t count, const RuleValue *wanted) {
  size_t low = 0;
  while (low < count) {
    size_t middle = low + (count - low) / 2;
    if (rule_order(sorted[middle], wanted) < 0)
      low = middle + 1;
    else
      count = middle;
  }
  return low;
}

bool rule_contains(const RuleValue *collection, const RuleValue *item) {
  if (collection->type == RULE_SET) {
    size_t place = rule_lower_bound(collection->items, collection->length, item);
    return place < collection->length && rule_order(collection->items[place], item) == 0;
  }
  for (size_t i = 0; i < collection->length; i++) {
    if (rule_same_item(collection->items[i], item)) return true;
  }
  return false;
}

bool rule_relate(const RuleValue *a, const RuleValue *b, Relation *relation) {
  int order = 0;
  if (rule_is_number(a) && rule_is_number(b)) {
    *relation = RELATION_NONE;
    if (isnan(rule_as_float(a)) || isnan(rule_as_float(b))) return true;
    order = a->type == b->type ? rule_order(a, b) : THREE_WAY(rule_as_float(a), rule_as_float(b));
  } else if (a->type != b->type || a->type < RULE_STRING || a->type > RULE_DURATION) {
    return false;
  } else if (a->type == RULE_STRING) {
    order = utf16_compare(a->text, a->length, b->text, b->length);
  } else {
    order = rule_order(a, b);
  }
  *relation = order < 0 ? RELATION_LESS : order > 0 ? RELATION_GREATER : RELATION_EQUAL;
  return true;
}

/* The order of values. Comparisons return a negative number, zero or a positive number. */
#ifndef SIM_BASE_VALUE_ORDER_H
#define SIM_BASE_VALUE_ORDER_H

#include "riffle.h"

/* Firestore's order, in which 1 equals 1.0, 0.0 equals -0.0 and NaN equals itself. */
int value_compare(const riffle_value *a, const riffle_value *b);

/* The same order with its ties broken: zero only for identical values. */
int value_order(const riffle_value *a, const riffle_value *b);

void value_sort(const riffle_value **values, size_t count);

/* riffle_find for a key that may hold NULs or lack a final one. O(log n). */
const riffle_value *value_find(const riffle_value *map, const char *key, size_t length);

#endif

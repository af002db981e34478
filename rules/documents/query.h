/* A query, parsed and checked. */
#ifndef RULES_DOCUMENTS_QUERY_H
#define RULES_DOCUMENTS_QUERY_H

#include "riffle.h"
#include "sim/base/arena.h"
#include "sim/base/problem.h"

enum { QUERY_MAX_DISJUNCTIONS = 30, QUERY_MAX_NOT_IN = 10, QUERY_NO_LIMIT = -1 };

typedef enum FilterOp {
  FILTER_EQUAL,
  FILTER_NOT_EQUAL,
  FILTER_LESS,
  FILTER_LESS_EQUAL,
  FILTER_GREATER,
  FILTER_GREATER_EQUAL,
  FILTER_ARRAY_CONTAINS,
  /* The value of the rest is a list that is not empty. */
  FILTER_IN,
  FILTER_NOT_IN,
  FILTER_ARRAY_CONTAINS_ANY
} FilterOp;

/* As the SDKs write it: "==", "array-contains". */
const char *filter_op_name(FilterOp op);

typedef struct Filter {
  const riffle_value *field; /* a parsed field path */
  FilterOp op;
  const riffle_value *value; /* for `__name__`, a reference or a list of them */
} Filter;

typedef struct Ordering {
  const riffle_value *field;
  bool descending;
} Ordering;

typedef struct Query {
  const riffle_value *collection; /* a string */
  bool group; /* every collection with that last id, at any depth below the same parent */
  const Filter *filters;
  size_t filter_count;
  const Ordering *orderings; /* those stated, without the ones that Firestore implies */
  size_t ordering_count;
  int64_t limit;
  bool refused; /* after a failed parse: well formed, but Firestore does not run such a query */
} Query;

/*
 * `options` is NULL or a map of `where`, `order_by`, `limit` and `group`, as for riffle_select. An
 * ordering may also be a bare field, and `order_by` a single one. The arrays go in `arena`.
 */
bool query_parse(riffle_pool *pool, Arena *arena, const riffle_value *collection,
                 const riffle_value *options, Query *query, Problem *problem);

#endif

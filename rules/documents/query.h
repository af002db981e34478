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

/* Filters that must all hold. */
typedef struct Conjunction {
  const Filter *filters;
  size_t count;
} Conjunction;

/* One end of a query's range. */
typedef struct Cursor {
  const riffle_value *values; /* a list, for the first of the stated orderings; NULL for no end */
  bool inclusive;
} Cursor;

typedef struct Query {
  const riffle_value *collection; /* a string */
  bool group; /* every collection with that last id, at any depth below the same parent */
  const Filter *filters; /* all of them, however they are combined */
  size_t filter_count;
  const Conjunction *branches; /* none, unless the query has an `any`; see query_branch */
  size_t branch_count;
  const Ordering *orderings; /* those stated, without the ones that Firestore implies */
  size_t ordering_count;
  Cursor start, end;
  int64_t offset;
  int64_t limit;
  /* The list of parsed field paths to return; NULL for all. query_parse does not read it. */
  const riffle_value *selection;
  bool refused; /* after a failed parse: well formed, but Firestore does not run such a query */
} Query;

/* The filters in disjunctive normal form: a document must pass one branch, of at least one. */
size_t query_branch_count(const Query *query);
Conjunction query_branch(const Query *query, size_t index);

/* How many branches this would be if each `in` and `array-contains-any` were spelt out. */
size_t conjunction_alternatives(Conjunction conjunction);

/*
 * `options` is NULL or a map of those options of riffle_select that choose documents. An ordering
 * may also be a bare field, and `order_by` a single one. The arrays go in `arena`.
 */
bool query_parse(riffle_pool *pool, Arena *arena, const riffle_value *collection,
                 const riffle_value *options, Query *query, Problem *problem);

#endif

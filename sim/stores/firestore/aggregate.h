/* `count`, `sum` and `avg` over the documents that a query selects. */
#ifndef SIM_STORES_FIRESTORE_AGGREGATE_H
#define SIM_STORES_FIRESTORE_AGGREGATE_H

#include "riffle.h"
#include "sim/base/problem.h"

enum { MAX_AGGREGATIONS = 5 };

typedef enum AggregateKind { AGGREGATE_COUNT, AGGREGATE_SUM, AGGREGATE_AVERAGE } AggregateKind;

/* "count", "sum" and "avg", and then NULL. */
extern const char *const AGGREGATE_NAMES[];

typedef struct QueryAggregate {
  const riffle_value *alias;
  AggregateKind kind;
  const riffle_value *field; /* a parsed path; NULL for a count */
  int64_t most;              /* where a count stops */
} QueryAggregate;

typedef struct Aggregations {
  const QueryAggregate *items;
  size_t count;
} Aggregations;

/* `given` maps each alias to "count", ["count", most], ["sum", field] or ["avg", field]. */
bool aggregations_parse(riffle_pool *pool, const riffle_value *given, Aggregations *aggregations,
                        Problem *problem);

/* A map from each alias to its number. `documents` is a list of {id, path, data}. */
const riffle_value *aggregations_apply(riffle_pool *pool, Aggregations aggregations,
                                       const riffle_value *documents);

#endif

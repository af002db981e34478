/*
 * Partitioned tables. A partition is a table like any other, with copies of its parent's indexes,
 * constraints and row triggers. Its columns have the parent's names, but perhaps other slots.
 */
#ifndef CATALOG_PARTITION_H
#define CATALOG_PARTITION_H

#include "sim/stores/postgres/catalog/catalog.h"
#include "sim/stores/postgres/types/datum.h"

/* By the letters of the parse tree. */
typedef enum PartitionStrategy {
  PARTITION_LIST = 'l',
  PARTITION_RANGE = 'r',
  PARTITION_HASH = 'h'
} PartitionStrategy;

typedef struct PartitionKey {
  PartitionStrategy strategy;
  Index parts; /* only its columns and expressions count */
} PartitionKey;

/* The first item of each part of a range's end. The second is the datum, if it is finite. */
typedef enum BoundKind { BOUND_MINVALUE = -1, BOUND_VALUE, BOUND_MAXVALUE } BoundKind;

typedef struct PartitionBound {
  Oid parent;
  bool is_default;
  Datum values;       /* of a list, from the least */
  Datum lower, upper; /* of a range: a list of parts */
  uint64_t modulus, remainder;
} PartitionBound;

/* The table that this is a partition of, or NULL. */
const Table *partition_parent(const Catalog *catalog, const Table *table);
/* A table's own partitions, oldest first. */
GPtrArray *partitions_new(const Catalog *catalog, const Table *table);
/* The table and all the partitions below it, each after its parent. */
GPtrArray *partition_tree_new(const Catalog *catalog, const Table *table);
/* Whether `table` is `ancestor`, or a partition somewhere below it. */
bool partition_is_within(const Catalog *catalog, const Table *table, const Table *ancestor);
/* The position of the partition's index that is a part of an ancestor's, or NO_SLOT. */
int partition_find_index(const Catalog *catalog, const Table *partition, Oid ancestor_index);

/* In these, `types` are those of the key's parts, and no bound is the default one. */

/* Whether a key, given as a list, falls within a bound. */
bool partition_bound_holds(const PartitionBound *bound, const PgType *const *types, Datum key);
bool partition_bounds_overlap(const PartitionBound *a, const PartitionBound *b,
                              const PgType *const *types);
/* Orders the ends of ranges. */
int partition_compare_ends(const PgType *const *types, Datum a, Datum b);
/* Sorts partitions as PostgreSQL scans them, with the default one last. */
void partitions_sort(GPtrArray *partitions, const PgType *const *types);

#endif

/*
 * Finds rows by something other than their id.
 *
 * These indexes are no part of the state. Each describes the tree that it was last asked about,
 * and catches up with another by their difference, which is small between nearby states.
 */
#ifndef SIM_STORES_POSTGRES_ENGINE_LOOKUP_H
#define SIM_STORES_POSTGRES_ENGINE_LOOKUP_H

#include "sim/stores/postgres/engine/state.h"

typedef struct RowIndexes RowIndexes;

/* One table as a transaction sees it. */
typedef struct Rows {
  const Tree *committed;
  const Tree *added;
  const Tree *removed;
} Rows;

typedef enum ProbeKind {
  PROBE_ALL,
  PROBE_COLUMN,  /* `position` is a slot, and `key` a datum key */
  PROBE_KEY,     /* `position` is that of a unique index, and `key` one of its keys */
  PROBE_LIVE_KEY /* the same in the newest rows, which can be far from a snapshot's */
} ProbeKind;

typedef struct Probe {
  ProbeKind kind;
  size_t position;
  const riffle_value *key;
} Probe;

RowIndexes *lookups_new(riffle_pool *pool);
void lookups_free(RowIndexes *lookups);
/* To be called when a table's definition has changed. */
void lookups_forget(RowIndexes *lookups);

/* Replaces the contents of `found` with the matching rows, in the order of their ids. */
void lookups_find(RowIndexes *lookups, const Table *table, const Rows *rows, Probe probe,
                  GPtrArray *found);

/* The same, in an array that the next call overwrites. */
const GPtrArray *lookups_peek(RowIndexes *lookups, const Table *table, const Rows *rows,
                              Probe probe);

/* The rows of a PROBE_COLUMN, as a blob of pointers. Each answer is remembered. */
const void *lookups_match(RowIndexes *lookups, const Table *table, const Rows *rows, size_t slot,
                          const riffle_value *key);

#endif

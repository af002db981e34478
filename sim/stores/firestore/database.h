/* The committed documents: the model's shared state, and a blob of the pool. */
#ifndef SIM_STORES_FIRESTORE_DATABASE_H
#define SIM_STORES_FIRESTORE_DATABASE_H

#include "sim/stores/firestore/call.h"
#include "sim/stores/firestore/triggers.h"

typedef struct FirestoreDatabase {
  const Tree *collections; /* collection path -> document path -> fields */
  const Tree *serials;     /* document path -> how many of its changes have woken a trigger */
} FirestoreDatabase;

/* The fields, or NULL. Both cost O(log n). */
const riffle_value *database_get(const FirestoreDatabase *database, const WriteTarget *target);
void database_put(riffle_pool *pool, FirestoreDatabase *database, const WriteTarget *target,
                  const riffle_value *fields);

/* Appends the events of a change to `events`, and counts the change if there are any. */
void database_wake(riffle_pool *pool, FirestoreDatabase *database, const Triggers *triggers,
                   DocumentChange change, GArray *events);

/* The answer to a query, by a scan. view.h gives the same answer faster. */
const riffle_value *database_select(riffle_pool *pool, const FirestoreDatabase *database,
                                    const Selection *selection);

/* A map from each collection's path to a map from id to fields. */
const riffle_value *database_contents(riffle_pool *pool, const FirestoreDatabase *database);

#endif

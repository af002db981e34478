/* The committed documents: the model's shared state, and a blob of the pool. */
#ifndef SIM_STORES_FIRESTORE_DATABASE_H
#define SIM_STORES_FIRESTORE_DATABASE_H

#include "sim/stores/firestore/call.h"
#include "sim/stores/firestore/triggers.h"

typedef struct FirestoreDatabase {
  const Tree *collections; /* collection path -> document path -> fields */
  const Tree *serials;     /* document path -> how many of its changes have woken a trigger */
  const Tree *stamps;      /* document path -> Stamps, which outlast a deletion */
} FirestoreDatabase;

/*
 * A change moves a document's update time one microsecond past the clock, or past its last update
 * time if that is later. While the clock stands still, the time thus counts the document's own
 * changes, and says nothing of the order in which different documents changed.
 */
typedef struct Stamps {
  riffle_time created, updated;
} Stamps;

/* Notes a change. `creates` is for a document that was missing, if only inside the commit. */
void database_stamp(riffle_pool *pool, FirestoreDatabase *database, const riffle_value *path,
                    bool creates, riffle_time now);

/* When the document last changed or was deleted, or NULL. */
const riffle_value *database_update_time(riffle_pool *pool, const FirestoreDatabase *database,
                                         const riffle_value *path);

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

/* The entries of the listing, in order. One of a collection or a missing document has no `data`. */
const riffle_value *database_list(riffle_pool *pool, const FirestoreDatabase *database,
                                  Listing listing);

/* The answer to a read that has found this list of {id, path, data}. */
const riffle_value *database_shape(riffle_pool *pool, const FirestoreDatabase *database,
                                   const ReadShape *shape, const riffle_value *documents);

/* The answer to a commit that has landed: a list of {data, update_time}, or NULL for no reports. */
const riffle_value *database_report(riffle_pool *pool, const FirestoreDatabase *database,
                                    const FirestoreCall *call);

/* A map from each collection's path to a map from id to fields. */
const riffle_value *database_contents(riffle_pool *pool, const FirestoreDatabase *database);

#endif

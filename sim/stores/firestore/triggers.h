/* The path patterns of Cloud Functions triggers: "waves/{id}", "users/{uid}/{rest=**}". */
#ifndef SIM_STORES_FIRESTORE_TRIGGERS_H
#define SIM_STORES_FIRESTORE_TRIGGERS_H

#include "riffle.h"
#include "sim/base/problem.h"

typedef struct Triggers Triggers;

/* They last as long as the pool. NULL if a pattern is malformed or can match no document. */
const Triggers *triggers_parse(riffle_pool *pool, const char *const *patterns, size_t count,
                               Problem *problem);

/* One document's part in a commit. `before` or `after` is NULL where it does not exist. */
typedef struct DocumentChange {
  const riffle_value *path;
  const riffle_value *before;
  const riffle_value *after;
} DocumentChange;

/*
 * Appends a StoreEvent for each trigger that the change wakes, and says whether there was one.
 * `serial` counts the changes of this one document, so an event's id does not depend on the order
 * in which different documents changed.
 */
bool triggers_fire(const Triggers *triggers, DocumentChange change, int64_t serial, GArray *events);

#endif

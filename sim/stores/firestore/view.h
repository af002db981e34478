/*
 * The answers to one query. A view keeps the matching documents in order, as of the last database
 * it was asked about, and looks only at those that differ in the next. A step thus costs
 * O(log n) for each difference, however large the collection is.
 */
#ifndef SIM_STORES_FIRESTORE_VIEW_H
#define SIM_STORES_FIRESTORE_VIEW_H

#include "sim/stores/firestore/database.h"

typedef struct QueryView QueryView;

QueryView *view_new(riffle_pool *pool, const Selection *selection);
void view_free(QueryView *view);

/* A list of {id, path, data}. */
const riffle_value *view_answer(QueryView *view, const FirestoreDatabase *database);

#endif

/* A session's locks, for reports. */
#ifndef SIM_STORES_FIRESTORE_HOLDINGS_H
#define SIM_STORES_FIRESTORE_HOLDINGS_H

#include "sim/stores/firestore/session.h"

/* Appends StoreHoldings. There are no drafts: writes stay with the client until it commits. */
void holdings_list(riffle_pool *pool, const FirestoreSession *session, GArray *holdings);

#endif

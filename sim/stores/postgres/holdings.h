/* A session's locks and uncommitted rows, as reports show them. */
#ifndef SIM_STORES_POSTGRES_HOLDINGS_H
#define SIM_STORES_POSTGRES_HOLDINGS_H

#include "sim/stores/store.h"

/* Adds StoreHoldings. The table locks that every statement takes are left out. */
void holdings_of_session(riffle_pool *pool, StoreState state, size_t slot, GArray *holdings);

#endif

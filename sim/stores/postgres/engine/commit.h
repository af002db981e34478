/* What a commit does to the database and to the other sessions. */
#ifndef SIM_STORES_POSTGRES_ENGINE_COMMIT_H
#define SIM_STORES_POSTGRES_ENGINE_COMMIT_H

#include "sim/stores/postgres/engine/step.h"

/*
 * Applies the transaction's writes, records their successors in every open snapshot, and wakes
 * those who wait for the rows that changed. The cost is that of the writes, for each such snapshot.
 */
void commit_publish(PgStep *step);

#endif

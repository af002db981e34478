/* Gets and queries. Each sees the latest commit, unless its transaction is read-only. */
#ifndef SIM_STORES_FIRESTORE_READ_H
#define SIM_STORES_FIRESTORE_READ_H

#include "sim/stores/firestore/move.h"

/* The kind of attempt that a read belongs to, or begins. Only a locking one ever waits. */
Attempt read_attempt(const FirestoreModel *model, const FirestoreSession *session,
                     const FirestoreCall *call);

void read_step(FirestoreStep *move);

#endif

/* Commits: of transactions, batches and lone writes alike. */
#ifndef SIM_STORES_FIRESTORE_COMMIT_H
#define SIM_STORES_FIRESTORE_COMMIT_H

#include "sim/stores/firestore/move.h"

/* As on the emulator, a commit waits for its locks, then meets the rules, then its preconditions.
 */
void commit_step(FirestoreStep *move);

#endif

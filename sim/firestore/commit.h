/* Commits: of transactions, batches and lone writes alike. */
#ifndef SIM_FIRESTORE_COMMIT_H
#define SIM_FIRESTORE_COMMIT_H

#include "sim/firestore/move.h"

/* As on the emulator, a commit waits for its locks, then meets the rules, then its preconditions.
 */
void commit_step(Move *move);

#endif

/*
 * Aborts without a deadlock. Firestore may time out a transaction that waits, abort one that keeps
 * another waiting, and lock more of an index than a query's answer needs. Each shows to the caller
 * only as one more run of its callback, so one choice at the commit stands for them all.
 *
 * The choice is open only while an attempt is left, and the loser follows the winner as a
 * deadlock's victim does. So it never ends a transaction by itself.
 */
#ifndef SIM_STORES_FIRESTORE_CONTENTION_H
#define SIM_STORES_FIRESTORE_CONTENTION_H

#include "sim/stores/firestore/move.h"

/* Yields one successor for each transaction to which the commit, as it arrives, may lose. */
void contention_yield_losses(const FirestoreStep *arrival);

#endif

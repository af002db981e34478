/* A live store on Google's Firestore emulator, over REST. docs/firestore.md describes it. */
#ifndef SIM_STORES_FIRESTORE_EMULATOR_EMULATOR_H
#define SIM_STORES_FIRESTORE_EMULATOR_EMULATOR_H

#include "sim/stores/firestore/firestore.h"

/*
 * `url` is firestore://HOST:PORT, and no other host is ever contacted. NULL if it is malformed or
 * the emulator cannot honour the options. Each `start` reaches the emulator and takes a fresh
 * project id.
 *
 * The emulator shows that a call waits only by silence. A step on a silent call waits a little and
 * yields it unanswered, or yields nothing if it had been sent before. Where no lock can explain the
 * silence, or only the emulator's lock timeout can end it, `step` and `phase` wait for the reply.
 */
Store *emulator_new(riffle_pool *pool, const char *url, const FirestoreOptions *options,
                    Problem *problem);

#endif

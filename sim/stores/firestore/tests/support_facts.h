/* Behaviour that the model and Google's emulator share. The tests of each run all of it. */
#ifndef SIM_STORES_FIRESTORE_TESTS_SUPPORT_FACTS_H
#define SIM_STORES_FIRESTORE_TESTS_SUPPORT_FACTS_H

#include "sim/stores/firestore/tests/support_script.h"

#define COUNTER_RULES "sim/stores/firestore/tests/counters.rules"

/* `open` makes a script on an empty store. */
void facts_check(CallScript *(*open)(FirestoreOptions options));

#endif

/* Security rules, enforced on the calls of web clients. */
#ifndef SIM_STORES_FIRESTORE_ACCESS_H
#define SIM_STORES_FIRESTORE_ACCESS_H

#include "sim/stores/firestore/move.h"

/*
 * Whether the rules let the call go on, judged on the documents as they are now. If not, the move
 * has ended: with PERMISSION_DENIED and the reason, or with a problem if no verdict was reached.
 */
bool access_granted(FirestoreStep *move);

#endif

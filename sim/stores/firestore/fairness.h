/*
 * A deadlock's victim starts its next attempt only after the winner's whole call has returned. It
 * thus loses to each contender at most once, and N contenders need at most N attempts.
 *
 * Sessions may not name slots, so the winner `leads` with a ticket that its victims `follow`: the
 * contested path and the smallest number not yet in use with it. A winner stops following, so no
 * session can come to follow itself through others.
 */
#ifndef SIM_STORES_FIRESTORE_FAIRNESS_H
#define SIM_STORES_FIRESTORE_FAIRNESS_H

#include "sim/stores/firestore/locks.h"
#include "sim/stores/firestore/move.h"

/* Makes the stepping session follow the winner. */
void fairness_follow(FirestoreStep *move, Winner winner);

/* Whether this call would begin an attempt too early. */
bool fairness_defers(const FirestoreSession *session, const FirestoreCall *call);

/*
 * The stepping session has its answer to a call that ends no attempt. Its victims go on if it led
 * for that call alone, or if it repeats a call beside its transaction: it may be polling for them.
 */
void fairness_end_call(FirestoreStep *move);

/* The stepping session's attempt is over. Unless another comes, it neither leads nor follows. */
void fairness_end_attempt(FirestoreStep *move, bool will_retry);

/* Notes in the footprint that the step depends on a ticket, or changes who has it. */
void fairness_note(const FirestoreStep *move, const riffle_value *ticket, Access access);

#endif

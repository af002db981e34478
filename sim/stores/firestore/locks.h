/*
 * Who waits for whom. There is no lock table: all is worked out from the sessions.
 *
 * A transaction's reads take shared locks, on missing documents too, and its queries lock every
 * document that would change their answers. A commit takes its write locks in order of path, and
 * keeps those it has while it waits for the next. A read waits only for a write lock already held.
 * Waiting writers form no queue: any order among them is also an order in which they could arrive.
 */
#ifndef SIM_STORES_FIRESTORE_LOCKS_H
#define SIM_STORES_FIRESTORE_LOCKS_H

#include "sim/stores/firestore/session.h"

/* A call that needs locks. */
typedef struct LockClaim {
  size_t slot;
  const FirestoreCall *call;
  riffle_time arrived;
} LockClaim;

/* The index of the first target that a commit cannot lock, or the number of its targets. */
size_t locks_won(riffle_pool *pool, StoreState state, LockClaim claim);

/*
 * The path of a document over which the claim waits for `holder`, or NULL. `won` is the result of
 * locks_won for a commit. A call outside a transaction can wait for its own session.
 */
const riffle_value *locks_contested(riffle_pool *pool, StoreState state, LockClaim claim,
                                    size_t won, size_t holder);

/* Whether a transaction's read must wait. */
bool locks_stop_read(riffle_pool *pool, StoreState state, LockClaim claim);

/* One way out of a deadlock for a victim: a session that goes on when the victim gives up. */
typedef struct Winner {
  size_t slot;
  const riffle_value *contested;
} Winner;

/*
 * Fills `winners`, which has room for every slot, and returns their number: none unless `victim` is
 * a transaction in a cycle of waits. Marks in `involved`, unless it is NULL, all that it waits for,
 * directly or not.
 */
size_t locks_deadlock(riffle_pool *pool, StoreState state, size_t victim, Winner *winners,
                      bool *involved);

#endif

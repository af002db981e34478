/*
 * Locks, their queues, and deadlocks. Who waits for whom is worked out from the sessions.
 * docs/postgres-design.md has the design note.
 *
 * Table and advisory locks are granted in order of arrival. A row lock goes to anyone who does not
 * conflict with its holders; those who do, queue behind the first of them, as they do behind
 * PostgreSQL's tuple lock, until a commit replaces the row and they all race for the new version.
 * Those who wait for a unique key always race.
 */
#ifndef SIM_STORES_POSTGRES_ENGINE_LOCKS_H
#define SIM_STORES_POSTGRES_ENGINE_LOCKS_H

#include "sim/stores/postgres/engine/step.h"

typedef enum LockMode {
  /* Of tables, in PostgreSQL's order. An advisory lock is LOCK_SHARE or LOCK_EXCLUSIVE. */
  LOCK_ACCESS_SHARE = 1 << 0,
  LOCK_ROW_SHARE = 1 << 1,
  LOCK_ROW_EXCLUSIVE = 1 << 2,
  LOCK_SHARE_UPDATE_EXCLUSIVE = 1 << 3,
  LOCK_SHARE = 1 << 4,
  LOCK_SHARE_ROW_EXCLUSIVE = 1 << 5,
  LOCK_EXCLUSIVE = 1 << 6,
  LOCK_ACCESS_EXCLUSIVE = 1 << 7,
  /* Of rows, from the weakest. The container is the table and the item the row's id. */
  LOCK_FOR_KEY_SHARE = 1 << 8,
  LOCK_FOR_SHARE = 1 << 9,
  LOCK_FOR_NO_KEY_UPDATE = 1 << 10,
  LOCK_FOR_UPDATE = 1 << 11,
  /* Of a unique key whose row the holder has inserted, updated or deleted. */
  LOCK_CLAIM = 1 << 12,
  /* FOR UPDATE on a row that the holder had updated already, which marks only the new version. */
  LOCK_NEW_VERSION = 1 << 13
} LockMode;

/* The containers that are not tables. */
#define TABLE_LOCKS riffle_boolean(false)
#define ADVISORY_LOCKS riffle_boolean(true)

/* Whether another session holds this lock. */
bool locks_held_by_other(const PgStep *step, Lock lock);
/* The modes in which a session holds a lock. */
unsigned locks_held(const Session *session, const riffle_value *container,
                    const riffle_value *item);

/*
 * Whether the lock is free to take. If not, the call is suspended, unless `flags` (of an effect)
 * forbid waiting. With `queues` false, it takes no place in the queue.
 */
bool locks_await(PgStep *step, Lock lock, unsigned flags, bool queues);
void locks_take(PgStep *step, Lock lock);
void locks_stop_waiting(PgStep *step);
/* Notes in the footprint the lock that the call waits for, if any. */
void locks_note_wait(PgStep *step);
/*
 * Whether actors must be able to switch before the transaction's locks go back to `kept`. The table
 * locks of plain statements do not count.
 */
bool locks_can_be_met(const PgStep *step, const Tree *kept);
/* Notes in the footprint that those of the transaction's locks that `kept` lacks are released. */
void locks_note_release(PgStep *step, const Tree *kept);
/* Tell a footprint of the mutexes that the session holds before the step, and after it. */
void locks_note_start(PgStep *step);
void locks_note_end(PgStep *step);

typedef enum WaitStatus {
  WAIT_OVER,
  WAIT_BLOCKED,
  WAIT_DEADLOCKED,
  WAIT_SOFT_DEADLOCKED /* in a cycle that letting it pass the queue would undo */
} WaitStatus;

/* How the wait of a session stands. `blockers`, if not NULL, gets those it waits for. */
WaitStatus locks_wait_status(const Session *const *sessions, size_t count, size_t slot,
                             bool *blockers);
/* Goes on waiting, but for the lock's holders only. */
void locks_leave_queue(PgStep *step);

/* Takes `mode` on `table`. */
EffectBody effect_lock_table;
/* Takes `mode` on the key `value`, and answers whether it did. */
EffectBody effect_lock_advisory;
/* Releases the connection's `mode` on the key `value`, and answers whether it had it. NULL is all.
 */
EffectBody effect_unlock_advisory;

#endif

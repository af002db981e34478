/* One step of the model: the state that it is building, and the ways in which it can end. */
#ifndef SIM_STORES_FIRESTORE_MOVE_H
#define SIM_STORES_FIRESTORE_MOVE_H

#include "sim/stores/firestore/locks.h"
#include "sim/stores/firestore/model.h"
#include "sim/stores/firestore/session.h"

typedef struct FirestoreStep {
  FirestoreModel *model;
  riffle_pool *pool;
  StoreStep *step;
  const FirestoreCall *call;
  riffle_time time; /* when the call arrived */
  /* The successor. The stepping session is `own`; its place in `sessions` is filled in last. */
  FirestoreDatabase database;
  FirestoreSession own;
  const void **sessions;
  bool committed;
  const char *choice; /* why this successor is possible, if it is not the usual one */
} FirestoreStep;

/* The successor's sessions, to be read with session_at. That of the stepping slot may be old. */
StoreState move_state(const FirestoreStep *move);

void move_replace(FirestoreStep *move, size_t slot, const FirestoreSession *session);

/* Yields the successor with the call answered. A commit or rollback also ends the attempt. */
void move_answer(FirestoreStep *move, riffle_answer answer);

/* The call needs a lock that another holds. A commit has won those of its first `won` targets. */
void move_wait(FirestoreStep *move, size_t won);

/* Yields a successor in which the transaction is aborted, and follows the winner. */
void move_lose(const FirestoreStep *move, Winner winner);

/* Footprints. */
void move_note_document(const FirestoreStep *move, const riffle_value *path, Access access);
void move_note_call(const FirestoreStep *move, const FirestoreCall *call);
void move_note_reads(const FirestoreStep *move, const FirestoreSession *session);

#endif

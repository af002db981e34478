/* One step of the model: the state that it is building, and the ways in which it can end. */
#ifndef SIM_STORES_FIRESTORE_MOVE_H
#define SIM_STORES_FIRESTORE_MOVE_H

#include "sim/stores/firestore/model.h"
#include "sim/stores/firestore/session.h"

typedef struct Move {
  Model *model;
  riffle_pool *pool;
  StoreStep *step;
  const Call *call;
  riffle_time time; /* when the call arrived */
  /* The successor. The stepping session is `own`; its place in `sessions` is filled in last. */
  Database database;
  Session own;
  const void **sessions;
  bool committed;
} Move;

/* The successor's sessions, to be read with session_at. That of the stepping slot may be old. */
StoreState move_state(const Move *move);

void move_replace(Move *move, size_t slot, const Session *session);

/* Yields the successor with the call answered. A commit or rollback also ends the attempt. */
void move_answer(Move *move, riffle_answer answer);

/* The call needs a lock that another holds. A commit has won those of its first `won` targets. */
void move_wait(Move *move, size_t won);

/* Footprints. */
void move_note_document(const Move *move, const riffle_value *path, Access access);
void move_note_call(const Move *move, const Call *call);
void move_note_reads(const Move *move, const Session *session);

#endif

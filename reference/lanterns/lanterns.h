/*
 * The server side of the Lantern app, on Firestore. docs/reference.md describes the behaviour.
 *
 * Each function returns false only if the store failed, and riffle_last_error then says why.
 * A refusal is an answer like any other.
 */
#ifndef REFERENCE_LANTERNS_LANTERNS_H
#define REFERENCE_LANTERNS_LANTERNS_H

#include "riffle.h"

typedef struct Answer {
  int status; /* HTTP's */
  const riffle_value *body;
} Answer;

/* An answer whose body is {error: {code, message}}. */
Answer lanterns_refusal(riffle_pool *pool, int status, const char *code, const char *message);

/* Answers {wave}, unless either user has blocked the other. */
bool lanterns_send(riffle_db *db, const char *sender, const char *recipient, const char *venue,
                   Answer *answer);

/* Answers {wave, connection}. A repeated accept gets the same connection and writes nothing. */
bool lanterns_accept(riffle_db *db, const char *wave_id, const char *caller, Answer *answer);

/*
 * The onWaveAcceptedPush trigger, given a wave before and after a write. Emits "push" to the sender
 * at most once for each connection, however often the change is delivered.
 */
bool lanterns_push_accepted(riffle_db *db, const riffle_value *before, const riffle_value *after);

typedef struct Overview {
  int64_t waves_accepted;
  int64_t waves_declined;
} Overview;

bool lanterns_overview(riffle_db *db, Overview *overview);

/* Deletes each connection that has been idle for 90 days, together with its wave. */
bool lanterns_purge(riffle_db *db, int64_t *purged);

#endif

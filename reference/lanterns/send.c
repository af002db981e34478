/* Sending a wave. */
#include "documents.h"

#include <string.h>

#define WAVE_LIFETIME LANTERNS_HOUR

typedef struct Send {
  const char *wave_id;
  const char *sender;
  const char *recipient;
  const char *venue;
  Answer *answer;
} Send;

static bool answer_sent(riffle_db *tx, const Send *send, const riffle_value *wave) {
  wave = with_id(tx, wave, send->wave_id);
  *send->answer = (Answer){200, RIFFLE_MAP_OF(riffle_pool_of(tx), {"wave", wave})};
  return true;
}

static bool attempt_send(riffle_db *tx, void *context) {
  const Send *send = context;
  riffle_pool *pool = riffle_pool_of(tx);
  const char *path = document_path(tx, "waves", send->wave_id);
  const riffle_value *wave = NULL;
  if (!riffle_get(tx, path, &wave)) return false;
  if (wave) return answer_sent(tx, send, wave);

  bool blocked = false;
  if (!read_blocked(tx, send->sender, send->recipient, &blocked)) return false;
  if (blocked) {
    *send->answer = lanterns_refusal(pool, 403, "CANNOT_WAVE", "this user cannot be waved at");
    return true;
  }

  riffle_time now = riffle_now(tx);
  const riffle_entry fields[] = {
      {"senderUserId", riffle_string(pool, send->sender)},
      {"recipientUserId", riffle_string(pool, send->recipient)},
      {"venueId", riffle_string(pool, send->venue)},
      {"status", riffle_string(pool, "pending")},
      {"createdAt", riffle_timestamp(pool, now)},
      {"expiresAt", riffle_timestamp(pool, now + WAVE_LIFETIME)},
  };
  wave = riffle_with(pool, NULL, fields, sizeof fields / sizeof *fields);
  answer_sent(tx, send, wave);
  return riffle_write(tx, RIFFLE_CREATE, path, wave);
}

bool lanterns_send(riffle_db *db, const char *sender, const char *recipient, const char *venue,
                   Answer *answer) {
  if (!is_document_id(recipient) || strcmp(sender, recipient) == 0) {
    *answer = lanterns_refusal(riffle_pool_of(db), 400, "INVALID_RECIPIENT",
                               "the recipient must be another user");
    return true;
  }
  /* All attempts share one id, so the retry after a lost reply finds its own wave. */
  Send send = {riffle_new_id(db), sender, recipient, venue, answer};
  return riffle_transaction(db, NULL, attempt_send, &send);
}

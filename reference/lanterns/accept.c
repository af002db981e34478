/* Accepting a wave, in one transaction. The steps are numbered as in docs/reference.md. */
#include "documents.h"

#include <string.h>

#define CONNECTION_LIFETIME (4 * LANTERNS_HOUR)

static const char *const COLOURS[] = {"amber", "coral", "rose", "violet",
                                      "sky",   "teal",  "lime", "pearl"};

typedef struct Connection {
  const char *id; /* NULL while there is none */
  const riffle_value *fields;
} Connection;

typedef struct Accept {
  const char *wave_id;
  const char *caller;
  Answer *answer;
  const char *colour;
  /* Each attempt reads these anew. */
  const riffle_value *wave;
  riffle_time now;
  Connection connection;
} Accept;

/* A refusal lets the transaction commit, so what it wrote before refusing is kept. */
static bool refuse(riffle_db *tx, Accept *accept, int status, const char *code,
                   const char *message) {
  *accept->answer = lanterns_refusal(riffle_pool_of(tx), status, code, message);
  return true;
}

/* The one answer for a missing wave and for a block, so that a block stays invisible. */
static bool refuse_as_missing(riffle_db *tx, Accept *accept) {
  return refuse(tx, accept, 404, "WAVE_NOT_FOUND", "there is no such wave");
}

static bool answer_connected(riffle_db *tx, Accept *accept) {
  const riffle_value *wave = with_id(tx, accept->wave, accept->wave_id);
  const riffle_value *connection = with_id(tx, accept->connection.fields, accept->connection.id);
  *accept->answer =
      (Answer){200, RIFFLE_MAP_OF(riffle_pool_of(tx), {"wave", wave}, {"connection", connection})};
  return true;
}

static bool is_expired(const riffle_value *fields, riffle_time now) {
  return now > riffle_as_time(riffle_find(fields, "expiresAt"), INT64_MIN);
}

/* Legacy accepts may have left several. The one that the wave names is preferred. */
static bool find_live_connection(riffle_db *tx, Accept *accept) {
  const riffle_value *wave_id = riffle_string(riffle_pool_of(tx), accept->wave_id);
  const riffle_value *found = NULL;
  if (!riffle_select(tx, "connections", where(tx, "waveId", "==", wave_id), &found)) return false;
  accept->connection = (Connection){0};
  for (size_t i = 0; i < found->length; i++) {
    Connection each = {string_field(found->items[i], "id"), riffle_find(found->items[i], "data")};
    bool live = has_status(each.fields, "active") && !is_expired(each.fields, accept->now);
    bool named = strcmp(each.id, string_field(accept->wave, "connectionId")) == 0;
    if (live && (named || !accept->connection.id)) accept->connection = each;
  }
  return true;
}

static bool update_wave(riffle_db *tx, const Accept *accept, const riffle_value *changes) {
  return riffle_write(tx, RIFFLE_UPDATE, document_path(tx, "waves", accept->wave_id), changes);
}

static bool expire_wave(riffle_db *tx, Accept *accept) {
  riffle_pool *pool = riffle_pool_of(tx);
  refuse(tx, accept, 410, "WAVE_EXPIRED", "the wave has expired");
  return update_wave(tx, accept, RIFFLE_MAP_OF(pool, {"status", riffle_string(pool, "expired")}));
}

static bool read_display_name(riffle_db *tx, const char *uid, const riffle_value **name) {
  const riffle_value *profile = NULL;
  if (!riffle_get(tx, document_path(tx, "publicProfiles", uid), &profile)) return false;
  const char *text = riffle_as_string(riffle_find(profile, "displayName"), "Someone");
  *name = riffle_string(riffle_pool_of(tx), text);
  return true;
}

/* Drawn once, however many attempts the accept takes. */
static const riffle_value *random_colour(riffle_db *tx, Accept *accept) {
  if (!accept->colour)
    accept->colour = COLOURS[riffle_choose(tx, sizeof COLOURS / sizeof *COLOURS) - 1];
  return riffle_string(riffle_pool_of(tx), accept->colour);
}

static bool create_connection(riffle_db *tx, Accept *accept) {
  riffle_pool *pool = riffle_pool_of(tx);
  const char *sender = string_field(accept->wave, "senderUserId");
  const riffle_value *sender_name = NULL;
  const riffle_value *recipient_name = NULL;
  if (!read_display_name(tx, sender, &sender_name)) return false;
  if (!read_display_name(tx, accept->caller, &recipient_name)) return false;
  const riffle_entry fields[] = {
      {"user1Id", riffle_string(pool, sender)},
      {"user1Name", sender_name},
      {"user2Id", riffle_string(pool, accept->caller)},
      {"user2Name", recipient_name},
      {"waveId", riffle_string(pool, accept->wave_id)},
      {"venueId", riffle_find(accept->wave, "venueId")},
      {"matchColor", random_colour(tx, accept)},
      {"createdAt", riffle_timestamp(pool, accept->now)},
      {"lastActivityAt", riffle_timestamp(pool, accept->now)},
      {"expiresAt", riffle_timestamp(pool, accept->now + CONNECTION_LIFETIME)},
      {"status", riffle_string(pool, "active")},
  };
  Connection *connection = &accept->connection;
  connection->id = riffle_new_id(tx);
  connection->fields = riffle_with(pool, NULL, fields, sizeof fields / sizeof *fields);
  return riffle_write(tx, RIFFLE_CREATE, document_path(tx, "connections", connection->id),
                      connection->fields);
}

static bool mark_accepted(riffle_db *tx, Accept *accept) {
  riffle_pool *pool = riffle_pool_of(tx);
  /* A browser wrote an adopted connection, so it may lack a colour. */
  const riffle_value *colour = riffle_find(accept->connection.fields, "matchColor");
  const riffle_entry changes[] = {
      {"status", riffle_string(pool, "accepted")},
      {"respondedAt", riffle_timestamp(pool, accept->now)},
      {"matchColor", colour ? colour : random_colour(tx, accept)},
      {"connectionId", riffle_string(pool, accept->connection.id)},
  };
  size_t count = sizeof changes / sizeof *changes;
  accept->wave = riffle_with(pool, accept->wave, changes, count);
  return update_wave(tx, accept, riffle_with(pool, NULL, changes, count));
}

/* The event is named after its connection, so that no connection can have two. */
static bool record_event(riffle_db *tx, const Accept *accept) {
  riffle_pool *pool = riffle_pool_of(tx);
  const riffle_value *metadata =
      RIFFLE_MAP_OF(pool, {"connectionId", riffle_string(pool, accept->connection.id)},
                    {"venueId", riffle_find(accept->wave, "venueId")});
  const riffle_entry fields[] = {
      {"eventName", riffle_string(pool, "wave_accepted")},
      {"serviceId", riffle_string(pool, "lanterns-api")},
      {"entityId", riffle_string(pool, accept->wave_id)},
      {"metadata", metadata},
      {"createdAt", riffle_timestamp(pool, accept->now)},
  };
  const char *id = riffle_format(pool, "accepted-%s", accept->connection.id)->text;
  return riffle_write(tx, RIFFLE_CREATE, document_path(tx, "analyticsEvents", id),
                      riffle_with(pool, NULL, fields, sizeof fields / sizeof *fields));
}

static bool attempt_accept(riffle_db *tx, void *context) {
  Accept *accept = context;
  /* Steps 1 and 2. */
  if (!riffle_get(tx, document_path(tx, "waves", accept->wave_id), &accept->wave)) return false;
  if (!accept->wave) return refuse_as_missing(tx, accept);
  if (strcmp(string_field(accept->wave, "recipientUserId"), accept->caller) != 0)
    return refuse(tx, accept, 403, "NOT_RECIPIENT", "the wave was sent to someone else");

  /* Step 3. */
  accept->now = riffle_now(tx);
  if (has_status(accept->wave, "accepted")) {
    if (!find_live_connection(tx, accept)) return false;
    if (accept->connection.id) return answer_connected(tx, accept);
  }
  if (!has_status(accept->wave, "pending"))
    return refuse(tx, accept, 409, "WAVE_NOT_PENDING", "the wave is no longer pending");
  if (is_expired(accept->wave, accept->now)) return expire_wave(tx, accept);

  /* Step 4. */
  bool blocked = false;
  const char *sender = string_field(accept->wave, "senderUserId");
  if (!read_blocked(tx, sender, accept->caller, &blocked)) return false;
  if (blocked) return refuse_as_missing(tx, accept);

  /* Step 5. A connection left by a legacy accept that stopped halfway is adopted. */
  if (!find_live_connection(tx, accept)) return false;
  if (!accept->connection.id && !create_connection(tx, accept)) return false;

  /* Steps 6 and 7. */
  return mark_accepted(tx, accept) && record_event(tx, accept) && answer_connected(tx, accept);
}

bool lanterns_accept(riffle_db *db, const char *wave_id, const char *caller, Answer *answer) {
  Accept accept = {.wave_id = wave_id, .caller = caller, .answer = answer};
  if (!is_document_id(wave_id))
    return refuse(db, &accept, 400, "INVALID_WAVE_ID", "that is not a document id");
  return riffle_transaction(db, NULL, attempt_accept, &accept);
}

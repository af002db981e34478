/*
 * The push that tells a sender of an accepted wave. Triggers are delivered at least once, so a
 * delivery claims the push in the connection's pushState before it sends. The price is that a crash
 * between the two loses the push.
 */
#include "documents.h"

typedef struct Claim {
  const char *connection_path;
  const riffle_value *token; /* lets the retry after a lost reply know the claim for its own */
  bool won;
} Claim;

static bool attempt_claim(riffle_db *tx, void *context) {
  Claim *claim = context;
  const riffle_value *connection = NULL;
  if (!riffle_get(tx, claim->connection_path, &connection)) return false;
  const riffle_value *holder = riffle_find(riffle_find(connection, "pushState"), "accepted");
  bool unclaimed = connection && !holder;
  claim->won = unclaimed || holder == claim->token;
  if (!unclaimed) return true;
  return riffle_write(tx, RIFFLE_UPDATE, claim->connection_path,
                      RIFFLE_MAP_OF(riffle_pool_of(tx), {"pushState.accepted", claim->token}));
}

bool lanterns_push_accepted(riffle_db *db, const riffle_value *before, const riffle_value *after) {
  /* Any write to a wave wakes the trigger. */
  if (has_status(before, "accepted") || !has_status(after, "accepted")) return true;
  const char *connection_id = string_field(after, "connectionId");
  if (!is_document_id(connection_id)) return true;

  riffle_pool *pool = riffle_pool_of(db);
  Claim claim = {.connection_path = document_path(db, "connections", connection_id),
                 .token = riffle_string(pool, riffle_new_id(db))};
  if (!riffle_transaction(db, NULL, attempt_claim, &claim)) return false;
  if (!claim.won) return true;
  riffle_emit(db, "push",
              RIFFLE_MAP_OF(pool, {"to", riffle_find(after, "senderUserId")},
                            {"connectionId", riffle_string(pool, connection_id)}));
  return true;
}

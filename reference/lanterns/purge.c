/* The purge of idle connections. Each goes in a transaction of its own. */
#include "documents.h"

#include <string.h>

#define IDLE_LIMIT (LANTERNS_HOUR * 24 * 90)

typedef struct Purge {
  const char *connection_id;
  riffle_time cutoff;
  bool deleted;
} Purge;

static bool attempt_purge(riffle_db *tx, void *context) {
  Purge *purge = context;
  const char *path = document_path(tx, "connections", purge->connection_id);
  const riffle_value *connection = NULL;
  if (!riffle_get(tx, path, &connection)) return false;
  /* Since it was listed, it may have been used again, or purged by another run. */
  riffle_time last_used = riffle_as_time(riffle_find(connection, "lastActivityAt"), INT64_MAX);
  purge->deleted = last_used <= purge->cutoff;
  if (!purge->deleted) return true;

  /* The wave of a legacy double or orphan belongs to another connection, or to none. */
  const char *wave_id = string_field(connection, "waveId");
  const char *wave_path = document_path(tx, "waves", wave_id);
  const riffle_value *wave = NULL;
  if (is_document_id(wave_id) && !riffle_get(tx, wave_path, &wave)) return false;
  bool owns_wave = strcmp(string_field(wave, "connectionId"), purge->connection_id) == 0;
  if (owns_wave && !riffle_write(tx, RIFFLE_DELETE, wave_path, NULL)) return false;
  return riffle_write(tx, RIFFLE_DELETE, path, NULL);
}

bool lanterns_purge(riffle_db *db, int64_t *purged) {
  riffle_time cutoff = riffle_now(db) - IDLE_LIMIT;
  const riffle_value *query =
      where(db, "lastActivityAt", "<=", riffle_timestamp(riffle_pool_of(db), cutoff));
  const riffle_value *idle = NULL;
  *purged = 0;
  if (!riffle_select(db, "connections", query, &idle)) return false;
  for (size_t i = 0; i < idle->length; i++) {
    Purge purge = {.connection_id = string_field(idle->items[i], "id"), .cutoff = cutoff};
    if (!riffle_transaction(db, NULL, attempt_purge, &purge)) return false;
    *purged += purge.deleted;
  }
  return true;
}

/* The counters of the admin overview. */
#include "documents.h"

static bool read_events(riffle_db *db, const char *name, const riffle_value **events) {
  const riffle_value *query = where(db, "eventName", "==", riffle_string(riffle_pool_of(db), name));
  return riffle_select(db, "analyticsEvents", query, events);
}

bool lanterns_overview(riffle_db *db, Overview *overview) {
  const riffle_value *accepted = NULL;
  const riffle_value *declined = NULL;
  if (!read_events(db, "wave_accepted", &accepted)) return false;
  if (!read_events(db, "wave_declined", &declined)) return false;
  /* Only a server can write a serviceId. No server records a decline, so all of those count. */
  *overview = (Overview){.waves_declined = (int64_t)declined->length};
  for (size_t i = 0; i < accepted->length; i++) {
    const riffle_value *event = riffle_find(accepted->items[i], "data");
    if (*string_field(event, "serviceId")) overview->waves_accepted++;
  }
  return true;
}

/* The two halves of a liveness check that touch the database: load and apply. */
#include "liveness.h"

#include <string.h>

/* Above read committed, the loser of a race fails with 40001 and has to start again. */
enum { ATTEMPTS = 3 };

static const char LOAD_DEVICES[] =
    "SELECT d.id, d.last_seen_at, d.alert_state, EXISTS (SELECT 1 FROM tv_device_downtime t"
    " WHERE t.device_id = d.id AND t.recovered_at IS NULL) AS has_open_outage"
    " FROM tv_devices d WHERE d.tenant_id = $1 ORDER BY d.id";
static const char LOCK_DEVICE[] = "SELECT id FROM tv_devices WHERE id = $1 FOR UPDATE";
static const char SET_ALERT[] = "UPDATE tv_devices SET alert_state = $2 WHERE id = $1";
static const char FIND_OUTAGE[] =
    "SELECT id FROM tv_device_downtime WHERE device_id = $1 AND recovered_at IS NULL";
static const char OPEN_OUTAGE[] =
    "INSERT INTO tv_device_downtime (device_id, started_at) VALUES ($1, $2)";
static const char CLOSE_OUTAGE[] =
    "UPDATE tv_device_downtime SET recovered_at = $2::timestamptz,"
    " duration_sec = extract(epoch FROM $2::timestamptz - started_at)::integer"
    " WHERE device_id = $1 AND recovered_at IS NULL RETURNING id";

typedef struct Check {
  const char *tenant;
  riffle_time silence;
  Summary *summary;
  /* Each attempt reads these anew. */
  riffle_time now;
  Device *devices;
  size_t count;
} Check;

static bool load(riffle_db *tx, Check *check) {
  riffle_pool *pool = riffle_pool_of(tx);
  const riffle_value *tenant = riffle_string(pool, check->tenant);
  const riffle_value *rows = NULL;
  if (!riffle_query(tx, LOAD_DEVICES, RIFFLE_LIST_OF(pool, tenant), &rows)) return false;
  check->count = rows->length;
  check->devices = riffle_alloc(tx, check->count, sizeof(Device));
  for (size_t i = 0; i < check->count; i++) {
    const riffle_value *row = rows->items[i];
    check->devices[i] = (Device){
        .id = riffle_find(row, "id"),
        .last_seen_at = riffle_find(row, "last_seen_at"),
        .alerting = strcmp(riffle_as_string(riffle_find(row, "alert_state"), ""), "down") == 0,
        .has_open_outage = riffle_find(row, "has_open_outage") == riffle_boolean(true)};
  }
  return true;
}

/* An outage that does not exist yet cannot be locked, but its device always can. */
static bool lock_device(riffle_db *tx, const Device *device) {
  const riffle_value *rows = NULL;
  return riffle_query(tx, LOCK_DEVICE, RIFFLE_LIST_OF(riffle_pool_of(tx), device->id), &rows);
}

static bool set_alert(riffle_db *tx, const Device *device, const char *state) {
  riffle_pool *pool = riffle_pool_of(tx);
  return riffle_exec(tx, SET_ALERT, RIFFLE_LIST_OF(pool, device->id, riffle_string(pool, state)),
                     NULL);
}

static bool mark_down(riffle_db *tx, const Check *check, const Device *device) {
  riffle_pool *pool = riffle_pool_of(tx);
  const riffle_value *open = NULL;
  if (!lock_device(tx, device)) return false;
  if (!riffle_query(tx, FIND_OUTAGE, RIFFLE_LIST_OF(pool, device->id), &open)) return false;
  if (open->length > 0) {
    return set_alert(tx, device, "down"); /* This check lost the race, and counts nothing. */
  }
  if (!riffle_exec(tx, OPEN_OUTAGE, RIFFLE_LIST_OF(pool, device->id, device->last_seen_at), NULL))
    return false;
  check->summary->newly_down++;
  return set_alert(tx, device, "down");
}

static bool mark_recovered(riffle_db *tx, const Check *check, const Device *device) {
  riffle_pool *pool = riffle_pool_of(tx);
  const riffle_value *now = riffle_timestamp(pool, check->now);
  const riffle_value *closed = NULL;
  if (!lock_device(tx, device)) return false;
  if (!riffle_query(tx, CLOSE_OUTAGE, RIFFLE_LIST_OF(pool, device->id, now), &closed)) return false;
  if (closed->length > 0) check->summary->recovered++;
  return set_alert(tx, device, "ok");
}

/* Removes `position` if the list begins with it. */
static bool take(DeviceList *list, size_t position) {
  if (list->count == 0 || list->positions[0] != position) return false;
  *list = (DeviceList){list->positions + 1, list->count - 1};
  return true;
}

/*
 * Goes through both lists together, in id order. Two checks may disagree on which list a device
 * belongs to, and would deadlock if each finished one list before the other.
 */
static bool apply(riffle_db *tx, const Check *check, Classified todo) {
  for (size_t i = 0; i < check->count; i++) {
    const Device *device = &check->devices[i];
    if (take(&todo.newly_down, i) && !mark_down(tx, check, device)) return false;
    if (take(&todo.recovered, i) && !mark_recovered(tx, check, device)) return false;
  }
  return true;
}

static bool attempt_check(riffle_db *tx, void *context) {
  Check *check = context;
  /* The time is read first, so that a slow load makes no device look more silent than it was. */
  check->now = riffle_now(tx);
  if (!load(tx, check)) return false;
  Classified classified = {.newly_down.positions = riffle_alloc(tx, check->count, sizeof(size_t)),
                           .recovered.positions = riffle_alloc(tx, check->count, sizeof(size_t))};
  liveness_classify(check->devices, check->count, check->now, check->silence, &classified);
  *check->summary = (Summary){.scanned = (int64_t)check->count};
  return apply(tx, check, classified);
}

bool liveness_check(riffle_db *db, const char *tenant, riffle_time silence, Summary *summary) {
  Check check = {.tenant = tenant, .silence = silence, .summary = summary};
  const riffle_transaction_options options = {.attempts = ATTEMPTS};
  return riffle_transaction(db, &options, attempt_check, &check);
}

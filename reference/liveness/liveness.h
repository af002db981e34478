/* The TV liveness check, on PostgreSQL with the tables of schema.sql. */
#ifndef REFERENCE_LIVENESS_LIVENESS_H
#define REFERENCE_LIVENESS_LIVENESS_H

#include "riffle.h"

enum { LIVENESS_DEFAULT_SILENCE_SECONDS = 180 };

typedef struct Device {
  const riffle_value *id;
  const riffle_value *last_seen_at; /* absent if it never was */
  bool alerting;
  bool has_open_outage;
} Device;

/* Positions in an array of devices, in rising order. */
typedef struct DeviceList {
  size_t *positions;
  size_t count;
} DeviceList;

typedef struct Classified {
  DeviceList newly_down;
  DeviceList recovered;
} Classified;

/*
 * Pure. A device is down once silent for more than `silence`. The lists must start empty, each
 * with room for `count` positions.
 */
void liveness_classify(const Device *devices, size_t count, riffle_time now, riffle_time silence,
                       Classified *classified);

/* What a check wrote, which is less than it classified when another check got there first. */
typedef struct Summary {
  int64_t scanned;
  int64_t newly_down;
  int64_t recovered;
} Summary;

/* Loads, classifies and applies, in one transaction. Returns false if the store failed. */
bool liveness_check(riffle_db *db, const char *tenant, riffle_time silence, Summary *summary);

#endif

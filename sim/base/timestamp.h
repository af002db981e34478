/* Timestamps as RFC 3339 text, from the year 1 to the year 9999. */
#ifndef SIM_BASE_TIMESTAMP_H
#define SIM_BASE_TIMESTAMP_H

#include "riffle.h"

/* 2026-01-01T00:00:00Z, where the scenario clock starts. */
#define TIMESTAMP_SCENARIO_START (INT64_C(1767225600) * RIFFLE_SECOND)
#define TIMESTAMP_MIN INT64_C(-62135596800000000)
#define TIMESTAMP_MAX INT64_C(253402300799999999)

/* Digits below the microsecond are dropped. */
bool timestamp_parse(const char *text, riffle_time *time);

typedef struct TimestampText {
  char text[48];
} TimestampText;

/* In UTC, with no, three or six decimals. */
TimestampText timestamp_format(riffle_time time);

#endif

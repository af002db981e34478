/* Timestamps and durations, as integer nanoseconds. Each function is given the types it needs. */
#ifndef RULES_DIFF_ENCODE_TIMES_H
#define RULES_DIFF_ENCODE_TIMES_H

#include "rules/diff/encode/opaque.h"

Term time_is_in_range(Logic *logic, RuleType type, Term nanos);

/* + and -. The variant is TIME_OPERANDS of the types of the operands. */
#define TIME_OPERANDS(left, right) (RULE_##left * RULE_ERROR + RULE_##right)
const Symbol *times_calculate(Encoder *encoder, OpaqueCall call);

typedef enum TimeField {
  TIME_YEAR,
  TIME_MONTH,
  TIME_DAY,
  TIME_DAY_OF_WEEK,
  TIME_DAY_OF_YEAR,
  TIME_HOURS,
  TIME_MINUTES,
  TIME_SECONDS,
  TIME_NANOS,
  TIME_MILLIS,
  TIME_DATE,
  TIME_OF_DAY
} TimeField;

/* The variant is a TimeField. A duration has TIME_SECONDS and TIME_NANOS. */
const Symbol *timestamp_field(Encoder *encoder, OpaqueCall call);
const Symbol *duration_field(Encoder *encoder, OpaqueCall call);

const Symbol *timestamp_from_millis(Encoder *encoder, OpaqueCall call);
const Symbol *timestamp_from_date(Encoder *encoder, OpaqueCall call);
const Symbol *duration_from_units(Encoder *encoder, OpaqueCall call);
const Symbol *duration_from_time(Encoder *encoder, OpaqueCall call);
const Symbol *duration_negate(Encoder *encoder, OpaqueCall call);
const Symbol *duration_magnitude(Encoder *encoder, OpaqueCall call);

/* States when the years begin and end that the latest model has wrong. */
void times_refine(Encoder *encoder, unsigned round);

#endif

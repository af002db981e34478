/*
 * SQL's clock is the scenario's plus a tick: a number of microseconds that rises with each
 * transaction. Ticks stay below half a millisecond, so rounding to milliseconds drops them.
 *
 *   0 ... 99   the setup      100 ... 498   the actors      499   every check
 *
 * A time that an actor has read can therefore be recognised, also after adding an interval.
 */
#ifndef SIM_BASE_TICKS_H
#define SIM_BASE_TICKS_H

#include "riffle.h"

enum { FIRST_ACTOR_TICK = 100, CHECK_TICK = 499, TICKS_PER_MILLISECOND = 1000 };

static inline int64_t time_tick(riffle_time time) {
  return (time % TICKS_PER_MILLISECOND + TICKS_PER_MILLISECOND) % TICKS_PER_MILLISECOND;
}

/* Whether the value is a time with an actor's tick, as -infinity is not. It may be NULL. */
static inline bool value_is_ticked(const riffle_value *value) {
  return value && value->type == RIFFLE_TIMESTAMP && value->time != INT64_MIN &&
         time_tick(value->time) >= FIRST_ACTOR_TICK && time_tick(value->time) < CHECK_TICK;
}

/* Whether it is such a time, or holds one at any depth. */
bool value_holds_tick(const riffle_value *value);

/* Whether only actors' ticks tell the two apart, or would if the clock ticked. */
bool values_tie_in_time(const riffle_value *a, const riffle_value *b);

/* The value with actors' ticks renumbered without gaps, in the same order. */
const riffle_value *value_with_ranked_ticks(riffle_pool *pool, const riffle_value *value);
const riffle_value *value_without_ticks(riffle_pool *pool, const riffle_value *value);

/* What a trace says at a step that reads the clock. */
typedef enum ClockChoice { CLOCK_OVERTAKEN, CLOCK_MOVED, CLOCK_CHOICE_COUNT } ClockChoice;
extern const char *const CLOCK_CHOICES[CLOCK_CHOICE_COUNT];

static inline bool choice_concerns_clock(const char *choice) {
  return choice == CLOCK_CHOICES[CLOCK_OVERTAKEN] || choice == CLOCK_CHOICES[CLOCK_MOVED];
}

#endif

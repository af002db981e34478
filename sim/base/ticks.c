#include "sim/base/ticks.h"

#include <glib.h>

const char *const CLOCK_CHOICES[CLOCK_CHOICE_COUNT] = {
    [CLOCK_OVERTAKEN] =
        "now() is the start of the transaction, so one that began later has a later "
        "time even if it commits first; read clock_timestamp() once the lock is held",
    [CLOCK_MOVED] = "the clock moves, so each transaction has a now() of its own, and each "
                    "clock_timestamp() is later than the last"};

static size_t member_count(const riffle_value *value) {
  return riffle_is(value, RIFFLE_LIST) || riffle_is(value, RIFFLE_MAP) ? value->length : 0;
}

static const riffle_value *member(const riffle_value *value, size_t index) {
  return value->type == RIFFLE_LIST ? value->items[index] : value->fields[index].value;
}

bool value_holds_tick(const riffle_value *value) {
  for (size_t i = 0; i < member_count(value); i++) {
    if (value_holds_tick(member(value, i))) return true;
  }
  return value_is_ticked(value);
}

bool values_tie_in_time(const riffle_value *a, const riffle_value *b) {
  if (value_is_ticked(a) && value_is_ticked(b))
    return a->time - time_tick(a->time) == b->time - time_tick(b->time);
  for (size_t i = 0; i < MIN(member_count(a), member_count(b)); i++) {
    if (values_tie_in_time(member(a, i), member(b, i))) return true;
    if (member(a, i) != member(b, i)) break;
  }
  return false;
}

static void mark_ticks(const riffle_value *value, int64_t *marks) {
  if (value_is_ticked(value)) marks[time_tick(value->time)] = 1;
  for (size_t i = 0; i < member_count(value); i++) mark_ticks(member(value, i), marks);
}

static const riffle_value *replace_ticks(riffle_pool *pool, const riffle_value *value,
                                         const int64_t *ticks) {
  if (value_is_ticked(value))
    return riffle_timestamp(pool,
                            value->time - time_tick(value->time) + ticks[time_tick(value->time)]);
  if (!value_holds_tick(value)) return value;
  g_autofree const riffle_value **items = g_new(const riffle_value *, value->length);
  for (size_t i = 0; i < value->length; i++)
    items[i] = replace_ticks(pool, member(value, i), ticks);
  if (value->type == RIFFLE_LIST) return riffle_list(pool, items, value->length);
  g_autofree riffle_field *fields = g_new(riffle_field, value->length);
  for (size_t i = 0; i < value->length; i++)
    fields[i] = (riffle_field){value->fields[i].key, items[i]};
  return riffle_map(pool, fields, value->length);
}

const riffle_value *value_with_ranked_ticks(riffle_pool *pool, const riffle_value *value) {
  if (!value_holds_tick(value)) return value;
  int64_t ticks[CHECK_TICK] = {0};
  mark_ticks(value, ticks);
  for (int64_t tick = FIRST_ACTOR_TICK, next = tick; tick < CHECK_TICK; tick++) {
    if (ticks[tick]) ticks[tick] = next++;
  }
  return replace_ticks(pool, value, ticks);
}

const riffle_value *value_without_ticks(riffle_pool *pool, const riffle_value *value) {
  static const int64_t NONE[CHECK_TICK];
  return replace_ticks(pool, value, NONE);
}

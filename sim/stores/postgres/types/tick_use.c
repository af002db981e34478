#include "sim/stores/postgres/types/tick_use.h"

#include "sim/base/ticks.h"

static bool may_hold_time(const PgType *type) {
  if (type->element) return may_hold_time(type->element);
  return type->kind == PG_TIMESTAMP || type->kind == PG_TIMESTAMPTZ || type->kind == PG_RECORD;
}

TickUse tick_use_of_call(const RoutineCall *call, Datum result) {
  Datum ticked = NULL;
  size_t count = 0;
  for (size_t i = 0; i < call->count; i++) {
    if (!may_hold_time(call->types[i]) || !value_holds_tick(call->args[i])) continue;
    ticked = call->args[i];
    count++;
  }
  if (count == 0) return TICK_UNUSED;
  if (call->type->kind == PG_DATE) return TICK_UNUSED;
  if (call->type->kind == PG_BOOL) return TICK_ORDERED;
  if (!may_hold_time(call->type)) return TICK_MEASURED;
  if (!riffle_is(result, RIFFLE_TIMESTAMP)) return TICK_ORDERED;
  /* It has rounded the time, or picked or moved one and kept its tick. */
  const bool keeps =
      value_is_ticked(result) &&
      (!value_is_ticked(ticked) || count > 1 || time_tick(result->time) == time_tick(ticked->time));
  if (!keeps && time_tick(result->time) != 0 && value_is_ticked(ticked)) return TICK_MEASURED;
  return count > 1 ? TICK_ORDERED : TICK_UNUSED;
}

/* Whether a statement does something with actors' times that could tell their ticks. */
#ifndef SIM_STORES_POSTGRES_TYPES_TICK_USE_H
#define SIM_STORES_POSTGRES_TYPES_TICK_USE_H

#include "sim/stores/postgres/types/routine.h"

typedef enum TickUse {
  TICK_UNUSED,
  TICK_ORDERED, /* the result may depend on the order of ticks */
  TICK_MEASURED /* or on their very values */
} TickUse;

/* What a call with this result has made of its arguments. */
TickUse tick_use_of_call(const RoutineCall *call, Datum result);

#endif

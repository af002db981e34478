/* The rows and locks of a traced walk, each with the steps for which it lasts. */
#ifndef SIM_SEARCH_TIMELINE_H
#define SIM_SEARCH_TIMELINE_H

#include "sim/base/value_json.h"
#include "sim/search/walk.h"

/*
 * A list of spans. Each has a `kind` ("row", "draft" or "lock"), the table or collection that it is
 * `in`, its `item` and `value` as in a StoreHolding, and an `actor` unless it is a committed row.
 * It is there after step `from`, where 0 is the start, and is gone after step `to`, if it has one.
 */
json_t *timeline_to_new_json(const Walk *walk, size_t count);

/* The lock that an actor waits for, with `in`, `item` and `value`; or NULL. */
json_t *timeline_new_awaited(Store *store, StoreState state, size_t actor);

#endif

/* Calls in words, as a scenario would write them. The caller frees each text. */
#ifndef SIM_SEARCH_ACTOR_DESCRIBE_H
#define SIM_SEARCH_ACTOR_DESCRIBE_H

#include "sim/search/actor/run.h"

/* SQL on one line and without its parameters, or such as `update waves/w1 {status: "expired"}`. */
char *describe_call_new(const riffle_request *request);

/* "calls ...", "returns ..." or "raises ...". */
char *describe_turn_new(const Turn *turn);

#endif

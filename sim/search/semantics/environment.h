/*
 * The part of a state that is neither the store's nor an actor's: the clock, emitted effects, the
 * supply of ids and the faults that may still happen. An Environment is interned.
 */
#ifndef SIM_SEARCH_SEMANTICS_ENVIRONMENT_H
#define SIM_SEARCH_SEMANTICS_ENVIRONMENT_H

#include "sim/base/tree.h"
#include "sim/search/scenario.h"
#include "sim/stores/footprint.h"

typedef struct Environment {
  riffle_time now;
  const Tree *emitted;
  const Tree *id_counts;
  const Routine *left_open; /* the first by name of the actors that ended with writes uncommitted */
  uint8_t faults[sizeof(uint64_t) - 1]; /* by Fault; the length leaves no padding */
  bool reversed_ids;
} Environment;

const Environment *environment_start(riffle_pool *pool, const Scenario *scenario);
const Environment *environment_note_left_open(riffle_pool *pool, const Environment *environment,
                                              const Routine *actor);
const Environment *environment_spend(riffle_pool *pool, const Environment *environment,
                                     Fault fault);
bool environment_has_faults(const Environment *environment);

/*
 * Serves `now`, `advance`, `new_id`, `emit` or `emitted`, and returns the environment after it.
 *
 * Ids count up within `id_space`. Each named actor has a space of its own, so its ids do not depend
 * on the schedule. Interchangeable actors share one, so their ids do not tell them apart.
 */
const Environment *environment_serve(riffle_pool *pool, const Environment *environment,
                                     const riffle_request *request, const char *id_space,
                                     const riffle_value **answer);

/* A program's seeds are numbered from 1 within `id_space`, and are negative with reversed ids. */
bool environment_gave_seed(riffle_pool *pool, const Environment *environment, const char *id_space,
                           int64_t number);
const Environment *environment_give_seed(riffle_pool *pool, const Environment *environment,
                                         const char *id_space, int64_t number,
                                         const riffle_value **answer);

/* Notes what a request of any kind does with the environment. Every store call reads the clock. */
void environment_note(riffle_pool *pool, Footprint *footprint, const riffle_request *request,
                      const char *id_space);

#endif

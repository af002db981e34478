/*
 * The part of a state that is neither the store's nor an actor's: the clock, emitted effects, the
 * supply of ids and the faults that may still happen. An Ambient is interned.
 */
#ifndef SIM_SEARCH_SEMANTICS_AMBIENT_H
#define SIM_SEARCH_SEMANTICS_AMBIENT_H

#include "sim/base/tree.h"
#include "sim/search/scenario.h"
#include "sim/stores/footprint.h"

typedef struct Ambient {
  riffle_time now;
  const Tree *emitted;
  const Tree *id_counts;
  uint8_t faults[sizeof(uint64_t)]; /* by Fault; the length leaves no padding */
} Ambient;

const Ambient *ambient_start(riffle_pool *pool, const uint8_t faults[FAULT_KINDS]);
const Ambient *ambient_spend(riffle_pool *pool, const Ambient *ambient, Fault fault);
bool ambient_has_faults(const Ambient *ambient);

/*
 * Serves `now`, `advance`, `new_id`, `emit` or `emitted`, and returns the ambient after it.
 *
 * Ids count up within `id_space`. Each named actor has a space of its own, so its ids do not depend
 * on the schedule. Interchangeable actors share one, so their ids do not tell them apart.
 */
const Ambient *ambient_serve(riffle_pool *pool, const Ambient *ambient,
                             const riffle_request *request, const char *id_space,
                             const riffle_value **answer);

/* Notes what a request of any kind does with the ambient. Every store call reads the clock. */
void ambient_note(riffle_pool *pool, Footprint *footprint, const riffle_request *request,
                  const char *id_space);

#endif

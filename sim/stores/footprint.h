/*
 * What some steps have depended on and changed. Steps whose footprints do not conflict commute:
 * neither alters the answer, the effect or the blocking of the other. A store must therefore note
 * every read (of absence too), write, lock and counter, and note a whole container when in doubt.
 *
 * A resource is an item of a container, such as a row of a table, named by interned values.
 */
#ifndef SIM_STORES_FOOTPRINT_H
#define SIM_STORES_FOOTPRINT_H

#include "riffle.h"

typedef struct Footprint Footprint;

typedef enum Access {
  ACCESS_READ = 1,
  ACCESS_WRITE = 2,
  ACCESS_ALTER = 4 /* a change that conflicts with reads and writes, but not with its like */
} Access;

/* The containers that are no table or collection. They are told apart by their addresses. */
extern const riffle_value RESOURCE_CLOCK, RESOURCE_EMITTED, RESOURCE_IDS, RESOURCE_DELIVERIES,
    RESOURCE_ORDERS, RESOURCE_COUNTERS;

Footprint *footprint_new(void);
void footprint_free(Footprint *footprint);

/*
 * A NULL item is the whole container, and a NULL container everything. A shared lock is a read and
 * an exclusive one a write. Does nothing if `footprint` is NULL.
 */
void footprint_note(Footprint *footprint, const riffle_value *container, const riffle_value *item,
                    Access access);

/* Whether one changes something that the other reads or writes. */
bool footprint_conflicts(const Footprint *a, const Footprint *b);

#endif

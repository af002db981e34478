/* All the data of a scratch space, for `serial` without `observe`. */
#ifndef SIM_STORES_POSTGRES_SERVER_DATA_H
#define SIM_STORES_POSTGRES_SERVER_DATA_H

#include "sim/stores/postgres_server/marshal.h"
#include "sim/stores/postgres_server/scratch.h"

/* As StoreMethods.contents, with rows keyed by their position. No connection may hold a lock. */
const riffle_value *data_read(riffle_pool *pool, const Scratch *scratch, Marshal *marshal,
                              Problem *problem);

/* Does to the sequences what StoreMethods.move_ids describes. */
bool data_move_sequences(const Scratch *scratch, Problem *problem);

#endif

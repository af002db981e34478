/*
 * The emulator stamps documents by its own clock, and the model by the scenario's. This table pairs
 * the two for each version of each document, so that an actor sees and sends the model's times.
 */
#ifndef SIM_STORES_FIRESTORE_EMULATOR_VERSIONS_H
#define SIM_STORES_FIRESTORE_EMULATOR_VERSIONS_H

#include "sim/base/tree.h"

typedef struct Versions {
  const Tree *modelled; /* [path, the emulator's time] -> the model's */
  const Tree *real;     /* the reverse */
} Versions;

void versions_pair(riffle_pool *pool, Versions *versions, const riffle_value *path,
                   const riffle_value *real, const riffle_value *modelled);

/* Both give a time that has no partner back as it is. */
const riffle_value *versions_to_model(riffle_pool *pool, const Versions *versions,
                                      const riffle_value *path, const riffle_value *real);
const riffle_value *versions_to_real(riffle_pool *pool, const Versions *versions,
                                     const riffle_value *path, const riffle_value *modelled);

#endif

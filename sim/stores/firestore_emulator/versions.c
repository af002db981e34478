#include "sim/stores/firestore_emulator/versions.h"

void versions_pair(riffle_pool *pool, Versions *versions, const riffle_value *path,
                   const riffle_value *real, const riffle_value *modelled) {
  versions->modelled =
      tree_put(pool, versions->modelled, RIFFLE_LIST_OF(pool, path, real), modelled);
  versions->real = tree_put(pool, versions->real, RIFFLE_LIST_OF(pool, path, modelled), real);
}

static const riffle_value *partner(riffle_pool *pool, const Tree *pairs, const riffle_value *path,
                                   const riffle_value *time) {
  const riffle_value *found = tree_get(pairs, RIFFLE_LIST_OF(pool, path, time));
  return found ? found : time;
}

const riffle_value *versions_to_model(riffle_pool *pool, const Versions *versions,
                                      const riffle_value *path, const riffle_value *real) {
  return partner(pool, versions->modelled, path, real);
}

const riffle_value *versions_to_real(riffle_pool *pool, const Versions *versions,
                                     const riffle_value *path, const riffle_value *modelled) {
  return partner(pool, versions->real, path, modelled);
}

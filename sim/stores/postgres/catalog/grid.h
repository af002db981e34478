/* A grid is a Tree of Trees: it maps a container and an item in it, such as a table and a row. */
#ifndef SIM_STORES_POSTGRES_CATALOG_GRID_H
#define SIM_STORES_POSTGRES_CATALOG_GRID_H

#include "sim/base/tree.h"

/* The entry of a grid or tree that serves as a set. */
#define MEMBER ((const void *)riffle_null())

static inline const void *grid_get(const Tree *grid, const riffle_value *container,
                                   const riffle_value *item) {
  return tree_get(tree_get(grid, container), item);
}

static inline const Tree *grid_put(riffle_pool *pool, const Tree *grid,
                                   const riffle_value *container, const riffle_value *item,
                                   const void *entry) {
  return tree_put(pool, grid, container, tree_put(pool, tree_get(grid, container), item, entry));
}

/* Returns false to end the walk. */
typedef bool GridVisitor(void *context, const riffle_value *container, const riffle_value *item,
                         const void *entry);

/* Visits the entries in order. False if the visitor stopped. */
bool grid_each(const Tree *grid, GridVisitor *visit, void *context);

#endif

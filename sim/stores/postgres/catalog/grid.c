#include "sim/stores/postgres/catalog/grid.h"

typedef struct Walk {
  GridVisitor *visit;
  void *context;
  const riffle_value *container;
} Walk;

static bool visit_item(void *context, const riffle_value *item, const void *entry) {
  Walk *walk = context;
  return walk->visit(walk->context, walk->container, item, entry);
}

static bool visit_container(void *context, const riffle_value *container, const void *items) {
  Walk *walk = context;
  walk->container = container;
  return tree_each(items, NULL, visit_item, walk);
}

bool grid_each(const Tree *grid, GridVisitor *visit, void *context) {
  return tree_each(grid, NULL, visit_container, &(Walk){visit, context, NULL});
}

/* The options of a read that say what its answer holds, and not which documents it concerns. */
#ifndef SIM_STORES_FIRESTORE_SHAPE_H
#define SIM_STORES_FIRESTORE_SHAPE_H

#include "sim/stores/firestore/aggregate.h"

typedef struct ReadShape {
  const riffle_value *select; /* a parsed mask, or NULL for whole documents */
  Aggregations aggregations;  /* if there are any, they are the answer */
  bool times;                 /* each document has its `create_time` and `update_time` */
  bool read_only;             /* the transaction that it opens sees one snapshot */
  const riffle_value *unlike; /* a listener's last answer: the read waits until it has another */
} ReadShape;

/* Takes the options above out of `*options`, which may be NULL. */
bool shape_parse(riffle_pool *pool, const riffle_value **options, ReadShape *shape,
                 Problem *problem);

#endif

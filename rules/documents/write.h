/* What a write does to a document: set, merge, update, delete, and the field transforms. */
#ifndef RULES_DOCUMENTS_WRITE_H
#define RULES_DOCUMENTS_WRITE_H

#include "riffle.h"
#include "sim/base/problem.h"

typedef struct Write {
  riffle_write_kind kind;
  const riffle_value *path; /* a string */
  const riffle_value *data; /* a map; a delete ignores it */
  /*
   * In place of the one that its kind implies, or NULL: whether the document must exist, the
   * update time that it must have, or null for none at all.
   */
  const riffle_value *precondition;
} Write;

/* True, false or an update time; NULL if the write takes the document as it finds it. */
const riffle_value *write_precondition(const Write *write);

/* Whether the SDKs and Firestore accept the write, whatever is stored. */
bool write_check(riffle_pool *pool, const Write *write, Problem *problem);

/*
 * The fields after a checked write, or NULL after a delete. `before` is NULL for a missing
 * document. Whether it may be missing is not checked, and neither is the size of the result.
 */
const riffle_value *write_apply(riffle_pool *pool, const Write *write, const riffle_value *before,
                                riffle_time time);

#endif

/* Lists what statements would be refused for, because of a definition in the catalog. */
#ifndef CHECK_REFUSALS_H
#define CHECK_REFUSALS_H

#include "sim/stores/postgres/catalog/function.h"
#include "sim/stores/postgres/exec/executor.h"

typedef struct Refusal {
  const char
      *subject; /* the part of the object that is concerned, such as "the default of token" */
  const char *cause;
  int line; /* in a function's body, from 1; otherwise 0 */
} Refusal;

/* Each appends Refusals, whose texts belong to the pool. */

/* Those that the catalog has a note of, for one object or for none. */
void refusals_of_object(riffle_pool *pool, const Object *object, GArray *refusals);
/* Those in the body of a function. Returns how many of its statements could not be looked at. */
size_t refusals_of_body(PgExec *exec, const PgFunction *function, GArray *refusals);
void refusals_of_omissions(riffle_pool *pool, const Catalog *catalog, GArray *refusals);

#endif

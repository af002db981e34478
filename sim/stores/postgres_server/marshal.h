/* Values to and from libpq's text. An application sees the same as on the model. */
#ifndef SIM_STORES_POSTGRES_SERVER_MARSHAL_H
#define SIM_STORES_POSTGRES_SERVER_MARSHAL_H

#include "riffle.h"
#include "sim/stores/postgres_server/connect.h"

typedef struct Marshal Marshal;

/* Each type is looked up once on `catalog`, which must be between statements at every call here. */
Marshal *marshal_new(riffle_pool *pool, PGconn *catalog);
void marshal_free(Marshal *marshal);

/* Whether the text of a parameter depends on its type, as a list's does for json and arrays. */
bool marshal_needs_description(const riffle_value *parameters);

/*
 * What PQexecParams takes. `description` is PQdescribePrepared's result, or NULL where none is
 * needed. If a value cannot be sent this gives NULL, and `*failure` is the call's answer.
 */
GPtrArray *marshal_new_parameters(Marshal *marshal, const riffle_value *parameters,
                                  const PGresult *description, riffle_answer *failure);

/* The rows of a query, the count of an exec, or the error. */
riffle_answer marshal_answer(Marshal *marshal, riffle_op op, PGresult *result);

#endif

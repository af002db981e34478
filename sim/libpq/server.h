/* A live store on a PostgreSQL server, through libpq. docs/postgres-server.md describes it. */
#ifndef SIM_LIBPQ_SERVER_H
#define SIM_LIBPQ_SERVER_H

#include "sim/postgres/postgres.h"

/* Connects and makes a scratch space, which freeing the store removes. */
Store *libpq_server_new(riffle_pool *pool, const char *url, const PostgresOptions *options,
                        Problem *problem);

#endif
